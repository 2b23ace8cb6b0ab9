package engine

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
)

// finish stores the outcomes of attempts, whose schedules are locked. Each write names its
// attempt's epoch, and so changes nothing once the run has been cancelled or taken over.
func (e *Engine) finish(ctx context.Context, tx *db.Tx, tickets []*ticket) error {
	attempts := lo.FilterMap(tickets, func(t *ticket, _ int) (*target.Attempt, bool) { return t.attempt, t.attempt != nil })
	if err := target.StoreRest(ctx, tx, attempts); err != nil {
		return err
	}
	var endings []run.Ended
	var retries []run.Setback
	var handedBack []run.Setback
	for _, t := range tickets {
		switch o := t.outcome; {
		case o.ending != nil:
			endings = append(endings, *o.ending)
		case o.retry != nil:
			retries = append(retries, run.Setback{
				Run: t.run, Due: o.retry.at, Code: o.retry.code, Message: o.retry.message, Retry: !o.retry.own,
			})
		case o.handBack:
			handedBack = append(handedBack, run.Setback{Run: t.run, Due: time.Now()})
		case o.wait != nil:
			if err := run.Park(ctx, tx, t.run, o.wait); err != nil {
				return err
			}
		}
	}
	if _, err := run.PutBack(ctx, tx, retries); err != nil {
		return err
	}
	if err := run.Requeue(ctx, tx, handedBack); err != nil {
		return err
	}
	_, err := e.runs.End(ctx, tx, endings...)
	return err
}
