package schedule

import (
	"context"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/trigger"
)

// A schedule's cursor, next_tick_at, is its first tick that is not yet a run. Arming stores the
// ticks from there to the end of the window and moves the cursor, in one transaction.

// TopicArm asks the engine for a pass at once.
const TopicArm = "arm"

// armBatch is about the most runs that one transaction stores, since on SQLite a tick waits behind it.
const armBatch = 500

// activate sets the cursor of a schedule that is created, edited or resumed, and returns its first ticks.
// among is the number of schedules that share the transaction. Ticks beyond its share of armBatch are left to the next pass.
func (s *Service) activate(tx *db.Tx, row *ent.Schedule, now time.Time, among int) []run.Tick {
	row.NextTickAt = nil
	row.LastTickAt = nil
	row.EndsAt = nil
	row.NeverFires = ""
	row.TicksPerMinute = 0
	state := entschedule.StateACTIVE
	var ticks []run.Tick
	t, err := s.Compile(row)
	switch {
	case err != nil:
		row.NeverFires = i18n.Of(err)
	case spent(row) || (row.EndAt != nil && !row.EndAt.After(now)):
		state = entschedule.StateENDED
	case row.EventName != "":
		row.EndsAt = row.EndAt
	default:
		if next, ok := t.Next(now); ok {
			row.NextTickAt, row.TicksPerMinute = &next, ticksPerMinute(row, t, next)
		} else {
			state = entschedule.StateENDED
		}
		horizon := now.Add(s.settings.MaterializationWindow)
		ticks = advance(row, t, time.Time{}, horizon, max(1, armBatch/among))
		if row.NextTickAt != nil && !row.NextTickAt.After(horizon) {
			tx.Publish(live.Change{Topic: TopicArm})
		}
	}
	if state != row.State {
		row.State, row.StateChangedAt = state, now
	}
	return ticks
}

// spent reports whether a schedule has had all the runs that it may have.
func spent(row *ent.Schedule) bool { return row.MaxRuns > 0 && row.Ticks >= row.MaxRuns }

// advance returns up to limit ticks from the cursor to horizon, and moves the cursor past them.
// The catch-up policy applies to those up to outageEnd.
func advance(row *ent.Schedule, t *trigger.Trigger, outageEnd, horizon time.Time, limit int) []run.Tick {
	var ticks []run.Tick
	for row.NextTickAt != nil && !row.NextTickAt.After(horizon) && len(ticks) < limit {
		tick := run.Tick{Schedule: row, At: *row.NextTickAt, CatchUp: !row.NextTickAt.After(outageEnd)}
		last := tick.At
		if tick.CatchUp && row.CatchUp != entschedule.CatchUpALL {
			tick.Missed, last = span(t, tick.At, outageEnd)
			if row.CatchUp == entschedule.CatchUpLATEST && tick.Missed > 1 {
				tick.Missed, last = span(t, tick.At, last.Add(-time.Millisecond))
			} else if row.CatchUp == entschedule.CatchUpLATEST {
				tick.Missed = 0
			}
			tick.Until = last
		}
		if tick.Missed == 0 {
			row.Ticks++
		}
		ticks = append(ticks, tick)
		row.LastTickAt = &last
		row.NextTickAt = nil
		if next, ok := t.Next(last); ok && !spent(row) {
			row.NextTickAt = &next
		} else {
			row.EndsAt = &last
		}
	}
	return ticks
}

// span counts the tick `first` and those after it up to until, and returns the last.
func span(t *trigger.Trigger, first, until time.Time) (int, time.Time) {
	if count, last := t.Span(first, until); count > 0 {
		return count + 1, last
	}
	return 1, first
}

// unarmed returns, as missed, the past ticks that no pass has stored. Call it before an edit or a pause moves the cursor.
func (s *Service) unarmed(row *ent.Schedule, now time.Time) []run.Tick {
	t, err := s.Compile(row)
	if err != nil || row.NextTickAt == nil || row.NextTickAt.After(now) {
		return nil
	}
	count, last := span(t, *row.NextTickAt, now)
	return []run.Tick{{Schedule: row, At: *row.NextTickAt, Missed: count, Until: last}}
}

// Arm stores the ticks up to horizon, in short transactions, and returns their number. Those up to
// outageEnd came due while no instance was alive. pause is called before each batch. Any number of
// instances may arm at once.
func (s *Service) Arm(ctx context.Context, outageEnd, horizon time.Time, pause func(context.Context)) (int, error) {
	ctx = access.System(ctx)
	total := 0
	for {
		due, err := s.db.Strings(ctx, "SELECT id FROM schedules WHERE next_tick_at <= $1 ORDER BY next_tick_at LIMIT $2", horizon, armBatch/2)
		if err != nil || len(due) == 0 {
			return total, err
		}
		pause(ctx)
		stored, err := db.Get(ctx, s.db, func(tx *db.Tx) (int, error) { return s.armSome(ctx, tx, due, outageEnd, horizon) })
		total += stored
		if err != nil {
			return total, err
		}
	}
}

func (s *Service) armSome(ctx context.Context, tx *db.Tx, ids []string, outageEnd, horizon time.Time) (int, error) {
	if err := tx.Lock(ctx, entschedule.Table, ids...); err != nil {
		return 0, err
	}
	rows, err := tx.Schedule.Query().Where(db.IDIn(ids), entschedule.NextTickAtLTE(horizon)).All(ctx)
	if err != nil {
		return 0, err
	}
	var ticks []run.Tick
	var cursors db.Rows
	for _, row := range rows {
		if t, err := s.Compile(row); err != nil {
			row.NextTickAt, row.NeverFires = nil, i18n.Of(err)
			tx.Publish(run.ScheduleChanged(row.ID))
		} else {
			row.TicksPerMinute = ticksPerMinute(row, t, *row.NextTickAt)
			ticks = append(ticks, advance(row, t, outageEnd, horizon, armBatch/len(rows))...)
		}
		cursors.Add(row.ID, row.NextTickAt, row.LastTickAt, row.EndsAt, row.Ticks, row.NeverFires, row.TicksPerMinute)
	}
	_, err = tx.Exec(ctx, `UPDATE schedules SET next_tick_at = v.next, last_tick_at = v.last, ends_at = v.ends, ticks = v.ticks, never_fires = v.why,
			ticks_per_minute = v.rate
		FROM `+tx.Table("$1", "id text", "next timestamptz", "last timestamptz", "ends timestamptz", "ticks bigint", "why text", "rate bigint")+` v
		WHERE schedules.id = v.id`, cursors)
	if err != nil {
		return 0, err
	}
	return len(ticks), s.runs.StoreTicks(ctx, tx, ticks)
}

// EndSpent ends the schedules whose last tick has come, and returns their number.
func (s *Service) EndSpent(ctx context.Context) (int, error) {
	total := 0
	for {
		now := time.Now()
		ids, err := s.db.Strings(ctx, "SELECT id FROM schedules WHERE ends_at <= $1 LIMIT $2", now, armBatch)
		if err != nil || len(ids) == 0 {
			return total, err
		}
		err = s.db.Tx(ctx, func(tx *db.Tx) error {
			if err := tx.Lock(ctx, entschedule.Table, ids...); err != nil {
				return err
			}
			return markOver(ctx, tx, ids, now)
		})
		total += len(ids)
		if err != nil {
			return total, err
		}
	}
}
