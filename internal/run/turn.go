package run

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/internal/db"
)

// A run that waits its turn is PENDING with no due time and no job. When the run before it
// ends, Promote makes it due.

// GoingSQL selects the id of a run that has started and not ended, of the schedule in column.
func GoingSQL(c db.Conn, column string) string {
	return "(SELECT g.id FROM runs g" + c.Using("run_going") + " WHERE g.schedule_id = " + column +
		" AND g.finished_at IS NULL AND g.attempts > 0 AND g." + regular + " LIMIT 1)"
}

// FirstInLineSQL selects the id of the earliest run that has not started, of the schedule in column.
func FirstInLineSQL(c db.Conn, column string) string {
	return "(SELECT h.id FROM runs h" + c.Using("run_unstarted") + " WHERE h.schedule_id = " + column +
		" AND h.finished_at IS NULL AND h.attempts = 0 AND h." + regular + " ORDER BY h.scheduled_at, h.id LIMIT 1)"
}

// Promote makes due the first in line of each locked schedule that has no run going.
func Promote(ctx context.Context, tx *db.Tx, scheduleIDs []string) error {
	if len(scheduleIDs) == 0 {
		return nil
	}
	var rows db.Rows
	for _, id := range Distinct(scheduleIDs, func(id string) string { return id }) {
		rows.Add(id)
	}
	now := time.Now()
	next, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID} },
		`UPDATE runs SET due_at = $2 WHERE due_at IS NULL AND id IN (
			SELECT `+FirstInLineSQL(tx.Conn, "v.id")+` FROM `+tx.Table("$1", "id text")+` v WHERE `+GoingSQL(tx.Conn, "v.id")+` IS NULL
		) RETURNING id, job_id`, rows, now)
	if err != nil {
		return err
	}
	runs := make([]*ent.Run, len(next))
	for i := range next {
		next[i].DueAt, runs[i] = &now, &next[i]
	}
	return Rearm(ctx, tx, Queue, runs...)
}
