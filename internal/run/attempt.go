package run

import (
	"context"
	"encoding/json"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// Claimed returns a copy of r as it is once an attempt has begun. parent is nil unless r is a part of an audience.
func Claimed(r *ent.Run, parent *Parent, s *ent.Schedule, now time.Time) *ent.Run {
	r = new(*r)
	if !r.Resuming || r.Attempts == 0 {
		r.Attempts++
	}
	if r.StartedAt == nil {
		r.StartedAt = &now
		r.Parameters = target.Overlay(parent.lacks(s.Parameters), r.Parameters)
	}
	r.Status = entrun.StatusRUNNING
	r.Epoch++
	r.ScheduleVersion = s.Version
	r.ReasonCode = ""
	r.ReasonMessage = ""
	return r
}

// Begin stores claimed runs, whose schedules are locked, with their leases.
func Begin(ctx context.Context, tx *db.Tx, claimed []*ent.Run, now, leaseUntil time.Time) error {
	var rows db.Rows
	for _, r := range claimed {
		rows.Add(r.ID, r.Attempts, r.ScheduleVersion, r.Origin, r.Parameters)
		tx.Publish(Changed(r))
	}
	values := tx.Table("$1", "id text", "attempts bigint", "version bigint", "origin text", "parameters json")
	_, err := tx.Exec(ctx, `UPDATE runs SET status = 'RUNNING', epoch = epoch + 1,
		attempts = v.attempts, schedule_version = v.version, origin = v.origin, parameters = v.parameters,
		started_at = COALESCE(started_at, $2), lease_until = $3, due_at = NULL,
		resuming = false, woken = false, reason_code = '', reason_message = ''
		FROM `+values+` v WHERE runs.id = v.id`, rows, now, leaseUntil)
	return err
}

// Held is a run that is due, and waits for the one before it.
type Held struct {
	Run    *ent.Run
	Origin entrun.Origin
	HeldUp bool
}

// Hold puts runs in their schedules' lines, from which Promote takes them.
func Hold(ctx context.Context, tx *db.Tx, held []Held) error {
	if len(held) == 0 {
		return nil
	}
	var rows db.Rows
	for _, h := range held {
		rows.Add(h.Run.ID, h.Origin, h.HeldUp)
		tx.Publish(Changed(h.Run))
	}
	_, err := tx.Exec(ctx, `UPDATE runs SET due_at = NULL, origin = v.origin, held_up = runs.held_up OR v.held,
			reason_code = $2, reason_message = $3
		FROM `+tx.Table("$1", "id text", "origin text", "held boolean")+` v WHERE runs.id = v.id`,
		rows, ReasonQueued, i18n.Say("It waits for the run before it."))
	return err
}

// Setback is an attempt after which its run is pending again. One with no Code does not count as a failed attempt.
type Setback struct {
	Run     *ent.Run
	Due     time.Time
	Code    string
	Message i18n.Text
	// Retry counts it against the schedule's retries.
	Retry bool
}

// PutBack makes runs pending again, and returns them. It skips a run whose attempt has lost its lease.
func PutBack(ctx context.Context, tx *db.Tx, setbacks []Setback) ([]*ent.Run, error) {
	if len(setbacks) == 0 {
		return nil, nil
	}
	var rows db.Rows
	byID := make(map[string]Setback, len(setbacks))
	for _, s := range setbacks {
		r := s.Run
		failures, retries := r.FailedAttempts, r.Retries
		if s.Code != "" {
			earlier, err := FailedAttempts(r)
			if err != nil {
				return nil, err
			}
			failed := &api.FailedAttempt{Number: r.Attempts, EndedAt: time.Now(), Reason: &api.RunReason{Code: s.Code, Message: s.Message}}
			failures, err = json.Marshal(append(earlier, failed))
			if err != nil {
				return nil, err
			}
		}
		if s.Retry {
			retries++
		}
		rows.Add(r.ID, r.Epoch, s.Due, s.Code, s.Message, retries, failures)
		byID[r.ID] = s
	}
	held, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID} },
		`UPDATE runs SET status = 'PENDING', epoch = runs.epoch + 1, lease_until = NULL, due_at = v.due, reason_code = v.code,
			reason_message = v.message, resuming = (v.code = ''), retries = v.retries, failed_attempts = v.failures
		FROM `+tx.Table("$1", "run text", "epoch bigint", "due timestamptz", "code text", "message text", "retries bigint", "failures json")+` v
		WHERE runs.id = v.run AND runs.epoch = v.epoch AND runs.lease_until IS NOT NULL RETURNING id, job_id`, rows)
	runs := make([]*ent.Run, len(held))
	for i := range held {
		s := byID[held[i].ID]
		held[i].DueAt = &s.Due
		runs[i] = &held[i]
		tx.Publish(Changed(s.Run))
	}
	return runs, err
}

// Requeue is PutBack, and also gives each run a new job.
func Requeue(ctx context.Context, tx *db.Tx, setbacks []Setback) error {
	runs, err := PutBack(ctx, tx, setbacks)
	if err != nil {
		return err
	}
	return Rearm(ctx, tx, Queue, runs...)
}
