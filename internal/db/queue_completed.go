package db

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
	"github.com/samber/lo"
)

// deletingDriver is River's driver, but for the jobs that complete. Recording those takes a fifth of the database's
// time in a burst. They are of no further use, so one statement deletes them.
type deletingDriver struct {
	riverdriver.Driver[*sql.Tx]
	db *DB
}

func (q deletingDriver) GetExecutor() riverdriver.Executor {
	return deletingExecutor{q.Driver.GetExecutor(), q.db}
}

type deletingExecutor struct {
	riverdriver.Executor
	db *DB
}

func (e deletingExecutor) JobSetStateIfRunningMany(ctx context.Context, p *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	var completed Rows
	for i, id := range p.ID {
		if p.State[i] == rivertype.JobStateCompleted {
			completed.Add(id)
		}
	}
	for _, rows := range lo.Chunk(completed, 5*maxRound) {
		if err := e.db.Tx(ctx, func(tx *Tx) error {
			if err := tx.ByKey(ctx); err != nil {
				return err
			}
			// The cast keeps the index of states out of the plan.
			_, err := tx.Exec(context.WithoutCancel(ctx), "DELETE FROM river_job WHERE CAST(state AS text) = 'running' AND id IN (SELECT job FROM "+tx.Table("$1", "job bigint")+" v)", rows)
			return err
		}); err != nil {
			return nil, err
		}
	}
	if len(completed) == len(p.ID) {
		return nil, nil
	}
	return e.Executor.JobSetStateIfRunningMany(ctx, &riverdriver.JobSetStateIfRunningManyParams{
		ID: unfinished(p, p.ID), Attempt: unfinished(p, p.Attempt), ErrData: unfinished(p, p.ErrData), FinalizedAt: unfinished(p, p.FinalizedAt),
		MetadataDoMerge: unfinished(p, p.MetadataDoMerge), MetadataUpdates: unfinished(p, p.MetadataUpdates), ScheduledAt: unfinished(p, p.ScheduledAt),
		State: unfinished(p, p.State), Now: p.Now, Schema: p.Schema,
	})
}

func unfinished[T any](p *riverdriver.JobSetStateIfRunningManyParams, column []T) []T {
	return lo.Filter(column, func(_ T, i int) bool { return p.State[i] != rivertype.JobStateCompleted })
}
