package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

	"entgo.io/ent/dialect"
	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"belfry/ent/migrations"
)

// migrateSQLite works with foreign keys off: changing a column rebuilds its table, and dropping
// the old one would otherwise cascade into its children.
func migrateSQLite(ctx context.Context, path string) (err error) {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	pool, err := sqlitePool(path, "_journal_mode=WAL&_txlock=immediate&_foreign_keys=off", 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	allowShrinking(ctx, pool)
	changed, err := migrate(ctx, dialect.SQLite, pool, riversqlite.New(pool))
	if err != nil || !changed {
		return err
	}
	var broken int
	if err := pool.QueryRowContext(ctx, "SELECT count(*) FROM pragma_foreign_key_check").Scan(&broken); err != nil {
		return err
	}
	if broken > 0 {
		return fmt.Errorf("%d rows have lost their parent; restore a backup", broken)
	}
	return nil
}

// migratePostgres holds a lock, so that instances may start together on an empty database.
func migratePostgres(ctx context.Context, pool *sql.DB) (err error) {
	const lockID = 0x62656c667279 // "belfry"
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", lockID); err != nil {
		return err
	}
	_, err = migrate(ctx, dialect.Postgres, pool, riverdatabasesql.New(pool))
	_, unlockErr := conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", lockID)
	return errors.Join(err, unlockErr)
}

func migrate(ctx context.Context, name string, pool *sql.DB, queue riverdriver.Driver[*sql.Tx]) (changed bool, err error) {
	changed, err = migrations.Apply(ctx, name, pool)
	if err != nil {
		return false, err
	}
	migrator, err := rivermigrate.New(queue, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return false, err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return changed, err
}
