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

// FirstInLineSQL selects the id of the run whose turn is next, of the schedule in column: the earliest
// that has not started, except that a live run which waits goes before backfilled and caught-up ones.
func FirstInLineSQL(c db.Conn, column string) string {
	waiting := "(SELECT l.id FROM runs l" + c.Using("run_queued") + " WHERE l.schedule_id = h.schedule_id" +
		" AND l.reason_code = 'queued' AND l.attempts = 0 AND l.origin <> 'BACKFILL' AND l.origin <> 'CATCH_UP'" +
		" ORDER BY l.scheduled_at, l.id LIMIT 1)"
	return "(SELECT CASE WHEN h.origin IN ('BACKFILL', 'CATCH_UP') THEN COALESCE(" + waiting + ", h.id) ELSE h.id END" +
		" FROM runs h" + c.Using("run_unstarted") +
		" WHERE h.schedule_id = " + column + " AND h.finished_at IS NULL AND h.attempts = 0 AND h." + regular +
		" ORDER BY h.scheduled_at, h.id LIMIT 1)"
}

// Promote makes due the first in line of each locked schedule that has no run going. An event waits
// while its schedule is stopped, until a dead letter's next try.
func Promote(ctx context.Context, tx *db.Tx, scheduleIDs []string) error {
	if len(scheduleIDs) == 0 {
		return nil
	}
	var rows db.Rows
	for _, id := range Distinct(scheduleIDs, func(id string) string { return id }) {
		rows.Add(id)
	}
	next, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID, &r.DueAt} },
		`UPDATE runs SET due_at = CASE WHEN runs.origin = 'EVENT' AND s.try_at > $2 THEN s.try_at ELSE $2 END FROM schedules s
		WHERE s.id = runs.schedule_id AND runs.due_at IS NULL AND (runs.origin <> 'EVENT' OR `+TakesEventsSQL+`) AND runs.id IN (
			SELECT `+FirstInLineSQL(tx.Conn, "v.id")+` FROM `+tx.Table("$1", "id text")+` v WHERE `+GoingSQL(tx.Conn, "v.id")+` IS NULL
		) RETURNING runs.id, runs.job_id, runs.due_at`, rows, time.Now())
	if err != nil {
		return err
	}
	runs := make([]*ent.Run, len(next))
	for i := range next {
		runs[i] = &next[i]
	}
	return Rearm(ctx, tx, Queue, runs...)
}

// TakesEventsSQL is the condition that the schedule s works its waiting events, at once or at its next try.
const TakesEventsSQL = "(s.state IN ('ACTIVE', 'ENDED') OR s.try_at IS NOT NULL)"

// Replan is Promote for a locked schedule whose state or next try has changed, so that an event which
// waits for the earlier try follows suit.
func Replan(ctx context.Context, tx *db.Tx, scheduleID string) error {
	_, err := tx.Exec(ctx, "UPDATE runs SET due_at = NULL WHERE origin = 'EVENT' AND due_at > $2 AND id = "+FirstInLineSQL(tx.Conn, "$1"),
		scheduleID, time.Now())
	if err != nil {
		return err
	}
	return Promote(ctx, tx, []string{scheduleID})
}
