package schedule

import (
	"context"
	"database/sql"
	"time"

	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/run"
)

// tally is what a batch of endings adds to one schedule.
type tally struct {
	runs, failures int
	// streak is the failures since the batch's last completed run.
	streak      int
	lastFailure *run.Ended
	completed   bool
}

func tallyBySchedule(ended []run.Ended) map[string]*tally {
	tallies := map[string]*tally{}
	for i, e := range ended {
		failed := e.Run.Status == entrun.StatusFAILED
		if !run.Regular(e.Run) || (!failed && e.Run.Status != entrun.StatusCOMPLETED) {
			continue
		}
		t := tallies[e.Run.ScheduleID]
		if t == nil {
			t = &tally{}
			tallies[e.Run.ScheduleID] = t
		}
		t.runs++
		switch {
		case run.Declined(e.Run), run.LookedAside(e.Run):
		case failed:
			t.failures++
			t.streak++
			t.lastFailure = &ended[i]
		default:
			t.streak, t.completed = 0, true
		}
	}
	return tallies
}

// RunsEnded implements run.Observer. It updates the schedules' counters, stops those that failed too
// often, revives the dead letters that worked again, and ends those that have no tick left.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	tallies := tallyBySchedule(ended)
	if len(tallies) == 0 {
		return nil
	}
	var rows db.Rows
	for id, t := range tallies {
		rows.Add(id, t.runs, t.failures, t.streak, t.completed)
		tx.Publish(run.ScheduleChanged(id))
	}
	type counted struct {
		id                     string
		state                  entschedule.State
		resumes, failing, over sql.NullBool
	}
	now := time.Now()
	schedules, err := db.Collect(ctx, tx.Conn, func(c *counted) []any { return []any{&c.id, &c.state, &c.resumes, &c.failing, &c.over} },
		`UPDATE schedules SET run_count = run_count + v.runs, failure_count = failure_count + v.failures,
			failure_streak = CASE WHEN v.completed THEN 0 ELSE failure_streak END + v.streak
		FROM `+tx.Table("$1", "schedule text", "runs bigint", "failures bigint", "streak bigint", "completed boolean")+` v
		WHERE schedules.id = v.schedule
		RETURNING id, state, auto_resume, dead_letter_after > 0 AND failure_streak >= dead_letter_after, ends_at <= $2`, rows, now)
	if err != nil {
		return err
	}
	var over []string
	for _, c := range schedules {
		t, trying := tallies[c.id], c.state == entschedule.StateDEAD_LETTER && c.resumes.Bool
		switch {
		case c.state == entschedule.StateACTIVE && c.failing.Bool && t.streak > 0:
			t.lastFailure.DeadLettered = true
			if err = stop(ctx, tx, c.id, entschedule.StateDEAD_LETTER, now); err == nil && c.resumes.Bool {
				err = s.afterFailure(ctx, tx, t.lastFailure.Run, now)
			}
		case trying && t.streak > 0:
			err = s.afterFailure(ctx, tx, t.lastFailure.Run, now)
		case trying && t.completed:
			err = s.revive(ctx, tx, c.id, now)
		case c.over.Bool:
			over = append(over, c.id)
		}
		if err != nil {
			return err
		}
	}
	return markOver(ctx, tx, over, now)
}
