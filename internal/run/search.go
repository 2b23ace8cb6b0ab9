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

// listed is Matching with the conditions that only the lists have. Parts are listed under their parent, and where failures or words are looked for.
func listed(ctx context.Context, filter *api.RunFilter) ([]Predicate, error) {
	f := api.Or(filter, api.RunFilter{})
	match := Matching(filter)
	if f.ParentID != nil || f.ReasonCode == nil && api.Or(f.Search, "") == "" && !slices.Equal(f.Statuses, []entrun.Status{entrun.StatusFAILED}) {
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
		match = append(match, entrun.HasScheduleWith(func(q *sql.Selector) { q.Where(sqljson.ValueContains(entschedule.FieldTags, db.Clean(*f.Tag))) }))
	}
	search := api.Or(f.Search, "")
	for _, word := range lo.Slice(strings.Fields(search), 0, 10) {
		match = append(match, mentions(word))
	}
	if v := access.From(ctx); v != nil && !v.Admin && search != "" {
		// Whether a word is in it would tell of a private run.
		match = append(match, entrun.Or(entrun.Private(false), entrun.And(entrun.PrivateTo(""), entrun.HasScheduleWith(entschedule.OwnerID(v.ID)))))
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
