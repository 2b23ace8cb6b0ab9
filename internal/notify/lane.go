package notify

import (
	"context"
	"maps"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// linger is how long a delivery may keep its worker while it waits for a busy destination.
	linger = 2 * time.Second
	// maxWaiting is how many deliveries may wait in a lane that stands still.
	maxWaiting = 32
	// maxComeback is how far beyond the lane's pause a delivery that was turned away comes back.
	maxComeback = 2 * time.Minute
	firstPace   = 10 * time.Millisecond
	// paceMemory is about how many deliveries the pace is the mean of.
	paceMemory = 64
	// A lane in which nothing has ended for this long stands still.
	standstill = 500 * time.Millisecond
)

// lane is this instance's way to one destination. It admits a few deliveries at once and turns
// the rest away, so that a slow, dead or rate-limited destination holds few workers.
type lane struct {
	slots chan struct{}

	mu      sync.Mutex
	waiting int
	// pausedUntil is the end of the wait that the service asked for.
	pausedUntil time.Time
	// comeback is when the last delivery that was turned away returns.
	comeback time.Time
	// backlogFrom and backlogUntil span the time for which some delivery has been away.
	backlogFrom, backlogUntil time.Time
	// pace is the running mean of the time from one delivery to the next.
	pace     time.Duration
	lastUsed time.Time
	// movedAt is when a delivery last ended, or one came to the empty lane.
	movedAt time.Time
}

func newLane(width int) *lane {
	return &lane{slots: make(chan struct{}, width), pace: firstPace / time.Duration(width)}
}

func (s *Service) lane(name string, width int) *lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lanes == nil {
		s.lanes = map[string]*lane{}
	}
	if s.lanes[name] == nil {
		s.lanes[name] = newLane(width)
	}
	s.lanes[name].lastUsed = time.Now()
	return s.lanes[name]
}

// forgetLanes drops the lanes that no delivery has come to for an hour, and that no pause holds.
func (s *Service) forgetLanes(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.lanes, func(_ string, l *lane) bool { return now.Sub(l.lastUsed) > time.Hour && l.pause() <= 0 })
}

// enter returns the function that leaves the lane again, or nil and the time after which to come back.
func (l *lane) enter(ctx context.Context) (leave func(), wait time.Duration) {
	if !l.take(ctx) {
		return nil, l.turnAway()
	}
	for pause := l.pause(); pause > 0; pause = l.pause() {
		if pause > linger || ctx.Err() != nil {
			<-l.slots
			return nil, l.turnAway()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return func() { <-l.slots }, 0
}

func (l *lane) take(ctx context.Context) bool {
	l.mu.Lock()
	if len(l.slots) == 0 {
		l.movedAt = time.Now()
	}
	// While the lane moves, any number may wait, as long as each will be served within linger.
	hopeless := l.waiting >= maxWaiting && l.standsStill() || l.tooLong()
	if !hopeless {
		l.waiting++
	}
	l.mu.Unlock()
	if hopeless {
		return false
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer func() {
		giveUp()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting--
	}()
	l.watch(ctx, giveUp)
	select {
	case l.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// watch looks at the lane after each linger, and gives up once the destination is what holds it up.
func (l *lane) watch(ctx context.Context, giveUp func()) {
	time.AfterFunc(linger, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		switch {
		case ctx.Err() != nil:
		case l.standsStill():
			l.pace += (linger - l.pace) / paceMemory
			giveUp()
		case l.tooLong():
			giveUp()
		default:
			l.watch(ctx, giveUp)
		}
	})
}

func (l *lane) standsStill() bool { return time.Since(l.movedAt) > standstill }

func (l *lane) tooLong() bool { return l.pace*time.Duration(l.waiting) > linger }

// turnAway spaces returns at twice the lane's pace: the lane stays busy, and a backlog is not woken all at once.
// None stays away for longer than the backlog has lasted, so a short stall that spoils the pace costs little.
func (l *lane) turnAway() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.After(l.backlogUntil) {
		l.backlogFrom = now
	}
	pause := max(l.pausedUntil.Sub(now), 0)
	longest := min(linger+now.Sub(l.backlogFrom), maxComeback)
	wait := max(l.comeback.Sub(now), pause) + max(l.pace/2, time.Millisecond)
	if wait > pause+longest {
		wait = pause + linger + rand.N(longest)
	} else {
		l.comeback = now.Add(wait)
	}
	if now.Add(wait).After(l.backlogUntil) {
		l.backlogUntil = now.Add(wait)
	}
	return wait
}

// measure takes the time that a delivery spent at the destination. What it waited for the database does not count:
// turning a delivery away costs the database as much as sending it.
func (l *lane) measure(took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	took /= time.Duration(cap(l.slots))
	l.pace += (took - l.pace) / paceMemory
	if took < linger {
		l.movedAt = time.Now()
	}
}

func (l *lane) pause() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.pausedUntil)
}

func (l *lane) pauseFor(wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(wait); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
}
