package engine

import (
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/i18n"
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
	// actionPostpone has the new due time and the reason in the verdict's ending.
	actionPostpone
)

type verdict struct {
	action action
	origin entrun.Origin
	// heldUp says that a live run waits because of a backfill or a catch-up.
	heldUp bool
	ending run.Ended
}

// judge applies a schedule's state, its catch-up policy and its overlap policy to a run that is
// due. begun says that this batch starts another run of the schedule.
func (e *Engine) judge(t *ticket, s standing, begun bool) verdict {
	r := t.run
	v := verdict{origin: r.Origin}
	end := func(status entrun.Status, code string, message i18n.Text) verdict {
		return verdict{action: actionEnd, ending: run.As(r, t.schedule, status, code, message)}
	}
	if r.Attempts > 0 || !run.Regular(r) {
		return v
	}
	if r.Origin != entrun.OriginMANUAL && r.Origin != entrun.OriginRESTART && s.stopped() && !s.tries(r) {
		switch {
		case r.Origin == entrun.OriginEVENT:
			v.action = actionQueue
			return v
		case s.state == entschedule.StatePAUSED:
			return end(entrun.StatusSKIPPED, run.ReasonPaused, i18n.Say("The schedule was paused before it started."))
		}
		return end(entrun.StatusSKIPPED, run.ReasonDeadLetter, run.DeadLetterMessage)
	}
	// A tick that has been queued was seen by an instance, and so was not missed.
	if out, ok := e.lastBeat.Load().outageAt(r.ScheduledAt); ok && r.Origin == entrun.OriginTICK && r.ReasonCode == "" {
		if !e.caughtUp(t.schedule, r.ScheduledAt, out) {
			v = end(entrun.StatusMISSED, run.ReasonMissed, run.MissedMessage)
			v.ending.Run.MissedCount, v.ending.Run.MissedUntil = 1, &r.ScheduledAt
			return v
		}
		v.origin = entrun.OriginCATCH_UP
	}

	makesUp := run.MakesUp(v.origin)
	going := s.goingSince.Valid
	goingFor := r.ScheduledAt.Sub(s.goingSince.Time)
	first := s.firstID.String == r.ID || (!makesUp && run.MakesUp(entrun.Origin(s.firstOrigin.String)))
	switch policy := overlapFor(t.schedule, v.origin, s); {
	case s.deviceBusy && v.origin == entrun.OriginTICK:
		return end(entrun.StatusSKIPPED, run.ReasonOverlap, i18n.Say("The run before it was still waiting for a device."))
	case !going && !begun && first, policy == entschedule.OverlapALLOW && !makesUp:
	case makesUp || !going || goingFor < 0:
		v.action, v.heldUp = actionQueue, run.MakesUp(entrun.Origin(s.goingOrigin.String))
	case e.heldUp(t, s) && (first || policy != entschedule.OverlapSKIP):
		v.action, v.heldUp = actionQueue, true
	case policy == entschedule.OverlapREPLACE && !begun:
		v.action = actionReplace
	case policy == entschedule.OverlapSKIP && (v.origin == entrun.OriginTICK || v.origin == entrun.OriginEVENT) &&
		(goingFor >= overlapGrace || s.goingOrigin.String == string(entrun.OriginMANUAL)):
		return end(entrun.StatusSKIPPED, run.ReasonOverlap, i18n.Say("The run before it was still going."))
	default:
		v.action = actionQueue
	}
	return v
}

func (s standing) stopped() bool {
	return s.state == entschedule.StatePAUSED || s.state == entschedule.StateDEAD_LETTER
}

// tries reports whether a dead letter tries this run: the tick that it planned, or an event from then on.
func (s standing) tries(r *ent.Run) bool {
	if r.Origin == entrun.OriginEVENT {
		return s.tryAt.Valid && !s.tryAt.Time.After(time.Now())
	}
	return s.tryAt.Valid && s.tryAt.Time.Equal(r.ScheduledAt)
}

// overlapFor is the policy for one run. A dead letter tries one at a time, and on a timed schedule SKIP
// is for the ticks, which replace each other as the calls of its webhook do not.
func overlapFor(row *ent.Schedule, origin entrun.Origin, s standing) entschedule.Overlap {
	if s.stopped() || (origin == entrun.OriginEVENT && row.EventName == "" && row.Overlap == entschedule.OverlapSKIP) {
		return entschedule.OverlapQUEUE
	}
	return row.Overlap
}

// heldUp reports whether the run that is going makes up for a past tick, or is the tick just before
// this one and started late behind such a run. Neither is a reason to drop or replace a live run.
func (e *Engine) heldUp(t *ticket, s standing) bool {
	if run.MakesUp(entrun.Origin(s.goingOrigin.String)) {
		return true
	}
	if !s.goingHeldUp.Bool {
		return false
	}
	trigger, err := e.schedules.Compile(t.schedule)
	if err != nil {
		return false
	}
	next, _ := trigger.Next(s.goingTick.Time)
	return next.Equal(t.run.ScheduledAt)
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
