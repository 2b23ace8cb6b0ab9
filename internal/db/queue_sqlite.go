package db

import (
	"context"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivertype"
	"github.com/samber/lo"
)

// sqliteQueue is River's driver, but for the jobs that complete. River records those one by one, which in a burst
// takes a fifth of the writer's time. They are of no further use, so one statement deletes them.
type sqliteQueue struct {
	*riversqlite.Driver
	db *DB
}

func (q sqliteQueue) GetExecutor() riverdriver.Executor {
	return sqliteJobs{q.Driver.GetExecutor(), q.db}
}

type sqliteJobs struct {
	riverdriver.Executor
	db *DB
}

func (e sqliteJobs) JobSetStateIfRunningMany(ctx context.Context, p *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	var completed Rows
	for i, id := range p.ID {
		if p.State[i] == rivertype.JobStateCompleted {
			completed.Add(id)
		}
	}
	for _, rows := range lo.Chunk(completed, 5*maxRound) {
		if err := e.db.Tx(ctx, func(tx *Tx) error {
			_, err := tx.Exec(context.WithoutCancel(ctx), "DELETE FROM river_job WHERE id IN (SELECT job FROM "+tx.Table("$1", "job bigint")+" v)", rows)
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
