package schedule

import (
	"context"
	"time"

	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
)

// Forfeit is for a restored backup. The ticks up to now may have run since it was taken, so they are
// recorded as missed, whatever the catch-up policy. It returns their number.
func (s *Service) Forfeit(ctx context.Context) (int, error) {
	ctx = access.System(ctx)
	return db.Get(ctx, s.db, func(tx *db.Tx) (int, error) {
		now := time.Now()
		missed, err := run.Forfeit(ctx, tx, now)
		if err != nil {
			return 0, err
		}
		rows, err := tx.Schedule.Query().Where(entschedule.NextTickAtLTE(now)).All(ctx)
		if err != nil {
			return 0, err
		}
		for _, row := range rows {
			ticks := s.unarmed(row, now)
			for i := range ticks {
				missed += ticks[i].Missed
				ticks[i].Why = run.Restored
			}
			ticks = append(ticks, s.activate(tx, row, now, len(rows))...)
			if _, err := save(ctx, tx, row, row.UpdatedAt); err != nil {
				return 0, err
			}
			if err := s.runs.StoreTicks(ctx, tx, ticks); err != nil {
				return 0, err
			}
		}
		return missed, nil
	})
}
