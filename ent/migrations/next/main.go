// Command next writes the migration that brings both databases to the ent schema, or with
// -check fails when one is needed. It replays the existing ones on scratch databases.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	atlas "ariga.io/atlas/sql/migrate"
	"ariga.io/atlas/sql/postgres"
	tables "ariga.io/atlas/sql/schema"
	"ariga.io/atlas/sql/sqlite"
	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"

	"belfry/ent/migrate"
	"belfry/ent/migrations"
)

func main() {
	dir := flag.String("dir", "ent/migrations", "the folder that holds sqlite and postgres")
	name := flag.String("name", "change", "what the migration does, in snake case")
	check := flag.Bool("check", false, "write nothing, and fail when a migration is missing")
	flag.Parse()
	if err := run(context.Background(), *dir, *name, *check); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir, name string, check bool) error {
	scratch, drop, err := scratchPostgres(os.Getenv("BELFRY_TEST_DATABASE_URL"))
	if err != nil {
		return fmt.Errorf("connecting to BELFRY_TEST_DATABASE_URL: %w", err)
	}
	defer drop()
	memory, err := sql.Open("sqlite3", "file:scratch?mode=memory&cache=shared&_foreign_keys=on")
	if err != nil {
		return err
	}
	plans := map[string]string{}
	for folder, driver := range map[string]*entsql.Driver{
		"sqlite": entsql.OpenDB(dialect.SQLite, memory), "postgres": entsql.OpenDB(dialect.Postgres, scratch),
	} {
		if plans[folder], err = plan(ctx, driver, filepath.Join(dir, folder)); err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
	}
	if plans["sqlite"]+plans["postgres"] == "" {
		return nil
	}
	if check {
		return fmt.Errorf("the ent schema has no migration for this; run make migration:\n%s%s", plans["sqlite"], plans["postgres"])
	}
	var latest int
	if err := memory.QueryRowContext(ctx, "SELECT max(version_id) FROM "+goose.DefaultTablename).Scan(&latest); err != nil {
		return err
	}
	for folder, statements := range plans {
		path := filepath.Join(dir, folder, fmt.Sprintf("%05d_%s.sql", latest+1, name))
		if err := os.WriteFile(path, []byte("-- +goose Up\n"+statements), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func scratchPostgres(server string) (pool *sql.DB, drop func(), err error) {
	u, err := url.Parse(server)
	if err != nil {
		return nil, nil, err
	}
	admin, err := sql.Open("pgx", server)
	if err != nil {
		return nil, nil, err
	}
	name := "belfry_scratch_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec("CREATE DATABASE " + name); err != nil {
		return nil, nil, err
	}
	u.Path = "/" + name
	pool, err = sql.Open("pgx", u.String())
	return pool, func() { _, _ = admin.Exec("DROP DATABASE " + name + " WITH (FORCE)") }, err
}

// plan returns the statements that the migrations in folder lack.
func plan(ctx context.Context, driver *entsql.Driver, folder string) (string, error) {
	provider, err := goose.NewProvider(goose.Dialect(driver.Dialect()), driver.DB(), os.DirFS(folder), migrations.InGo(driver.Dialect()))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil && !errors.Is(err, goose.ErrNoMigrations) {
		return "", err
	}
	var statements strings.Builder
	record := schema.WithApplyHook(func(schema.Applier) schema.Applier {
		return schema.ApplyFunc(func(_ context.Context, _ dialect.ExecQuerier, p *atlas.Plan) error {
			for _, change := range p.Changes {
				statements.WriteString(change.Cmd + ";\n")
			}
			return nil
		})
	})
	hooks := []schema.DiffHook{samePredicates}
	if driver.Dialect() == dialect.SQLite {
		hooks = append(hooks, addInPlace(&statements))
	}
	m, err := schema.NewMigrate(driver, record, schema.WithDiffHook(hooks...))
	if err != nil {
		return "", err
	}
	err = m.Create(ctx, migrate.Tables...)
	return statements.String(), err
}

// addInPlace writes the statements that add columns with a default. Atlas would copy the whole table
// for each, and drop the indexes that ent does not know of.
func addInPlace(statements *strings.Builder) schema.DiffHook {
	return without(func(table *tables.Table, change tables.Change) bool {
		added, ok := change.(*tables.AddColumn)
		if !ok || added.C.Default == nil {
			return false
		}
		kind, err := sqlite.FormatType(added.C.Type.Type)
		value, ok := added.C.Default.(*tables.RawExpr)
		if ok = ok && err == nil; ok {
			fmt.Fprintf(statements, "ALTER TABLE `%s` ADD COLUMN `%s` %s NOT NULL DEFAULT %s;\n", table.Name, added.C.Name, kind, value.X)
		}
		return ok
	})
}

// without takes the changes to existing tables for which drop is true out of a plan.
func without(drop func(*tables.Table, tables.Change) bool) schema.DiffHook {
	return func(next schema.Differ) schema.Differ {
		return schema.DiffFunc(func(current, desired *tables.Schema) ([]tables.Change, error) {
			changes, err := next.Diff(current, desired)
			return slices.DeleteFunc(changes, func(change tables.Change) bool {
				table, ok := change.(*tables.ModifyTable)
				if ok {
					table.Changes = slices.DeleteFunc(table.Changes, func(change tables.Change) bool { return drop(table.T, change) })
				}
				return ok && len(table.Changes) == 0
			}), err
		})
	}
}

// decoration is what PostgreSQL adds to the condition of a partial index.
var decoration = regexp.MustCompile(`[()]|::text`)

// samePredicates drops the changes to indexes that differ in decoration alone.
func samePredicates(next schema.Differ) schema.Differ {
	condition := func(index *tables.Index) string {
		for _, attribute := range index.Attrs {
			if predicate, ok := attribute.(*postgres.IndexPredicate); ok {
				return decoration.ReplaceAllString(predicate.P, "")
			}
		}
		return ""
	}
	return without(func(_ *tables.Table, change tables.Change) bool {
		index, ok := change.(*tables.ModifyIndex)
		return ok && index.Change == tables.ChangeAttr && condition(index.To) != "" && condition(index.From) == condition(index.To)
	})(next)
}
