package engine

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/run"
	"belfry/internal/target"
)

var overtakenMessage = i18n.Say("It was held for maintenance, and a later tick takes its place.")

// maintained applies the maintenance windows to a verdict. In a window, a tick is skipped or held, an event is held,
// and a run that a person started goes on. The ticks that a window holds are caught up like those of an outage.
func (e *Engine) maintained(windows maintenance.Set, t *ticket, s standing, v verdict, begun bool) verdict {
	r := t.run
	if len(windows) == 0 || r.Attempts > 0 || !run.Regular(r) {
		return v
	}
	isTick := r.Origin == entrun.OriginTICK || r.Origin == entrun.OriginCATCH_UP
	if isTick && v.action != actionEnd && e.waitsPast(windows, t) {
		return v
	}
	var fellInto *ent.MaintenanceWindow
	if isTick {
		fellInto = windows.OfTick(t.schedule, r.ScheduledAt)
	}
	if fellInto != nil {
		if why := e.whySkipped(t, v, fellInto); why != "" {
			return verdict{action: actionEnd, ending: run.As(r, t.schedule, entrun.StatusSKIPPED, run.ReasonMaintenance, why)}
		}
	}
	open, until := windows.At(t.schedule, time.Now())
	if open == nil || v.action == actionEnd {
		return v
	}
	if !isTick && r.Origin != entrun.OriginEVENT {
		// A person's run does not wait behind the runs that are held.
		if !s.goingSince.Valid && !begun && !run.MakesUp(r.Origin) {
			v.action = actionStart
		}
		return v
	}
	message := i18n.Say("It waits for the end of the maintenance window “%s”.", open.Name)
	held := run.As(r, t.schedule, r.Status, run.ReasonMaintenance, message)
	held.Run.DueAt = &until
	if fellInto != nil {
		held.Run.Origin = entrun.OriginCATCH_UP
	}
	return verdict{action: actionPostpone, ending: held}
}

// waitsPast reports whether a tick only waits, as that of a heartbeat does, and until a time at which no window is open.
func (e *Engine) waitsPast(windows maintenance.Set, t *ticket) bool {
	awaiter, ok := target.As[target.Awaiter](e.kinds[t.schedule.TargetKind])
	if !ok {
		return false
	}
	deadline, waits := awaiter.Deadline(t.schedule, t.run.ScheduledAt)
	return waits && !windows.Open(t.schedule, deadline)
}

// whySkipped says why a window skips a tick that fell into it, or nothing if it does not.
func (e *Engine) whySkipped(t *ticket, v verdict, window *ent.MaintenanceWindow) i18n.Text {
	// A tick that Belfry was down for is not missed, since it would not have run anyway.
	missed := v.action == actionEnd && v.ending.Run.Status == entrun.StatusMISSED
	switch {
	case v.action == actionEnd && !missed:
		return ""
	case missed || !window.Hold:
		return i18n.Say("It fell into the maintenance window “%s”.", window.Name)
	case t.schedule.CatchUp == entschedule.CatchUpNONE:
		return i18n.Say("It fell into the maintenance window “%s”, and this schedule catches up no ticks.", window.Name)
	case e.overtakenInOutage(t):
		return overtakenMessage
	}
	return ""
}

// overtakenInOutage reports whether Belfry was down at the tick after a held one, and catches up only the latest.
func (e *Engine) overtakenInOutage(t *ticket) bool {
	trigger, err := e.schedules.Compile(t.schedule)
	if err != nil {
		return false
	}
	next, ok := trigger.Next(t.run.ScheduledAt)
	out, wasDown := e.lastBeat.Load().outageAt(next)
	return ok && wasDown && !e.caughtUp(t.schedule, t.run.ScheduledAt, out)
}

// hold stores the runs that wait for the end of a window. A schedule that catches up only its latest tick keeps only that one,
// so hold returns the endings of the others.
func hold(ctx context.Context, tx *db.Tx, held []run.Ended) (overtaken []run.Ended, err error) {
	var runs []*ent.Run
	keepsLatest := map[string]*ent.Schedule{}
	var scheduleIDs []string
	for _, h := range held {
		runs = append(runs, h.Run)
		if h.Run.Origin == entrun.OriginCATCH_UP && h.Schedule.CatchUp == entschedule.CatchUpLATEST {
			keepsLatest[h.Schedule.ID] = h.Schedule
			scheduleIDs = append(scheduleIDs, h.Schedule.ID)
		}
	}
	if err := run.Postpone(ctx, tx, runs); err != nil || len(scheduleIDs) == 0 {
		return nil, err
	}
	ids, err := tx.Strings(ctx, "SELECT id FROM runs"+tx.Using("run_unstarted")+" WHERE "+tx.In("schedule_id", "$1")+
		" AND finished_at IS NULL AND attempts = 0 AND origin = 'CATCH_UP'", tx.List(scheduleIDs))
	if err != nil {
		return nil, err
	}
	waiting, err := tx.Run.Query().Where(db.IDIn(ids)).Order(ent.Desc(entrun.FieldScheduledAt)).All(ctx)
	hasLater := map[string]bool{}
	for _, r := range waiting {
		if hasLater[r.ScheduleID] {
			overtaken = append(overtaken, run.As(r, keepsLatest[r.ScheduleID], entrun.StatusSKIPPED, run.ReasonMaintenance, overtakenMessage))
		}
		hasLater[r.ScheduleID] = true
	}
	return overtaken, err
}
