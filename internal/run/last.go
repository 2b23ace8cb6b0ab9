package run

import (
	"bytes"
	"context"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/figure"
	"belfry/internal/target"
)

// lastLookedAt is how many earlier runs are looked through for one with the same parameters.
const lastLookedAt = 100

// Last returns the latest earlier run of a schedule that had a result for the same parameters, or for the same row of its audience.
// It is nil if there is none, and if that run is private to a former owner.
func Last(ctx context.Context, c *ent.Client, r *ent.Run) (*ent.Run, error) {
	ctx = access.System(ctx)
	earlier, err := c.Run.Query().
		Where(
			entrun.ScheduleID(r.ScheduleID), entrun.ScheduledAtLT(r.ScheduledAt), entrun.PartName(r.PartName),
			entrun.StatusEQ(entrun.StatusCOMPLETED), entrun.OriginNotIn(entrun.OriginTEST, entrun.OriginFOLLOW_UP),
			entrun.ReasonCodeNotIn(target.NothingToReport, target.Quiet),
		).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).Limit(lastLookedAt).
		Select(entrun.FieldParameters).All(ctx)
	last, found := lo.Find(earlier, func(other *ent.Run) bool { return r.PartName != "" || bytes.Equal(other.Parameters, r.Parameters) })
	if !found {
		return nil, err
	}
	last, err = c.Run.Get(ctx, last.ID)
	if err != nil || last.Result == nil || last.PrivateTo != "" {
		return nil, ent.MaskNotFound(err)
	}
	return last, nil
}

// AsEvidence is a run's result as evidence for what it said.
func AsEvidence(r *ent.Run) figure.Source {
	figures, _ := Figures(r) // Belfry wrote them
	return figure.Source{Name: "last result", Text: *r.Result, Report: true, Doubted: figure.Missing(figures)}
}
