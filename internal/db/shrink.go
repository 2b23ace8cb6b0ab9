package db

import (
	"context"
	"database/sql"
	"log/slog"
	"math"
)

// Shrink gives a SQLite file's free pages back to the disk, a few at a time. PostgreSQL's autovacuum does its own.
func (d *DB) Shrink(ctx context.Context) error {
	// Some pages stay, for the rows that are about to come.
	const spare = 256
	for last := math.MaxInt; !d.Postgres(); {
		free, err := Get(ctx, d, func(tx *Tx) (free int, err error) {
			if err := tx.QueryRow(ctx, "PRAGMA freelist_count").Scan(&free); err != nil || free <= spare {
				return free, err
			}
			// It frees a page for each row that is read.
			_, err = Collect(ctx, tx.Conn, func(*struct{}) []any { return nil }, "PRAGMA incremental_vacuum(256)")
			return free, err
		})
		if err != nil || free <= spare || free >= last {
			return err
		}
		last = free
	}
	return nil
}

// allowShrinking rewrites, once, a file that was made without the bookkeeping that Shrink needs.
// That takes room for a copy; without it the file stays as it is until the next start.
func allowShrinking(ctx context.Context, pool *sql.DB) {
	const incremental = 2
	var mode int
	err := pool.QueryRowContext(ctx, "PRAGMA auto_vacuum").Scan(&mode)
	if err == nil && mode != incremental {
		_, err = pool.ExecContext(ctx, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
	}
	if err != nil {
		slog.Warn("the database file cannot give freed space back yet", "error", err)
	}
}
