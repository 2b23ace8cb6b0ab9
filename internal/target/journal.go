package target

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"go.opentelemetry.io/otel/trace"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// Entry names a step of the journal.
type Entry struct {
	// Key is unique within the run, and the same on every attempt.
	Key string
	// Kind is the sort of work, such as "model" or "tool"; Name is for people.
	Kind, Name string
	// Input is all that the work depends on, as a value that JSON can hold. A restart takes the result of a
	// step with the same input from the runs before it. With none, it does the work again.
	Input any
	// Acts says that the work changes something outside the run.
	Acts bool
	// Free says that the work costs nothing to do again, so the next step need not wait until it is stored.
	Free bool

	digest string
	// id and began are those of its row, unless an earlier attempt has made one.
	id    string
	began time.Time
}

// journal remembers which steps the run has rows for.
type journal struct {
	mu     sync.Mutex
	loaded bool
	steps  map[string]step.Status
}

// Step runs work unless the journal has its result already. The result must survive JSON. A
// step that failed or waits is run again by the next attempt. Steps may nest and run side by side.
func Step[T any](ctx context.Context, a *Attempt, e Entry, work func(ctx context.Context) (T, error)) (T, error) {
	return StepThen(ctx, a, e, work, nil)
}

// StepThen is Step with writes that commit together with the result, and so happen exactly once.
// Unless the step acts, they may be queued: an error of theirs then fails the run's next write.
func StepThen[T any](ctx context.Context, a *Attempt, e Entry, work func(ctx context.Context) (T, error),
	then func(ctx context.Context, tx *db.Tx, result T) error,
) (result T, err error) {
	// A crash may cost the step in flight, and none before it.
	if a.Owes() {
		if err := a.Write(ctx, nil); err != nil {
			return result, err
		}
	}
	if done, err := a.Recall(ctx, e.Key, &result); err != nil || done {
		return result, err
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	e.digest = e.hash()
	e.id = id.New("stp")
	e.began = time.Now()
	earlier, err := a.Inherited(ctx, e)
	if err != nil {
		return result, err
	}
	if earlier != nil {
		if err := json.Unmarshal(earlier.Output, &result); err != nil {
			return result, err
		}
		return result, a.Write(ctx, a.record(e, step.StatusCOMPLETED, "", earlier.Output))
	}
	keep := func(owed bool, change Change) error {
		if e.Acts {
			return a.Write(ctx, change)
		}
		a.enqueue(queued{change: change, owed: owed})
		return nil
	}
	if err := keep(false, a.record(e, step.StatusRUNNING, "", nil)); err != nil {
		return result, err
	}
	// Without a trace in ctx, this span does nothing.
	traced, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("belfry").Start(ctx, "step "+e.Kind)
	result, err = work(traced)
	span.End()
	if err != nil {
		status, message := step.StatusFAILED, i18n.Of(err)
		if _, ok := errors.AsType[*Waiting](err); ok {
			status, message = step.StatusWAITING, ""
		}
		if storeErr := keep(false, a.record(e, status, message, nil)); storeErr != nil {
			return result, storeErr
		}
		return result, err
	}
	output, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	done, kept := a.record(e, step.StatusCOMPLETED, "", output), result
	finish := func(ctx context.Context, tx *db.Tx) error {
		if err := done(ctx, tx); err != nil || then == nil {
			return err
		}
		return then(ctx, tx, kept)
	}
	err = keep(!e.Free, finish)
	if db.Unavailable(err) {
		// The step has acted. Its result goes with the attempt's outcome, so that the retry does not act again.
		a.enqueue(queued{change: a.unlessCompleted(e.Key, finish), owed: true})
	}
	return result, err
}

// unlessCompleted guards a step's last write that is tried again: a commit can succeed although its answer is lost.
func (a *Attempt) unlessCompleted(key string, finish Change) Change {
	return func(ctx context.Context, tx *db.Tx) error {
		completed, err := tx.Step.Query().Where(step.RunID(a.Run.ID), step.Key(key), step.StatusEQ(step.StatusCOMPLETED)).Exist(ctx)
		if err != nil || completed {
			return err
		}
		return finish(ctx, tx)
	}
}

// Recall reads the result of a completed step into result, and reports whether there is one.
func (a *Attempt) Recall(ctx context.Context, key string, result any) (bool, error) {
	status, err := a.stepStatus(ctx, key)
	if err != nil || status != step.StatusCOMPLETED {
		return false, err
	}
	row, err := a.DB.Read.Step.Query().Where(step.RunID(a.Run.ID), step.Key(key)).Only(access.System(ctx))
	if err != nil {
		return false, &storeError{err}
	}
	if len(row.Output) == 0 {
		return true, nil
	}
	return true, json.Unmarshal(row.Output, result)
}

// Mark sets the status of a step that has no result, such as one that is SKIPPED.
func (a *Attempt) Mark(ctx context.Context, e Entry, status step.Status, message i18n.Text) error {
	e.id, e.began = id.New("stp"), time.Now()
	return a.Write(ctx, a.record(e, status, message, nil))
}

// Note queues a completed step that has no result. It is stored no later than the step that is under way.
func (a *Attempt) Note(e Entry) {
	e.digest = e.hash()
	e.id = id.New("stp")
	e.began = time.Now()
	a.Later(a.record(e, step.StatusCOMPLETED, "", nil))
}

func (a *Attempt) stepStatus(ctx context.Context, key string) (step.Status, error) {
	j := &a.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	// Only an earlier claim can have left steps that this one does not know of.
	if !j.loaded && a.Run.Epoch != 1 {
		rows, err := a.DB.Read.Step.Query().Where(step.RunID(a.Run.ID)).Select(step.FieldKey, step.FieldStatus).All(access.System(ctx))
		if err != nil {
			return "", &storeError{err}
		}
		j.loaded, j.steps = true, lo.Associate(rows, func(row *ent.Step) (string, step.Status) { return row.Key, row.Status })
	}
	return j.steps[key], nil
}

type stepRow struct {
	Entry
	attempt *Attempt
	status  step.Status
	message i18n.Text
	output  json.RawMessage
	at      time.Time
}

func (a *Attempt) record(e Entry, status step.Status, message i18n.Text, output json.RawMessage) Change {
	e.Input = nil
	row := &stepRow{e, a, status, message, output, time.Now()}
	return func(_ context.Context, tx *db.Tx) error {
		stepRows.Add(tx, row)
		return nil
	}
}

var stepRows = &db.Batch[*stepRow]{Store: func(ctx context.Context, tx *db.Tx, steps []*stepRow) error {
	// Of a step's rows, the last counts.
	slices.Reverse(steps)
	type place struct{ runID, key string }
	steps = lo.UniqBy(steps, func(s *stepRow) place { return place{runID: s.attempt.Run.ID, key: s.Key} })
	var rows db.Rows
	for _, s := range steps {
		r := s.attempt.Run
		output := s.output
		finished := &s.at
		if (s.Kind == "prompt" || s.Kind == "model") && s.attempt.writes.completed.Load() {
			output = nil
		}
		if s.status == step.StatusRUNNING || s.status == step.StatusWAITING {
			finished = nil
		}
		rows.Add(s.id, r.ID, s.Key, s.Kind, db.Clean(s.Name), s.status, r.Attempts, s.began, finished, s.digest, s.Acts, s.message, output)
		tx.Publish(live.Change{Topic: live.TopicStep, ID: r.ID, Parent: r.ID}, live.Change{Topic: live.TopicRun, ID: r.ID, Parent: r.ScheduleID})
	}
	tx.AfterCommit(func() {
		for _, s := range steps {
			s.attempt.journal.note(s.Key, s.status)
		}
	})
	_, err := tx.Exec(ctx, `INSERT INTO steps (id, run_id, key, kind, name, status, attempt, started_at, finished_at, input, acts, error, output, created_at)
		SELECT v.*, v.began FROM `+tx.Table("$1", "id text", "run text", "key text", "kind text", "name text", "status text", "attempt bigint",
		"began timestamptz", "finished timestamptz", "input text", "acts boolean", "error text", "output json")+` v WHERE true
		ON CONFLICT (run_id, key) DO UPDATE SET kind = excluded.kind, name = excluded.name, status = excluded.status, attempt = excluded.attempt,
		finished_at = excluded.finished_at, input = excluded.input, acts = excluded.acts,
		error = excluded.error, output = COALESCE(excluded.output, steps.output)`, rows)
	return err
}}

func (j *journal) note(key string, status step.Status) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.steps == nil {
		j.steps = map[string]step.Status{}
	}
	j.steps[key] = status
}

// dropExchange frees what a completed run has stored of its prompts and its models' turns, which serve only further attempts
// and restarts. The conversation has what people read of them.
func (a *Attempt) dropExchange(_ context.Context, tx *db.Tx) error {
	exchanges.Add(tx, a.Run.ID)
	return nil
}

var exchanges = &db.Batch[string]{Rank: 1, Store: func(ctx context.Context, tx *db.Tx, runIDs []string) error {
	_, err := tx.Exec(ctx, "UPDATE steps SET output = NULL WHERE "+tx.In("run_id", "$1")+" AND kind IN ('prompt', 'model')"+
		" AND output IS NOT NULL", tx.List(runIDs))
	return err
}}
