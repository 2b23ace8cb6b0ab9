package engine

import (
	"time"

	entrun "belfry/ent/run"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// maintained lays the maintenance windows over a verdict. A tick in one is skipped or held, an event is held, and a person's run goes on.
func maintained(windows maintenance.Set, t *ticket, s standing, v verdict, begun bool) verdict {
	r, now := t.run, time.Now()
	if len(windows) == 0 || r.Attempts > 0 || !run.Regular(r) || v.action == actionEnd {
		return v
	}
	open, until := windows.At(t.schedule, now)
	if r.Origin == entrun.OriginTICK || r.Origin == entrun.OriginCATCH_UP {
		if then, _ := windows.At(t.schedule, r.ScheduledAt); then != nil && !then.Hold && then.CreatedAt.Before(r.ScheduledAt) {
			return verdict{action: actionEnd, ending: run.As(r, t.schedule, entrun.StatusSKIPPED, run.ReasonMaintenance, i18n.Say("It fell into the maintenance window “%s”.", then.Name))}
		}
	} else if r.Origin != entrun.OriginEVENT {
		// It does not wait behind the ticks that are held.
		if open != nil && !s.goingSince.Valid && !begun && !run.MakesUp(r.Origin) {
			v.action = actionStart
		}
		return v
	}
	if open == nil {
		return v
	}
	held := run.As(r, t.schedule, r.Status, run.ReasonMaintenance, i18n.Say("It waits for the end of the maintenance window “%s”.", open.Name))
	held.Run.DueAt = &until
	return verdict{action: actionPostpone, ending: held}
}
