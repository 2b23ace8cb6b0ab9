// Package gate limits the calls to a provider that are under way at once.
//
// Callers past the limit may not all block, for each holds a worker that other schedules need.
// So as many as the limit wait in place; the rest are turned away, and called back one by one.
package gate

import (
	"context"
	"slices"
	"sync"
	"time"
)

// callBackAgain is how long a caller that was called back has before the next is called too.
// It may have gone on at another instance.
const callBackAgain = time.Second

// After a provider has said that it gets too much, the limit is halved at most once in easeEvery, and doubles again each recoverEvery.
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
	// eased is the limit in force, which was last lowered at easedAt.
	eased   int
	easedAt time.Time
	calls   int
	// waiting holds a channel for each caller that waits in place, closed when it has a slot.
	waiting []chan struct{}
	queues  map[string][]string
	owners  []string
	queued  map[string]bool
	again   *time.Timer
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
		g.eased, g.easedAt = max(1, min(g.calls, g.inForce())/2), time.Now()
	}
}

func (g *Gate) inForce() int {
	return min(g.limit, g.eased<<min(time.Since(g.easedAt)/recoverEvery, 31))
}

func (g *Gate) hasRoom() bool { return g.calls+len(g.waiting) < 2*g.inForce() }

func (g *Gate) letIn() {
	for len(g.waiting) > 0 && g.calls < g.inForce() {
		close(g.waiting[0])
		g.waiting, g.calls = g.waiting[1:], g.calls+1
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
		g.queues[t.Owner], g.queued[t.ID] = append(g.queues[t.Owner], t.ID), true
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
		g.owners, g.queues[owner] = append(g.owners, owner), rest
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
