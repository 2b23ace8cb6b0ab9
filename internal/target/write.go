package target

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// An attempt's writes share their commits with those of other attempts. What nothing outside the run depends on yet
// is queued, and goes with the attempt's next Write, with its outcome, or after showAfter, whichever comes first.

// showAfter is how long a queued write may stay unseen.
const showAfter = 250 * time.Millisecond

// A Change is a part of a transaction. No privacy rule applies to its context.
type Change func(ctx context.Context, tx *db.Tx) error

type queued struct {
	change Change
	// owed marks the result of finished work, which must be stored before the next step begins.
	owed bool
	// unfenced marks a change that is stored even if the attempt has lost its lease.
	unfenced bool
}

type writes struct {
	// storing is held from taking the queue until it is stored.
	storing sync.Mutex
	mu      sync.Mutex
	queue   []queued
	timer   *time.Timer
	closed  bool
	// after holds the functions that wait for the queue to be stored.
	after []func()
	// begun says that something of the attempt may be in the database, and completed that its run is over and done.
	begun, completed atomic.Bool
}

func (w *writes) waiting() []queued {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queue
}

// Later queues a change, which is stored only while this attempt holds the run.
func (a *Attempt) Later(change Change) { a.enqueue(queued{change: change}) }

// Regardless queues a change that is stored whatever becomes of the run, before the attempt does further work.
func (a *Attempt) Regardless(change Change) {
	a.enqueue(queued{change: change, owed: true, unfenced: true})
}

func (a *Attempt) enqueue(q queued) {
	w := &a.writes
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = append(w.queue, q)
	a.writeSoon()
}

// writeSoon sees to it that the queue is stored within showAfter. The caller holds the lock of the queue.
func (a *Attempt) writeSoon() {
	w := &a.writes
	if w.timer == nil && !w.closed {
		// What fails stays in the queue, and the next write reports it.
		w.timer = time.AfterFunc(showAfter, func() { _ = a.Write(context.Background(), nil) })
	}
}

