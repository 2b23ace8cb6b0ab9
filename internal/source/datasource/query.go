package datasource

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/private"
	"belfry/internal/report"
	"belfry/internal/source/sqlread"
	"belfry/internal/table"
	"belfry/internal/target"
)

type (
	// Query is one statement and its limits.
	Query = sqlread.Query
	// Result is the answer to a query.
	Result = sqlread.Result
)

// ErrUnreachable is in the chain of an error that trying again may cure.
var ErrUnreachable = sqlread.ErrUnreachable

// Query runs a read-only statement with the viewer's rights. What is wrong with the statement or the
// database is an apperr.Error. A run uses QueryInRun.
func (s *Service) Query(ctx context.Context, id string, q Query) (*Result, error) {
	row, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	row, err = s.withFirstCopies(ctx, row, q.SQL)
	if err != nil {
		return nil, err
	}
	return s.query(ctx, row, q)
}

// QueryInRun is Query for a run, which becomes private first if the database is.
func (s *Service) QueryInRun(ctx context.Context, a *target.Attempt, id string, q Query) (*Result, error) {
	row, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := private.ReadSource(ctx, a, row.ID, row.Name, row.Private); err != nil {
		return nil, err
	}
	row, err = s.asRunReads(ctx, a, row, q.SQL)
	if err != nil {
		return nil, err
	}
	result, err := s.query(ctx, row, q)
	if err != nil || q.Key == "" {
		return result, err
	}
	return result, s.keep(ctx, a, row, q, result)
}

// keep stores an answer with the run. If it was cut short and a notification attaches it as a file,
// the query is run again for all its rows. One with no title is named after its columns.
func (s *Service) keep(ctx context.Context, a *target.Attempt, row *ent.Database, q Query, result *Result) error {
	if q.Title == "" {
		q.Title = strings.Join(lo.Map(result.Columns, func(name string, _ int) string { return table.Label(name) }), ", ")
	}
	if result.Truncated {
		wanted, err := report.WantsRows(ctx, a)
		if err != nil {
			return err
		}
		if wanted {
			return s.keepAll(ctx, a, row, q)
		}
	}
	packer := table.NewPacker(result.Columns)
	for _, cells := range result.Rows {
		packer.Add(cells)
	}
	keepPacked(a, q, packer.Bytes(), result.Truncated)
	return nil
}

func keepPacked(a *target.Attempt, q Query, packed []byte, cut bool) {
	report.Keep(a, report.Rows{Key: q.Key, Title: q.Title, Place: q.Place, Formats: q.Formats, Packed: packed, Cut: cut})
}

// wholeReads limits how many complete answers this process holds at once, since each takes several times its size in memory.
var wholeReads = make(chan struct{}, 2)

func (s *Service) keepAll(ctx context.Context, a *target.Attempt, row *ent.Database, q Query) error {
	select {
	case wholeReads <- struct{}{}:
		defer func() { <-wholeReads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	q.All = true
	q.Timeout = sqlread.MaxTimeout
	whole, err := s.query(ctx, row, q)
	if err != nil {
		return err
	}
	keepPacked(a, q, whole.Packed, whole.Truncated)
	return a.Write(ctx, nil)
}

func (s *Service) query(ctx context.Context, row *ent.Database, q Query) (*Result, error) {
	result, err := use(ctx, s, row, func(a *sqlread.Address) (*Result, error) { return a.Query(ctx, q) })
	return result, s.withNearest(ctx, row, q.SQL, err)
}

// use calls f with a database's address. Uploaded tables that an import replaced meanwhile are read anew.
func use[T any](ctx context.Context, s *Service, row *ent.Database, f func(*sqlread.Address) (T, error)) (result T, err error) {
	address, err := s.address(ctx, row)
	if err == nil {
		result, err = f(address)
	}
	if err != nil && row.Kind == database.KindUPLOAD && s.files.IsGone(ctx, row.FileID) {
		if now, _ := s.Get(ctx, row.ID); now != nil && now.FileID != row.FileID {
			return use(ctx, s, now, f)
		}
	}
	return result, err
}

func (s *Service) address(ctx context.Context, row *ent.Database) (*sqlread.Address, error) {
	if row.Kind == database.KindUPLOAD {
		path, err := s.cache.path(ctx, row.FileID)
		return sqlread.File(path), err
	}
	url, err := s.box.Open(row.URLSealed)
	if err != nil {
		return nil, apperr.Conflict("%v; enter the database's address again", err)
	}
	return sqlread.Parse(string(url), s.reach(row.Trusted))
}

// Rows is Query as the API answers it.
func (s *Service) Rows(ctx context.Context, id, sql string, maxRows int) (*api.DatabaseRows, error) {
	result, err := s.Query(ctx, id, Query{SQL: sql, MaxRows: maxRows})
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		for i, cell := range row {
			// JavaScript would round it.
			if n, ok := cell.(int64); ok && (n > 1<<53 || n < -1<<53) {
				row[i] = strconv.FormatInt(n, 10)
			}
		}
	}
	encoded, err := json.Marshal(result.Rows)
	return &api.DatabaseRows{Columns: result.Columns, Rows: encoded, Truncated: result.Truncated}, err
}
