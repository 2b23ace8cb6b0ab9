// Package backup copies an installation whole: into a file, out of one, and from SQLite to
// PostgreSQL. A backup is a SQLite database, whichever database it was taken from.
package backup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"belfry/internal/db"
)

// Progress hears of each table as it is copied. It may be nil.
type Progress func(table string, rows int)

// Write stores one moment of a database at path, while it stays in use. The file appears only
// once it is whole, checked and on disk.
func Write(ctx context.Context, d *db.DB, path string, progress Progress) (err error) {
	scratch, err := os.MkdirTemp(filepath.Dir(path), scratchPrefix)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	draft := filepath.Join(scratch, db.FileName)
	if d.Postgres() {
		err = with(ctx, db.Location{Dir: scratch}, func(to *db.DB) error { return copyAll(ctx, d, to, progress) })
	} else {
		err = snapshot(ctx, d.Path(), draft)
	}
	if err == nil {
		err = check(ctx, draft)
	}
	if err != nil {
		return err
	}
	return install(draft, path)
}

const scratchPrefix = ".belfry-partial-"

func with(ctx context.Context, at db.Location, f func(*db.DB) error) error {
	d, err := db.Open(ctx, at)
	if err != nil {
		return err
	}
	return errors.Join(f(d), d.Close())
}

func openFile(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+options)
}

// onFile runs f on a connection of its own to a SQLite file that exists.
func onFile(path, options string, f func(*sql.DB) error) error {
	pool, err := openFile(path, options)
	if err != nil {
		return err
	}
	return errors.Join(f(pool), pool.Close())
}

// snapshot reads in one transaction, which holds up no writer.
func snapshot(ctx context.Context, from, to string) error {
	return onFile(from, "mode=ro", func(pool *sql.DB) error {
		_, err := pool.ExecContext(ctx, "VACUUM INTO ?", to)
		return err
	})
}

// check refuses a file that is damaged or not Belfry's. It also leaves WAL mode, so that the file needs no others beside it.
func check(ctx context.Context, path string) error {
	return onFile(path, "mode=rw&_journal_mode=DELETE", func(pool *sql.DB) error {
		var verdict string
		var tables int
		err := pool.QueryRowContext(ctx, `SELECT (SELECT quick_check FROM pragma_quick_check),
			(SELECT count(*) FROM sqlite_schema WHERE name IN ('schedules', 'goose_db_version'))`).Scan(&verdict, &tables)
		switch {
		case err != nil:
			return err
		case verdict != "ok":
			return fmt.Errorf("it is damaged: %s", verdict)
		case tables != 2:
			return errors.New("it has none of Belfry's tables")
		}
		return nil
	})
}

// install moves a finished file into place, durably and for its owner's eyes only.
func install(draft, path string) error {
	f, err := os.OpenFile(draft, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := f.Chmod(0o600); err != nil {
		return errors.Join(err, f.Close())
	}
	if err := f.Sync(); err != nil {
		return errors.Join(err, f.Close())
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // Windows cannot
	return dir.Close()
}