// AfterQueued calls f once what is queued now has been stored, or could not be. It costs no commit of its own.
func (a *Attempt) AfterQueued(f func()) {
	w := &a.writes
	w.storing.Lock()
	defer w.storing.Unlock()
	if len(w.waiting()) == 0 {
		f()
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.after = append(w.after, f)
	a.writeSoon()
}

// callAfter calls the functions of AfterQueued. The caller holds the lock for storing.
func (w *writes) callAfter() {
	for _, f := range w.after {
		f()
	}
	w.after = nil
}

// Release gives up all that the attempt still holds, once its outcome is stored or given up.
func (a *Attempt) Release() {
	a.Intake.Release()
	w := &a.writes
	w.storing.Lock()
	defer w.storing.Unlock()
	w.callAfter()
}

// Owes reports whether the result of finished work is yet to be stored.
func (a *Attempt) Owes() bool {
	return slices.ContainsFunc(a.writes.waiting(), func(q queued) bool { return q.owed })
}

// Untouched reports whether the stored run is still as this attempt found it, so that there is nothing to look up.
func (a *Attempt) Untouched() bool { return a.Run.Epoch == 1 && !a.writes.begun.Load() }

type request struct {
	attempt *Attempt
	ctx     context.Context
	queue   []queued
	// change may be nil.
	change  Change
	refusal error
}

// Write stores what is queued, and then change, in a transaction that commits only while this attempt holds the run;
// otherwise it returns ErrLeaseLost. It outlasts a timeout, so that work that was paid for is still recorded.
// change may be run again, and must not wait: other runs share its transaction.
func (a *Attempt) Write(ctx context.Context, change Change) error {
	if fault := a.Fault(); fault != nil {
		return fault
	}
	w := &a.writes
	w.storing.Lock()
	defer w.storing.Unlock()
	w.mu.Lock()
	if w.timer != nil {
		w.timer.Stop()
	}
	queue, closed := w.queue, w.closed
	w.timer = nil
	w.mu.Unlock()
	if change == nil && (closed || len(queue) == 0) {
		return nil
	}
	defer w.callAfter()
	ctx, cancel := a.DB.Lasting(access.System(ctx))
	defer cancel()
	w.begun.Store(true)
	r := &request{attempt: a, ctx: ctx, queue: queue, change: change}
	err := db.Commit(ctx, a.DB, "attempts", r, store)
	if err != nil && (r.refusal == nil || db.Unavailable(err)) {
		return &storeError{err}
	} else if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.Clone(w.queue[len(queue):])
	return r.refusal
}

// Close ends the attempt's own writing. What is still queued is for StoreRest.
func (a *Attempt) Close(completed bool) {
	w := &a.writes
	w.storing.Lock()
	defer w.storing.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.timer != nil {
		w.timer.Stop()
	}
	w.completed.Store(completed)
}

// StoreRest stores what closed attempts have left, in the transaction of their outcomes and before those.
func StoreRest(ctx context.Context, tx *db.Tx, attempts []*Attempt) error {
	var requests []*request
	for _, a := range attempts {
		r := &request{attempt: a, ctx: ctx, queue: a.writes.waiting()}
		if a.writes.completed.Load() && !a.Untouched() {
			r.change = a.dropExchange
		}
		if len(r.queue) > 0 || r.change != nil {
			requests = append(requests, r)
		}
	}
	if len(requests) == 0 {
		return nil
	}
	if err := store(ctx, tx, requests); err != nil {
		return err
	}
	return tx.Flush(ctx)
}

func store(ctx context.Context, tx *db.Tx, requests []*request) error {
	var rows db.Rows
	for _, r := range requests {
		rows.Add(r.attempt.Run.ID, r.attempt.Run.Epoch)
	}
	query := "SELECT r.id, r.epoch FROM " + tx.Table("$1", "id text", "epoch bigint") + " v CROSS JOIN runs r WHERE r.id = v.id" +
		" AND r.epoch = v.epoch AND r.lease_until IS NOT NULL"
	if tx.Postgres() {
		query += " ORDER BY r.id FOR NO KEY UPDATE OF r"
	}
	type claim struct {
		id    string
		epoch int
	}
	found, err := db.Collect(ctx, tx.Conn, func(c *claim) []any { return []any{&c.id, &c.epoch} }, query, rows)
	if err != nil {
		return err
	}
	held := lo.Keyify(found)
	for _, r := range requests {
		_, holds := held[claim{r.attempt.Run.ID, r.attempt.Run.Epoch}]
		r.refusal = nil
		if !holds {
			r.refusal = ErrLeaseLost
		}
		for _, q := range r.queue {
			if !holds && !q.unfenced {
				continue
			}
			if err := q.change(r.ctx, tx); err != nil {
				return err
			}
		}
	}
	// A change may read what was queued before it.
	if slices.ContainsFunc(requests, func(r *request) bool { return r.change != nil }) {
		if err := tx.Flush(ctx); err != nil {
			return err
		}
	}
	for _, r := range requests {
		if r.change == nil || r.refusal != nil {
			continue
		}
		r.refusal = r.change(r.ctx, tx)
		if r.refusal != nil {
			return r.refusal
		}
	}
	return nil
}

// DatabaseUnavailable is the reason code of an attempt that could not reach Belfry's own database.
const DatabaseUnavailable = "database_unavailable"

// storeError is a write that failed because the database did. The attempt is worth repeating.
type storeError struct{ cause error }

func (e *storeError) Error() string { return e.Text().String() }

func (e *storeError) Text() i18n.Text { return i18n.Say("the database is unavailable: %v", e.cause) }

func (e *storeError) Unwrap() []error {
	return []error{&Failure{Code: DatabaseUnavailable, Message: i18n.Say("Belfry's database was unavailable."), Transient: true}, e.cause}
}
