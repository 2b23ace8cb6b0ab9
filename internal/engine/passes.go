package engine

import (
	"context"
	"errors"
	"time"

	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// Materialize stores the ticks within the window as runs, and returns their number.
func (e *Engine) Materialize(ctx context.Context) (int, error) {
	return e.arm(ctx, e.settings.MaterializationWindow)
}

// MaterializeImminent stores the ticks that are about to come. Every instance does, so that none depends on there being a leader.
func (e *Engine) MaterializeImminent(ctx context.Context) (int, error) {
	return e.arm(access.System(ctx), min(2*e.settings.ReaperInterval, e.settings.MaterializationWindow))
}

func (e *Engine) arm(ctx context.Context, window time.Duration) (int, error) {
	p := e.lastBeat.Load()
	if !p.fresh() {
		return 0, nil // the next heartbeat says which ticks were missed, and asks for a pass
	}
	return e.schedules.Arm(db.Urgent(ctx), p.lastOutageEnd(), time.Now().Add(window), e.priority.yield)
}

// TendDeadLetters plans the tries of dead letters, and resumes those whose cause is gone.
func (e *Engine) TendDeadLetters(ctx context.Context) (int, error) {
	return e.schedules.TendDeadLetters(access.System(ctx))
}

// EndSpent ends the schedules that have no tick left. It does nothing during a burst, since most such schedules
// are ended by their last run anyway.
func (e *Engine) EndSpent(ctx context.Context) (int, error) {
	if e.priority.burst.Load() {
		return 0, nil
	}
	return e.schedules.EndSpent(access.System(ctx))
}

// FindGoneTargets marks the schedules whose target no longer exists.
func (e *Engine) FindGoneTargets(ctx context.Context) (int, error) {
	return e.schedules.FindGoneTargets(ctx)
}

// Purge deletes the runs that are past their retention, gives freed space back, and returns their number.
// The three clean-ups do not depend on each other, so one that fails does not hold up the next.
func (e *Engine) Purge(ctx context.Context) (int, error) {
	purged, runsErr := e.runs.Purge(ctx, e.kinds, e.settings.Retention, e.settings.FailedRetention, e.priority.yield)
	jobsErr := run.PurgeJobs(ctx, e.db, time.Now().Add(-2*schedule.MaxTimeout))
	shrinkErr := e.db.Shrink(ctx)
	return purged, errors.Join(runsErr, jobsErr, shrinkErr)
}
