package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"belfry/internal/engine"
	"belfry/internal/run"
)

// AddEngine adds the worker of runs and the engine's passes.
func (s *Set) AddEngine(e *engine.Engine, workers int) {
	river.AddWorker(s.Workers, &runWorker{engine: e})
	// A job that waits for its instant holds a place in River, and none of the engine's workers.
	s.Queues[run.Queue] = river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax}
	s.Queues[run.Crowd] = river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax, FetchPollInterval: slowPoll}
	s.Queues[run.Backlog] = river.QueueConfig{MaxWorkers: min(2*workers, river.QueueNumWorkersMax), FetchPollInterval: slowPoll}
	c := s.settings
	s.AddPass(Pass{Name: "materialization", Every: c.MaterializationInterval, Timeout: c.MaterializationTimeout, Run: e.Materialize, Nudge: e.Nudge()})
	for name, run := range map[string]func(context.Context) (int, error){
		"reaper": e.Reap, "imminent ticks": e.MaterializeImminent, "dead letters": e.TendDeadLetters, "spent schedules": e.EndSpent,
	} {
		s.AddPass(Pass{Name: name, Every: c.ReaperInterval, Timeout: c.ReaperTimeout, Run: run, Everywhere: true})
	}
	if s.db.Postgres() {
		s.AddPass(Pass{Name: "deaths", Every: slowPoll, Timeout: c.ReaperTimeout, Run: e.NoticeDeaths, Everywhere: true, Steady: true})
	}
	s.AddPass(Pass{Name: "gone targets", Every: c.RetentionInterval, Timeout: c.RetentionTimeout, Run: e.FindGoneTargets})
	s.AddPass(Pass{Name: "retention", Every: c.RetentionInterval, Timeout: c.RetentionTimeout, Run: e.Purge})
}

type runWorker struct {
	river.WorkerDefaults[run.Job]
	engine *engine.Engine
	// retries takes a time from Work to NextRetry, by the job's id.
	retries sync.Map
}

// Timeout is none, which spares each job a goroutine. The engine times attempts itself, and purges the jobs of dead processes.
func (*runWorker) Timeout(*river.Job[run.Job]) time.Duration { return -1 }

func (w *runWorker) Work(_ context.Context, job *river.Job[run.Job]) error {
	err := w.engine.Work(job.Args.RunID, job.ID, job.Queue)
	if retry, ok := errors.AsType[*engine.Retry](err); ok {
		w.retries.Store(job.ID, retry.At.Add(-run.Lead))
	} else if errors.Is(err, engine.ErrStopping) {
		return river.JobSnooze(0)
	}
	return err
}

// NextRetry is never in the past, which River would answer with a backoff of its own.
func (w *runWorker) NextRetry(job *river.Job[run.Job]) time.Time {
	soon := time.Now().Add(20 * time.Millisecond)
	if at, ok := w.retries.LoadAndDelete(job.ID); ok && at.(time.Time).After(soon) {
		return at.(time.Time)
	}
	return soon
}
