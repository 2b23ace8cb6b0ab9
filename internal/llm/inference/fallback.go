package inference

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/llm"
	"belfry/internal/llm/provider"
	"belfry/internal/target"
)

// Complete returns the model's turn, from the journal when an earlier attempt got it. The turn is whole: it has text
// or tool calls, or is paused. Once the run's retries are used up, or the credit is, the model's fallback answers,
// for the rest of the attempt.
func (s *Service) Complete(ctx context.Context, a *target.Attempt, c Call) (llm.Response, error) {
	outOfCredit := false
	fallback := s.fallbackOf(ctx, c.Model.Model)
	if fallback == nil {
		return s.turn(ctx, a, c, &outOfCredit)
	}
	fallbackKey := c.Key + "/fallback"
	journaled, err := a.Recall(ctx, fallbackKey, &llm.Response{})
	if err != nil {
		return llm.Response{}, err
	}
	alreadyFellBack := journaled || FallbackModel(a) == fallback.Model.Name
	if !alreadyFellBack {
		res, err := s.turn(ctx, a, c, &outOfCredit)
		if !outOfCredit && !lastRetryFailed(ctx, a, err) {
			return res, err
		}
	}

	c.Key = fallbackKey
	c.Model = fallback
	c.Request = requestFor(fallback.Model, c.Request)
	res, err := s.turn(ctx, a, c, &outOfCredit)
	if err == nil {
		target.State[fallbackState](a).model.Store(&fallback.Model.Name)
	}
	res.Message.By = fallback.Model.ID
	return res, err
}

// fallbackOf connects to a model's fallback. It returns nil if there is none that the run's owner may use.
func (s *Service) fallbackOf(ctx context.Context, m *ent.Model) *provider.Connection {
	if m.FallbackModelID == "" {
		return nil
	}
	// The right to an agent includes its model, but not that model's fallback.
	if owner := access.From(ctx); owner != nil {
		ctx = access.As(ctx, owner)
	}
	conn, err := s.Connect(ctx, m.FallbackModelID)
	if err != nil {
		return nil
	}
	return conn
}

// lastRetryFailed reports whether err is a transient failure of a run that has no retry left.
func lastRetryFailed(ctx context.Context, a *target.Attempt, err error) bool {
	failure, ok := errors.AsType[*target.Failure](err)
	return ok && failure.Transient && a.Run.Retries >= a.Schedule.MaxRetries && ctx.Err() == nil
}

// requestFor adapts a request to a fallback model. It drops the reasoning of other models, which this one cannot read.
func requestFor(fallback *ent.Model, req llm.Request) llm.Request {
	req.Effort = provider.Effort(fallback, string(req.Effort))
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		if m.By != fallback.ID {
			req.Messages[i].Native = nil
		}
	}
	return req
}

// fallbackState is what an attempt remembers of falling back.
type fallbackState struct{ model atomic.Pointer[string] }

// FallbackModel names the model that answered in an attempt because the first could not. It is empty if none did.
func FallbackModel(a *target.Attempt) string {
	return api.Or(target.State[fallbackState](a).model.Load(), "")
}
