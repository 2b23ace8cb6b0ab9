package engine

import (
	"context"
	"slices"

	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
)

const recallBatch = 200

// keepRecalling wakes the runs that wait for a provider, at the start and whenever another instance has gone.
// The queue of such runs is only in the memory of the instance that parked them, so it is lost with that instance.
func (e *Engine) keepRecalling(ctx context.Context) {
	for {
		if err := e.recall(ctx); err != nil {
			report(ctx, "could not wake the runs that wait for a provider", err)
			sleep(ctx, errorPause)
			e.recallNow.send()
		}
		select {
		case <-ctx.Done():
			return
		case <-e.recallNow:
		}
	}
}

// recall wakes each such run once. Those that find the provider still full join a line that is alive.
func (e *Engine) recall(ctx context.Context) error {
	parked, err := e.db.Read.Run.Query().
		Where(entrun.StatusEQ(entrun.StatusWAITING), entrun.ReasonCode(target.ProviderBusy)).
		Order(entrun.ByScheduledAt(), entrun.ByID()).
		IDs(access.System(ctx))
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(parked, recallBatch) {
		e.priority.yield(ctx)
		err := e.db.Tx(ctx, func(tx *db.Tx) error { return run.WakeParked(ctx, tx, batch) })
		if err != nil {
			return err
		}
	}
	return nil
}
