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
			v.ending.Run.MissedCount = 1
			v.ending.Run.MissedUntil = &r.ScheduledAt
			return v
		}
		v.origin = entrun.OriginCATCH_UP
	}

	return e.judgeOverlap(t, s, v, begun)
}

// judgeOverlap completes the verdict of a run that may start, unless another run of its schedule is in the way.
func (e *Engine) judgeOverlap(t *ticket, s standing, v verdict, begun bool) verdict {
	skip := func(message i18n.Text) verdict {
		return verdict{action: actionEnd, ending: run.As(t.run, t.schedule, entrun.StatusSKIPPED, run.ReasonOverlap, message)}
	}
	policy := overlapFor(t.schedule, v.origin, s)
	makesUp := run.MakesUp(v.origin)
	going := s.goingSince.Valid
	goingFor := t.run.ScheduledAt.Sub(s.goingSince.Time)
	// A live run goes ahead of the runs that make up for past ticks.
	first := s.firstID.String == t.run.ID || (!makesUp && run.MakesUp(entrun.Origin(s.firstOrigin.String)))
	skippable := v.origin == entrun.OriginTICK || v.origin == entrun.OriginEVENT
	clearOverlap := goingFor >= overlapGrace || s.goingOrigin.String == string(entrun.OriginMANUAL)

	switch {
	case s.deviceBusy && v.origin == entrun.OriginTICK:
		return skip(i18n.Say("The run before it was still waiting for a device."))
	case !going && !begun && first:
		v.action = actionStart
	case policy == entschedule.OverlapALLOW && !makesUp:
		v.action = actionStart
	case makesUp || !going || goingFor < 0:
		// The policy applies only to a live run, and only if the other run was going at this one's time.
		v.action = actionQueue
		v.heldUp = run.MakesUp(entrun.Origin(s.goingOrigin.String))
	case e.heldUp(t, s) && (first || policy != entschedule.OverlapSKIP):
		v.action = actionQueue
		v.heldUp = true
	case policy == entschedule.OverlapREPLACE && !begun:
		v.action = actionReplace
	case policy == entschedule.OverlapSKIP && skippable && clearOverlap:
		return skip(i18n.Say("The run before it was still going."))
	default:
		v.action = actionQueue
	}
	return v
}

func (s standing) stopped() bool {
	return s.state == entschedule.StatePAUSED || s.state == entschedule.StateDEAD_LETTER
}

// tries reports whether this run is a dead-lettered schedule's next try: the tick that was planned as the try,
// or any event once that time has come.
func (s standing) tries(r *ent.Run) bool {
	if r.Origin == entrun.OriginEVENT {
		return s.tryAt.Valid && !s.tryAt.Time.After(time.Now())
	}
	return s.tryAt.Valid && s.tryAt.Time.Equal(r.ScheduledAt)
}

// overlapFor returns the overlap policy for one run. A dead letter's tries always queue. On a timed schedule, SKIP applies
// only to ticks: the next tick does a skipped tick's work, but nothing would make up for a skipped call of the webhook.
func overlapFor(row *ent.Schedule, origin entrun.Origin, s standing) entschedule.Overlap {
	webhookCall := origin == entrun.OriginEVENT && row.EventName == ""
	if s.stopped() || (webhookCall && row.Overlap == entschedule.OverlapSKIP) {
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
func (e *Engine) caughtUp(s *ent.Schedule, tick time.Time, out run.Outage) bool {
	if s.CatchUp != entschedule.CatchUpLATEST {
		return s.CatchUp == entschedule.CatchUpALL
	}
	t, err := e.schedules.Compile(s)
	lastOfAll := s.MaxRuns > 0 && s.Ticks >= s.MaxRuns && s.LastTickAt != nil && s.LastTickAt.Equal(tick)
	if err != nil || lastOfAll {
		return true
	}
	next, ok := t.Next(tick)
	return !ok || next.After(out.Until)
}
