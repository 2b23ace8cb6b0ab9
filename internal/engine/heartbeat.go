package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/instance"
	"belfry/internal/access"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/run"
)

const (
	// maxBeat keeps an instance that is alive from looking like an outage.
	maxBeat     = run.MissedAfter / 2
	outagesKept = 20
)

// heartbeat is what one beat learnt.
type heartbeat struct {
	// at is its time on this process's clock, and shared on the database's.
	at, shared time.Time
	// steadySince is when the heartbeats last began to follow each other without a gap; zero when they always have.
	steadySince time.Time
	// peers are the other instances that are alive and take runs.
	peers   []string
	outages []run.Outage
}

// fresh reports whether the heartbeat is recent. It checks the wall clock as well as the monotonic one,
// because only the wall clock shows a jump in time or a suspended machine.
func (p *heartbeat) fresh() bool {
	now := time.Now()
	return now.Sub(p.at) < run.MissedAfter && now.Round(0).Sub(p.at.Round(0)).Abs() < run.MissedAfter
}

// sharedNow is the database's clock, by which leases end.
func (p *heartbeat) sharedNow() time.Time { return p.shared.Add(time.Since(p.at)) }

func (p *heartbeat) outageAt(tick time.Time) (run.Outage, bool) {
	for _, out := range p.outages {
		if tick.After(out.From) && !tick.After(out.Until) {
			return out, true
		}
	}
	return run.Outage{}, false
}

func (p *heartbeat) lastOutageEnd() time.Time {
	if len(p.outages) == 0 {
		return time.Time{}
	}
	return p.outages[len(p.outages)-1].Until
}

func (e *Engine) beatEvery() time.Duration { return min(e.settings.LeaseDuration/3, maxBeat) }

func (e *Engine) keepBeating(ctx context.Context) {
	wait := e.beatEvery()
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.beatNow:
			sleep(ctx, min(errorPause, e.beatEvery()))
		case <-time.After(wait):
			e.priority.yield(ctx)
		}
		wait = e.beatEvery()
		if err := e.beat(ctx); err != nil {
			report(ctx, "the heartbeat failed", err)
			wait = min(wait, errorPause)
		}
	}
}

// beat records that this instance is alive and renews its leases. If no instance has been alive for a while, it records an outage.
func (e *Engine) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(db.Urgent(access.System(ctx)), max(e.settings.LeaseDuration, maxBeat))
	defer cancel()
	p, err := db.Get(ctx, e.db, func(tx *db.Tx) (p *heartbeat, err error) {
		p = &heartbeat{at: time.Now()}
		p.shared, err = e.db.Now(tx.Context(ctx))
		if err != nil {
			return nil, err
		}
		if err := e.announce(ctx, tx, p); err != nil {
			return nil, err
		}
		return p, e.renew(ctx, tx, p)
	})
	if err != nil {
		return err
	}
	if last := e.lastBeat.Load(); last != nil {
		p.steadySince = last.steadySince
		if !last.fresh() || p.at.Sub(last.at) > e.settings.LeaseDuration {
			p.steadySince = p.at
			e.armNow.send()
		}
		if !lo.Every(p.peers, last.peers) {
			e.recallNow.send()
		}
	}
	e.lastBeat.Store(p)
	e.wake.send()
	return nil
}

// announce updates this instance's row, and fills in the heartbeat's peers and outages.
func (e *Engine) announce(ctx context.Context, tx *db.Tx, p *heartbeat) error {
	// Instances are read before outages. If we see an instance that has just returned, we then also see the outage that it recorded.
	instances, err := tx.Instance.Query().All(ctx)
	if err != nil {
		return err
	}
	p.outages, err = setting.Get(ctx, tx.Client, run.OutagesKey, []run.Outage(nil))
	if err != nil || e.stopping.Load() {
		return err
	}
	var self *ent.Instance
	out := run.Outage{Until: p.shared.Add(-run.MissedAfter)}
	for _, other := range instances {
		if other.SeenAt.After(out.From) {
			out.From = other.SeenAt
		}
		if other.ID == e.instance {
			self = other
		} else if !other.Stopped && other.SeenAt.After(out.Until) {
			p.peers = append(p.peers, other.ID)
		}
	}
	if out.Until.After(out.From) {
		p.outages = append(p.outages[max(0, len(p.outages)+1-outagesKept):], out)
		if err := setting.Put(ctx, tx, run.OutagesKey, p.outages); err != nil {
			return err
		}
	}
	if self != nil {
		return tx.Instance.Update().Where(instance.ID(e.instance)).SetSeenAt(p.shared).SetStopped(false).Exec(ctx)
	}
	if _, err := tx.Instance.Delete().Where(instance.SeenAtLT(p.shared.Add(-time.Hour))).Exec(ctx); err != nil {
		return err
	}
	return tx.Instance.Create().SetID(e.instance).SetNamed(true).SetSeenAt(p.shared).Exec(ctx)
}

// retire records the moment from which this instance claimed nothing.
func (e *Engine) retire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(access.System(context.WithoutCancel(ctx)), time.Second)
	defer cancel()
	err := e.db.Tx(ctx, func(tx *db.Tx) error {
		update := tx.Instance.Update().Where(instance.ID(e.instance)).SetStopped(true)
		if p := e.lastBeat.Load(); p.fresh() {
			update.SetSeenAt(p.sharedNow())
		}
		return update.Exec(ctx)
	})
	if err != nil {
		slog.Warn("could not record that this instance stops", "error", err)
	}
}
