// Package after holds a schedule's tick until several other schedules have completed.
package after

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/trigger/wallclock"
)

// The reason codes. They are part of the API.
const (
	Waiting = "waiting_for_schedules"
	Missed  = "schedule_not_completed"
)

const (
	maxLeaders = 20
	maxWindow  = 31 * 24 * time.Hour
	// lookAgain is how often a tick checks by itself, in case a leader completed just before the tick began to wait.
	lookAgain = time.Minute
)

// Check is a schedule.Extension's Prepare.
func Check(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	const field = "afterScheduleIds"
	row := e.Schedule
	row.AfterScheduleIds = lo.Uniq(row.AfterScheduleIds)
	switch {
	case row.AfterWindow < 0 || row.AfterWindow > maxWindow:
		return apperr.Invalid("afterWindow", "must be above zero, and at most 31 days")
	case len(row.AfterScheduleIds) == 0:
		return nil
	case len(row.AfterScheduleIds) > maxLeaders:
		return apperr.Limit(field, "a schedule waits for at most %d others", maxLeaders)
	case row.EventName != "":
		return apperr.Invalid(field, "needs a timed trigger, whose tick names the day")
	}
	for _, id := range lo.Without(row.AfterScheduleIds, api.Or(e.Old, ent.Schedule{}).AfterScheduleIds...) {
		exists, err := tx.Schedule.Query().Where(entschedule.ID(db.Clean(id))).Exist(ctx)
		if err != nil {
			return err
		}
		if !exists {
			return apperr.Invalid(field, "there is no schedule with the id %q to follow", id)
		}
	}
	return refuseLoop(ctx, tx, field, row)
}

// refuseLoop refuses a schedule that would wait for itself, directly or through its leaders' leaders.
func refuseLoop(ctx context.Context, tx *db.Tx, field string, row *ent.Schedule) error {
	seen := map[string]bool{}
	next := row.AfterScheduleIds
	for len(next) > 0 {
		if slices.Contains(next, row.ID) {
			return apperr.Invalid(field, "a schedule cannot follow itself")
		}
		leaders, err := tx.Schedule.Query().Where(db.IDIn(next)).Select(entschedule.FieldAfterScheduleIds).All(access.System(ctx))
		if err != nil {
			return err
		}
		next = nil
		for _, leader := range leaders {
			if !seen[leader.ID] {
				seen[leader.ID] = true
				next = append(next, leader.AfterScheduleIds...)
			}
		}
	}
	return nil
}

// Around makes the ticks of a kind of target wait. A run that a person starts does not.
func Around(kind target.Kind) target.Kind { return gate{kind} }

type gate struct{ target.Kind }

func (g gate) Unwrap() target.Kind { return g.Kind }

func (g gate) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	if len(a.Schedule.AfterScheduleIds) > 0 && (a.Run.Origin == entrun.OriginTICK || run.MakesUp(a.Run.Origin)) {
		if err := await(ctx, a); err != nil {
			return nil, err
		}
	}
	return g.Kind.Run(ctx, a)
}

// span is the dates of the runs that count. A tick waits until its end.
func span(s *ent.Schedule, tick time.Time) (from, to time.Time) {
	if s.AfterWindow > 0 {
		return tick.Add(time.Millisecond - s.AfterWindow), tick.Add(s.AfterWindow)
	}
	zone := target.Zone(s)
	day := wallclock.Date(tick, zone)
	return wallclock.Start(day, zone), wallclock.Start(day.AddDate(0, 0, 1), zone)
}

// margin ends a wait before the next tick, which would otherwise be skipped for it.
const margin = 500 * time.Millisecond

func await(ctx context.Context, a *target.Attempt) error {
	from, to := span(a.Schedule, a.Run.ScheduledAt)
	leaders, err := a.DB.Read.Schedule.Query().Where(db.IDIn(a.Schedule.AfterScheduleIds)).Order(entschedule.BySortName()).All(ctx)
	if err != nil {
		return err
	}
	if len(leaders) < len(a.Schedule.AfterScheduleIds) {
		return target.Fail(target.InvalidConfig, "The schedule that it follows is deleted, or no longer shared with its owner.")
	}
	// A run that another schedule started counts for the date of the tick that began its chain.
	inSpan := entrun.Or(
		entrun.And(entrun.DatedAtIsNil(), entrun.ScheduledAtLT(to)),
		entrun.And(entrun.DatedAtGTE(from), entrun.DatedAtLT(to)),
	)
	var open []string
	for _, leader := range leaders {
		done, err := a.DB.Read.Run.Query().Where(entrun.ScheduleID(leader.ID), entrun.StatusEQ(entrun.StatusCOMPLETED),
			entrun.OriginNotIn(run.Irregular...), entrun.ScheduledAtGTE(from), inSpan).Exist(access.System(ctx))
		if err != nil {
			return err
		}
		if !done {
			open = append(open, "“"+leader.Name+"”")
		}
	}
	switch left := time.Until(to) - margin; {
	case len(open) == 0:
		return nil
	case left > 0:
		return target.Wait(Waiting, time.Now().Add(min(left, lookAgain)), "It waits for %s.", strings.Join(open, ", "))
	}
	return &target.Failure{Code: Missed, Message: i18n.Say("%s did not complete in time.", strings.Join(open, ", ")), Missed: true}
}

// Waker is the run.Observer that wakes the ticks which wait for a schedule that has completed.
type Waker struct{ Runs *run.Service }

// RunsEnded implements run.Observer.
func (w Waker) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	// leaders is a JSON list of ids.
	type tick struct{ runID, leaders string }
	waiting, err := db.Collect(ctx, tx.Conn, func(t *tick) []any { return []any{&t.runID, &t.leaders} },
		`SELECT r.id, COALESCE(CAST(s.after_schedule_ids AS text), '') FROM runs r JOIN schedules s ON s.id = r.schedule_id
		WHERE r.status = 'WAITING' AND r.reason_code = $1`, Waiting)
	if err != nil {
		return err
	}
	for _, t := range waiting {
		leaderCompleted := slices.ContainsFunc(ended, func(e run.Ended) bool {
			return e.Run.Status == entrun.StatusCOMPLETED && strings.Contains(t.leaders, e.Run.ScheduleID)
		})
		if !leaderCompleted {
			continue
		}
		if err := w.Runs.Wake(ctx, tx, t.runID); err != nil {
			return err
		}
	}
	return nil
}
