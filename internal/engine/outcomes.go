package engine

import "time"

// commitBytes bounds the results in one transaction, which holds several copies of each, and keeps ticks and heartbeats waiting.
const commitBytes = 4 << 20

// outcomes holds the attempts that have ended and are not yet stored, the oldest first. Each keeps its
// worker until it is stored, so a crash repeats at most as many attempts as there are workers.
type outcomes struct {
	tickets []*ticket
	since   time.Time
}

func (o *outcomes) add(tickets []*ticket, now time.Time) {
	if len(o.tickets) == 0 {
		o.since = now
	}
	o.tickets = append(o.tickets, tickets...)
}

// take returns as many as one transaction stores.
func (o *outcomes) take() []*ticket {
	n := 0
	for size := 0; n < len(o.tickets) && size < commitBytes; n++ {
		size += o.tickets[n].outcome.size()
	}
	taken := o.tickets[:n:n]
	o.tickets = append([]*ticket(nil), o.tickets[n:]...)
	return taken
}
