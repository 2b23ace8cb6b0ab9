package tabular

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"
	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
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

func store(ctx context.Context, path string, plans []*plan, preview bool) (tables []Table, err error) {
	err = edit(ctx, path, func(db *sql.DB) error {
		for i, p := range plans {
			if slices.ContainsFunc(plans[:i], func(other *plan) bool { return other.table.Name == p.table.Name }) {
				return apperr.Invalid("sheets", "two sheets would make the table %s", p.table.Name)
			}
			if err := p.store(ctx, db, preview); err != nil {
				return err
			}
			if err := p.noteLeftovers(ctx, db, plans); err != nil {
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

// noteLeftovers names the further tables that an earlier file made beside this one, and that this file does not have.
func (p *plan) noteLeftovers(ctx context.Context, db *sql.DB, plans []*plan) error {
	if p.part > 1 || !p.table.Exists || p.opts.OnConflict == Rename {
		return nil
	}
	var joined string
	pattern := furtherTables(p.table.Name) + "[0-9]*"
	err := db.QueryRowContext(ctx, "SELECT coalesce(group_concat(name, ' '), '') FROM sqlite_schema WHERE name GLOB ?", pattern).Scan(&joined)
	if err != nil {
		return err
	}
	made := lo.Map(plans, func(other *plan, _ int) string { return other.table.Name })
	left := lo.Without(strings.Fields(joined), made...)
	if len(left) > 0 {
		p.table.Notes = append(p.table.Notes, i18n.Say("Tables of an earlier import that this file does not have stay as they are: %s. Delete them if they are out of date.", strings.Join(left, ", ")))
	}
	return nil
}

// typesOf returns a stored table's types by column; none when there is no such table.
func typesOf(ctx context.Context, db *sql.DB, table string) (types map[string]string, err error) {
	var encoded []byte
	if err = db.QueryRowContext(ctx, "SELECT json_group_object(name, type) FROM pragma_table_info(?)", table).Scan(&encoded); err == nil {
		err = json.Unmarshal(encoded, &types)
	}
	return types, err
}

// makeRoom returns the statements after which the rows can be inserted.
func (p *plan) makeRoom(ctx context.Context, db *sql.DB, stored map[string]string) (_ string, err error) {
	name := p.table.Name
	switch {
	case len(stored) == 0:
	case p.opts.OnConflict == Append:
		if err := p.fits(stored); err != nil {
			return "", err
		}
		return "", p.hasSameUnits(ctx, db)
	case p.opts.OnConflict == Rename:
		for n := 2; len(stored) > 0 && err == nil; n++ {
			p.table.Name = fmt.Sprintf("%s_%d", name, n)
			stored, err = typesOf(ctx, db, p.table.Name)
		}
	case p.opts.OnConflict == Replace:
		p.table.Notes = append(p.table.Notes, i18n.Say("It replaces the earlier table %s.", name))
	default:
		return "", apperr.Invalid("onConflict", "there is a table called %s already; say whether to replace it, append to it or rename the new one", name)
	}
	columns := lo.Map(lo.Compact(p.columns), func(c *column, _ int) string { return c.definition() })
	return fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s)", quote(p.table.Name), strings.Join(columns, ", ")), err
}

// fits refuses to append what would make a column hold two kinds of value.
func (p *plan) fits(stored map[string]string) error {
	family := strings.NewReplacer(typeInteger, typeReal, typeDateTime, typeDate).Replace
	for _, c := range lo.Compact(p.columns) {
		if stored[c.Name] == "" {
			return apperr.Invalid("onConflict", "the table %s has no column %s, so the rows cannot be appended", p.table.Name, c.Name)
		} else if c.values > 0 && family(stored[c.Name]) != family(c.Type) {
			return apperr.Invalid("onConflict", "the column %s is %s in the table %s and %s in the file, so the rows cannot be appended", c.Name, stored[c.Name], p.table.Name, c.Type)
		}
	}
	return nil
}

// storedUnit is the unit that a column's numbers are stored without, or empty.
func (c *column) storedUnit() string {
	if !c.isNumbers() || c.hasMixedUnits() {
		return ""
	}
	return c.unit
}

// definition declares a column. A comment keeps its unit, so that a later file in another one is not appended unasked.
func (c *column) definition() string {
	if c.storedUnit() == "" {
		return quote(c.Name) + " " + c.Type
	}
	return fmt.Sprintf("%s %s /* in %s */", quote(c.Name), c.Type, c.storedUnit())
}

// unitComment finds the column's name and the unit in such a declaration.
var unitComment = regexp.MustCompile(`"([^"]+)" \w+ /\* in (\S+) \*/`)

func (p *plan) hasSameUnits(ctx context.Context, db *sql.DB) error {
	var statement string
	if err := db.QueryRowContext(ctx, "SELECT sql FROM sqlite_schema WHERE name = ?", p.table.Name).Scan(&statement); err != nil {
		return err
	}
	units := map[string]string{}
	for _, m := range unitComment.FindAllStringSubmatch(statement, -1) {
		units[m[1]] = m[2]
	}
	for _, c := range lo.Compact(p.columns) {
		before, now := units[c.Name], c.storedUnit()
		if before != "" && now != "" && before != now && c.readAs != WithoutUnits {
			return apperr.Invalid("onConflict", "the column %s is in %s in the table %s and in %s in the file; read it without its units to append the rows all the same", c.Name, before, p.table.Name, now)
		}
	}
	return nil
}

func (p *plan) store(ctx context.Context, db *sql.DB, preview bool) error {
	stored, err := typesOf(ctx, db, p.table.Name)
	p.table.Exists = len(stored) > 0
	if err != nil || p.table.Question != nil {
		return err
	} else if preview {
		return p.each(func([]any) error { return ctx.Err() })
	}
	statements, err := p.makeRoom(ctx, db, stored)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, "BEGIN;"+statements); err != nil {
		return err
	}
	names := lo.Map(p.table.Columns, func(c Column, _ int) string { return quote(c.Name) })
	placeholders := "?" + strings.Repeat(", ?", len(names)-1)
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", quote(p.table.Name), strings.Join(names, ", "), placeholders)
	insert, err := db.PrepareContext(ctx, statement)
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
