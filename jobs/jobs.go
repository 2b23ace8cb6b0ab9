// Package jobs runs Belfry's background work: River's workers, and the passes. Both are thin, and call internal/.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"belfry/internal/config"
	"belfry/internal/db"
)

const (
	// Runs and deliveries keep their own history, so a finished job is of no further use.
	finishedJobsKept = time.Minute
	stopLimit        = 5 * time.Second
	// slowPoll is for queues whose new jobs are announced, and whose others are in no hurry. Polling is most of an idle instance's work.
	slowPoll = 500 * time.Millisecond
)

// Set is the background work of one instance. It is filled before Start.
type Set struct {
	Workers *river.Workers
	Queues  map[string]river.QueueConfig

	db       *db.DB
	settings config.Scheduler
	passes   []Pass
	// terms counts this instance's terms as the leader that have not ended.
	terms atomic.Int32
}

// New returns an empty set.
func New(d *db.DB, settings config.Scheduler) *Set {
	return &Set{Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, db: d, settings: settings}
}

// Leading reports whether this instance runs the leader's passes. SQLite has one instance, which need not wait for an election.
func (s *Set) Leading() bool {
	return s.settings.Enabled && (!s.db.Postgres() || s.terms.Load() > 0)
}

// Start works jobs as the named instance. When ctx ends no more are fetched; wait returns once those under way have ended.
func (s *Set) Start(ctx context.Context, instance string, ended PassEnded) (wait func(), err error) {
	lasting := context.WithoutCancel(ctx)
	client, release, err := s.db.NewQueue(lasting, &river.Config{
		ID: instance, Workers: s.Workers, Queues: s.Queues,
		FetchCooldown: min(db.FetchCooldown, s.settings.ExecutorInterval), FetchPollInterval: s.settings.ExecutorInterval,
		CompletedJobRetentionPeriod: finishedJobsKept, CancelledJobRetentionPeriod: finishedJobsKept,
		Logger: slog.New(riverLog{slog.Default().Handler(), &sync.Map{}}),
		// River calls this hook on a new leader, with a context that ends when the term does.
		Hooks: []rivertype.Hook{river.HookPeriodicJobsStartFunc(func(term context.Context, _ *rivertype.HookPeriodicJobsStartParams) error {
			s.terms.Add(1)
			context.AfterFunc(term, func() { s.terms.Add(-1) })
			return nil
		})},
	})
	if err != nil {
		return nil, err
	}
	if err := client.Start(lasting); err != nil {
		release()
		return nil, err
	}
	passesEnded := s.StartPasses(ctx, ended)
	return func() {
		defer release()
		<-ctx.Done()
		soft, cancel := context.WithTimeout(lasting, s.settings.DrainTimeout+time.Second)
		defer cancel()
		if client.Stop(soft) != nil {
			hard, cancel := context.WithTimeout(lasting, stopLimit)
			defer cancel()
			if err := client.StopAndCancel(hard); err != nil {
				slog.Warn("some jobs did not stop; they will be taken over", "error", err)
			}
		}
		passesEnded()
	}, nil
}
