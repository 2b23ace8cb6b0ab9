// Package migrations holds the versioned SQL that builds Belfry's tables, one folder a database, and the migrations in Go.
// A released file never changes; `make migration NAME=…` writes the next one.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"entgo.io/ent/dialect"
	"github.com/pressly/goose/v3"

	"belfry/ent/migrations/sentences"
)

// Files has the folders sqlite and postgres.
//
//go:embed sqlite/*.sql postgres/*.sql
var Files embed.FS

// Folder is the folder for an ent dialect.
func Folder(name string) string {
	if name == dialect.Postgres {
		return "postgres"
	}
	return "sqlite"
}

// InGo adds to a provider the migrations that SQL alone cannot do.
func InGo(name string) goose.ProviderOption {
	return goose.WithGoMigrations(sentences.Migration(name))
}

// Apply runs the migrations that a database lacks, and refuses one that a newer Belfry has written.
func Apply(ctx context.Context, name string, pool *sql.DB) (changed bool, err error) {
	files, err := fs.Sub(Files, Folder(name))
	if err != nil {
		return false, err
	}
	provider, err := goose.NewProvider(goose.Dialect(name), pool, files, InGo(name))
	if err != nil {
		return false, err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return false, err
	}
	if stored > known {
		return false, fmt.Errorf("the database has format %d, which is newer than this Belfry's %d: upgrade Belfry, or restore a backup", stored, known)
	}
	applied, err := provider.Up(ctx)
	return len(applied) > 0, err
}
