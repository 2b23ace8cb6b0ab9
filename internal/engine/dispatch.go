package engine

import (
	"context"
	"slices"
	"time"
)

const (
	// gatherFor is how long an outcome waits for those of the attempts that started with it.
	gatherFor = 20 * time.Millisecond
	// The lanes are reviewed every reviewEvery. One that would need more than stalledAfter reviews to empty is stalled.
	reviewEvery  = time.Second
	stalledAfter = 50
	// A burst lasts while runs wait for workers, unless none has started for burstGap.
	burstGap = 250 * time.Millisecond
	// crowded is half of River's places. An instance that is alone sends no ticket to the backlog until it holds more.
	crowded = 5000
	// backlogStay is how long an instance in a cluster keeps a ticket from the backlog for which it has no worker.
	backlogStay = 2 * time.Second
)

// dispatcher decides which runs start. It is one goroutine.
type dispatcher struct {
	*Engine
	// early holds the tickets that are not yet due, the earliest first.
	early                 []*ticket
	lanes                 lanes
	suspects              suspects
	ended                 outcomes
	startedAt, reviewedAt time.Time
}

func newDispatcher(e *Engine) *dispatcher {
	return &dispatcher{Engine: e, lanes: newLanes(e.workers), suspects: newSuspects()}
}

// loop returns when the engine has drained, or ctx ends.
func (d *dispatcher) loop(ctx context.Context) {
	defer func() {
		d.refuseWaiting()
		d.finished.close()
		answerAll(d.ended.tickets, ErrStopping)
		d.priority.burst.Store(false)
	}()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		now := time.Now()
		d.collect(now)
		var ended, picked []*ticket
		if d.ended.ripe(now, &d.lanes) {
			ended = d.ended.take(&d.lanes)
		}
		switch {
		case d.stopping.Load():
			d.refuseWaiting()
			unfinished := d.lanes.running + d.lanes.away + len(ended) + len(d.ended.tickets)
			if unfinished == 0 {
				return
			}
		case d.lastBeat.Load().fresh():
			picked = d.lanes.pick(d.settings.ClaimBatchSize)
		default:
			// After a silence, only a heartbeat can tell whether ticks were missed.
			d.beatNow.send()
		}
		// A run is judged by the earlier runs of its schedule, so their outcomes are stored with its claim.
		if len(ended) == 0 && d.ended.concern(picked) {
			ended = d.ended.take(&d.lanes)
		}
		quiet := now.Sub(d.startedAt)
		inBurst := len(picked) > 0 || (d.lanes.running > 0 && quiet < gatherFor) || (d.lanes.waiting > 0 && quiet < burstGap)
		d.priority.burst.Store(inBurst)
		if len(picked)+len(ended) > 0 {
			d.commit(ctx, ended, picked)
			if len(picked) > 0 {
				d.startedAt = time.Now()
			}
			continue
		}
		timer.Reset(d.idleFor(now))
		select {
		case <-d.wake:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// collect takes in new tickets and outcomes, and moves the tickets that are due to their lanes.
func (d *dispatcher) collect(now time.Time) {
	for _, t := range d.waitingOutside.take() {
		d.lanes.lend(t)
	}
	d.ended.add(d.finished.take(), now, &d.lanes)
	if loaded := d.loaded.take(); len(loaded) > 0 {
		for _, t := range loaded {
			d.lanes.hold(t)
			d.early = append(d.early, t)
		}
		slices.SortStableFunc(d.early, func(a, b *ticket) int { return a.due().Compare(b.due()) })
	}
	for len(d.early) > 0 && !d.early[0].due().After(now) {
		t := d.early[0]
		d.early[0] = nil // so that the array does not keep the ticket alive
		d.early = d.early[1:]
		if t.deaths > 0 {
			d.suspects.add(t)
		} else {
			d.lanes.enqueue(t, now)
		}
	}
	for _, t := range d.cleared.take() {
		d.suspects.forget(t)
	}
	for _, t := range d.suspects.nextTurn(now) {
		d.lanes.enqueue(t, now)
	}
	var next int64
	if len(d.early) > 0 {
		next = d.early[0].due().UnixNano()
	}
	d.priority.nextDue.Store(next)
	if now.Sub(d.reviewedAt) >= reviewEvery && d.lastBeat.Load().fresh() {
		d.review(now)
	}
}

// review sends the tails of stalled lanes to the backlog. That frees River's places for punctual
// runs, and lets other instances share the work.
func (d *dispatcher) review(now time.Time) {
	d.reviewedAt = now
	cluster := len(d.lastBeat.Load().peers) > 0
	keep := d.workers / 10
	if !cluster {
		keep = d.workers
	}
	shed := d.lanes.shed(keep, func(l *lane, t *ticket) bool {
		waited := now.Sub(t.readyAt)
		stalled := len(l.queue) > stalledAfter*l.finished && waited >= reviewEvery
		worthMoving := cluster || d.lanes.held > crowded
		// A ticket that came from the backlog goes back only if another instance might take it.
		mayMove := !t.backlog || (cluster && waited >= backlogStay)
		return stalled && worthMoving && mayMove
	})
	if len(shed) > 0 {
		d.demoted.put(shed...)
	}
}

// idleFor returns how long the dispatcher may sleep. That is never long while a run waits, so that a jump of the clock is noticed.
func (d *dispatcher) idleFor(now time.Time) time.Duration {
	wait := time.Hour
	if d.lanes.waiting > 0 || len(d.suspects.waiting) > 0 {
		wait = reviewEvery
	}
	if len(d.early) > 0 {
		wait = min(reviewEvery/4, d.early[0].due().Sub(now))
	}
	if len(d.ended.tickets) > 0 || d.priority.burst.Load() {
		wait = min(wait, gatherFor/4)
	}
	return wait
}

// refuseWaiting answers all tickets that have not started with ErrStopping.
func (d *dispatcher) refuseWaiting() {
	d.loaded.close()
	unqueued := append(d.suspects.takeAll(), d.early...)
	for _, t := range unqueued {
		d.lanes.drop(t)
	}
	answerAll(unqueued, ErrStopping)
	d.early = nil
	answerAll(d.lanes.shed(0, func(*lane, *ticket) bool { return true }), ErrStopping)
}
