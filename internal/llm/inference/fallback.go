package inference

import (
	"context"
	"errors"
	"slices"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/llm"
	"belfry/internal/llm/provider"
	"belfry/internal/target"
)

// Complete returns the model's turn, from the journal when an earlier attempt got it. The turn is whole: it has text
// or tool calls, or is paused. Once the run's retries are used up, or the credit is, the model's fallback answers,
// for the rest of the attempt.
func (s *Service) Complete(ctx context.Context, a *target.Attempt, c Call) (res llm.Response, err error) {
	spent, second := false, c
	if c.Model.Model.FallbackModelID == "" {
		return s.turn(ctx, a, c, &spent)
	}
	// The right to an agent includes its model, and not that one's fallback.
	asOwner := ctx
	if owner := access.From(ctx); owner != nil {
		asOwner = access.As(ctx, owner)
	}
	if second.Model, err = s.Connect(asOwner, c.Model.Model.FallbackModelID); err != nil {
		return s.turn(ctx, a, c, &spent)
	}
	second.Key += "/fallback"
	fallen, err := a.Recall(ctx, second.Key, &res)
	if err != nil {
		return res, err
	}
	if !fallen && api.Or(a.Fallback.Load(), "") != second.Model.Model.Name {
		res, err = s.turn(ctx, a, c, &spent)
		failure, ok := errors.AsType[*target.Failure](err)
		if !spent && (!ok || !failure.Transient || a.Run.Retries < a.Schedule.MaxRetries || ctx.Err() != nil) {
			return res, err
		}
	}
	// One model's reasoning means nothing to another.
	second.Request.Effort, second.Request.Messages = provider.Effort(second.Model.Model, string(c.Request.Effort)), slices.Clone(c.Request.Messages)
	for i, m := range second.Request.Messages {
		if m.By != second.Model.Model.ID {
			second.Request.Messages[i].Native = nil
		}
	}
	if res, err = s.turn(ctx, a, second, &spent); err == nil {
		a.Fallback.Store(&second.Model.Model.Name)
	}
	res.Message.By = second.Model.Model.ID
	return res, err
}
