package datasource

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/source/tabular"
)

// Import turns an upload into tables, of a new database or of one that holds uploaded tables.
// After an error the upload is kept, so that it can be tried again with other options.
func (s *Service) Import(ctx context.Context, in api.ImportTablesInput) (*api.TableImport, error) {
	var (
		row *ent.Database
		err error
	)
	if in.DatabaseID != nil {
		row, err = s.uploaded(ctx, *in.DatabaseID)
	} else {
		err = access.MayCreate(ctx, ent.TypeDatabase)
	}
	if err != nil {
		return nil, err
	}
	if row != nil && api.Or(in.Private, false) && !row.Private {
		return nil, apperr.Invalid("private", "holds only for a new database, and %s is not private; make it private first", row.Name)
	}
	file, err := s.files.Mine(ctx, in.UploadID)
	if err != nil {
		return nil, err
	}
	if row == nil {
		row = &ent.Database{Private: api.Or(in.Private, false)}
		if row.Name, err = apperr.Name("name", api.Or(in.Name, strings.TrimSuffix(file.Name, filepath.Ext(file.Name)))); err != nil {
			return nil, err
		}
	}
	opts := tabular.Options{
		Table: api.Or(in.Table, ""), Encoding: api.Or(in.Encoding, ""), HeaderRow: in.HeaderRow,
		DateOrder: tabular.DateOrder(api.Or(in.DateOrder, "")), DecimalMark: tabular.DecimalMark(api.Or(in.DecimalMark, "")),
	}
	var tables []tabular.Table
	row, err = s.rewrite(ctx, row, func(path string) error {
		source := path + ".upload"
		if err := s.files.Save(ctx, source, file.ID); err != nil {
			return err
		}
		tables, err = tabular.Import(ctx, path, source, file.Name, opts)
		return err
	})
	if err != nil {
		return nil, err
	}
	made := &api.TableImport{Database: row}
	for _, t := range tables {
		table := &api.ImportedTable{Name: t.Name, Rows: t.Rows, Notes: t.Notes}
		for _, c := range t.Columns {
			table.Columns = append(table.Columns, &api.DatabaseColumn{Name: c.Name, Type: c.Type})
		}
		made.Tables = append(made.Tables, table)
	}
	return made, s.files.Release(ctx, file.ID)
}

// CreateFromCSV makes the viewer a database with one table for each reader.
func (s *Service) CreateFromCSV(ctx context.Context, name string, tables map[string]io.Reader) (*ent.Database, error) {
	if err := access.MayCreate(ctx, ent.TypeDatabase); err != nil {
		return nil, err
	}
	return s.rewrite(ctx, &ent.Database{Name: name}, func(path string) error {
		for table, r := range tables {
			source, err := os.Create(path + ".csv")
			if err != nil {
				return err
			}
			_, err = io.Copy(source, r)
			if err := errors.Join(err, source.Close()); err != nil {
				return err
			}
			if _, err := tabular.Import(ctx, path, source.Name(), table+".csv", tabular.Options{}); err != nil {
				return err
			}
		}
		return nil
	})
}

// DeleteTable deletes one uploaded table.
func (s *Service) DeleteTable(ctx context.Context, id, table string) (*ent.Database, error) {
	row, err := s.uploaded(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.rewrite(ctx, row, func(path string) error { return tabular.Drop(ctx, path, table) })
}

func (s *Service) uploaded(ctx context.Context, id string) (*ent.Database, error) {
	row, err := access.ForWrite(ctx, "database", s.db.Read.Database.Get, id)
	if err == nil && row.Kind != database.KindUPLOAD {
		return nil, apperr.Invalid("databaseId", "is an outside database, which Belfry only reads")
	}
	return row, err
}

// rewrite lets change work on a copy of a database's SQLite file, stores the copy, and only then
// points the database at it. A row without an id is created.
func (s *Service) rewrite(ctx context.Context, old *ent.Database, change func(path string) error) (row *ent.Database, err error) {
	select {
	case s.imports <- struct{}{}:
		defer func() { <-s.imports }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	err = s.cache.scratch(func(dir string) error {
		path := filepath.Join(dir, "tables.sqlite")
		if old.FileID != "" {
			if err := s.files.Save(ctx, path, old.FileID); apperr.Is(err, apperr.CodeNotFound) {
				return errOvertaken
			} else if err != nil {
				return err
			}
		}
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
		if row, err = s.point(ctx, old, stored.ID); err != nil {
			return errors.Join(err, s.files.Release(ctx, stored.ID))
		}
		return s.forget(ctx, old.FileID)
	})
	return row, err
}

var errOvertaken = apperr.Conflict("the database's tables were changed meanwhile; try again")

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
