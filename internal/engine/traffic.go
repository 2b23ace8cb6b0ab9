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
	// A finished job waits at most lullLimit, as it holds a place in River.
	lullLimit = 5 * time.Second
)

// traffic lets background writes keep out of the way of ticks, which on SQLite would wait behind them.
type traffic struct {
	// nextDue is the earliest run that is not yet due, in Unix nanoseconds; zero for none.
	nextDue atomic.Int64
	// rush is set while the dispatcher is starting runs, and closed when that is over.
	rush      atomic.Pointer[chan struct{}]
	rushBegan time.Time
}

// setRush is for the dispatcher alone.
func (tr *traffic) setRush(on bool) {
	if over := tr.rush.Load(); over != nil && (!on || time.Since(tr.rushBegan) > lullLimit) {
		tr.rush.Store(nil)
		close(*over)
	}
	if on && tr.rush.Load() == nil {
		tr.rushBegan = time.Now()
		tr.rush.Store(new(make(chan struct{})))
	}
}

func (tr *traffic) awaitLull() {
	if over := tr.rush.Load(); over != nil {
		<-*over
	}
}

// yield waits a moment while runs are being started, or are about to be.
func (tr *traffic) yield(ctx context.Context) {
	for began := time.Now(); time.Since(began) < yieldLimit; {
		next := tr.nextDue.Load()
		if tr.rush.Load() == nil && (next == 0 || time.Until(time.Unix(0, next)) > clearance) {
			return
		}
		if !sleep(ctx, 5*time.Millisecond) {
			return
		}
	}
}
