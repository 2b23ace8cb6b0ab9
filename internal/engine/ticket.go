package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/run"
	"belfry/internal/target"
)

// reply is what the engine tells a job.
type reply struct {
	// started says that the run is claimed. The job makes the attempt, and gets a second reply once the outcome is stored.
	started bool
	// err is what Work is to return.
	err error
}

// ticket is a job inside the engine. It belongs to whoever took it from a mailbox last.
type ticket struct {
	runID   string
	jobID   int64
	backlog bool
	answer  chan reply

	run      *ent.Run
	schedule *ent.Schedule
	// parent is set for a part of an audience. Its run gets the parent's event and parameters only for the attempt.
	parent *run.Parent
	// deaths counts the run's attempts that ended with their process.
	deaths int
	lane   *lane
	// destination is where its work goes, and readyAt when it began to wait for a worker.
	destination string
	readyAt     time.Time

	// owner is nil when the schedule's owner is disabled, or when it has none.
	owner   *access.Viewer
	lease   *lease
	attempt *target.Attempt
	outcome outcome
	// freed says that it has given up its worker, and away that it did so before its attempt ended.
	freed, away bool
}

func (t *ticket) due() time.Time { return *t.run.DueAt }

func answerAll(tickets []*ticket, err error) {
	for _, t := range tickets {
		t.answer <- reply{err: err}
	}
}

// signal wakes one waiter, and never blocks the sender.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// mailbox passes tickets to a goroutine that takes all that wait at once. Once closed, it answers them with ErrStopping.
type mailbox struct {
	arrived signal
	mu      sync.Mutex
	tickets []*ticket
	closed  bool
}

func (m *mailbox) put(tickets ...*ticket) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		answerAll(tickets, ErrStopping)
		return
	}
	m.tickets = append(m.tickets, tickets...)
	m.arrived.send()
}

func (m *mailbox) take() []*ticket {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.tickets
	m.tickets = nil
	return taken
}

func (m *mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	answerAll(m.tickets, ErrStopping)
	m.tickets = nil
	m.closed = true
}

// serve gives the tickets to handle in batches, again after an error, until ctx ends.
func (m *mailbox) serve(ctx context.Context, size int, handle func(context.Context, []*ticket) error) {
	defer m.close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.arrived:
		}
		for batch := range slices.Chunk(m.take(), size) {
			if err := handle(ctx, batch); err != nil {
				report(ctx, "could not prepare runs", err)
				m.put(batch...)
				sleep(ctx, errorPause)
			}
		}
	}
}
