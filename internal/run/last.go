package run

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/figure"
	"belfry/internal/target"
)

// Last returns the latest earlier run of a schedule that had a result for the same parameters. Those of a part take in its row of the audience.
// It is nil if there is none, and if that run is private to a former owner.
func Last(ctx context.Context, c *ent.Client, r *ent.Run) (*ent.Run, error) {
	sameParameters := func(s *sql.Selector) {
		s.Where(sql.P(func(b *sql.Builder) {
			b.WriteString("COALESCE(CAST(" + s.C(entrun.FieldParameters) + " AS text), '') = ")
			b.WriteString("(SELECT COALESCE(CAST(own.parameters AS text), '') FROM runs own WHERE own.id = ").Arg(r.ID).WriteString(")")
		}))
	}
	last, err := c.Run.Query().
		Where(
			entrun.ScheduleID(r.ScheduleID), entrun.ScheduledAtLT(r.ScheduledAt), sameParameters,
			entrun.StatusEQ(entrun.StatusCOMPLETED), entrun.OriginNotIn(entrun.OriginTEST, entrun.OriginFOLLOW_UP),
			entrun.ReasonCodeNotIn(target.NothingToReport, target.Quiet),
		).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).First(access.System(ctx))
	if err != nil || last.Result == nil || last.PrivateTo != "" {
		return nil, ent.MaskNotFound(err)
	}
	return last, nil
}

// Quoted is a run's result as another run or its message may repeat it. Its figures in doubt keep their marks.
func Quoted(r *ent.Run, language string) string {
	figures, _ := Figures(r) // Belfry wrote them
	return target.WithMarks(*r.Result, figures, language)
}

// AsEvidence is a run's result as evidence for what it said.
func AsEvidence(r *ent.Run) figure.Source {
	figures, _ := Figures(r) // Belfry wrote them
	return figure.Source{Name: "last result", Text: *r.Result, Report: true, Doubted: figure.Missing(figures)}
}
