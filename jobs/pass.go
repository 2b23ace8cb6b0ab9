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
	// Nudge, which may be nil, asks this instance for a pass at once.
	Nudge <-chan struct{}
	// Run returns how many things it dealt with.
	Run func(ctx context.Context) (int, error)
}

// AddPass adds a pass, before Start.
func (s *Set) AddPass(p Pass) { s.passes = append(s.passes, p) }

func (s *Set) startPasses(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	for _, p := range s.passes {
		running.Go(func() { s.repeat(ctx, p, &running) })
	}
	return running.Wait
}

func (s *Set) repeat(ctx context.Context, p Pass, running *sync.WaitGroup) {
	limit := s.settings.MaxConcurrentPasses
	if !s.db.Postgres() {
		limit = 1
	}
	places := make(chan struct{}, limit)
	timer := time.NewTimer(s.jittered(p.Every))
	defer timer.Stop()
	start := func() {
		running.Go(func() {
			defer func() { <-places }()
			s.once(ctx, p)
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
			timer.Reset(s.jittered(p.Every))
			if !p.Everywhere && !s.Leading() {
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

func (s *Set) jittered(interval time.Duration) time.Duration {
	return time.Duration(float64(interval) * (1 + s.settings.JitterRatio*(2*rand.Float64()-1)))
}

func (s *Set) once(ctx context.Context, p Pass) {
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
	if s.OnPass != nil {
		s.OnPass(p.Name, time.Since(began), err)
	}
}
