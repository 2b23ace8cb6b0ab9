// Package upload keeps files in the database, in parts, so that every instance can read them and
// none is ever held in memory whole. A file lasts while a document, a database or a run refers to it.
package upload

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"time"

	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
)

const (
	// MaxSize is the largest upload.
	MaxSize = 50 << 20
	// Lifetime is how long a file waits to be used.
	Lifetime = time.Hour
	// maxWaiting bounds the bytes, and maxWaitingFiles the files, that one user has uploaded and not used.
	maxWaiting      = 10 * MaxSize
	maxWaitingFiles = 200
	partSize        = 1 << 20
)

const unused = `NOT EXISTS (SELECT 1 FROM documents WHERE file_id = files.id)
	AND id NOT IN (SELECT file_id FROM "databases") AND id NOT IN (SELECT file_id FROM held_copies)`

// Store holds the files.
type Store struct{ DB *db.DB }

// File is a stored file.
type File struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int    `json:"size"`
}

// Put stores r for the viewer. Each part commits alone, so that a large file never holds up SQLite's writer.
func (s Store) Put(ctx context.Context, name string, r io.Reader) (f File, err error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return f, err
	}
	f = File{ID: id.New("fil"), Name: name}
	const insert = "INSERT INTO files (id, uploader_id, name, size, created_unix) VALUES ($1, $2, $3, 0, $4)"
	if err := s.exec(ctx, insert, f.ID, viewer.ID, name, time.Now().Unix()); err != nil {
		return f, err
	}
	part := make([]byte, partSize)
	for seq, ended := 0, false; err == nil && !ended; seq++ {
		n := 0
		for n < partSize && err == nil {
			var more int
			more, err = r.Read(part[n:])
			n += more
		}
		ended = errors.Is(err, io.EOF)
		if err == nil || ended {
			f.Size += n
			err = s.DB.Tx(ctx, func(tx *db.Tx) error {
				if _, err := tx.Exec(ctx, "INSERT INTO file_parts (file_id, seq, content) VALUES ($1, $2, $3)", f.ID, seq, part[:n]); err != nil {
					return err
				}
				_, err := tx.Exec(ctx, "UPDATE files SET size = $2 WHERE id = $1", f.ID, f.Size)
				return err
			})
		}
	}
	if err != nil {
		return f, errors.Join(err, s.Release(ctx, f.ID))
	}
	return f, nil
}

func (s Store) exec(ctx context.Context, query string, args ...any) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, query, args...)
		return err
	})
}

// Mine returns a file that the viewer uploaded and has not used yet.
func (s Store) Mine(ctx context.Context, fileID string) (File, error) {
	f := File{ID: fileID}
	viewer, err := access.User(ctx)
	if err != nil {
		return f, err
	}
	err = s.DB.QueryRow(ctx, "SELECT name, size FROM files WHERE id = $1 AND uploader_id = $2 AND "+unused, db.Clean(fileID), viewer.ID).Scan(&f.Name, &f.Size)
	if errors.Is(err, sql.ErrNoRows) {
		err = apperr.Invalid("uploadId", "is not an upload of yours, was used already, or is over an hour old; upload the file again")
	}
	return f, err
}

// IsGone reports whether a file is known to be deleted.
func (s Store) IsGone(ctx context.Context, fileID string) bool {
	found, err := s.DB.Strings(ctx, "SELECT id FROM files WHERE id = $1", fileID)
	return err == nil && len(found) == 0
}

// Copy writes a file to w. The caller has checked that the viewer may read it.
func (s Store) Copy(ctx context.Context, w io.Writer, fileID string) error {
	// A file ends with a part that is not full, which may be empty.
	for seq := 0; ; seq++ {
		var part []byte
		err := s.DB.QueryRow(ctx, "SELECT content FROM file_parts WHERE file_id = $1 AND seq = $2", fileID, seq).Scan(&part)
		if errors.Is(err, sql.ErrNoRows) {
			return apperr.NotFound("file")
		} else if err != nil {
			return err
		}
		if _, err := w.Write(part); err != nil || len(part) < partSize {
			return err
		}
	}
}

// Save writes a file to path.
func (s Store) Save(ctx context.Context, path, fileID string) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(s.Copy(ctx, out, fileID), out.Sync(), out.Close())
}

// Release deletes those of the files to which nothing refers, even when ctx has ended.
func (s Store) Release(ctx context.Context, fileIDs ...string) error {
	return s.exec(context.WithoutCancel(ctx), "DELETE FROM files WHERE "+s.DB.In("id", "$1")+" AND "+unused, s.DB.List(fileIDs))
}

// Sweep deletes the files older than Lifetime to which nothing refers, and counts them.
func (s Store) Sweep(ctx context.Context, now time.Time) (int, error) {
	ids, err := s.DB.Strings(ctx, "SELECT id FROM files WHERE created_unix < $1 AND "+unused, now.Add(-Lifetime).Unix())
	for i := 0; i < len(ids) && err == nil; i++ {
		err = errors.Join(ctx.Err(), s.Release(ctx, ids[i]))
	}
	return len(ids), err
}

// checkRoom refuses a viewer who has too much waiting.
func (s Store) checkRoom(ctx context.Context, viewerID string) error {
	var files, size int64
	query := "SELECT count(*), CAST(coalesce(sum(size), 0) AS bigint) FROM files WHERE uploader_id = $1 AND " + unused
	err := s.DB.QueryRow(ctx, query, viewerID).Scan(&files, &size)
	if err == nil && (files >= maxWaitingFiles || size >= maxWaiting) {
		return apperr.Limit("", "you have reached the limit of %d unused uploads or %d MiB; each is deleted after an hour", maxWaitingFiles, maxWaiting>>20)
	}
	return err
}
