package engine

import (
	"time"

	entrun "belfry/ent/run"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// maintained applies the maintenance windows to a verdict. In a window, a tick is skipped or held, an event is held,
// and a run that a person started goes on.
func maintained(windows maintenance.Set, t *ticket, s standing, v verdict, begun bool) verdict {
	r := t.run
	if len(windows) == 0 || r.Attempts > 0 || !run.Regular(r) || v.action == actionEnd {
		return v
	}
	open, until := windows.At(t.schedule, time.Now())
	if r.Origin == entrun.OriginTICK || r.Origin == entrun.OriginCATCH_UP {
		atTick, _ := windows.At(t.schedule, r.ScheduledAt)
		if atTick != nil && !atTick.Hold && atTick.CreatedAt.Before(r.ScheduledAt) {
			message := i18n.Say("It fell into the maintenance window “%s”.", atTick.Name)
			return verdict{action: actionEnd, ending: run.As(r, t.schedule, entrun.StatusSKIPPED, run.ReasonMaintenance, message)}
		}
	} else if r.Origin != entrun.OriginEVENT {
		// A person's run does not wait behind the ticks that are held.
		if open != nil && !s.goingSince.Valid && !begun && !run.MakesUp(r.Origin) {
			v.action = actionStart
		}
		return v
	}
	if open == nil {
		return v
	}
	message := i18n.Say("It waits for the end of the maintenance window “%s”.", open.Name)
	held := run.As(r, t.schedule, r.Status, run.ReasonMaintenance, message)
	held.Run.DueAt = &until
	return verdict{action: actionPostpone, ending: held}
}
