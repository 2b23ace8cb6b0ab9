package schedule

import (
	"context"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
)

// stop takes a locked schedule out of service, and withdraws its ticks. Its events go on waiting.
func stop(ctx context.Context, tx *db.Tx, scheduleID string, state entschedule.State, now time.Time) error {
	withdrawn, err := run.Withdraw(ctx, tx, scheduleID, now)
	if err != nil {
		return err
	}
	backlog, err := run.WithdrawCatchUp(ctx, tx, scheduleID, now)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE schedules SET state = $2, state_changed_at = $3, ticks = ticks - $4, try_at = NULL, blocked = false,
		next_tick_at = NULL, last_tick_at = NULL, ends_at = NULL, never_fires = '' WHERE id = $1`, scheduleID, string(state), now, withdrawn+backlog)
	return err
}

// Spend takes one of a schedule's runs for an event, if it has one left. The last ends the schedule.
func Spend(ctx context.Context, tx *db.Tx, scheduleID string, now time.Time) (bool, error) {
	n, err := tx.Exec(ctx, `UPDATE schedules SET ticks = ticks + 1, ends_at = CASE WHEN ticks + 1 >= max_runs AND state = 'ACTIVE' THEN $2 ELSE ends_at END
		WHERE id = $1 AND ticks < max_runs`, scheduleID, now)
	if err != nil || n == 0 {
		return false, err
	}
	return true, markOver(ctx, tx, []string{scheduleID}, now)
}

// markOver ends those of the schedules whose last tick has come.
func markOver(ctx context.Context, tx *db.Tx, scheduleIDs []string, now time.Time) error {
	if len(scheduleIDs) == 0 {
		return nil
	}
	for _, id := range scheduleIDs {
		tx.Publish(run.ScheduleChanged(id))
	}
	_, err := tx.Exec(ctx, `UPDATE schedules SET state = 'ENDED', state_changed_at = $2, ends_at = NULL
		WHERE `+tx.In("id", "$1")+` AND ends_at <= $2`, tx.List(scheduleIDs), now)
	return err
}

// TargetGone marks the schedules of deleted targets as having no handler. Call it in the deleting transaction.
func TargetGone(ctx context.Context, tx *db.Tx, kind entschedule.TargetKind, ids ...string) error {
	marked, err := tx.Strings(access.System(ctx), `UPDATE schedules SET target_missing = true
		WHERE target_kind = $1 AND `+tx.In("target_id", "$2")+` AND NOT target_missing RETURNING id`, string(kind), tx.List(ids))
	for _, id := range marked {
		tx.Publish(run.ScheduleChanged(id))
	}
	return err
}

// SetSteeredBy notes who, other than its owner, decided what a schedule's runs are told; empty once that is approved.
func SetSteeredBy(ctx context.Context, tx *db.Tx, scheduleID, userID string) error {
	tx.Publish(run.ScheduleChanged(scheduleID))
	return tx.Schedule.UpdateOneID(scheduleID).SetSteeredBy(userID).Exec(access.System(ctx))
}

// YieldKeys is called before a transfer. A key is unique for its owner, so it clears those that the new owner already uses.
// only lists the schedules that move, and nil means all.
func YieldKeys(ctx context.Context, tx *db.Tx, fromID, toID string, only []string) error {
	_, err := tx.Exec(ctx, `UPDATE schedules SET key = '', key_digest = '' WHERE owner_id = $1 AND key <> '' AND ($3 OR `+tx.In("id", "$4")+`)
		AND key IN (SELECT key FROM schedules WHERE owner_id = $2 AND key <> '')`, fromID, toID, only == nil, tx.List(only))
	return err
}

// Adopt is called after a transfer. The new owner's own earlier edits no longer wait for approval,
// unless a limited API token made them.
func Adopt(ctx context.Context, tx *db.Tx, ids []string, ownerID string) error {
	_, err := tx.Exec(ctx, `UPDATE schedules SET steered_by = '' WHERE `+tx.In("id", "$1")+` AND steered_by = $2
		AND NOT EXISTS (SELECT 1 FROM edits WHERE resource_id = schedules.id AND author_id = $2 AND token_name <> '')`, tx.List(ids), ownerID)
	return err
}

// Credit notes who made a copy.
func Credit(ctx context.Context, tx *db.Tx, copied *ent.Schedule, senderID string) (*ent.Schedule, error) {
	return tx.Schedule.UpdateOne(copied).SetEditedBy(senderID).Save(access.System(ctx))
}
