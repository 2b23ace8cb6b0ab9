// Package engine starts each run at its instant, once, and keeps it alive or takes it back.
//
// River hands an instance a run's job a little early. The job's goroutine waits while the loader
// reads the run, and the dispatcher claims it together with all else that is due. It then makes
// the attempt, and the dispatcher commits the outcome together with the next claims.
package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	entrun "belfry/ent/run"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/engine/lifesign"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

const (
	// errorPause is the wait before a statement is repeated on a database that was unavailable.
	errorPause = 250 * time.Millisecond
	// handBackLimit is how long after the drain the last outcomes may take to be stored.
	handBackLimit = 3 * time.Second
	// An attempt with an event of largeEvent bytes keeps its worker while it waits for a model. It may
	// copy the event into its prompt, and thousands of parts must not all do so at once.
	largeEvent = 64 << 10
)

// ErrStopping asks for a job to be left to another instance, or to the next start.
var ErrStopping = errors.New("the instance is stopping")

// Retry asks for a job to be worked again.
type Retry struct {
	At   time.Time
	Code string
}

func (r *Retry) Error() string { return "the attempt failed with " + r.Code }

// Engine is one instance's part in running schedules.
type Engine struct {
	db        *db.DB
	settings  config.Scheduler
	workers   int
	runs      *run.Service
	schedules *schedule.Service
	kinds     target.Kinds
	instance  string
	bulk      target.Bulk

	// A ticket goes from offered to loaded, and from there to finished or demoted.
	offered, loaded, finished, demoted *mailbox
	// waitingOutside gets the tickets whose attempts give up their workers to wait for a model. The attempts still own them.
	// cleared gets the suspects that have left the engine.
	waitingOutside, cleared *mailbox
	signs                   lifesign.Signs
	// wake rouses the dispatcher, beatNow the heartbeat, armNow the materialization pass and recallNow keepRecalling.
	wake, beatNow, armNow, recallNow signal
	lastBeat                         atomic.Pointer[heartbeat]
	leases                           leases
	priority                         priority
	stopping                         atomic.Bool
}

// New returns an engine that has not started.
func New(d *db.DB, c *config.Config, runs *run.Service, schedules *schedule.Service, kinds target.Kinds) *Engine {
	e := &Engine{
		db: d, settings: c.Scheduler, workers: c.Workers, runs: runs, schedules: schedules, kinds: kinds, instance: d.Session,
		wake: newSignal(), beatNow: newSignal(), armNow: newSignal(), recallNow: newSignal(),
		bulk: target.NewBulk(), signs: lifesign.In(c.DataDir),
	}
	e.offered = &mailbox{arrived: newSignal()}
	e.demoted = &mailbox{arrived: newSignal()}
	// The dispatcher reads all of these, so they share its signal.
	e.loaded = &mailbox{arrived: e.wake}
	e.finished = &mailbox{arrived: e.wake}
	e.waitingOutside = &mailbox{arrived: e.wake}
	e.cleared = &mailbox{arrived: e.wake}
	return e
}

// Instance is this instance's id.
func (e *Engine) Instance() string { return e.instance }

// Nudge fires when a schedule needs a materialization pass at once.
func (e *Engine) Nudge() <-chan struct{} { return e.armNow }

// Trouble says why this instance starts no runs although it should, or is empty.
func (e *Engine) Trouble() string {
	switch p := e.lastBeat.Load(); {
	case e.stopping.Load():
		return ErrStopping.Error()
	case p != nil && !p.fresh():
		return "the database takes no writes"
	}
	return ""
}

// Start announces the instance. When ctx ends the engine drains: it claims nothing more, and after
// DrainTimeout it hands back the attempts that are left. wait returns once that is done.
func (e *Engine) Start(ctx context.Context) (wait func(), err error) {
	stopShowingLife := e.showLife()
	if err := e.beat(ctx); err != nil {
		stopShowingLife()
		return nil, err
	}
	if err := e.outliveLastServer(ctx); err != nil {
		stopShowingLife()
		return nil, err
	}
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	cancels := e.db.Bus.Subscribe(alive, live.TopicCancel, "")
	arms := e.db.Bus.Subscribe(alive, schedule.TopicArm, "")
	var loops sync.WaitGroup
	loops.Go(func() { e.keepBeating(alive) })
	loops.Go(func() { e.followCancels(alive, cancels) })
	loops.Go(func() {
		for arms.Skip(alive) == nil {
			e.armNow.send()
		}
	})
	loops.Go(func() { e.keepRecalling(ctx) })
	loops.Go(func() { e.offered.serve(ctx, loadBatch, e.load) })
	loops.Go(func() { e.demoted.serve(ctx, demoteBatch, e.demote) })
	loops.Go(func() {
		defer die()
		newDispatcher(e).loop(alive)
	})
	loops.Go(func() {
		defer die()
		<-ctx.Done()
		e.stopping.Store(true)
		e.wake.send()
		e.retire(alive)
		if sleep(alive, e.settings.DrainTimeout) {
			e.leases.interruptAll(errDrained)
			sleep(alive, handBackLimit)
		}
	})
	return func() {
		loops.Wait()
		stopShowingLife()
	}, nil
}

// Work is the body of a run's job. Its error is ErrStopping, a *Retry, or a fault of the database.
func (e *Engine) Work(runID string, jobID int64, queue string) error {
	t := &ticket{runID: runID, jobID: jobID, backlog: queue == run.Backlog, answer: make(chan reply, 1)}
	e.offered.put(t)
	got := <-t.answer
	if got.started {
		got = e.carryOut(t)
	}
	if t.deaths > 0 {
		e.cleared.put(t)
	}
	return got.err
}

// carryOut makes the attempt of a claimed run, and returns once its outcome is stored.
func (e *Engine) carryOut(t *ticket) reply {
	attempt := &target.Attempt{DB: e.db, Kinds: e.kinds, Run: t.parent.Complete(t.run), Schedule: t.schedule, Intake: &target.Intake{Bulk: e.bulk}}
	defer attempt.Release()
	if len(attempt.Run.Event) < largeEvent {
		attempt.Away = sync.OnceFunc(func() { e.waitingOutside.put(t) })
	}
	t.run = attempt.Run
	t.attempt = attempt
	t.outcome = e.attempt(t)
	attempt.Close(t.outcome.ending != nil && t.outcome.ending.Run.Status == entrun.StatusCOMPLETED)
	if t.outcome.then != nil {
		attempt.Later(t.outcome.then)
	}
	e.finished.put(t)
	stored := <-t.answer
	t.outcome = outcome{}
	t.attempt = nil
	return stored
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
