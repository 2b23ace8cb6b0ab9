// Package sqlread runs one statement on an outside database, and lets it do nothing but read that
// database. The database enforces this itself; the checks on a statement's text give clearer refusals.
package sqlread

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/source/sqlread/warehouse"
	"belfry/internal/table"
)

// Limits of a query.
const (
	MaxRows        = 10_000
	DefaultRows    = 1_000
	DefaultTimeout = 30 * time.Second
	MaxTimeout     = 10 * time.Minute
	MaxSQL         = 100_000
	maxColumns     = 500
	// maxValue is the longest single value, and maxResult the size at which a result is cut.
	maxValue       = 1 << 20
	maxResult      = 16 << 20
	connectTimeout = 10 * time.Second
)

// whole is the limit of a query for all rows.
const whole = table.Max

// Query is one statement and its limits.
type Query struct {
	SQL string
	// Params are bound to the :name placeholders of SQL. They are nil, bool, int64, float64, string, UTC or Quoted.
	Params map[string]any
	// MaxRows and Timeout take their defaults when zero.
	MaxRows int
	Timeout time.Duration
	// All asks for every row, in Result.Packed.
	All bool
	// OnlyPrepare has the database check the statement without running it. The result is empty.
	OnlyPrepare bool
	// Key and Title, in a run, have the rows kept for its files. The key is the same on every attempt.
	Key, Title string
	// Place orders the rows that a run keeps.
	Place int
	// Formats are kept with them.
	Formats []table.Setting
}

// UTC is a moment, written as 2027-03-01 15:00:00. A column that has a zone is compared with it as that moment.
type UTC = warehouse.UTC

// Quoted is a number that a query has in quotes, as in code = '101'.
type Quoted struct {
	Text string
	// Number is an int64 or a float64.
	Number any
}

// on returns what to bind. PostgreSQL and the warehouses give a text the type of what it is compared with, and refuse to compare a number with a text.
func (q Quoted) on(kind Kind) any {
	if kind == Postgres || kind.Warehouse() != nil {
		return q.Text
	}
	return q.Number
}

// Result is the answer to a query. Cells are nil, bool, int64, float64 or string.
type Result struct {
	Columns []string
	Rows    [][]any
	// Packed is in the format of package rows.
	Packed []byte
	// Truncated says that there were more rows.
	Truncated bool
}

// ErrUnreachable is in the chain of an error that trying again may cure.
var ErrUnreachable = i18n.Errorf("the database cannot be reached")

// ErrRefused is in the chain of the error for an address that Belfry will not use.
var ErrRefused = errors.New("the address is refused")

// marked is an error for the caller that also matches a sentinel.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

func refused(format string, args ...any) error {
	return marked{apperr.Invalid("url", format, args...), ErrRefused}
}

func unreachable(cause error) error {
	if errors.Is(cause, netguard.ErrPrivate) {
		return refused("the host has a private address; only an admin can register such a database")
	}
	return marked{apperr.Conflict("%v: %v", ErrUnreachable, cause), ErrUnreachable}
}

// ownTables is an SQL list of tables that, all three together, mark a database as Belfry's own.
// Knowing it by its content also covers other names for its host, its replicas and its backups.
const ownTables = "('river_job', 'schedules', 'file_parts')"

var errOwnDatabase = refused("this is Belfry's own database, or a copy of it")

// session is one connection, good for one query or one reading of the schema.
type session interface {
	// query passes the rows to out until it has enough.
	query(ctx context.Context, statement string, args []any, out *collector) error
	// check has the database prepare a statement, and runs nothing.
	check(ctx context.Context, statement string, args []any) error
	schema(ctx context.Context) (*Schema, error)
	close()
}

// Query runs q. Ending ctx stops the statement in the database too. The error is an apperr.Error,
// or else that of ctx.
func (a *Address) Query(ctx context.Context, q Query) (*Result, error) {
	if q.MaxRows > MaxRows && !q.All {
		return nil, apperr.Limit("maxRows", "is %d; the limit is %d", q.MaxRows, MaxRows)
	}
	if q.All {
		q.MaxRows = whole
	} else if q.MaxRows <= 0 {
		q.MaxRows = DefaultRows
	}
	if q.Timeout <= 0 {
		q.Timeout = DefaultTimeout
	}
	statement, args, err := prepare(a.Kind, q.SQL, q.Params, false)
	if err != nil {
		return nil, err
	}
	out := newCollector(q.MaxRows)
	send := func(ctx context.Context, s session) error {
		if q.OnlyPrepare {
			return s.check(ctx, statement, args)
		}
		return s.query(ctx, statement, args, out)
	}
	err = a.use(ctx, min(q.Timeout, MaxTimeout), func(ctx context.Context, s session) error {
		err := send(ctx, s)
		if errors.Is(err, errUngrouped) {
			statement, args, _ = prepare(a.Kind, q.SQL, q.Params, true) // the same text has passed
			err = send(ctx, s)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return out.result(), nil
}

// Check connects, and reads nothing.
func (a *Address) Check(ctx context.Context) error {
	return a.use(ctx, connectTimeout, func(ctx context.Context, s session) error { return s.query(ctx, "SELECT 1", nil, newCollector(1)) })
}

func (a *Address) use(parent context.Context, timeout time.Duration, f func(context.Context, session) error) error {
	dialCtx, stopDial := context.WithTimeout(parent, connectTimeout)
	defer stopDial()
	s, err := a.open(dialCtx, timeout)
	if err != nil {
		if parent.Err() != nil {
			return parent.Err()
		}
		return err
	}
	defer s.close()

	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	switch err := f(ctx, s); {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil:
		return stoppedAt(i18n.Say("time limit of %s", timeout))
	default:
		return err
	}
}

func (a *Address) open(ctx context.Context, timeout time.Duration) (session, error) {
	// The server's own limit is for the case that Belfry dies and cannot cancel.
	backstop := timeout + 2*time.Second
	if a.source != nil {
		return a.warehouseSession(backstop), nil
	}
	switch a.Kind {
	case Postgres:
		return openPostgres(ctx, a, backstop)
	case MySQL:
		return openMySQL(ctx, a, backstop)
	case SQLite:
		return confinedSession{a.Path, backstop}, nil
	}
	return nil, fmt.Errorf("unknown kind of database %q", a.Kind)
}
