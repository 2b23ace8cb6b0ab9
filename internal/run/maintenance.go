package run

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/internal/db"
)

// Postpone stores the later due time, the origin and the reason of runs that a maintenance window holds.
func Postpone(ctx context.Context, tx *db.Tx, runs []*ent.Run) error {
	if len(runs) == 0 {
		return nil
	}
	var rows db.Rows
	for _, r := range runs {
		rows.Add(r.ID, r.DueAt, r.Origin, r.ReasonCode, r.ReasonMessage)
		tx.Publish(Changed(r))
	}
	_, err := tx.Exec(ctx, "UPDATE runs SET due_at = v.due, origin = v.origin, reason_code = v.code, reason_message = v.message FROM "+
		tx.Table("$1", "id text", "due timestamptz", "origin text", "code text", "message text")+" v WHERE runs.id = v.id", rows)
	if err != nil {
		return err
	}
	return Rearm(ctx, tx, Queue, runs...)
}

// Release makes due the runs that maintenance windows hold, of some schedules or else of all.
// The engine holds them again if a window is still open for them.
func Release(ctx context.Context, tx *db.Tx, scheduleIDs ...string) error {
	now := time.Now()
	held := "status = 'PENDING' AND reason_code = $1 AND due_at > $2"
	args := []any{ReasonMaintenance, now}
	if len(scheduleIDs) > 0 {
		held += " AND " + tx.In("schedule_id", "$3")
		args = append(args, tx.List(scheduleIDs))
	}
	released, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID} },
		"UPDATE runs SET due_at = $2 WHERE "+held+" RETURNING id, job_id", args...)
	if err != nil {
		return err
	}
	runs := make([]*ent.Run, len(released))
	for i := range released {
		released[i].DueAt = &now
		runs[i] = &released[i]
	}
	return Rearm(ctx, tx, Queue, runs...)
}
