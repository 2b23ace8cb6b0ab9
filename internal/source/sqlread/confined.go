package sqlread

import (
	"context"
	"errors"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/confine"
	"belfry/internal/i18n"
)

// SQLite runs in a child process: one call of a function can take minutes and cannot be interrupted,
// and its memory can be capped only for a whole process.

// sqliteHeap is the most memory that SQLite itself takes for a statement.
const sqliteHeap = 96 << 20

// sqliteJob is a statement, or with none a request for the tables.
type sqliteJob struct {
	Path, Statement string
	Args            []any
	MaxRows         int
	// OnlyCompile asks what the statement lacks, and does not run it.
	OnlyCompile bool
}

type sqliteOutcome struct {
	Result  Result
	Schema  *Schema
	Lacking Lacking
	// These say which sentinel the error had.
	Refused, Unreachable bool
}

var sqliteTask = &confine.Task[sqliteJob, sqliteOutcome]{Name: "sqlite", Memory: 384 << 20, AtOnce: 16, Work: runSQLite, Exceeded: stoppedAt}

func init() { sqliteTask.Serve() }

func stoppedAt(limit i18n.Text) error {
	return apperr.Limit("sql", "the query was stopped at its %s", limit)
}

func runSQLite(ctx context.Context, job sqliteJob) (out sqliteOutcome, err error) {
	defer func() { out.Refused, out.Unreachable = errors.Is(err, ErrRefused), errors.Is(err, ErrUnreachable) }()
	s, err := openSQLite(ctx, job.Path)
	if err != nil {
		return out, err
	}
	defer s.close()
	if job.Statement == "" {
		out.Schema, err = s.schema(ctx)
		return out, err
	}
	if job.OnlyCompile {
		out.Lacking = s.(*sqliteSession).lacks(job.Statement)
		return out, nil
	}
	rows := newCollector(job.MaxRows)
	err = s.query(ctx, job.Statement, job.Args, rows)
	return sqliteOutcome{Result: *rows.result()}, err
}

// confinedSession is a SQLite file, which a child opens for each request.
type confinedSession struct {
	path    string
	timeout time.Duration
}

func (s confinedSession) run(ctx context.Context, job sqliteJob) (sqliteOutcome, error) {
	job.Path = s.path
	out, err := sqliteTask.Run(ctx, s.timeout, job)
	switch {
	case out.Refused:
		err = marked{err, ErrRefused}
	case out.Unreachable:
		err = marked{err, ErrUnreachable}
	}
	return out, err
}

func (s confinedSession) query(ctx context.Context, statement string, args []any, rows *collector) error {
	args, _ = withoutZones(args)
	out, err := s.run(ctx, sqliteJob{Statement: statement, Args: args, MaxRows: rows.limit})
	rows.Packed = out.Result.Packed
	rows.Columns = out.Result.Columns
	rows.Rows = append(rows.Rows, out.Result.Rows...)
	rows.Truncated = out.Result.Truncated
	return err
}

func (s confinedSession) check(ctx context.Context, statement string, args []any) error {
	return explain(ctx, s, statement, args)
}

func (s confinedSession) schema(ctx context.Context) (*Schema, error) {
	out, err := s.run(ctx, sqliteJob{})
	return out.Schema, err
}

func (confinedSession) close() {}
