package engine

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// clearance is how long before a tick other writers stand back.
	clearance = 100 * time.Millisecond
	// A batch of a pass waits at most yieldLimit, so that dense ticks cannot starve it.
	yieldLimit = 200 * time.Millisecond
	// A finished job waits at most burstLimit, as it holds a place in River.
	burstLimit = 5 * time.Second
	// jobsPerSecond spreads the jobs that a burst has held back: River would record them all in one long transaction.
	jobsPerSecond = 2000
)

// priority lets background writes keep out of the way of ticks, which on SQLite would wait behind them.
type priority struct {
	// nextDue is the earliest run that is not yet due, in Unix nanoseconds; zero for none.
	nextDue atomic.Int64
	// burst is set while the dispatcher is starting runs, and closed when that is over.
	burst      atomic.Pointer[chan struct{}]
	burstBegan time.Time
	jobs       *rate.Limiter
}

// setBurst is for the dispatcher alone.
func (p *priority) setBurst(on bool) {
	if over := p.burst.Load(); over != nil && (!on || time.Since(p.burstBegan) > burstLimit) {
		p.burst.Store(nil)
		close(*over)
	}
	if on && p.burst.Load() == nil {
		p.burstBegan = time.Now()
		p.burst.Store(new(make(chan struct{})))
	}
}

func (p *priority) awaitBurstEnd() {
	if over := p.burst.Load(); over != nil {
		<-*over
		time.Sleep(p.jobs.Reserve().Delay())
	}
}

// yield waits a moment while runs are being started, or are about to be.
func (p *priority) yield(ctx context.Context) {
	for began := time.Now(); time.Since(began) < yieldLimit; {
		next := p.nextDue.Load()
		if p.burst.Load() == nil && (next == 0 || time.Until(time.Unix(0, next)) > clearance) {
			return
		}
		if !sleep(ctx, 5*time.Millisecond) {
			return
		}
	}
}
