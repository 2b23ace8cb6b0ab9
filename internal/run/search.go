package run

import (
	"context"
	"slices"
	"strings"

	"entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqljson"
	"github.com/samber/lo"

	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/target"
)

const maxSearch = 500

// listed is Matching with the conditions that only the lists have.
func (s *Service) listed(ctx context.Context, filter *api.RunFilter) ([]Predicate, error) {
	f := api.Or(filter, api.RunFilter{})
	match := Matching(filter)
	// Parts are normally listed only under their parent. A search for failures or for words finds them too.
	onlyFailed := slices.Equal(f.Statuses, []entrun.Status{entrun.StatusFAILED})
	findsParts := f.ReasonCode != nil || f.Cause != nil || api.Or(f.Search, "") != "" || onlyFailed
	if f.ParentID != nil || !findsParts {
		match = append(match, entrun.ParentID(db.Clean(api.Or(f.ParentID, ""))))
	}
	if f.ReasonCode != nil {
		match = append(match, entrun.ReasonCode(db.Clean(*f.ReasonCode)))
	}
	if !api.Or(f.Quiet, true) {
		match = append(match, entrun.ReasonCodeNEQ(target.Quiet))
	}
	if !api.Or(f.Restarted, true) {
		match = append(match, entrun.RestartedAs(""), parentNotRestarted)
	}
	if f.Tag != nil {
		hasTag := func(q *sql.Selector) { q.Where(sqljson.ValueContains(entschedule.FieldTags, db.Clean(*f.Tag))) }
		match = append(match, entrun.HasScheduleWith(hasTag))
	}
	search := api.Or(f.Search, "")
	for _, word := range lo.Slice(strings.Fields(search), 0, 10) {
		match = append(match, mentions(word))
	}
	if v := access.From(ctx); v != nil && !v.Admin && search != "" {
		// Other people's private runs are not searched, since a match would reveal something of their content.
		own := entrun.And(entrun.PrivateTo(""), entrun.HasScheduleWith(entschedule.OwnerID(v.ID)))
		match = append(match, entrun.Or(entrun.Private(false), own))
	}
	if err := apperr.Text("filter.search", search, maxSearch); err != nil || f.Cause == nil {
		return match, err
	}
	ofCause, err := s.withCause(ctx, *f.Cause, match)
	return append(match, ofCause), err
}

// parentNotRestarted leaves out the failed parts of a run that was restarted as a whole, which repeated them.
func parentNotRestarted(q *sql.Selector) {
	q.Where(sql.ExprP("(" + q.C(entrun.FieldParentID) + " = '' OR " + q.C(entrun.FieldStatus) + " = 'COMPLETED' OR NOT EXISTS (" +
		"SELECT 1 FROM runs parent WHERE parent.id = " + q.C(entrun.FieldParentID) + " AND parent.restarted_as <> ''))"))
}
