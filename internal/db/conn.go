package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"entgo.io/ent/dialect"
)

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Conn runs raw SQL that both databases understand. Parameters are written $1, $2, ….
type Conn struct {
	// Dialect is dialect.SQLite or dialect.Postgres.
	Dialect string
	sql     executor
}

// Postgres reports whether the database is PostgreSQL, and not SQLite.
func (c Conn) Postgres() bool { return c.Dialect == dialect.Postgres }

// Exec runs a statement and returns the number of rows that it changed.
func (c Conn) Exec(ctx context.Context, query string, args ...any) (int, error) {
	result, err := c.sql.ExecContext(ctx, c.bind(query), inUTC(args)...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// Query runs a query; the caller closes the rows. Collect is shorter for most uses.
func (c Conn) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.sql.QueryContext(ctx, c.bind(query), inUTC(args)...)
}

// QueryRow runs a query for one row.
func (c Conn) QueryRow(ctx context.Context, query string, args ...any) *sql.Row {
	return c.sql.QueryRowContext(ctx, c.bind(query), inUTC(args)...)
}

// Strings returns the one column of a query.
func (c Conn) Strings(ctx context.Context, query string, args ...any) ([]string, error) {
	return Collect(ctx, c, func(s *string) []any { return []any{s} }, query, args...)
}

// Collect reads every row of a query into a T; fields says where its columns go.
func Collect[T any](ctx context.Context, c Conn, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := c.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	var all []T
	for err == nil && rows.Next() {
		var row T
		err = rows.Scan(fields(&row)...)
		all = append(all, row)
	}
	return all, errors.Join(err, rows.Err(), rows.Close())
}

// bind rewrites $1 as ?1, since SQLite numbers $1 by its place in the text.
func (c Conn) bind(query string) string {
	if c.Postgres() {
		return query
	}
	text := []byte(query)
	for i := range len(text) - 1 {
		if text[i] == '$' && text[i+1] >= '1' && text[i+1] <= '9' {
			text[i] = '?'
		}
	}
	return string(text)
}

// In is the condition that column is among the strings of one parameter, which List makes.
func (c Conn) In(column, param string) string {
	if c.Postgres() {
		return column + " = ANY(" + param + "::text[])"
	}
	return column + " IN (SELECT value FROM json_each(" + param + "))"
}

// Using is written after a table's name, and makes SQLite use an index. Without statistics it cannot tell
// that a partial index is the small one; PostgreSQL can.
func (c Conn) Using(index string) string {
	if c.Postgres() {
		return ""
	}
	return " INDEXED BY " + index
}

// List is the parameter for In.
func (c Conn) List(values []string) any {
	if c.Postgres() {
		return values
	}
	text, _ := json.Marshal(values) // strings always encode
	return string(text)
}

// Table is a table of the Rows in one parameter, so that one statement serves a batch of any size.
// A column is its name and its PostgreSQL type, such as "due_at timestamptz".
func (c Conn) Table(param string, columns ...string) string {
	selected := make([]string, len(columns))
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		selected[i] = fmt.Sprintf(`value->>%d AS "%s"`, i, name)
		if c.Postgres() {
			selected[i] = fmt.Sprintf(`(value->>%d)::%s AS "%s"`, i, kind, name)
		}
	}
	source := "jsonb_each(" + param + ")"
	if c.Postgres() {
		// The condition always holds, but the planner expects one row from it, and so looks each row's key up.
		// With its usual guess of 100 it would compare the batch with every row of a small table.
		source = "jsonb_array_elements(" + param + "::text::jsonb) WHERE jsonb_typeof(value) = 'array'"
	}
	return "(SELECT " + strings.Join(selected, ", ") + " FROM " + source + ")"
}

// EachOf is a lateral join. Written after a table in a FROM, it adds to each of that table's rows
// the rows of another table that the condition selects. The condition may end in ORDER BY and LIMIT.
func (c Conn) EachOf(table, alias, condition string) string {
	if c.Postgres() {
		return ", LATERAL (SELECT * FROM " + table + " WHERE " + condition + ") " + alias
	}
	return "CROSS JOIN " + table + " " + alias + " WHERE " + alias + ".rowid IN (SELECT rowid FROM " + table + " WHERE " + condition + ")"
}

// Rows is the parameter for Table.
type Rows [][]any

// Add appends a row of strings, numbers, booleans, times, JSON or nil.
func (r *Rows) Add(values ...any) {
	for i, value := range inUTC(values) {
		switch v := value.(type) {
		case time.Time:
			value = v.Format(timeFormat)
		case json.RawMessage:
			value = string(v)
			if len(v) == 0 {
				value = nil
			}
		}
		values[i] = value
	}
	*r = append(*r, values)
}

// timeFormat is how go-sqlite3 writes a time. PostgreSQL reads it too.
const timeFormat = "2006-01-02 15:04:05.999999999-07:00"

// inUTC gives every time one spelling, because SQLite compares times as text, and encodes Rows.
func inUTC(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case time.Time:
			args[i] = v.UTC().Truncate(time.Microsecond)
		case *time.Time:
			args[i] = nil
			if v != nil {
				args[i] = v.UTC().Truncate(time.Microsecond)
			}
		case Rows:
			text, _ := json.Marshal(v) // Add leaves only what encodes
			args[i] = string(text)
			if v == nil {
				args[i] = "[]"
			}
		}
	}
	return args
}

// Clean makes outside text storable: PostgreSQL refuses NUL and invalid UTF-8.
func Clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
