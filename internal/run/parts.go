package run

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/db"
)

// PartsOf matches the parts of a run, but for those that were restarted.
func PartsOf(scheduleID string, at time.Time, parentIDs ...string) Predicate {
	return entrun.And(entrun.ScheduleID(scheduleID), entrun.ScheduledAt(at), entrun.ParentIDIn(parentIDs...), entrun.RestartedAs(""))
}

// Forgive removes the warning from a run whose failed parts have all been restarted with success.
func Forgive(ctx context.Context, tx *db.Tx, scheduleID, parentID string) error {
	tx.Publish(Changed(&ent.Run{ID: parentID, ScheduleID: scheduleID}))
	_, err := tx.Exec(ctx, `UPDATE runs SET reason_code = '', reason_message = ''
		WHERE id = $1 AND status = 'COMPLETED' AND reason_code = $2`, parentID, ReasonPartsFailed)
	return err
}
