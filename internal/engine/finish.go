package engine

import (
	"context"
	"encoding/json"
	"time"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/run"
)

// finish stores the outcomes of attempts, whose schedules are locked. Each write names its
// attempt's epoch, and so changes nothing once the run has been cancelled or taken over.
func (e *Engine) finish(ctx context.Context, tx *db.Tx, tickets []*ticket) error {
	var endings []run.Ended
	var retries []setback
	var handedBack []setback
	for _, t := range tickets {
		switch o := t.outcome; {
		case o.ending != nil:
			endings = append(endings, *o.ending)
		case o.retry != nil:
			retries = append(retries, setback{run: t.run, due: o.retry.at, code: o.retry.code, message: o.retry.message, retry: true})
		case o.handBack:
			handedBack = append(handedBack, setback{run: t.run, due: time.Now()})
		case o.wait != nil:
			if err := run.Park(ctx, tx, t.run, o.wait); err != nil {
				return err
			}
		}
	}
	if _, err := putBack(ctx, tx, retries); err != nil {
		return err
	}
	if err := requeue(ctx, tx, handedBack); err != nil {
		return err
	}
	_, err := e.runs.End(ctx, tx, endings...)
	return err
}

// setback is an attempt after which its run is pending again. One with no code costs no attempt.
type setback struct {
	run           *ent.Run
	due           time.Time
	code, message string
	// retry counts it against the schedule's retries.
	retry bool
}

// putBack makes runs pending, and returns those that their attempts still held.
func putBack(ctx context.Context, tx *db.Tx, setbacks []setback) ([]*ent.Run, error) {
	if len(setbacks) == 0 {
		return nil, nil
	}
	var rows db.Rows
	byID := make(map[string]setback, len(setbacks))
	for _, s := range setbacks {
		r := s.run
		failures, retries := r.FailedAttempts, r.Retries
		if s.code != "" {
			earlier, err := run.FailedAttempts(r)
			if err != nil {
				return nil, err
			}
			failed := &api.FailedAttempt{Number: r.Attempts, EndedAt: time.Now(), Reason: &api.RunReason{Code: s.code, Message: s.message}}
			if failures, err = json.Marshal(append(earlier, failed)); err != nil {
				return nil, err
			}
		}
		if s.retry {
			retries++
		}
		rows.Add(r.ID, r.Epoch, s.due, s.code, s.message, retries, failures)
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
		held[i].DueAt, runs[i] = &s.due, &held[i]
		tx.Publish(run.Changed(s.run))
	}
	return runs, err
}

// requeue is putBack for runs whose jobs are of no further use.
func requeue(ctx context.Context, tx *db.Tx, setbacks []setback) error {
	runs, err := putBack(ctx, tx, setbacks)
	if err != nil {
		return err
	}
	return run.Rearm(ctx, tx, run.Queue, runs...)
}
