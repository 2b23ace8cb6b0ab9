package backup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"entgo.io/ent/dialect/sql/schema"
	"entgo.io/ent/schema/field"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"belfry/ent/migrate"
	"belfry/internal/db"
)

// jobs is what a River job needs to be worked again. Only unfinished ones are copied.
var jobs = &schema.Table{Name: "river_job", Columns: []*schema.Column{
	{Name: "id", Type: field.TypeInt64}, {Name: "kind", Type: field.TypeString}, {Name: "queue", Type: field.TypeString},
	{Name: "priority", Type: field.TypeInt}, {Name: "max_attempts", Type: field.TypeInt},
	{Name: "args", Type: field.TypeJSON}, {Name: "scheduled_at", Type: field.TypeTime},
}}

// handWritten are the tables that a migration makes without ent, parents first. SQLite's full-text index fills itself.
var handWritten = []*schema.Table{
	{Name: "files", Columns: []*schema.Column{
		{Name: "id", Type: field.TypeString}, {Name: "uploader_id", Type: field.TypeString}, {Name: "name", Type: field.TypeString},
		{Name: "size", Type: field.TypeInt64}, {Name: "created_unix", Type: field.TypeInt64},
	}},
	{Name: "file_parts", Columns: []*schema.Column{
		{Name: "file_id", Type: field.TypeString}, {Name: "seq", Type: field.TypeInt64}, {Name: "content", Type: field.TypeBytes},
	}},
	{Name: "passages", Columns: []*schema.Column{
		{Name: "id", Type: field.TypeInt64}, {Name: "document_id", Type: field.TypeString}, {Name: "page", Type: field.TypeInt64},
		{Name: "embedded_with", Type: field.TypeString}, {Name: "embedding", Type: field.TypeBytes},
		{Name: "text", Type: field.TypeString}, {Name: "terms", Type: field.TypeString},
	}},
}

// tables returns every table, with parents before their children.
func tables() []*schema.Table {
	var ordered []*schema.Table
	seen := map[*schema.Table]bool{}
	var add func(t *schema.Table)
	add = func(t *schema.Table) {
		if seen[t] {
			return
		}
		seen[t] = true
		for _, key := range t.ForeignKeys {
			add(key.RefTable)
		}
		ordered = append(ordered, t)
	}
	for _, t := range migrate.Tables {
		add(t)
	}
	return append(append(ordered, handWritten...), jobs)
}

func columnNames(t *schema.Table) []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

func quoted(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

// copyAll replaces the content of one database with a snapshot of another, row by row in one transaction.
// One is SQLite and the other PostgreSQL. If to is the SQLite one, it must be empty.
func copyAll(ctx context.Context, from, to *db.DB, progress Progress) error {
	options := &sql.TxOptions{}
	if from.Postgres() {
		options = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	moment, err := from.Reader().BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = moment.Rollback() }()
	each := func(write func(t *schema.Table, rows *source) error) error {
		for _, t := range tables() {
			rows, err := read(ctx, moment, from.Postgres(), t)
			if err == nil {
				err = errors.Join(write(t, rows), rows.Err(), rows.Close())
			}
			if err != nil {
				return fmt.Errorf("copying %s: %w", t.Name, err)
			}
			if progress != nil {
				progress(t.Name, rows.count)
			}
		}
		return nil
	}
	if to.Postgres() {
		return intoPostgres(ctx, to, each)
	}
	if _, err := moment.ExecContext(ctx, noIdleLimit); err != nil {
		return err
	}
	return intoSQLite(ctx, to, each)
}

const noIdleLimit = "SET LOCAL idle_in_transaction_session_timeout = 0"

// eachTable hands write the rows of each table in turn.
type eachTable func(write func(t *schema.Table, rows *source) error) error

// source is the rows of a table, in types that both databases take. It is a pgx.CopyFromSource.
type source struct {
	*sql.Rows
	columns []*schema.Column
	count   int
}

func read(ctx context.Context, tx *sql.Tx, postgres bool, t *schema.Table) (*source, error) {
	query := fmt.Sprintf(`SELECT %s FROM "%s"`, quoted(columnNames(t)), t.Name)
	if t == jobs {
		query += " WHERE finalized_at IS NULL"
		if !postgres {
			query = strings.Replace(query, `"args"`, "json(args)", 1)
		}
	}
	rows, err := tx.QueryContext(ctx, query) //nolint:rowserrcheck // whoever reads the source asks
	return &source{Rows: rows, columns: t.Columns}, err
}

// Values returns the present row.
func (s *source) Values() ([]any, error) {
	values := make([]any, len(s.columns))
	places := make([]any, len(s.columns))
	for i := range values {
		places[i] = &values[i]
	}
	if err := s.Scan(places...); err != nil {
		return nil, err
	}
	for i, value := range values {
		switch v := value.(type) {
		case []byte:
			if s.columns[i].Type != field.TypeBytes {
				values[i] = db.Clean(string(v))
			}
		case string:
			values[i] = db.Clean(v)
		case int64:
			if s.columns[i].Type == field.TypeBool {
				values[i] = v != 0
			}
		}
	}
	s.count++
	return values, nil
}

func intoPostgres(ctx context.Context, to *db.DB, each eachTable) error {
	conn, err := to.Writer().Conn(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range tables() {
		names = append(names, t.Name)
	}
	err = conn.Raw(func(driverConn any) error {
		return pgx.BeginFunc(ctx, driverConn.(*stdlib.Conn).Conn(), func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, noIdleLimit+"; TRUNCATE "+quoted(names)+" CASCADE"); err != nil {
				return err
			}
			if err := each(func(t *schema.Table, rows *source) error {
				_, err := tx.CopyFrom(ctx, pgx.Identifier{t.Name}, columnNames(t), rows)
				return err
			}); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, "SELECT setval('river_job_id_seq', (SELECT coalesce(max(id), 0) + 1 FROM river_job)); ANALYZE "+quoted(names))
			return err
		})
	})
	return errors.Join(err, conn.Close())
}

func intoSQLite(ctx context.Context, to *db.DB, each eachTable) error {
	return to.Tx(ctx, func(tx *db.Tx) error {
		// A row may come before its parent in the same table.
		if _, err := tx.Exec(ctx, "PRAGMA defer_foreign_keys = on"); err != nil {
			return err
		}
		return each(func(t *schema.Table, rows *source) error {
			names := columnNames(t)
			places := slices.Repeat([]string{"?"}, len(names))
			if t == jobs {
				places[slices.Index(names, "args")] = "jsonb(?)"
			}
			insert := fmt.Sprintf(`INSERT INTO "%s" (%s) VALUES (%s)`, t.Name, quoted(names), strings.Join(places, ", "))
			for rows.Next() {
				values, err := rows.Values()
				if err != nil {
					return err
				}
				if at, ok := values[len(values)-1].(time.Time); ok && t == jobs {
					values[len(values)-1] = at.UTC().Format(riverTime)
				}
				if _, err := tx.Exec(ctx, insert, values...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// riverTime is how River writes a time in SQLite, where it compares them as text.
const riverTime = "2006-01-02 15:04:05.000"
