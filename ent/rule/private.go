package rule

import (
	"context"
	"slices"

	entgo "entgo.io/ent"
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/viewer"
)

// ofOwnSchedule allows the rows whose schedule_id names a schedule that the viewer owns.
var ofOwnSchedule = Through("schedule_id", schedule.Table, Mine(schedule.FieldOwnerID))

// unlessPrivate narrows a rule, for an entity with the column "private", so that its private rows are only for those whom owned allows.
func unlessPrivate(r Rule, owned Filter) Rule {
	open := Either(func(_ *Viewer, s *sql.Selector) *sql.Predicate { return sql.IsFalse(s.C("private")) }, owned)
	r.Read = Both(r.Read, open)
	if r.Write != nil {
		r.Write = Both(r.Write, open)
	}
	return r
}

// notBequeathed allows the rows that did not stay with an earlier owner, unless the viewer is that one.
func notBequeathed(v *Viewer, s *sql.Selector) *sql.Predicate {
	return sql.In(s.C("private_to"), "", v.ID)
}

// orBequeathed widens a rule to the rows that stayed with the viewer when their schedule was transferred.
func orBequeathed(r Rule) Rule {
	r.Read = Either(r.Read, Mine("private_to"))
	return r
}

// runContent is what blank takes from a run.
var runContent = []string{
	run.FieldResult, run.FieldData, run.FieldEvent, run.FieldPrompt, run.FieldMeta, run.FieldFigures, run.FieldParameters, run.FieldPartName,
	run.FieldReasonMessage, run.FieldFailedAttempts, run.FieldConversationID,
}

func blank(r *ent.Run) {
	r.Result = nil
	r.Data = nil
	r.Event = nil
	r.Prompt = ""
	r.Meta = nil
	r.Figures = nil
	r.Parameters = nil
	r.PartName = ""
	r.ReasonMessage = ""
	r.FailedAttempts = nil
	r.ConversationID = ""
}

// escapesRedaction reports whether a query of runs asks for their content in a form that Redact
// cannot judge. Such a query does not get other people's private runs at all.
func escapesRedaction(ctx context.Context) bool {
	q := entgo.QueryFromContext(ctx)
	if q == nil || q.Type != ent.TypeRun || !slices.ContainsFunc(q.Fields, func(f string) bool { return slices.Contains(runContent, f) }) {
		return false
	}
	return q.Op == entgo.OpQuerySelect || q.Op == entgo.OpQueryGroupBy ||
		!slices.Contains(q.Fields, run.FieldPrivate) || !slices.Contains(q.Fields, run.FieldPrivateTo) || !slices.Contains(q.Fields, run.FieldScheduleID)
}

// Redact implements viewer.Redactor. Of another's private run it leaves only that it ran.
func (p Policy) Redact(ctx context.Context, q ent.Query, rows ent.Value) error {
	runs, _ := rows.([]*ent.Run)
	query, ok := q.(*ent.RunQuery)
	if p.Viewer.Admin || !ok {
		return nil
	}
	var private []string
	for _, r := range runs {
		if r.Private {
			private = append(private, r.ID)
		}
	}
	if len(private) == 0 {
		return nil
	}
	owned, err := query.Clone().Where(run.IDIn(private...)).Offset(0).
		QuerySchedule().Where(schedule.OwnerID(p.Viewer.ID)).IDs(viewer.WithPolicy(ctx, System{}))
	for _, r := range runs {
		if r.Private && r.PrivateTo != p.Viewer.ID && (r.PrivateTo != "" || !slices.Contains(owned, r.ScheduleID)) {
			blank(r)
		}
	}
	return err
}
