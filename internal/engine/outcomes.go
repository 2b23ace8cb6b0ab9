package engine

import (
	"slices"
	"time"
)

const (
	// commitBytes bounds the results in one transaction. A transaction holds several copies of each result,
	// and ticks and heartbeats wait for it.
	commitBytes = 4 << 20
	// Up to spareOutcomes outcomes, of spareBytes in all, give up their workers before they are stored. The others
	// keep their workers, as do all whose last step is not stored yet. So a crash repeats at most spareOutcomes
	// more attempts than there are workers.
	spareOutcomes = 200
	spareBytes    = 1 << 20
	// burstGatherFor is how long an outcome waits for others while runs wait for workers.
	burstGatherFor = 200 * time.Millisecond
)

// outcomes holds the attempts that have ended and are not yet stored, the oldest first.
type outcomes struct {
	tickets []*ticket
	since   time.Time
	// freed counts the first tickets, which have given up their workers, and freedBytes their results.
	freed, freedBytes int
}

// add frees the workers that can be spared.
func (o *outcomes) add(tickets []*ticket, now time.Time, ls *lanes) {
	if len(o.tickets) == 0 {
		o.since = now
	}
	o.tickets = append(o.tickets, tickets...)
	for _, t := range o.tickets[o.freed:] {
		noRoom := o.freed == spareOutcomes || o.freedBytes+t.outcome.size() > spareBytes
		if noRoom || (t.attempt != nil && t.attempt.Owes()) {
			break
		}
		o.freed++
		o.freedBytes += t.outcome.size()
		ls.release(t)
	}
}

// ripe reports whether waiting for more outcomes would gain nothing.
func (o *outcomes) ripe(now time.Time, ls *lanes) bool {
	if ls.waiting > 0 {
		return o.freed < len(o.tickets) || now.Sub(o.since) >= burstGatherFor
	}
	return len(o.tickets)-o.freed >= ls.running || now.Sub(o.since) >= gatherFor
}

// concern reports whether one of the outcomes is of the same schedule as a run that is to be judged.
func (o *outcomes) concern(picked []*ticket) bool {
	schedules := make(map[string]bool, len(picked))
	for _, t := range picked {
		schedules[t.schedule.ID] = true
	}
	return slices.ContainsFunc(o.tickets, func(t *ticket) bool { return schedules[t.schedule.ID] })
}

// take returns as many as one transaction stores, and frees the workers that they still hold.
func (o *outcomes) take(ls *lanes) []*ticket {
	n := o.freed
	for size := o.freedBytes; n < len(o.tickets) && size < commitBytes; n++ {
		size += o.tickets[n].outcome.size()
		ls.release(o.tickets[n])
	}
	taken := o.tickets[:n:n]
	o.tickets = slices.Clone(o.tickets[n:])
	o.freed = 0
	o.freedBytes = 0
	return taken
}
