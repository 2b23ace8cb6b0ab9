package engine

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
)

const (
	loadBatch   = 500
	demoteBatch = 200
)

// load reads the runs of tickets and their schedules, so that the claim has only to check them.
func (e *Engine) load(ctx context.Context, tickets []*ticket) error {
	ctx = access.System(ctx)
	runs, err := e.db.Read.Run.Query().Where(db.IDIn(runIDs(tickets))).All(run.AsStored(ctx))
	if err != nil {
		return err
	}
	parents, err := e.runs.Parents(ctx, runs)
	if err != nil {
		return err
	}
	schedules, err := e.schedules.Find(ctx, run.Distinct(runs, func(r *ent.Run) string { return r.ScheduleID }))
	if err != nil {
		return err
	}
	destinations, err := e.kinds.Destinations(ctx, e.db.Read, schedules)
	if err != nil {
		return err
	}
	runByID := index(runs, func(r *ent.Run) string { return r.ID })
	scheduleByID := index(schedules, func(s *ent.Schedule) string { return s.ID })
	wanted := make([]*ticket, 0, len(tickets))
	for _, t := range tickets {
		r := runByID[t.runID]
		if r == nil || r.JobID != t.jobID || r.DueAt == nil || scheduleByID[r.ScheduleID] == nil {
			t.answer <- reply{} // withdrawn, claimed, ended or given to a newer job
			continue
		}
		t.run = r
		t.schedule = scheduleByID[r.ScheduleID]
		t.destination = destinations[r.ScheduleID]
		t.parent = parents[r.ParentID]
		t.deaths = deathsOf(r)
		wanted = append(wanted, t)
	}
	e.loaded.put(wanted...)
	return nil
}

// demote moves tickets to the backlog, from which whichever instance has room takes them.
func (e *Engine) demote(ctx context.Context, tickets []*ticket) error {
	e.priority.yield(ctx)
	jobs := make(map[string]int64, len(tickets))
	for _, t := range tickets {
		jobs[t.runID] = t.jobID
	}
	if _, err := e.rearm(ctx, run.Backlog, jobs); err != nil {
		return err
	}
	answerAll(tickets, nil)
	return nil
}

// rearm gives new jobs to those runs that still wait for the given ones, and returns their number.
func (e *Engine) rearm(ctx context.Context, queue string, jobs map[string]int64) (int, error) {
	ids := make([]string, 0, len(jobs))
	for runID := range jobs {
		ids = append(ids, runID)
	}
	return db.Get(ctx, e.db, func(tx *db.Tx) (int, error) {
		if err := tx.Lock(ctx, entrun.Table, ids...); err != nil {
			return 0, err
		}
		runs, err := tx.Run.Query().Where(db.IDIn(ids), entrun.DueAtNotNil()).Order(entrun.ByDueAt()).
			Select(entrun.FieldJobID, entrun.FieldDueAt).All(access.System(ctx))
		if err != nil {
			return 0, err
		}
		var waiting []*ent.Run
		for _, r := range runs {
			if r.JobID == jobs[r.ID] {
				waiting = append(waiting, r)
			}
		}
		return len(waiting), run.Rearm(ctx, tx, queue, waiting...)
	})
}

func runIDs(tickets []*ticket) []string {
	ids := make([]string, len(tickets))
	for i, t := range tickets {
		ids[i] = t.runID
	}
	return ids
}

func index[T any](rows []T, key func(T) string) map[string]T {
	byKey := make(map[string]T, len(rows))
	for _, row := range rows {
		byKey[key(row)] = row
	}
	return byKey
}

var errorLogs = rate.Sometimes{Interval: 5 * time.Second}

// report logs an error that will be met again and again while the database is away.
func report(ctx context.Context, what string, err error) {
	if ctx.Err() == nil {
		errorLogs.Do(func() { slog.Error(what+"; trying again", "error", err) })
	}
}
