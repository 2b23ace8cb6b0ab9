package target

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"belfry/ent"
	"belfry/ent/step"
	"belfry/internal/access"
)

// Keeper is a Kind that journals steps which act.
type Keeper interface {
	// Keeps tells, of each step of the runs before, whether the restart a is sure not to do it again. It does no work.
	Keeps(ctx context.Context, a *Attempt) (func(*ent.Step) bool, error)
}

func (e Entry) hash() string {
	if e.Input == nil || e.digest != "" {
		return e.digest
	}
	sum := sha256.New()
	if json.NewEncoder(sum).Encode([]any{e.Kind, e.Input}) != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Earlier returns the ids of the run that this one restarts, and of those before it.
func (a *Attempt) Earlier(ctx context.Context) ([]string, error) {
	if a.Run.RestartOf == "" {
		return nil, nil
	}
	return a.DB.Strings(ctx, `WITH RECURSIVE earlier(id, restart_of) AS (SELECT id, restart_of FROM runs WHERE id = $1
		UNION ALL SELECT r.id, r.restart_of FROM runs r JOIN earlier e ON r.id = e.restart_of) SELECT id FROM earlier`, a.Run.RestartOf)
}

// Inherited returns the step of an earlier run that finished, with no error, the work of an entry; or nil.
func (a *Attempt) Inherited(ctx context.Context, e Entry) (*ent.Step, error) {
	earlier, err := a.Earlier(ctx)
	if len(earlier) == 0 || e.Input == nil {
		return nil, err
	}
	row, err := a.DB.Read.Step.Query().Where(step.RunIDIn(earlier...), step.StatusEQ(step.StatusCOMPLETED), step.Error(""), step.Or(
		step.And(step.Input(e.hash()), step.InputNEQ("")),
		// A flow's step that was stored without its input is known by its key.
		step.And(step.Input(""), step.Kind("step"), step.Key(e.Key)),
	)).Order(ent.Desc(step.FieldID)).First(access.System(ctx))
	return row, ent.MaskNotFound(err)
}
