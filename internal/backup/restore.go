package backup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/mattn/go-sqlite3"

	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/secret"
)

// Restoration says what to restore, and where.
type Restoration struct {
	// File is a backup, or the SQLite database of an installation.
	File string
	To   db.Location
	// Replace allows To to hold an installation already. What that has revoked since the backup stays revoked.
	Replace bool
	// Box, unless nil, must open the secrets in File.
	Box      *secret.Box
	Progress Progress
	// Prepare, unless nil, changes the copy of the backup before that takes the database's place.
	Prepare func(copy *db.DB, carried Carried) error
}

// Restore makes a database hold what a backup holds, all or nothing, and upgrades a backup of an
// older version on the way. If it replaces a SQLite file, it returns where it has put that.
func Restore(ctx context.Context, r Restoration) (previous string, err error) {
	if _, err := os.Stat(r.File); err != nil {
		return "", err
	}
	if err := RequireStopped(ctx, r.To); err != nil {
		return "", err
	}
	if err := os.MkdirAll(r.To.Dir, 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.To.Dir, scratchPrefix)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	draft := filepath.Join(scratch, db.FileName)
	err = snapshot(ctx, r.File, draft)
	if err == nil {
		err = check(ctx, draft)
	}
	if err != nil {
		return "", apperr.Invalid("", "%s cannot be read as a backup: %v", r.File, err)
	}
	err = with(ctx, db.Location{Dir: scratch}, func(from *db.DB) error {
		if r.Box != nil {
			if err := CheckKey(ctx, from, r.Box); err != nil {
				return err
			}
		}
		if err := r.prepare(ctx, from); err != nil {
			return err
		}
		if r.To.URL == "" {
			return nil
		}
		return with(ctx, r.To, func(to *db.DB) error { return r.overPostgres(ctx, from, to) })
	})
	if err != nil || r.To.URL != "" {
		return "", err
	}
	return r.overSQLite(draft)
}

func (r Restoration) prepare(ctx context.Context, backup *db.DB) (err error) {
	var carried Carried
	if r.Replace {
		carried, err = carryOver(ctx, r.To, backup, r.Box)
	}
	if err != nil || r.Prepare == nil {
		return err
	}
	return r.Prepare(backup, carried)
}

var errOccupied = apperr.Conflict("the database holds an installation already; --replace overwrites it")

func (r Restoration) overPostgres(ctx context.Context, from, to *db.DB) error {
	var users int
	if err := to.QueryRow(ctx, "SELECT count(*) FROM users").Scan(&users); err != nil {
		return err
	}
	if users > 0 && !r.Replace {
		return errOccupied
	}
	return copyAll(ctx, from, to, r.Progress)
}

// overSQLite only moves the old file aside, since that may be the damaged one.
func (r Restoration) overSQLite(draft string) (previous string, err error) {
	path := filepath.Join(r.To.Dir, db.FileName)
	if _, err := os.Stat(path); err == nil && !r.Replace {
		return "", errOccupied
	}
	aside := path + ".before-" + time.Now().UTC().Format(stampFormat)
	// A log that stayed behind would be replayed into the restored file.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+suffix, aside+suffix); err == nil {
			previous = aside
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return previous, install(draft, path)
}

// RequireStopped refuses a database that another process has open.
func RequireStopped(ctx context.Context, at db.Location) error {
	if at.URL != "" {
		return requireNoSessions(ctx, at.URL)
	}
	// Leaving WAL mode needs the file to itself. The next start enters it again.
	err := onFile(filepath.Join(at.Dir, db.FileName), "mode=rw&_busy_timeout=0", func(pool *sql.DB) error {
		_, err := pool.ExecContext(ctx, "PRAGMA journal_mode = DELETE")
		return err
	})
	if e, ok := errors.AsType[sqlite3.Error](err); ok && (e.Code == sqlite3.ErrBusy || e.Code == sqlite3.ErrLocked) {
		return apperr.Conflict("the database in %s is in use; stop Belfry first", at.Dir)
	}
	return ctx.Err()
}

func requireNoSessions(ctx context.Context, url string) error {
	pool, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	defer func() { _ = pool.Close() }()
	var others int
	// The sessions of a server that has just stopped take a moment to go.
	for range 30 {
		err := pool.QueryRowContext(ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
			AND usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()`).Scan(&others)
		if err != nil {
			return fmt.Errorf("connecting to PostgreSQL: %w", err)
		}
		if others == 0 {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return apperr.Conflict("the PostgreSQL database has %d other connections of this user; stop every instance of Belfry first", others)
}
