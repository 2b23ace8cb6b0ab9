package audience

import (
	"context"
	"slices"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

// chosen returns the rows that a run is for: all of them, unless Run now was given the value of a column.
func chosen(ctx context.Context, a *target.Attempt, all []gjson.Result) ([]gjson.Result, error) {
	rows, err := run.Chosen(a.Run.Parameters, all)
	if err == nil && len(all) > 0 {
		err = refuseUnknown(ctx, a, all)
	}
	if refusal := apperr.As(err); refusal != nil {
		// It is a slip of the person who started the run, and no failure of the schedule.
		a.Aside = true
		return nil, target.Fail(target.InvalidConfig, "No report was made: %s.", refusal.Message)
	}
	return rows, err
}

// refuseUnknown refuses a given parameter that is no column, and that the schedule neither has nor reads.
// With a misspelt column, everybody would get the report that was meant for one.
func refuseUnknown(ctx context.Context, a *target.Attempt, rows []gjson.Result) error {
	others := lo.Without(run.Given(a.Run.Parameters), run.Choosing(a.Run.Parameters, rows)...)
	if len(others) == 0 {
		return nil
	}
	used, err := schedule.Uses(access.System(ctx), a.DB.Conn, a.DB.Read, a.Kinds, a.Schedule)
	if err != nil {
		return err
	}
	for _, name := range others {
		if !slices.Contains(used.Parameters(), name) && !gjson.GetBytes(a.Schedule.Parameters, name).Exists() {
			return apperr.Invalid("parameters", "the schedule has no parameter named %s", name)
		}
	}
	return nil
}

// isForSomeRows reports whether a run's rows were chosen by hand. Any of its parts shows what the columns were.
func isForSomeRows(ctx context.Context, a *target.Attempt, partID string) (bool, error) {
	if len(run.Given(a.Run.Parameters)) == 0 {
		return false, nil
	}
	part, err := a.DB.Read.Run.Query().Where(entrun.ID(partID)).Select(entrun.FieldParameters).Only(run.AsStored(access.System(ctx)))
	if err != nil {
		return false, err
	}
	return len(run.Choosing(a.Run.Parameters, []gjson.Result{gjson.ParseBytes(part.Parameters)})) > 0, nil
}
