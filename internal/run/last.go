package run

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/delivery"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/figure"
	"belfry/internal/target"
)

// A delivery is held because of figures in doubt, or dropped by a person. Both reasons are part of the API.
const (
	ReasonHeld    = "figures_held"
	ReasonDropped = "dropped"
)

// Last returns the latest earlier run of a schedule that had a result for the same parameters. Those of a part take in its row of the audience.
// It passes over a run whose message is held or was dropped on every channel. It is nil if there is none, and if that run is private to a former owner.
func Last(ctx context.Context, c *ent.Client, r *ent.Run) (*ent.Run, error) {
	last, err := c.Run.Query().
		Where(
			entrun.ScheduleID(r.ScheduleID), entrun.ScheduledAtLT(r.ScheduledAt), SameParameters(r), notWithheld,
			entrun.StatusEQ(entrun.StatusCOMPLETED), entrun.OriginNotIn(entrun.OriginTEST, entrun.OriginFOLLOW_UP),
			entrun.ReasonCodeNotIn(target.NothingToReport, target.Quiet),
		).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).First(access.System(ctx))
	if err != nil || last.Result == nil || last.PrivateTo != "" {
		return nil, ent.MaskNotFound(err)
	}
	return last, nil
}

// SameParameters matches the runs that have stored the same parameters as r. For a part, those are its row.
func SameParameters(r *ent.Run) Predicate {
	return func(s *sql.Selector) {
		s.Where(sql.P(func(b *sql.Builder) {
			b.WriteString("COALESCE(CAST(" + s.C(entrun.FieldParameters) + " AS text), '') = ")
			b.WriteString("(SELECT COALESCE(CAST(own.parameters AS text), '') FROM runs own WHERE own.id = ").Arg(r.ID).WriteString(")")
		}))
	}
}

// notWithheld matches the runs with no message that is held or was dropped, and those of which another copy went out.
func notWithheld(runs *sql.Selector) {
	deliveries := sql.Table(delivery.Table)
	withheld := sql.In(deliveries.C(delivery.FieldReasonCode), ReasonHeld, ReasonDropped)
	released := sql.NEQ(deliveries.C(delivery.FieldStatus), string(delivery.StatusSUPPRESSED))
	those := func(which *sql.Predicate) *sql.Selector {
		ofRun := sql.ColumnsEQ(deliveries.C(delivery.FieldRunID), runs.C(entrun.FieldID))
		return sql.Select(deliveries.C(delivery.FieldID)).From(deliveries).Where(sql.And(ofRun, which))
	}
	runs.Where(sql.Or(sql.NotExists(those(withheld)), sql.Exists(those(released))))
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
