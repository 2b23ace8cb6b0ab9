package engine

import (
	"cmp"
	"context"
	"time"

	"belfry/internal/db"
)

// Materialize stores the ticks within the window as runs, and returns their number.
func (e *Engine) Materialize(ctx context.Context) (int, error) {
	return e.arm(ctx, e.settings.MaterializationWindow)
}

func (e *Engine) arm(ctx context.Context, window time.Duration) (int, error) {
	p := e.pulse.Load()
	if !p.fresh() {
		return 0, nil // the next heartbeat says which ticks were missed, and asks for a pass
	}
	return e.schedules.Arm(db.Urgent(ctx), p.lastOutageEnd(), time.Now().Add(window), e.traffic.yield)
}

// Purge deletes the runs that are past their retention, gives freed space back, and returns their number.
func (e *Engine) Purge(ctx context.Context) (int, error) {
	if _, err := e.schedules.FindGoneTargets(ctx); err != nil {
		return 0, err
	}
	purged, err := e.runs.Purge(ctx, e.settings.Retention, e.settings.FailedRetention, e.traffic.yield)
	return purged, cmp.Or(err, e.db.Shrink(ctx))
}
