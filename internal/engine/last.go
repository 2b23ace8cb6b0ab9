package engine

import (
	"context"
	"errors"
	"sync"

	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/target"
)

// lastResult gives the value of {{last_result}}. It is looked up when a template first reads it, and is evidence from then on.
func (e *Engine) lastResult(ctx context.Context, a *target.Attempt) func() string {
	return sync.OnceValue(func() string {
		last, err := run.Last(ctx, e.db.Read, a.Run)
		if last != nil {
			err = private.ReadIf(ctx, a, last.Private, i18n.Say("An earlier result"))
		}
		if err != nil {
			failure, isFailure := errors.AsType[*target.Failure](err)
			if !isFailure {
				failure = &target.Failure{Code: target.DatabaseUnavailable, Message: i18n.Say("The last result could not be read."), Transient: true}
			}
			a.StopWith(failure)
		}
		if err != nil || last == nil {
			return ""
		}
		a.Ledger.Saw(run.AsEvidence(last))
		return run.Quoted(last, target.Language(a.Schedule))
	})
}
