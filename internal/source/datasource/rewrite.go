package datasource

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// rewrite lets change work on a copy of a database's SQLite file, stores the copy, and only then
// points the database at it. A row without an id is created.
func (s *Service) rewrite(ctx context.Context, old *ent.Database, change func(path string) error) (row *ent.Database, err error) {
	err = s.inTurn(ctx, func() error {
		row, err = s.rewriteWith(ctx, old, change, func(*db.Tx, *ent.Database) error { return nil })
		return err
	})
	return row, err
}

// alongside stores what must be committed together with a database's new file.
type alongside func(tx *db.Tx, row *ent.Database) error

// rewriteWith is rewrite for a caller that has its turn already, or is inside a transaction and so must not wait for one.
func (s *Service) rewriteWith(ctx context.Context, old *ent.Database, change func(path string) error, also alongside) (*ent.Database, error) {
	fileID, err := s.storeChanged(ctx, old.FileID, change)
	if err != nil {
		return nil, err
	}
	row, err := db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Database, error) {
		row, err := point(ctx, tx, old, fileID)
		if err != nil {
			return nil, err
		}
		return row, also(tx, row)
	})
	if err != nil {
		return nil, errors.Join(err, s.files.Release(ctx, fileID))
	}
	return row, s.forget(ctx, old.FileID)
}

// storeChanged stores a changed copy of a file of tables, and returns its id.
func (s *Service) storeChanged(ctx context.Context, fileID string, change func(path string) error) (changedID string, err error) {
	err = s.onCopy(ctx, fileID, func(path string) error {
		if err := change(path); err != nil {
			return err
		}
		changed, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = changed.Close() }()
		stored, err := s.files.Put(ctx, "tables.sqlite", changed)
		changedID = stored.ID
		return err
	})
	return changedID, err
}

// inTurn calls f once this instance has room for another import.
func (s *Service) inTurn(ctx context.Context, f func() error) error {
	select {
	case s.imports <- struct{}{}:
		defer func() { <-s.imports }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// onCopy gives f a copy of a file of tables, which lasts until it returns. With no id, the file does not exist yet.
func (s *Service) onCopy(ctx context.Context, fileID string, f func(path string) error) error {
	return s.cache.scratch(func(dir string) error {
		path := filepath.Join(dir, "tables.sqlite")
		if fileID != "" {
			if err := s.files.Save(ctx, path, fileID); apperr.Is(err, apperr.CodeNotFound) {
				return errOvertaken
			} else if err != nil {
				return err
			}
		}
		return f(path)
	})
}

var errOvertaken = apperr.Conflict("the database's tables were changed meanwhile; try again")

// point makes a database use a new file of tables, unless another import has changed it meanwhile.
func point(ctx context.Context, tx *db.Tx, old *ent.Database, fileID string) (*ent.Database, error) {
	if old.ID == "" {
		return tx.Database.Create().SetOwnerID(access.From(ctx).ID).SetName(old.Name).SetPrivate(old.Private).
			SetKind(database.KindUPLOAD).SetFileID(fileID).Save(ctx)
	}
	n, err := tx.Database.Update().Where(database.ID(old.ID), database.FileID(old.FileID)).SetFileID(fileID).Save(ctx)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, errOvertaken
	}
	return tx.Database.Get(ctx, old.ID)
}

// forget deletes a file of tables that its database no longer uses, and this instance's copy.
func (s *Service) forget(ctx context.Context, fileID string) error {
	if fileID == "" {
		return nil
	}
	// A run that has ended may still hold it.
	_, err := s.ReleaseHeld(ctx)
	return errors.Join(err, s.files.Release(ctx, fileID), s.cache.prune(ctx))
}
