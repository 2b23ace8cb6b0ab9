package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belfry/ent"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/target"
)

// lease is this instance's hold on a run. Its context ends by itself when the lease is not renewed
// in time, since another instance may then take the run.
type lease struct {
	runID     string
	epoch     int
	ctx       context.Context
	interrupt context.CancelCauseFunc
	until     atomic.Pointer[time.Time]
	fence     *time.Timer
}

func (l *lease) lapsed() bool { return time.Now().After(*l.until.Load()) }

func (l *lease) extend(until time.Time) {
	l.until.Store(&until)
	l.fence.Reset(time.Until(until))
}

// leases is those that this instance holds, by run.
type leases struct {
	mu   sync.Mutex
	held map[string]*lease
}

func (ls *leases) begin(r *ent.Run, until time.Time) *lease {
	l := &lease{runID: r.ID, epoch: r.Epoch}
	l.ctx, l.interrupt = context.WithCancelCause(context.Background())
	l.until.Store(&until)
	l.fence = time.AfterFunc(time.Until(until), func() { l.interrupt(target.ErrLeaseLost) })
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.held == nil {
		ls.held = map[string]*lease{}
	}
	if earlier := ls.held[r.ID]; earlier != nil {
		earlier.interrupt(target.ErrLeaseLost)
	}
	ls.held[r.ID] = l
	return l
}

func (ls *leases) end(l *lease) {
	l.fence.Stop()
	l.interrupt(target.ErrLeaseLost)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.held[l.runID] == l {
		delete(ls.held, l.runID)
	}
}

func (ls *leases) get(runID string) *lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.held[runID]
}

func (ls *leases) list() []*lease {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Values(ls.held))
}

func (ls *leases) interruptAll(cause error) {
	for _, l := range ls.list() {
		l.interrupt(cause)
	}
}

// renew extends this instance's leases in one statement, and stops the attempts that have lost theirs.
func (e *Engine) renew(ctx context.Context, tx *db.Tx, p *heartbeat) error {
	held := slices.DeleteFunc(e.leases.list(), (*lease).lapsed)
	if len(held) == 0 {
		return nil
	}
	if err := tx.ByKey(ctx); err != nil {
		return err
	}
	var rows db.Rows
	for _, l := range held {
		rows.Add(l.runID, l.epoch)
	}
	mine := "SELECT r.id FROM runs r WHERE (r.id, r.epoch) IN (SELECT id, epoch FROM " +
		tx.Table("$1", "id text", "epoch bigint") + " v) AND r.lease_until IS NOT NULL"
	// A row that another transaction has locked is left to the next beat, so that it cannot hold up the rest.
	renewed, err := tx.Strings(ctx, "UPDATE runs SET lease_until = $2 WHERE id IN ("+mine+tx.SkipLocked()+") RETURNING id",
		rows, p.shared.Add(e.settings.LeaseDuration))
	if err != nil {
		return err
	}
	// A lease that was not renewed may only have been locked. It is lost if its run has a new epoch.
	kept := renewed
	if len(renewed) < len(held) {
		kept, err = tx.Strings(ctx, mine, rows)
		if err != nil {
			return err
		}
	}
	tx.AfterCommit(func() {
		slices.Sort(renewed)
		slices.Sort(kept)
		for _, l := range held {
			if _, ok := slices.BinarySearch(renewed, l.runID); ok {
				l.extend(p.at.Add(e.settings.LeaseDuration))
			} else if _, ok := slices.BinarySearch(kept, l.runID); !ok {
				l.interrupt(target.ErrLeaseLost)
			}
		}
	})
	return nil
}

// followCancels stops a cancelled attempt at once. One that it does not hear of stops at the next heartbeat.
func (e *Engine) followCancels(ctx context.Context, cancels *live.Subscription) {
	for ctx.Err() == nil {
		changes, _ := cancels.Next(ctx)
		for _, c := range changes {
			if l := e.leases.get(c.ID); l != nil {
				l.interrupt(target.ErrLeaseLost)
			} else {
				e.beatNow.send() // its claim may have committed a moment ago
			}
		}
	}
}
