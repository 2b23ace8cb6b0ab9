// Package dbtest gives each test a database of its own.
package dbtest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"belfry/ent/migrations"
	"belfry/internal/db"
)

// ServerSetting names a PostgreSQL server on which tests may create databases.
const ServerSetting = "BELFRY_TEST_DATABASE_URL"

// Each runs test on SQLite and on PostgreSQL, in parallel subtests.
func Each(t *testing.T, test func(t *testing.T, d *db.DB)) {
	EachLocation(t, func(t *testing.T, at db.Location) { test(t, Open(t, at)) })
}

// EachLocation is Each for a test that opens the database itself.
func EachLocation(t *testing.T, test func(t *testing.T, at db.Location)) {
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// Open opens a database until the test ends.
func Open(t testing.TB, at db.Location) *db.DB {
	t.Helper()
	d, err := db.Open(t.Context(), at)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

var sqliteTemplate = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "belfry-template-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := migrate(db.Location{Dir: dir}); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, db.FileName))
})

func migrate(at db.Location) error {
	d, err := db.Open(context.Background(), at)
	if err != nil {
		return err
	}
	return d.Close()
}

// SQLite returns a migrated database in a temporary folder.
func SQLite(t testing.TB) db.Location {
	t.Helper()
	content, err := sqliteTemplate()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, db.FileName), content, 0o600))
	return db.Location{Dir: dir}
}

var server = sync.OnceValues(func() (*sql.DB, error) { return sql.Open("pgx", os.Getenv(ServerSetting)) })

// postgresTemplate is named for the migrations, so that test binaries share it.
var postgresTemplate = sync.OnceValues(func() (string, error) {
	sum := sha256.New()
	names, _ := fs.Glob(migrations.Files, "postgres/*.sql")
	for _, name := range names {
		content, _ := migrations.Files.ReadFile(name)
		sum.Write(content)
	}
	name := fmt.Sprintf("belfry_template_%x", sum.Sum(nil)[:8])
	admin, err := server()
	if err != nil {
		return "", err
	}
	lock, err := admin.Begin()
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Rollback() }()
	if _, err := lock.Exec("SELECT pg_advisory_xact_lock(hashtext($1))", name); err != nil {
		return "", err
	}
	var exists bool
	if err := lock.QueryRow("SELECT count(*) > 0 FROM pg_database WHERE datname = $1", name).Scan(&exists); err != nil || exists {
		return name, err
	}
	draft := randomName()
	if _, err := admin.Exec("CREATE DATABASE " + draft); err != nil {
		return "", err
	}
	if err := migrate(db.Location{URL: urlOf(draft)}); err != nil {
		return "", err
	}
	_, err = admin.Exec("ALTER DATABASE " + draft + " RENAME TO " + name)
	return name, err
})

// Postgres returns a migrated database, or skips the test when there is no server.
func Postgres(t testing.TB) db.Location {
	t.Helper()
	requireServer(t)
	template, err := postgresTemplate()
	require.NoError(t, err)
	return create(t, template)
}

// EmptyPostgres returns a database with no tables, or skips the test when there is no server.
func EmptyPostgres(t testing.TB) db.Location {
	t.Helper()
	requireServer(t)
	return create(t, "template0")
}

func requireServer(t testing.TB) {
	if os.Getenv(ServerSetting) == "" {
		t.Skip("no PostgreSQL: " + ServerSetting + " is not set")
	}
}

func create(t testing.TB, template string) db.Location {
	admin, err := server()
	require.NoError(t, err)
	name := randomName()
	_, err = admin.Exec("CREATE DATABASE " + name + " TEMPLATE " + template)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		require.NoError(t, err)
	})
	return db.Location{URL: urlOf(name), Dir: t.TempDir()}
}

func randomName() string { return "belfry_test_" + strings.ToLower(rand.Text()) }

func urlOf(database string) string {
	u, _ := url.Parse(os.Getenv(ServerSetting)) // server has connected with it
	u.Path = "/" + database
	return u.String()
}
