// Package api holds the inputs and answers of the API, which services take and return.
// Most are generated from the GraphQL schema.
package api

import (
	"context"
	"encoding/base64"
	"strings"

	"belfry/ent"
	"belfry/internal/apperr"
)

// The rows in a page.
const (
	DefaultPage = 50
	MaxPage     = 500
)

// PageSize checks the argument `first`.
func PageSize(first *int) (int, error) {
	n := Or(first, DefaultPage)
	switch {
	case n < 0:
		return 0, apperr.Invalid("first", "must not be negative")
	case n > MaxPage:
		return 0, apperr.Limit("first", "a page has at most %d rows", MaxPage)
	}
	return n, nil
}

// Cursor hides the sort key of a row.
func Cursor(parts ...string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(strings.Join(parts, "\n")))
}

// ParseCursor returns the n parts of the argument `after`, or nil when it was left out.
func ParseCursor(after *string, n int) ([]string, error) {
	if after == nil {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(*after)
	parts := strings.Split(string(text), "\n")
	if err != nil || len(parts) != n || strings.ToValidUTF8(string(text), "\x00") != string(text) || strings.ContainsRune(string(text), 0) {
		return nil, ErrCursor
	}
	return parts, nil
}

// ErrCursor refuses a cursor that this list did not hand out.
var ErrCursor = apperr.Invalid("after", "is not a cursor of this list")

// Paginate cuts rows, which were fetched with a limit of size+1, down to a page.
func Paginate[T any](rows []T, size int, cursor func(T) string) ([]T, *PageInfo) {
	info := &PageInfo{HasNextPage: len(rows) > size}
	rows = rows[:min(len(rows), size)]
	if len(rows) > 0 {
		info.EndCursor = new(cursor(rows[len(rows)-1]))
	}
	return rows, info
}

// SchedulePage is a page of schedules. TotalCount counts only when it is called.
type SchedulePage struct {
	Nodes    []*ent.Schedule
	PageInfo *PageInfo
	Count    func(context.Context) (int, error)
}

// TotalCount is the number of rows in all pages.
func (p *SchedulePage) TotalCount(ctx context.Context) (int, error) { return p.Count(ctx) }

// RunPage is a page of runs. TotalCount counts only when it is called.
type RunPage struct {
	Nodes    []*ent.Run
	PageInfo *PageInfo
	Count    func(context.Context) (int, error)
}

// TotalCount is the number of rows in all pages.
func (p *RunPage) TotalCount(ctx context.Context) (int, error) { return p.Count(ctx) }
