package jobs

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"
)

// Pass is work that repeats. Every instance runs it once at its start, and a frozen leader may
// run it late, so it must be safe to run twice at once.
type Pass struct {
	Name           string
	Every, Timeout time.Duration
	// Everywhere runs it on followers too.
	Everywhere bool
	// LeaderOnly keeps a follower from running it at its start, for work that must not run twice at once.
	LeaderOnly bool
	// Steady runs it with no jitter, and never twice at once on this instance: a pass that is due waits for the last.
	Steady bool
	// Sparing has it rest for twenty times as long as it took, so that nudges cannot make it much of the load.
	Sparing bool
	// Nudge, which may be nil, asks this instance for a pass at once.
	Nudge <-chan struct{}
	// Run returns how many things it dealt with.
	Run func(ctx context.Context) (int, error)
}

// Nudge is a channel for Pass.Nudge, with room for one.
type Nudge chan struct{}

// Send never blocks.
func (n Nudge) Send() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// AddPass adds a pass, before Start.
func (s *Set) AddPass(p Pass) { s.passes = append(s.passes, p) }

// PassEnded hears of each pass that ended.
type PassEnded func(name string, took time.Duration, err error)

// StartPasses runs the passes alone, until ctx ends. wait returns once those under way have ended.
func (s *Set) StartPasses(ctx context.Context, ended PassEnded) (wait func()) {
	var running sync.WaitGroup
	for _, p := range s.passes {
		running.Go(func() { s.repeat(ctx, p, &running, ended) })
	}
	return running.Wait
}

func (s *Set) repeat(ctx context.Context, p Pass, running *sync.WaitGroup, ended PassEnded) {
	limit := s.settings.MaxConcurrentPasses
	if p.Steady || !s.db.Postgres() {
		limit = 1
	}
	places := make(chan struct{}, limit)
	timer := time.NewTimer(s.jittered(p))
	defer timer.Stop()
	start := func() {
		running.Go(func() {
			defer func() { <-places }()
			began := time.Now()
			once(ctx, p, ended)
			if p.Sparing {
				select {
				case <-ctx.Done():
				case <-time.After(max(100*time.Millisecond, min(20*time.Since(began), p.Every))):
				}
			}
		})
	}
	if !p.LeaderOnly || s.Leading() {
		places <- struct{}{}
		start()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.Nudge:
			// It waits for a place: the pass under way may have looked before the cause of the nudge.
			places <- struct{}{}
			start()
		case <-timer.C:
			timer.Reset(s.jittered(p))
			if !p.Everywhere && !s.Leading() {
				continue
			}
			if p.Steady {
				places <- struct{}{}
				start()
				continue
			}
			select {
			case places <- struct{}{}:
				start()
			default:
				slog.Warn("skipped a pass, since earlier ones still run", "pass", p.Name)
			}
		}
	}
}

func (s *Set) jittered(p Pass) time.Duration {
	if p.Steady {
		return p.Every
	}
	return time.Duration(float64(p.Every) * (1 + s.settings.JitterRatio*(2*rand.Float64()-1)))
}

func once(ctx context.Context, p Pass, ended PassEnded) {
	limited, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	began := time.Now()
	count, err := p.Run(limited)
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		slog.Error("a pass failed", "pass", p.Name, "error", err)
	case count > 0:
		slog.Debug("a pass ended", "pass", p.Name, "count", count, "took", time.Since(began))
	}
	ended(p.Name, time.Since(began), err)
}
