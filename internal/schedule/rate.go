package schedule

import (
	"context"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/trigger"
)

// ticksPerMinute counts the ticks in the minute after first. It is zero when the second tick is further away, or never comes.
func ticksPerMinute(row *ent.Schedule, t *trigger.Trigger, first time.Time) int {
	count := t.Count(first, first.Add(time.Minute))
	if row.MaxRuns > 0 {
		return max(0, min(count, row.MaxRuns-row.Ticks-1))
	}
	return count
}

// checkRate refuses stored schedules of one owner, when that owner's frequent ones then tick too often together.
func (s *Service) checkRate(ctx context.Context, tx *db.Tx, field string, rows ...*ent.Schedule) error {
	for _, row := range rows {
		if row.TicksPerMinute == 0 || row.State != entschedule.StateACTIVE {
			continue
		}
		if err := tx.LockName(ctx, "ticks of "+row.OwnerID); err != nil {
			return err
		}
		var total int
		err := tx.QueryRow(ctx, "SELECT COALESCE(SUM(ticks_per_minute), 0) FROM schedules"+tx.Using("schedule_frequent")+
			" WHERE owner_id = $1 AND state = 'ACTIVE' AND ticks_per_minute > 0", row.OwnerID).Scan(&total)
		if limit := s.settings.MaxTicksPerMinute; err == nil && total > limit {
			return apperr.Limit(field, "the owner's schedules would tick %d times a minute together; the limit is %d", total, limit)
		}
		return err
	}
	return nil
}
