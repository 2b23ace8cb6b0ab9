// Package warehouse is what package sqlread needs of a kind of database that is reached over HTTP.
// Each such kind is one folder beside this one, and one line in sqlread's list.
package warehouse

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Kind is a kind of database.
type Kind struct {
	// Title is its name for people and models, and Schemes start its addresses.
	Title   string
	Schemes []string
	// Parse reads an address. Its error is a sentence that does not repeat the address.
	// isAdmin says that the address may name other servers than the service's own.
	Parse func(address *url.URL, isAdmin bool) (Source, error)
	Dialect
}

// Dialect is how its SQL differs. All of them take a backslash as an escape in strings, # as a comment, and backticks around names.
type Dialect struct {
	// DoubleQuotesAreText is false where they stand around names.
	DoubleQuotesAreText bool
	// Placeholder stands for the nth parameter, from 1, which has a value.
	Placeholder func(n int, value any) string
	// Days has the functions that read today's date from the clock, in capitals, each with the same expression for a run's tick.
	// Times has those that read the time, with ? for the tick in UTC.
	Days, Times map[string]string
	// NextMonth and EndOfMonth are expressions of %s, the first day of a month as text.
	NextMonth, EndOfMonth string
	// Advice tells a model how to count days, and what else it would get wrong.
	Advice string
}

// Source is one database.
type Source interface {
	// Query passes rows to out until it has enough. The values of args are nil, bool, int64, float64, string or UTC.
	Query(ctx context.Context, call Call, statement string, args []any, out Rows) error
	// Check has the server prepare a statement, and neither runs it nor is billed for it.
	Check(ctx context.Context, call Call, statement string, args []any) error
	Schema(ctx context.Context, call Call) (*Schema, error)
}

// Call is what one use of a source may do.
type Call struct {
	// Client follows no redirect, and reaches only the addresses that the source's owner may.
	Client *http.Client
	// Timeout is for the server's own limit, in case Belfry dies and cannot cancel.
	Timeout time.Duration
}

// UTC is a moment, written as 2027-03-01 15:00:00. A column that has a zone is compared with it as that moment.
type UTC string

// Rows takes the answer to a query. A cell is nil, a bool, a string, or a json.Number with all its digits.
type Rows interface {
	Start(columns []string) error
	// Add reports whether more rows are wanted.
	Add(row []any) (more bool, err error)
	// Limit is the most rows that are wanted.
	Limit() int
}

// Down is a failure that trying again may cure. A source's other errors are those of package apperr.
type Down struct{ Cause error }

func (d Down) Error() string { return d.Cause.Error() }
func (d Down) Unwrap() error { return d.Cause }

// MaxAnswer is the most bytes that are read for one row, or for one page of rows.
const MaxAnswer = 64 << 20
