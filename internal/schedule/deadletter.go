package schedule

import (
	"context"
	"errors"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

// A dead letter that resumes by itself has no cursor. Its next try, at try_at, is stored as a run at
// once, however far away that is; last_tick_at says up to when its ticks are accounted for.

const (
	// The tries of a schedule that ticks at least hourly, or waits for events, are at most hourly apart; the others', weekly.
	hourly = time.Hour
	weekly = 7 * 24 * time.Hour
	// maxDoublings is enough to reach hourly from the shortest interval.
	maxDoublings = 16
)

// nextTry returns the tick that a dead letter tries after a number of failed tries: the first from
// now, then the second, the fourth and so on.
func nextTry(t *trigger.Trigger, now time.Time, failedTries int) (time.Time, bool) {
	try, ok := t.Next(now)
	if !ok {
		return try, false
	}
	latest := now.Add(weekly)
	if second, ok := t.Next(try); ok && second.Sub(try) <= hourly {
		latest = now.Add(hourly)
	}
	for range 1<<min(failedTries, maxDoublings) - 1 {
		later, ok := t.Next(try)
		if !ok || later.After(latest) {
			break
		}
		try = later
	}
	return try, true
}

// eventDelay is how long a dead letter waits before it tries its oldest event.
func eventDelay(retryDelay time.Duration, failedTries int) time.Duration {
	delay := max(retryDelay, time.Second)
	return max(delay, min(delay<<min(failedTries, maxDoublings), hourly))
}

// afterFailure plans a dead letter's next try, unless one is yet to come.
func (s *Service) afterFailure(ctx context.Context, tx *db.Tx, failed *ent.Run, now time.Time) error {
	row, err := tx.Schedule.Get(ctx, failed.ScheduleID)
	if err != nil || (row.TryAt != nil && row.TryAt.After(now)) {
		return err
	}
	row.Blocked = false
	if failed.ReasonCode == target.OverBudget || failed.ReasonCode == target.OwnerUnavailable {
		row.Blocked, err = s.blocked(tx.Context(ctx), row)
		if err != nil {
			return err
		}
	}
	return s.planTry(ctx, tx, row, now)
}

// blocked reports whether a schedule's owner may not run it, or a monthly budget is spent.
func (s *Service) blocked(ctx context.Context, row *ent.Schedule) (bool, error) {
	if row.OwnerID == "" {
		return false, nil
	}
	owners, err := access.Viewers(ctx, s.db.Read, row.OwnerID)
	if err != nil || access.MaySchedule(owners[row.OwnerID]) != nil {
		return true, err
	}
	allowed, err := s.budgets.Allows(ctx, row)
	return !allowed, err
}

// planTry sets the next try of a locked dead letter that has none to come.
func (s *Service) planTry(ctx context.Context, tx *db.Tx, row *ent.Schedule, now time.Time) error {
	if err := s.passOver(ctx, tx, row, now); err != nil {
		return err
	}
	failedTries := max(0, row.FailureStreak-row.DeadLetterAfter)
	// With no tick to try, it still tries the events that it has accepted.
	at := now.Add(eventDelay(row.RetryDelay, failedTries)).Truncate(time.Millisecond)
	if t, err := s.Compile(row); err == nil && !spent(row) {
		if tick, ok := nextTry(t, now, failedTries); ok {
			at, row.Ticks = tick, row.Ticks+1
			if err := s.runs.StoreTicks(ctx, tx, []run.Tick{{Schedule: row, At: tick}}); err != nil {
				return err
			}
		}
	}
	tx.Publish(run.ScheduleChanged(row.ID))
	_, err := tx.Exec(ctx, "UPDATE schedules SET try_at = $2, last_tick_at = $3, ticks = $4, blocked = $5 WHERE id = $1", row.ID, at, now, row.Ticks, row.Blocked)
	if err != nil {
		return err
	}
	return run.Replan(ctx, tx, row.ID)
}

// passOver records in the history the ticks up to now that a dead letter did not run.
func (s *Service) passOver(ctx context.Context, tx *db.Tx, row *ent.Schedule, now time.Time) error {
	t, err := s.Compile(row)
	if err != nil || row.TryAt == nil || row.LastTickAt == nil || spent(row) {
		return nil
	}
	type period struct{ after, until time.Time }
	periods := []period{{after: *row.LastTickAt, until: now}}
	if !row.TryAt.After(now) {
		// The tick of the try itself did run.
		periods = []period{{after: *row.LastTickAt, until: row.TryAt.Add(-time.Millisecond)}, {after: *row.TryAt, until: now}}
	}
	for _, p := range periods {
		if count, last := t.Span(p.after, p.until); count > 0 {
			first, _ := t.Next(p.after)
			if err := run.PassOver(ctx, tx, row.ID, first, last, count); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropTry withdraws the coming try of a locked dead letter.
func (s *Service) dropTry(ctx context.Context, tx *db.Tx, row *ent.Schedule, now time.Time) error {
	if err := s.passOver(ctx, tx, row, now); err != nil {
		return err
	}
	withdrawn, err := run.Withdraw(ctx, tx, row.ID, now)
	row.Ticks, row.TryAt = row.Ticks-withdrawn, nil
	return err
}

// revive makes a locked dead letter active again. An interval keeps its phase.
func (s *Service) revive(ctx context.Context, tx *db.Tx, scheduleID string, now time.Time) error {
	row, err := tx.Schedule.Get(ctx, scheduleID)
	if err == nil {
		_, err = s.resume(ctx, tx, row, now)
	}
	return err
}

// TendDeadLetters revives the dead letters whose budget or owner is back, and plans a try for those
// that have none, as after an edit or a try that was missed or cancelled. It returns their number.
func (s *Service) TendDeadLetters(ctx context.Context) (int, error) {
	ctx = access.System(ctx)
	rows, err := s.db.Read.Schedule.Query().Where(entschedule.StateEQ(entschedule.StateDEAD_LETTER), entschedule.AutoResume(true),
		entschedule.Or(entschedule.Blocked(true), entschedule.TryAtIsNil(), entschedule.And(entschedule.EventName(""), entschedule.TryAtLT(time.Now())))).All(ctx)
	total := 0
	for _, row := range rows {
		// Most need nothing, so look first without a write transaction, and again inside one.
		step, stepErr := s.careOf(ctx, row)
		if step != nil && stepErr == nil {
			total++
			_, stepErr = s.change(ctx, row.ID, func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
				step, err := s.careOf(tx.Context(ctx), row)
				if step == nil || err != nil {
					return nil, err
				}
				return nil, step(tx, now)
			})
		}
		err = errors.Join(err, stepErr)
	}
	return total, err
}

// careOf returns what a dead letter needs now, or nil.
func (s *Service) careOf(ctx context.Context, row *ent.Schedule) (func(*db.Tx, time.Time) error, error) {
	if row.State != entschedule.StateDEAD_LETTER || !row.AutoResume {
		return nil, nil
	}
	if row.Blocked {
		if still, err := s.blocked(ctx, row); err != nil || !still {
			return func(tx *db.Tx, now time.Time) error { return s.revive(ctx, tx, row.ID, now) }, err
		}
	}
	if row.TryAt != nil {
		t, err := s.Compile(row)
		if err != nil || spent(row) || row.TryAt.After(time.Now()) {
			return nil, nil
		}
		if _, ticksOn := t.Next(time.Now()); !ticksOn {
			return nil, nil
		}
		if busy, err := s.db.Read.Run.Query().Where(run.Unfinished(row.ID)).Exist(ctx); err != nil || busy {
			return nil, err
		}
	}
	return func(tx *db.Tx, now time.Time) error { return s.planTry(ctx, tx, row, now) }, nil
}

// NextTryAt is when a dead letter tries its next run, or nil.
func NextTryAt(row *ent.Schedule, now time.Time) *time.Time {
	if api.Or(row.TryAt, now).After(now) {
		return row.TryAt
	}
	return nil
}
