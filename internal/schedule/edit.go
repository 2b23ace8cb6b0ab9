package schedule

import (
	"context"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
)

// change runs fn on a locked schedule that the viewer may edit. `now` is read under the lock, so
// that each tick is either withdrawn or left to its claim, never both.
func (s *Service) change(
	ctx context.Context, scheduleID string, fn func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error),
) (*ent.Schedule, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Schedule, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
		if err != nil {
			return nil, err
		}
		tx.Publish(run.ScheduleChanged(scheduleID))
		return fn(tx, row, time.Now().UTC().Truncate(time.Millisecond))
	})
}

// Update edits a schedule, and makes its coming ticks again.
func (s *Service) Update(ctx context.Context, scheduleID string, in *api.UpdateScheduleInput) (*ent.Schedule, error) {
	return s.change(ctx, scheduleID, func(tx *db.Tx, old *ent.Schedule, now time.Time) (*ent.Schedule, error) {
		if api.Or(in.ExpectedVersion, old.Version) != old.Version {
			return nil, apperr.Conflict("someone saved this schedule while you were editing it: it is at version %d now", old.Version)
		}
		row := new(*old)
		if old.State == entschedule.StateDEAD_LETTER {
			if err := s.dropTry(ctx, tx, row, now); err != nil {
				return nil, err
			}
		}
		row.Version, row.EditedBy = old.Version+1, ""
		if v := access.From(ctx); v != nil {
			row.EditedBy = v.ID
		}
		edit := Edit{Schedule: row, Old: old, Input: in}
		if err := s.Checker().apply(ctx, tx, edit, now); err != nil {
			return nil, err
		}
		var ticks []run.Tick
		if old.State == entschedule.StateACTIVE || old.State == entschedule.StateENDED {
			withdrawn, err := run.Withdraw(ctx, tx, scheduleID, now)
			if err != nil {
				return nil, err
			}
			row.Ticks -= withdrawn
			ticks = append(s.unarmed(old, now), s.activate(tx, row, now, 1)...)
		}
		var err error
		edit.Schedule, err = save(ctx, tx, row, time.Now())
		if err != nil {
			return nil, err
		}
		if err := s.runs.StoreTicks(ctx, tx, ticks); err != nil {
			return nil, err
		}
		if row.TicksPerMinute > old.TicksPerMinute || row.State != old.State {
			if err := s.checkRate(ctx, tx, "trigger", row); err != nil {
				return nil, err
			}
		}
		return edit.Schedule, s.saved(ctx, tx, edit)
	})
}

// Pause stops a schedule's ticks.
func (s *Service) Pause(ctx context.Context, scheduleID string) (*ent.Schedule, error) {
	return s.change(ctx, scheduleID, func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
		if row.State == entschedule.StatePAUSED {
			return row, nil
		}
		if err := s.pause(ctx, tx, row, now); err != nil {
			return nil, err
		}
		return tx.Schedule.Get(ctx, scheduleID)
	})
}

func (s *Service) pause(ctx context.Context, tx *db.Tx, row *ent.Schedule, now time.Time) error {
	if err := s.passOver(ctx, tx, row, now); err != nil {
		return err
	}
	if err := s.runs.StoreTicks(ctx, tx, s.unarmed(row, now)); err != nil {
		return err
	}
	return stop(ctx, tx, row.ID, entschedule.StatePAUSED, now)
}

// Resume starts a paused or dead-letter schedule again, from now.
func (s *Service) Resume(ctx context.Context, scheduleID string) (*ent.Schedule, error) {
	return s.change(ctx, scheduleID, func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
		if row.State == entschedule.StateACTIVE {
			return row, nil
		}
		row.ActivatedAt = now
		resumed, err := s.resume(ctx, tx, row, now)
		if err != nil {
			return nil, err
		}
		return resumed, s.checkRate(ctx, tx, "id", resumed)
	})
}

// resume arms a locked schedule from now, and lets the events that waited go on.
func (s *Service) resume(ctx context.Context, tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
	if err := s.dropTry(ctx, tx, row, now); err != nil {
		return nil, err
	}
	ticks := s.activate(tx, row, now, 1)
	row.FailureStreak, row.Blocked = 0, false
	resumed, err := save(ctx, tx, row, time.Now())
	if err != nil {
		return nil, err
	}
	if err := s.runs.StoreTicks(ctx, tx, ticks); err != nil {
		return nil, err
	}
	return resumed, run.Replan(ctx, tx, row.ID)
}
