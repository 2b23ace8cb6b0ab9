package engine

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// clearance is how long before a tick other writers stand back.
	clearance = 100 * time.Millisecond
	// A batch of a pass waits at most yieldLimit, so that dense ticks cannot starve it.
	yieldLimit = 200 * time.Millisecond
)

// priority lets background writes keep out of the way of ticks, which on SQLite would wait behind them.
type priority struct {
	// nextDue is the earliest run that is not yet due, in Unix nanoseconds; zero for none.
	nextDue atomic.Int64
	// burst is set while the dispatcher is starting runs.
	burst atomic.Bool
}

// yield waits a moment while runs are being started, or are about to be.
func (p *priority) yield(ctx context.Context) {
	for began := time.Now(); time.Since(began) < yieldLimit; {
		next := p.nextDue.Load()
		if !p.burst.Load() && (next == 0 || time.Until(time.Unix(0, next)) > clearance) {
			return
		}
		if !sleep(ctx, 5*time.Millisecond) {
			return
		}
	}
}
