package engine

import (
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/run"
)

// overlapGrace is how long a run must have been going at a tick's time to make SKIP drop that
// tick. Without it, a tick would be lost to a late or caught-up run that had only just begun.
const overlapGrace = 250 * time.Millisecond

type action int

const (
	actionStart action = iota
	actionReplace
	actionQueue
	actionEnd
)

type verdict struct {
	action action
	origin entrun.Origin
	ending run.Ended
}

// judge applies a schedule's state, its catch-up policy and its overlap policy to a run that is
// due. begun says that this batch starts another run of the schedule.
func (e *Engine) judge(t *ticket, s standing, begun bool) verdict {
	r := t.run
	v := verdict{origin: r.Origin}
	end := func(status entrun.Status, code, message string) verdict {
		return verdict{action: actionEnd, ending: run.As(r, t.schedule, status, code, message)}
	}
	if r.Attempts > 0 || !run.Regular(r) {
		return v
	}
	if r.Origin != entrun.OriginMANUAL && r.Origin != entrun.OriginRESTART {
		switch s.state {
		case entschedule.StatePAUSED:
			return end(entrun.StatusSKIPPED, run.ReasonPaused, "The schedule was paused before it started.")
		case entschedule.StateDEAD_LETTER:
			return end(entrun.StatusSKIPPED, run.ReasonDeadLetter, "The schedule stopped after failed runs in a row, before it started.")
		}
	}
	// A tick that has been queued was seen by an instance, and so was not missed.
	if out, ok := e.pulse.Load().outageAt(r.ScheduledAt); ok && r.Origin == entrun.OriginTICK && r.ReasonCode == "" {
		if !e.caughtUp(t.schedule, r.ScheduledAt, out) {
			v = end(entrun.StatusMISSED, run.ReasonMissed, run.MissedMessage)
			v.ending.Run.MissedCount, v.ending.Run.MissedUntil = 1, &r.ScheduledAt
			return v
		}
		v.origin = entrun.OriginCATCH_UP
	}

	inOrder := v.origin == entrun.OriginCATCH_UP || v.origin == entrun.OriginBACKFILL
	going := s.goingSince.Valid
	goingFor := r.ScheduledAt.Sub(s.goingSince.Time)
	switch policy := t.schedule.Overlap; {
	case !going && !begun && s.firstInLine.String == r.ID, policy == entschedule.OverlapALLOW && !inOrder:
	case inOrder || !going || goingFor < 0:
		v.action = actionQueue
	case policy == entschedule.OverlapREPLACE && !begun:
		v.action = actionReplace
	case policy == entschedule.OverlapSKIP && (v.origin == entrun.OriginTICK || v.origin == entrun.OriginEVENT) &&
		(goingFor >= overlapGrace || s.goingOrigin.String == string(entrun.OriginMANUAL)):
		return end(entrun.StatusSKIPPED, run.ReasonOverlap, "The run before it was still going.")
	default:
		v.action = actionQueue
	}
	return v
}

// caughtUp reports whether a tick that was stored before an outage, and fell into it, is to run.
func (e *Engine) caughtUp(s *ent.Schedule, tick time.Time, out outage) bool {
	if s.CatchUp != entschedule.CatchUpLATEST {
		return s.CatchUp == entschedule.CatchUpALL
	}
	t, err := e.schedules.Compile(s)
	if err != nil || (s.MaxRuns > 0 && s.Ticks >= s.MaxRuns && s.LastTickAt != nil && s.LastTickAt.Equal(tick)) {
		return true
	}
	next, ok := t.Next(tick)
	return !ok || next.After(out.Until)
}
