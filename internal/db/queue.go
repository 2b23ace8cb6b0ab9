package db

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivertype"
)

// FetchCooldown is the least time between two fetches of one queue.
const FetchCooldown = 5 * time.Millisecond

// queueHooks stores a job with a time as available. River would hold it back until the leader's
// next pass, up to 5 s late; its fetch honours the time either way.
func queueHooks() []rivertype.Hook {
	return []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, params *rivertype.JobInsertParams) error {
		if params.State == rivertype.JobStateScheduled {
			params.State = rivertype.JobStateAvailable
		}
		return nil
	})}
}

func (d *DB) queueDriver(listener *pgxpool.Pool) riverdriver.Driver[*sql.Tx] {
	switch {
	case !d.Postgres():
		return riversqlite.New(d.writer)
	case listener == nil:
		return riverdatabasesql.New(d.writer)
	default:
		return riverdatabasesql.NewWithPgxListener(d.writer, listener)
	}
}

// NewQueue makes the River client that works jobs. Call release after the client has stopped.
func (d *DB) NewQueue(ctx context.Context, config *river.Config) (client *river.Client[*sql.Tx], release func(), err error) {
	var listener *pgxpool.Pool
	release = func() {}
	if d.Postgres() {
		listener, err = pgxpool.New(ctx, d.Location.URL)
		if err != nil {
			return nil, nil, err
		}
		release = listener.Close
	}
	config.Hooks = append(config.Hooks, queueHooks()...)
	client, err = river.NewClient(deletingDriver{d.queueDriver(listener), d}, config)
	if err != nil {
		release()
		return nil, nil, err
	}
	return client, release, nil
}

// EnqueueMany adds jobs in one statement, and returns their ids in the same order.
func (tx *Tx) EnqueueMany(ctx context.Context, jobs []river.InsertManyParams) ([]int64, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	results, err := tx.db.queue.InsertManyTx(ctx, tx.tx, jobs)
	ids := make([]int64, len(results))
	for i, result := range results {
		ids[i] = result.Job.ID
	}
	return ids, err
}
