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
	err = s.onCopy(ctx, old, func(path string) error {
		if err := change(path); err != nil {
			return err
		}
		changed, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = changed.Close() }()
		stored, err := s.files.Put(ctx, "tables.sqlite", changed)
		if err != nil {
			return err
		}
		row, err = s.point(ctx, old, stored.ID)
		if err != nil {
			return errors.Join(err, s.files.Release(ctx, stored.ID))
		}
		return s.forget(ctx, old.FileID)
	})
	return row, err
}

// onCopy gives f a copy of a database's SQLite file, which lasts until it returns.
func (s *Service) onCopy(ctx context.Context, row *ent.Database, f func(path string) error) error {
	select {
	case s.imports <- struct{}{}:
		defer func() { <-s.imports }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.cache.scratch(func(dir string) error {
		path := filepath.Join(dir, "tables.sqlite")
		if row.FileID != "" {
			if err := s.files.Save(ctx, path, row.FileID); apperr.Is(err, apperr.CodeNotFound) {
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
func (s *Service) point(ctx context.Context, old *ent.Database, fileID string) (*ent.Database, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Database, error) {
		if old.ID == "" {
			return tx.Database.Create().SetOwnerID(access.From(ctx).ID).SetName(old.Name).SetPrivate(old.Private).
				SetKind(database.KindUPLOAD).SetFileID(fileID).Save(ctx)
		}
		if n, err := tx.Database.Update().Where(database.ID(old.ID), database.FileID(old.FileID)).SetFileID(fileID).Save(ctx); err != nil {
			return nil, err
		} else if n == 0 {
			return nil, errOvertaken
		}
		return tx.Database.Get(ctx, old.ID)
	})
}

// forget deletes a file of tables that its database no longer uses, and this instance's copy.
func (s *Service) forget(ctx context.Context, fileID string) error {
	if fileID == "" {
		return nil
	}
	return errors.Join(s.files.Release(ctx, fileID), s.cache.prune(ctx))
}
