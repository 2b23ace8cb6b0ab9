package run

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
)

// The River queues of runs.
const (
	Queue = "runs"
	// Crowd holds the ticks that are due at the same instant as many others. They could otherwise fill all 10,000 places of Queue.
	Crowd = "crowd"
	// Backlog holds runs that found no worker, so that they do not stand before punctual ones.
	Backlog = "backlog"
)

// crowdFrom is the number of ticks at one instant that makes a crowd.
const crowdFrom = 100

// Lead is how long before its run a job is fetched. The worker then waits for the instant. The half
// second keeps the fetch away from the ticks that fall on whole ones.
const Lead = 2500 * time.Millisecond

// Job asks an instance to try to claim a run. The row decides, so a job too many does no harm.
type Job struct {
	RunID string `json:"run"`
	// Follows is the run's job before this one. It makes each job unique, and re-arming idempotent.
	Follows int64 `json:"follows,omitempty"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "run" }

// enqueue gives each run that has a due time a new job, and sets its JobID.
func enqueue(ctx context.Context, tx *db.Tx, queue string, runs []*ent.Run) error {
	var jobs []river.InsertManyParams
	var due []*ent.Run
	together := lo.CountValuesBy(runs, func(r *ent.Run) int64 { return api.Or(r.DueAt, time.Time{}).UnixMilli() })
	for _, r := range runs {
		if r.DueAt == nil {
			continue
		}
		opts := &river.InsertOpts{Queue: queue, UniqueOpts: river.UniqueOpts{ByArgs: true}}
		if queue == Queue && together[r.DueAt.UnixMilli()] >= crowdFrom && r.Origin == entrun.OriginTICK {
			opts.Queue = Crowd
		}
		if fetchAt := r.DueAt.Add(-Lead); fetchAt.After(time.Now()) {
			opts.ScheduledAt = fetchAt
		}
		jobs = append(jobs, river.InsertManyParams{Args: Job{RunID: r.ID, Follows: r.JobID}, InsertOpts: opts})
		due = append(due, r)
	}
	ids, err := tx.EnqueueMany(ctx, jobs)
	for i, id := range ids {
		due[i].JobID = id
	}
	return err
}

// Rearm gives stored runs new jobs for their DueAt. It needs their ID, JobID and DueAt alone.
func Rearm(ctx context.Context, tx *db.Tx, queue string, runs ...*ent.Run) error {
	if len(runs) == 0 {
		return nil
	}
	if err := enqueue(ctx, tx, queue, runs); err != nil {
		return err
	}
	var rows db.Rows
	for _, r := range runs {
		rows.Add(r.ID, r.JobID)
	}
	_, err := tx.Exec(ctx, "UPDATE runs SET job_id = v.job FROM "+tx.Table("$1", "id text", "job bigint")+" v WHERE runs.id = v.id", rows)
	return err
}

// PurgeJobs deletes the jobs that were fetched before a time and never ended, as their process died.
func PurgeJobs(ctx context.Context, d *db.DB, before time.Time) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "DELETE FROM river_job WHERE state = 'running' AND kind = $1 AND attempted_at < $2", Job{}.Kind(), before)
		return err
	})
}
