package schedule

import (
	"context"
	"slices"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/trigger"
)

// MaxBackfill is the most ticks in the range of one backfill.
const MaxBackfill = 1000

// BackfillCount is how many runs Backfill would start.
func (s *Service) BackfillCount(ctx context.Context, scheduleID string, from, to time.Time) (int, error) {
	row, err := access.ForRead(ctx, "schedule", s.db.Read.Schedule.Get, scheduleID)
	if err != nil {
		return 0, err
	}
	ticks, err := s.openTicks(ctx, s.db.Read, row, from, to)
	return len(ticks), err
}

// Backfill runs, in order, the past ticks in a range that have no completed or unfinished run.
func (s *Service) Backfill(ctx context.Context, scheduleID string, from, to time.Time, confirmed int) (int, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (int, error) {
		row, err := run.Runnable(ctx, tx, scheduleID)
		if err != nil {
			return 0, err
		}
		if row.State == entschedule.StatePAUSED {
			return 0, apperr.Conflict("The schedule is paused. Resume it first.")
		}
		ticks, err := s.openTicks(ctx, tx.Client, row, from, to)
		if err != nil {
			return 0, err
		}
		if len(ticks) != confirmed {
			return 0, apperr.Conflict("the range has %d ticks to run, not %d", len(ticks), confirmed)
		}
		requests := make([]run.Request, len(ticks))
		for i, at := range ticks {
			requests[i] = run.Request{ScheduleID: scheduleID, Origin: entrun.OriginBACKFILL, At: at}
		}
		if _, err := s.runs.Start(ctx, tx, requests...); err != nil {
			return 0, err
		}
		return len(ticks), run.Promote(ctx, tx, []string{scheduleID})
	})
}

func (s *Service) openTicks(ctx context.Context, c *ent.Client, row *ent.Schedule, from, to time.Time) ([]time.Time, error) {
	if to.Before(from) {
		return nil, apperr.Invalid("to", "comes before the range's start")
	}
	if row.EventName != "" {
		return nil, apperr.Invalid("scheduleId", "waits for an event, and has no ticks")
	}
	// An interval that counts from its activation is extended backwards.
	if spec := SpecOf(row); spec.Anchor == trigger.AnchorActivation && from.Before(row.ActivatedAt) && spec.Every > 0 {
		row = new(*row)
		row.ActivatedAt = row.ActivatedAt.Add(-row.ActivatedAt.Sub(from).Truncate(spec.Every)).Add(-spec.Every)
	}
	t, err := s.Compile(row)
	if err != nil {
		return nil, err
	}
	var ticks []time.Time
	now := time.Now()
	for at, ok := t.Next(from.Add(-time.Nanosecond)); ok && !at.After(to) && at.Before(now); at, ok = t.Next(at) {
		ticks = append(ticks, at)
		if len(ticks) > MaxBackfill {
			return nil, apperr.Limit("to", "a backfill covers at most %d ticks; choose a shorter range", MaxBackfill)
		}
	}
	covered, err := c.Run.Query().Where(entrun.ScheduleID(row.ID), entrun.ScheduledAtIn(ticks...),
		entrun.Or(entrun.FinishedAtIsNil(), entrun.StatusEQ(entrun.StatusCOMPLETED))).Select(entrun.FieldScheduledAt).All(access.System(ctx))
	return slices.DeleteFunc(ticks, func(at time.Time) bool {
		return slices.ContainsFunc(covered, func(r *ent.Run) bool { return r.ScheduledAt.Equal(at) })
	}), err
}
