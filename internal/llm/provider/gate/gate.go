// Package gate limits the calls to a provider that are under way at once.
//
// Callers past the limit may not all block, for each holds a worker that other schedules need.
// So as many as the limit wait in place; the rest are turned away, and called back one by one.
package gate

import (
	"context"
	"sync"
	"time"
)

// callBackAgain is how long a caller that was called back has before the next is called too.
// It may have been cancelled, or have gone on at another instance.
const callBackAgain = time.Second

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
}

func (*Full) Error() string { return "the provider is at its limit of calls at once" }

// Gate belongs to one provider.
type Gate struct {
	slots    chan struct{}
	callBack func(id string)

	mu       sync.Mutex
	admitted int
	queues   map[string][]string
	owners   []string
	queued   map[string]bool
	again    *time.Timer
}

// New returns a gate for limit calls at once. callBack is run on a goroutine of its own.
func New(limit int, callBack func(id string)) *Gate {
	return &Gate{slots: make(chan struct{}, limit), callBack: callBack, queues: map[string][]string{}, queued: map[string]bool{}}
}

// Limit is the number of calls at once.
func (g *Gate) Limit() int { return cap(g.slots) }

// Enter waits for a slot, which leave gives back. A caller with a zero ticket always
// waits; any other gets *Full when enough callers wait already.
func (g *Gate) Enter(ctx context.Context, t Ticket) (leave func(), err error) {
	if err := g.admit(t); err != nil {
		return nil, err
	}
	select {
	case g.slots <- struct{}{}:
		return func() {
			<-g.slots
			g.release()
		}, nil
	case <-ctx.Done():
		g.release()
		return nil, ctx.Err()
	}
}

func (g *Gate) hasRoom() bool { return g.admitted < 2*g.Limit() }

func (g *Gate) admit(t Ticket) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.ID == "" || g.hasRoom() {
		g.admitted++
		return nil
	}
	if !g.queued[t.ID] {
		if len(g.queues[t.Owner]) == 0 {
			g.owners = append(g.owners, t.Owner)
		}
		g.queues[t.Owner], g.queued[t.ID] = append(g.queues[t.Owner], t.ID), true
	}
	return &Full{Queued: len(g.queued)}
}

func (g *Gate) release() {
	g.mu.Lock()
	g.admitted--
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
	go g.callBack(id)
	if g.again != nil {
		g.again.Stop()
	}
	g.again = time.AfterFunc(callBackAgain, g.callNext)
}
