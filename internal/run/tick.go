package run

import (
	"cmp"
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// Tick is a tick to be stored as a run.
type Tick struct {
	Schedule *ent.Schedule
	At       time.Time
	// CatchUp makes it wait its turn behind the earlier ticks of its outage.
	CatchUp bool
	// Missed is the number of ticks, from At to Until, that it records as missed.
	Missed int
	Until  time.Time
	// Why they are missed; by default, that no instance was running.
	Why api.RunReason
}

// StoreTicks stores ticks with their jobs. Their schedules must be locked. A tick that has a run already is left alone.
func (s *Service) StoreTicks(ctx context.Context, tx *db.Tx, ticks []Tick) error {
	if len(ticks) == 0 {
		return nil
	}
	now := time.Now()
	runs := make([]*ent.Run, len(ticks))
	var queued []string
	for i, t := range ticks {
		r := &ent.Run{
			ID: id.New("run"), CreatedAt: now, ScheduleID: t.Schedule.ID, ScheduledAt: t.At,
			Status: entrun.StatusPENDING, Origin: entrun.OriginTICK, TriggeredBy: entrun.TriggeredBySYSTEM,
		}
		switch {
		case t.Missed > 0:
			r.Status = entrun.StatusMISSED
			r.FinishedAt = &now
			r.MissedCount = t.Missed
			r.MissedUntil = &t.Until
			r.ReasonCode = cmp.Or(t.Why.Code, ReasonMissed)
			r.ReasonMessage = cmp.Or(t.Why.Message, MissedMessage)
		case t.CatchUp:
			r.Origin = entrun.OriginCATCH_UP
			queued = append(queued, r.ScheduleID)
		default:
			r.DueAt = &t.At
		}
		runs[i] = r
	}
	if err := enqueue(ctx, tx, Queue, runs); err != nil {
		return err
	}
	var rows db.Rows
	var missed []Ended
	for i, r := range runs {
		rows.Add(r.ID, r.ScheduleID, r.ScheduledAt, r.Status, r.Origin, r.DueAt,
			r.JobID, r.FinishedAt, r.MissedCount, r.MissedUntil, r.ReasonCode, r.ReasonMessage)
		tx.Publish(Changed(r))
		if r.Status == entrun.StatusMISSED {
			missed = append(missed, Ended{Run: r, Schedule: ticks[i].Schedule})
		}
	}
	_, err := tx.Exec(ctx, `INSERT INTO runs (id, schedule_id, scheduled_at, status, origin, due_at, job_id, finished_at,
			missed_count, missed_until, reason_code, reason_message, created_at)
		SELECT v.*, $2 FROM `+tx.Table("$1", "id text", "schedule text", "at timestamptz", "status text", "origin text", "due timestamptz",
		"job bigint", "finished timestamptz", "missed bigint", "until timestamptz", "code text", "message text")+` v
		WHERE true ON CONFLICT DO NOTHING`, rows, now)
	if err != nil {
		return err
	}
	if err := Promote(ctx, tx, queued); err != nil {
		return err
	}
	return s.tell(ctx, tx, missed)
}

// Withdraw deletes the ticks of a locked schedule that are later than now, and returns their number.
// They leave no history; their jobs find nothing to do.
func Withdraw(ctx context.Context, tx *db.Tx, scheduleID string, now time.Time) (int, error) {
	withdrawn, err := tx.Exec(ctx, `DELETE FROM runs`+tx.Using("run_unstarted")+`
		WHERE schedule_id = $1 AND finished_at IS NULL AND attempts = 0 AND scheduled_at > $2 AND origin = 'TICK'`, scheduleID, now)
	tx.Publish(live.Change{Topic: live.TopicSchedule, ID: scheduleID})
	return withdrawn, err
}

// WithdrawCatchUp turns the ticks that wait to be caught up into one missed row, and returns their number.
func WithdrawCatchUp(ctx context.Context, tx *db.Tx, scheduleID string, now time.Time) (int, error) {
	backlog, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.ScheduledAt} },
		`SELECT id, scheduled_at FROM runs`+tx.Using("run_unstarted")+`
		WHERE schedule_id = $1 AND finished_at IS NULL AND attempts = 0 AND origin = 'CATCH_UP' ORDER BY scheduled_at`, scheduleID)
	if err != nil || len(backlog) == 0 {
		return 0, err
	}
	first, last := backlog[0], backlog[len(backlog)-1]
	_, err = tx.Exec(ctx, `UPDATE runs SET status = 'MISSED', finished_at = $2, due_at = NULL, missed_count = $3, missed_until = $4,
		reason_code = $5, reason_message = $6 WHERE id = $1`,
		first.ID, now, len(backlog), last.ScheduledAt, ReasonWithdrawn, i18n.Say("The schedule was stopped before these ticks were caught up."))
	if err != nil {
		return 0, err
	}
	tx.Publish(live.Change{Topic: live.TopicRun, ID: first.ID, Parent: scheduleID})
	_, err = tx.Exec(ctx, `DELETE FROM runs`+tx.Using("run_unstarted")+`
		WHERE schedule_id = $1 AND finished_at IS NULL AND attempts = 0 AND origin = 'CATCH_UP'`, scheduleID)
	return len(backlog), err
}

// PassOver records, as one skipped row, the ticks from first to last that a dead letter did not try.
func PassOver(ctx context.Context, tx *db.Tx, scheduleID string, first, last time.Time, count int) error {
	runID := id.New("run")
	tx.Publish(live.Change{Topic: live.TopicRun, ID: runID, Parent: scheduleID})
	_, err := tx.Exec(ctx, `INSERT INTO runs
		(id, schedule_id, scheduled_at, status, missed_count, missed_until, reason_code, reason_message, created_at, finished_at)
		VALUES ($1, $2, $3, 'SKIPPED', $4, $5, $6, $7, $8, $8) ON CONFLICT DO NOTHING`,
		runID, scheduleID, first, count, last, ReasonDeadLetter, DeadLetterMessage, time.Now())
	return err
}

// Restored is the reason of the ticks between a backup and its restore.
var Restored = api.RunReason{Code: "restored", Message: i18n.Say("It came due between a backup and its restore, and may have run then.")}

// Forfeit records as missed the stored ticks up to now that have not started, and returns their number.
func Forfeit(ctx context.Context, tx *db.Tx, now time.Time) (int, error) {
	return tx.Exec(ctx, `UPDATE runs SET status = 'MISSED', finished_at = $1, due_at = NULL,
		missed_count = 1, missed_until = scheduled_at, reason_code = $2, reason_message = $3
		WHERE status = 'PENDING' AND attempts = 0 AND scheduled_at <= $1 AND origin IN ('TICK', 'CATCH_UP')`,
		now, Restored.Code, Restored.Message)
}
