// Package gate limits the calls to a provider that are under way at once.
//
// A caller that blocks holds a worker, which other schedules need. So only as many callers as the limit
// may block and wait. The rest are turned away, and called back one by one.
package gate

import (
	"context"
	"slices"
	"sync"
	"time"
)

// callBackAgain is how long the gate waits for a caller that it called back, before it calls the next.
// The first may never come, since its run may have gone on at another instance.
const callBackAgain = time.Second

// When a provider answers "too many requests", the limit is halved, at most once in easeEvery.
// It then doubles after each recoverEvery, until it is back at the configured limit.
const (
	easeEvery    = time.Second
	recoverEvery = 15 * time.Second
)

// Ticket names a caller that can be turned away and called back.
type Ticket struct {
	ID string
	// Owner groups tickets. Owners are called back in turn, so that one's long queue starves no other.
	Owner string
}

// Full turns a caller away.
type Full struct {
	// Queued counts the callers that wait to be called back, this one included.
	Queued int
	// Limit is the one in force.
	Limit int
}

func (*Full) Error() string { return "the provider is at its limit of calls at once" }

// Gate belongs to one provider.
type Gate struct {
	limit    int
	callBack func(id string) (coming bool)

	mu sync.Mutex
	// eased is what the limit was last lowered to, at easedAt.
	eased   int
	easedAt time.Time
	calls   int
	// waiting holds a channel for each caller that waits in place, closed when it has a slot.
	waiting []chan struct{}
	// queues has the ids of the callers that were turned away, by owner. Owners is the order in which
	// the queues get their turn, and queued has all of the ids.
	queues map[string][]string
	owners []string
	queued map[string]bool
	again  *time.Timer
}

// New returns a gate for limit calls at once. callBack is run on a goroutine of its own, and
// reports false for a caller that no longer wants a slot.
func New(limit int, callBack func(id string) (coming bool)) *Gate {
	return &Gate{limit: limit, eased: limit, callBack: callBack, queues: map[string][]string{}, queued: map[string]bool{}}
}

// Limit is the number of calls at once.
func (g *Gate) Limit() int { return g.limit }

// Enter waits for a slot, which leave gives back. A caller with a zero ticket always
// waits; any other gets *Full when enough callers wait already.
func (g *Gate) Enter(ctx context.Context, t Ticket) (leave func(), err error) {
	turn, err := g.admit(t)
	if err != nil {
		return nil, err
	}
	leave = func() { g.release(turn) }
	select {
	case <-turn:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// Wanted reports whether a caller waits for a slot.
func (g *Gate) Wanted() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting)+len(g.queued) > 0
}

// Ease lowers the limit for a while, to half of the calls under way.
func (g *Gate) Ease() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.easedAt) >= easeEvery {
		g.eased = max(1, min(g.calls, g.inForce())/2)
		g.easedAt = time.Now()
	}
}

// inForce returns the present limit.
func (g *Gate) inForce() int {
	doublings := min(time.Since(g.easedAt)/recoverEvery, 31)
	return min(g.limit, g.eased<<doublings)
}

// hasRoom reports whether one more caller may call or wait in place.
func (g *Gate) hasRoom() bool { return g.calls+len(g.waiting) < 2*g.inForce() }

func (g *Gate) letIn() {
	for len(g.waiting) > 0 && g.calls < g.inForce() {
		close(g.waiting[0])
		g.waiting = g.waiting[1:]
		g.calls++
	}
}

func (g *Gate) admit(t Ticket) (chan struct{}, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.ID == "" || g.hasRoom() {
		turn := make(chan struct{})
		g.waiting = append(g.waiting, turn)
		g.letIn()
		return turn, nil
	}
	if !g.queued[t.ID] {
		if len(g.queues[t.Owner]) == 0 {
			g.owners = append(g.owners, t.Owner)
		}
		g.queues[t.Owner] = append(g.queues[t.Owner], t.ID)
		g.queued[t.ID] = true
	}
	return nil, &Full{Queued: len(g.queued), Limit: g.inForce()}
}

func (g *Gate) release(turn chan struct{}) {
	g.mu.Lock()
	if at := slices.Index(g.waiting, turn); at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	} else {
		g.calls--
	}
	g.letIn()
	g.mu.Unlock()
	g.callNext()
}

func (g *Gate) callNext() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.owners) == 0 || !g.hasRoom() {
		return
	}
	owner := g.owners[0]
	id, rest := g.queues[owner][0], g.queues[owner][1:]
	g.owners = g.owners[1:]
	delete(g.queues, owner)
	delete(g.queued, id)
	if len(rest) > 0 {
		g.owners = append(g.owners, owner)
		g.queues[owner] = rest
	}
	go func() {
		if !g.callBack(id) {
			g.callNext()
		}
	}()
	if g.again != nil {
		g.again.Stop()
	}
	g.again = time.AfterFunc(callBackAgain, g.callNext)
}
