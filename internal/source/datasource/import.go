package datasource

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/source/tabular"
	"belfry/internal/source/upload"
)

// Import turns an upload into tables, of a new database or of one that holds uploaded tables.
// After an error the upload is kept, so that it can be tried again with other options.
func (s *Service) Import(ctx context.Context, in api.ImportTablesInput) (*api.TableImport, error) {
	row, file, err := s.destination(ctx, in)
	if err != nil {
		return nil, err
	}
	made := &api.TableImport{}
	made.Database, err = s.rewrite(ctx, row, func(path string) (err error) {
		made.Tables, err = s.read(ctx, path, file, importOptions(in))
		if err != nil {
			return err
		}
		return s.refuseLinked(ctx, row, lo.Map(made.Tables, func(t *api.ImportedTable, _ int) string { return t.Name })...)
	})
	if err != nil {
		return nil, err
	}
	return made, s.files.Release(ctx, file.ID)
}

// PreviewImport says what Import would make, and stores nothing.
func (s *Service) PreviewImport(ctx context.Context, in api.ImportTablesInput) (tables []*api.ImportedTable, err error) {
	row, file, err := s.destination(ctx, in)
	if err != nil {
		return nil, err
	}
	opts := importOptions(in)
	opts.Preview = true
	err = s.inTurn(ctx, func() error {
		return s.onCopy(ctx, row.FileID, func(path string) (err error) {
			tables, err = s.read(ctx, path, file, opts)
			return err
		})
	})
	return tables, err
}

// destination returns the database that an import is for, with no id if it is new, and the upload.
func (s *Service) destination(ctx context.Context, in api.ImportTablesInput) (row *ent.Database, file upload.File, err error) {
	for _, sheet := range in.Sheets {
		if api.Or(sheet.Part, 1) < 1 {
			return nil, file, apperr.Invalid("sheets", "the tables of a sheet are counted from 1")
		}
	}
	if in.DatabaseID != nil {
		row, err = s.uploaded(ctx, *in.DatabaseID)
	} else {
		err = access.MayCreate(ctx, ent.TypeDatabase)
	}
	if err != nil {
		return nil, file, err
	}
	if row != nil && api.Or(in.Private, false) && !row.Private {
		return nil, file, apperr.Invalid("private", "holds only for a new database, and %s is not private; make it private first", row.Name)
	}
	file, err = s.files.Mine(ctx, in.UploadID)
	if err == nil && row == nil {
		row = &ent.Database{Private: api.Or(in.Private, false)}
		row.Name, err = apperr.Name("name", api.Or(in.Name, strings.TrimSuffix(file.Name, filepath.Ext(file.Name))))
	}
	return row, file, err
}

func importOptions(in api.ImportTablesInput) tabular.Options {
	opts := tabular.Options{Encoding: api.Or(in.Encoding, ""), Sheets: map[string]tabular.SheetOptions{}, Parts: map[string]map[int]tabular.SheetOptions{}}
	opts.SheetOptions = sheetOptions(&api.ImportSheetInput{
		Table: in.Table, HeaderRow: in.HeaderRow, OnConflict: in.OnConflict,
		DateOrder: in.DateOrder, DecimalMark: in.DecimalMark, Columns: in.Columns,
		Split: in.Split, SideBySide: in.SideBySide, SummaryRows: in.SummaryRows, KeepLines: in.KeepLines, SkipLines: in.SkipLines,
	})
	opts.HiddenSheets = api.Or(in.HiddenSheets, false)
	for _, sheet := range in.Sheets {
		if sheet.Part == nil {
			opts.Sheets[sheet.Sheet] = sheetOptions(sheet)
			continue
		}
		if opts.Parts[sheet.Sheet] == nil {
			opts.Parts[sheet.Sheet] = map[int]tabular.SheetOptions{}
		}
		opts.Parts[sheet.Sheet][*sheet.Part] = sheetOptions(sheet)
	}
	return opts
}

func sheetOptions(in *api.ImportSheetInput) tabular.SheetOptions {
	opts := tabular.SheetOptions{
		Skip: api.Or(in.Skip, false), Table: api.Or(in.Table, ""), HeaderRow: in.HeaderRow, OnConflict: tabular.Conflict(api.Or(in.OnConflict, "")),
		DateOrder: tabular.DateOrder(api.Or(in.DateOrder, "")), DecimalMark: tabular.DecimalMark(api.Or(in.DecimalMark, "")),
		Split: in.Split, SideBySide: in.SideBySide, Columns: map[string]tabular.Reading{},
		SummaryRows: tabular.SummaryRows(api.Or(in.SummaryRows, "")), KeepLines: in.KeepLines, SkipLines: in.SkipLines,
	}
	for _, column := range in.Columns {
		opts.Columns[tabular.Identifier(column.Name, "")] = tabular.Reading(column.ReadAs)
	}
	return opts
}

// read imports an upload into the SQLite file at path.
func (s *Service) read(ctx context.Context, path string, file upload.File, opts tabular.Options) ([]*api.ImportedTable, error) {
	source := path + ".upload"
	if err := s.files.Save(ctx, source, file.ID); err != nil {
		return nil, err
	}
	tables, err := tabular.Import(ctx, path, source, file.Name, opts)
	return importedTables(tables), err
}

func importedTables(tables []tabular.Table) (made []*api.ImportedTable) {
	for _, t := range tables {
		table := &api.ImportedTable{Name: t.Name, Sheet: api.NilIfZero(t.Sheet), Part: t.Part, Rows: t.Rows, Notes: t.Notes, FirstRows: t.FirstRows, Exists: t.Exists}
		if t.Question != nil {
			table.Question = &api.ImportQuestion{Field: t.Question.Field, Column: api.NilIfZero(t.Question.Column), Message: t.Question.Message}
		}
		for _, r := range t.DoubtfulRows {
			table.DoubtfulRows = append(table.DoubtfulRows, &api.ImportDoubtfulRow{Line: r.Line, Text: r.Text, Doubt: api.ImportDoubt(r.Doubt)})
		}
		for _, c := range t.Columns {
			table.Columns = append(table.Columns, &api.DatabaseColumn{Name: c.Name, Type: c.Type})
			table.Sums = append(table.Sums, api.NilIfZero(c.Sum))
		}
		made = append(made, table)
	}
	return made
}

// CreateEmpty makes the viewer a database of uploaded tables that has none yet.
func (s *Service) CreateEmpty(ctx context.Context, name string) (*ent.Database, error) {
	if err := access.MayCreate(ctx, ent.TypeDatabase); err != nil {
		return nil, err
	}
	name, err := apperr.Name("name", name)
	if err != nil {
		return nil, err
	}
	// To SQLite, an empty file is a database with no tables.
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Database, error) {
		empty, err := s.files.Put(tx.Context(ctx), "tables.sqlite", strings.NewReader(""))
		if err != nil {
			return nil, err
		}
		return point(ctx, tx, &ent.Database{Name: name}, empty.ID)
	})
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
	if err := s.refuseLinked(ctx, row, strings.Trim(table, `"`)); err != nil {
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
