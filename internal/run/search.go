package run

import (
	"context"
	"slices"
	"strings"

	"entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqljson"
	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/target"
)

const (
	maxSearch = 500
	// causeDepth is how many failed runs are grouped by cause.
	causeDepth = 2000
)

// listed is Matching with the conditions that only the lists have.
func listed(ctx context.Context, filter *api.RunFilter) ([]Predicate, error) {
	f := api.Or(filter, api.RunFilter{})
	match := Matching(filter)
	// Parts are normally listed only under their parent. A search for failures or for words finds them too.
	onlyFailed := slices.Equal(f.Statuses, []entrun.Status{entrun.StatusFAILED})
	findsParts := f.ReasonCode != nil || api.Or(f.Search, "") != "" || onlyFailed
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
		match = append(match, entrun.RestartedAs(""))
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
	return match, apperr.Text("filter.search", search, maxSearch)
}

// Causes groups the latest failed runs by their reason code, the largest group first.
func (s *Service) Causes(ctx context.Context, filter *api.RunFilter) (causes []*api.FailureCause, err error) {
	f := api.Or(filter, api.RunFilter{})
	if len(f.Statuses) > 0 && !slices.Contains(f.Statuses, entrun.StatusFAILED) {
		return nil, nil
	}
	f.Statuses = []entrun.Status{entrun.StatusFAILED}
	match, err := listed(ctx, &f)
	if err != nil {
		return nil, err
	}
	failed, err := s.Find(ctx, false, causeDepth, match...)
	for _, group := range lo.PartitionBy(failed, func(r *ent.Run) string { return r.ReasonCode }) {
		causes = append(causes, &api.FailureCause{
			Reason: &api.RunReason{Code: group[0].ReasonCode, Message: group[0].ReasonMessage},
			Runs:   len(group), Schedules: len(Distinct(group, func(r *ent.Run) string { return r.ScheduleID })),
		})
	}
	slices.SortStableFunc(causes, func(a, b *api.FailureCause) int { return b.Runs - a.Runs })
	return causes, err
}
