package target

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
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

	digest string
}

// journal remembers which steps the run has rows for.
type journal struct {
	mu    sync.Mutex
	steps map[string]step.Status
}

// Step runs work unless the journal has its result already. The result must survive JSON. A
// step that failed or waits is run again by the next attempt. Steps may nest and run side by side.
func Step[T any](ctx context.Context, a *Attempt, e Entry, work func(ctx context.Context) (T, error)) (T, error) {
	return StepThen(ctx, a, e, work, nil)
}

// StepThen is Step with writes that commit together with the result, and so happen exactly once.
func StepThen[T any](ctx context.Context, a *Attempt, e Entry, work func(ctx context.Context) (T, error),
	then func(ctx context.Context, tx *db.Tx, result T) error,
) (result T, err error) {
	if done, err := a.Recall(ctx, e.Key, &result); err != nil || done {
		return result, err
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	e.digest = e.hash()
	if earlier, err := a.Inherited(ctx, e); err != nil {
		return result, err
	} else if earlier != nil {
		if err := json.Unmarshal(earlier.Output, &result); err != nil {
			return result, err
		}
		return result, a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
			return a.record(ctx, tx, e, step.StatusCOMPLETED, "", earlier.Output)
		})
	}
	if err := a.Mark(ctx, e, step.StatusRUNNING, ""); err != nil {
		return result, err
	}
	// Without a trace in ctx, this span does nothing.
	traced, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("belfry").Start(ctx, "step "+e.Kind)
	result, err = work(traced)
	if span.End(); err != nil {
		status, message := step.StatusFAILED, err.Error()
		if _, ok := errors.AsType[*Waiting](err); ok {
			status, message = step.StatusWAITING, ""
		}
		if markErr := a.Mark(ctx, e, status, message); markErr != nil {
			return result, markErr
		}
		return result, err
	}
	output, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	return result, a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		if err := a.record(ctx, tx, e, step.StatusCOMPLETED, "", output); err != nil || then == nil {
			return err
		}
		return then(ctx, tx, result)
	})
}

// Recall reads the result of a completed step into result, and reports whether there is one.
func (a *Attempt) Recall(ctx context.Context, key string, result any) (bool, error) {
	status, err := a.stepStatus(ctx, a.DB.Read, key)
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
func (a *Attempt) Mark(ctx context.Context, e Entry, status step.Status, message string) error {
	return a.Write(ctx, func(ctx context.Context, tx *db.Tx) error { return a.record(ctx, tx, e, status, message, nil) })
}

func (a *Attempt) stepStatus(ctx context.Context, c *ent.Client, key string) (step.Status, error) {
	j := &a.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.steps == nil {
		rows, err := c.Step.Query().Where(step.RunID(a.Run.ID)).Select(step.FieldKey, step.FieldStatus).All(access.System(ctx))
		if err != nil {
			return "", &storeError{err}
		}
		j.steps = make(map[string]step.Status, len(rows))
		for _, row := range rows {
			j.steps[row.Key] = row.Status
		}
	}
	return j.steps[key], nil
}

func (a *Attempt) record(ctx context.Context, tx *db.Tx, e Entry, status step.Status, message string, output json.RawMessage) error {
	known, err := a.stepStatus(ctx, tx.Client, e.Key)
	if err != nil {
		return err
	}
	now := time.Now()
	create, update := tx.Step.Create(), tx.Step.Update().Where(step.RunID(a.Run.ID), step.Key(e.Key))
	m, exec := update.Mutation(), update.Exec
	if known == "" {
		m, exec = create.SetRunID(a.Run.ID).SetKey(e.Key).SetStartedAt(now).Mutation(), create.Exec
	}
	m.SetKind(e.Kind)
	m.SetInput(e.digest)
	m.SetActs(e.Acts)
	m.SetName(db.Clean(e.Name))
	m.SetStatus(status)
	m.SetAttempt(a.Run.Attempts)
	m.SetError(db.Clean(message))
	if output != nil {
		m.SetOutput(output)
	}
	if status != step.StatusRUNNING && status != step.StatusWAITING {
		m.SetFinishedAt(now)
	} else if known != "" {
		m.ClearFinishedAt()
	}
	tx.AfterCommit(func() {
		a.journal.mu.Lock()
		defer a.journal.mu.Unlock()
		a.journal.steps[e.Key] = status
	})
	tx.Publish(live.Change{Topic: live.TopicStep, ID: a.Run.ID, Parent: a.Run.ID},
		live.Change{Topic: live.TopicRun, ID: a.Run.ID, Parent: a.Run.ScheduleID})
	return exec(ctx)
}
