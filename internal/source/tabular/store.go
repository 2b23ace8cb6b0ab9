package tabular

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"

	"belfry/internal/apperr"
)

// edit changes the SQLite file at path, which is the caller's own copy and so needs no journal.
func edit(ctx context.Context, path string, change func(*sql.DB) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: path, RawQuery: "_journal_mode=OFF&_synchronous=OFF&_auto_vacuum=full&_secure_delete=on"}
	db, err := sql.Open("sqlite3", uri.String())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if _, err = db.ExecContext(ctx, fmt.Sprintf("PRAGMA max_page_count = %d", maxStored/4096)); err == nil {
		err = change(db)
	}
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrFull {
		err = apperr.Limit("uploadId", "the tables do not fit; the limit for one database is %d MiB", maxStored>>20)
	}
	return errors.Join(err, db.Close())
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func store(ctx context.Context, path string, plans []*plan) (tables []Table, err error) {
	err = edit(ctx, path, func(db *sql.DB) error {
		for _, p := range plans {
			if err := p.store(ctx, db); err != nil {
				return err
			}
			tables = append(tables, p.table)
		}
		var count int
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(&count); err != nil || count <= maxTables {
			return err
		}
		return apperr.Limit("uploadId", "the database would have %d tables; the limit is %d", count, maxTables)
	})
	return tables, err
}

func (p *plan) store(ctx context.Context, db *sql.DB) error {
	columns := make([]string, len(p.table.Columns))
	for i, c := range p.table.Columns {
		columns[i] = quote(c.Name) + " " + c.Type
	}
	name := quote(p.table.Name)
	if _, err := db.ExecContext(ctx, fmt.Sprintf("BEGIN; DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s)", name, strings.Join(columns, ", "))); err != nil {
		return err
	}
	insert, err := db.PrepareContext(ctx, "INSERT INTO "+name+" VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")")
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	err = p.each(func(values []any) error {
		// With a context, the driver would watch it from a goroutine for each row.
		if _, err := insert.Exec(values...); err != nil {
			return err
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "COMMIT")
	return err
}

// Drop deletes a table of the SQLite file at path. The name may be in quotes.
func Drop(ctx context.Context, path, table string) error {
	table = strings.Trim(table, `"`)
	return edit(ctx, path, func(db *sql.DB) error {
		var count int
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema WHERE name = ?", table).Scan(&count); err != nil {
			return err
		}
		if count == 0 {
			return apperr.NotFound("table")
		}
		_, err := db.ExecContext(ctx, "DROP TABLE "+quote(table))
		return err
	})
}
