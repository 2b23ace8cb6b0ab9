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
func (s *Service) change(ctx context.Context, scheduleID string, fn func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error)) (*ent.Schedule, error) {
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
		row.Version, row.EditedBy = old.Version+1, ""
		if v := access.From(ctx); v != nil {
			row.EditedBy = v.ID
		}
		edit := Edit{Schedule: row, Old: old, Input: in}
		if err := s.apply(ctx, tx, edit, now); err != nil {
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
		update := tx.Schedule.UpdateOneID(scheduleID)
		store(update.Mutation(), row)
		var err error
		if edit.Schedule, err = update.Save(access.System(ctx)); err != nil {
			return nil, err
		}
		if err := s.runs.StoreTicks(ctx, tx, ticks); err != nil {
			return nil, err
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
		if err := s.runs.StoreTicks(ctx, tx, s.unarmed(row, now)); err != nil {
			return nil, err
		}
		if err := run.Stop(ctx, tx, scheduleID, entschedule.StatePAUSED, now); err != nil {
			return nil, err
		}
		return tx.Schedule.Get(ctx, scheduleID)
	})
}

// Resume starts a paused or dead-letter schedule again, from now.
func (s *Service) Resume(ctx context.Context, scheduleID string) (*ent.Schedule, error) {
	return s.change(ctx, scheduleID, func(tx *db.Tx, row *ent.Schedule, now time.Time) (*ent.Schedule, error) {
		if row.State == entschedule.StateACTIVE {
			return row, nil
		}
		row.ActivatedAt = now
		ticks := s.activate(tx, row, now, 1)
		update := tx.Schedule.UpdateOneID(scheduleID).SetFailureStreak(0)
		storeArming(update.Mutation(), row)
		resumed, err := update.Save(access.System(ctx))
		if err != nil {
			return nil, err
		}
		return resumed, s.runs.StoreTicks(ctx, tx, ticks)
	})
}

// Delete removes a schedule with its history, and stops its runs.
func (s *Service) Delete(ctx context.Context, scheduleID string) error {
	_, err := s.change(ctx, scheduleID, func(tx *db.Tx, row *ent.Schedule, _ time.Time) (*ent.Schedule, error) {
		if row.Source == entschedule.SourceSYSTEM {
			return nil, apperr.Conflict("a system schedule cannot be deleted; pause it instead")
		}
		for _, x := range s.extensions {
			if x.Deleting != nil {
				if err := x.Deleting(ctx, tx, row); err != nil {
					return nil, err
				}
			}
		}
		if _, err := s.runs.Abort(ctx, tx, scheduleID, run.ReasonCancelled, "The schedule was deleted.", run.Going()); err != nil {
			return nil, err
		}
		if err := announceDeletion(ctx, tx, row); err != nil {
			return nil, err
		}
		return nil, tx.Schedule.DeleteOneID(scheduleID).Exec(access.System(ctx))
	})
	return err
}
