package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/variable"
)

// MaxResult is the largest result that is stored, in bytes.
const MaxResult = 5 << 20

// maxBackoff bounds the doubling of a schedule's retry delay.
const maxBackoff = time.Hour

// ownFailureDelay is the pause after an attempt that Belfry's database has failed.
const ownFailureDelay = time.Second

// The causes for which an attempt's context ends, beside target.ErrLeaseLost.
var (
	errTimeout = fmt.Errorf("the attempt took too long: %w", context.DeadlineExceeded)
	errDrained = errors.New("the instance is stopping, and hands the run back")
)

// outcome is what is to be stored of an attempt. An attempt that lost its lease has the zero value, and nothing is stored.
type outcome struct {
	ending   *run.Ended
	retry    *retry
	wait     *target.Waiting
	handBack bool
	then     target.Change
}

func (o outcome) hasResult() bool { return o.ending != nil && o.ending.Run.Result != nil }

func (o outcome) size() int {
	if !o.hasResult() {
		return 0
	}
	return len(*o.ending.Run.Result) + len(o.ending.Run.Data)
}

type retry struct {
	at      time.Time
	code    string
	message i18n.Text
	// own says that Belfry itself failed, not the target. As after a crash, this does not use up a retry.
	own bool
}

func ending(t *ticket, status entrun.Status, code string, message i18n.Text) outcome {
	ended := run.As(t.run, t.schedule, status, code, message)
	if t.attempt != nil && t.attempt.Aside {
		ended.Run.Meta = plainjson.Encode(target.Meta{Aside: true})
	}
	return outcome{ending: &ended}
}

// attempt calls the target of a claimed run.
func (e *Engine) attempt(t *ticket) outcome {
	ctx, cancel := context.WithTimeoutCause(t.lease.ctx, t.schedule.Timeout, errTimeout)
	defer cancel()
	ctx, t.attempt.Stop = context.WithCancelCause(ctx)
	defer t.attempt.Stop(nil)
	t.attempt.Named = variable.Lookup(ctx, e.db, t.owner)
	t.attempt.LastResult = e.lastResult(ctx, t.attempt)
	result, err := e.call(ctx, t)
	if fault := t.attempt.Fault(); fault != nil {
		return e.failed(t, fault)
	}
	if err == nil {
		o := completed(t, result)
		e.reviewPDF(ctx, t, o.ending.Run, result)
		return o
	}
	if wait, ok := errors.AsType[*target.Waiting](err); ok {
		return outcome{wait: wait}
	}
	failure, known := errors.AsType[*target.Failure](err)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, target.ErrLeaseLost) || errors.Is(err, target.ErrLeaseLost):
		return outcome{}
	case errors.Is(cause, errDrained):
		return outcome{handBack: true}
	case errors.Is(cause, errTimeout):
		message := i18n.Say("The attempt took longer than its timeout of %s.", t.schedule.Timeout)
		failure = &target.Failure{Code: run.ReasonTimeout, Message: message, Transient: true}
	case !known:
		failure = &target.Failure{Code: run.ReasonError, Message: i18n.Of(err), Transient: db.Unavailable(err)}
	}
	return e.failed(t, failure)
}

func (e *Engine) call(ctx context.Context, t *ticket) (result *target.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a target panicked", "run", t.runID, "panic", cause, "stack", string(debug.Stack()))
			err = target.Fail(run.ReasonError, "Belfry met an internal error. The server's log has the details.")
		}
	}()
	if t.schedule.OwnerID == "" {
		ctx = access.System(ctx)
	} else {
		if refusal := access.MaySchedule(t.owner); refusal != nil {
			return nil, target.Fail(target.OwnerUnavailable, target.NoOwner, refusal)
		}
		ctx = access.As(ctx, t.owner)
	}
	kind := e.kinds[t.schedule.TargetKind]
	if kind == nil {
		return nil, target.Fail(target.InvalidConfig, "This kind of target is not available.")
	}
	if t.lease.lapsed() {
		return nil, target.ErrLeaseLost // the process was frozen after the claim
	}
	return kind.Run(ctx, t.attempt)
}

func completed(t *ticket, result *target.Result) outcome {
	if size := max(len(result.Text), len(result.Data)); size > MaxResult {
		message := i18n.Say("The result has %.1f MiB, and the limit is 5 MiB.", float64(size)/(1<<20))
		return ending(t, entrun.StatusFAILED, run.ReasonResultTooLarge, message)
	}
	if err := apperr.Nesting("", result.Data); err != nil {
		return ending(t, entrun.StatusFAILED, run.ReasonResultTooLarge, i18n.Say("In the result, %v.", err))
	}
	o := ending(t, entrun.StatusCOMPLETED, "", "")
	r := o.ending.Run
	o.then = withBlocks(r.ID, result)
	review(t.attempt, r, result)
	r.Result = new(db.Clean(result.Text))
	r.Data = result.Data
	if result.Reason != nil {
		r.ReasonCode, r.ReasonMessage = result.Reason.Code, result.Reason.Message
	}
	result.Meta.Aside = t.attempt.Aside
	if result.Meta != (target.Meta{}) {
		r.Meta, _ = json.Marshal(result.Meta) // strings always encode
	}
	return o
}

// failed decides whether a failure ends the run, or when it is retried.
func (e *Engine) failed(t *ticket, f *target.Failure) outcome {
	switch {
	case f.Missed:
		o := ending(t, entrun.StatusMISSED, f.Code, f.Message)
		o.ending.Run.MissedCount = 1
		o.ending.Run.MissedUntil = &t.run.ScheduledAt
		return o
	case f.Code == target.DatabaseUnavailable && e.outlives(t.run):
		return outcome{retry: &retry{at: time.Now().Add(ownFailureDelay), code: f.Code, message: f.Message, own: true}}
	case !f.Transient || t.run.Retries >= t.schedule.MaxRetries:
		return withLastLines(ending(t, entrun.StatusFAILED, f.Code, f.Message), f)
	case e.settings.MaxAttempts > 0 && t.run.Attempts >= e.settings.MaxAttempts:
		return withLastLines(ending(t, entrun.StatusFAILED, run.ReasonAttemptsExhausted, exhausted(t.run.Attempts, f.Message)), f)
	}
	delay := t.schedule.RetryDelay
	for range t.run.Retries {
		delay = max(delay, min(2*delay, maxBackoff))
	}
	delay = max(delay, min(f.RetryAfter, schedule.MaxRetryDelay))
	return outcome{retry: &retry{at: time.Now().Add(delay), code: f.Code, message: f.Message}}
}

// withLastLines stores with a failed run what its script printed last.
func withLastLines(o outcome, f *target.Failure) outcome {
	if f.LastLines == "" {
		return o
	}
	meta := target.MetaOf(o.ending.Run)
	meta.LastLines = f.LastLines
	o.ending.Run.Meta = plainjson.Encode(meta)
	return o
}

// outlives reports whether a run may have another attempt after Belfry itself has lost this one.
func (e *Engine) outlives(r *ent.Run) bool {
	_, final := e.giveUp(r)
	return !final
}

func exhausted(attempts int, last i18n.Text) i18n.Text {
	return i18n.Say("All %d attempts are used up. The last one: %s", attempts, last)
}
