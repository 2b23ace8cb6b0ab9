package run

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/id"
)

// causeDepth is how many failed runs are grouped by cause.
const causeDepth = 2000

// incidental matches what differs each time that one and the same thing goes wrong.
var incidental = regexp.MustCompile(strings.Join([]string{
	`\b\d{4}[-/]\d\d[-/]\d\d`,                            // a date
	`\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\b`,                     // a time of day
	`\b\d+(?:\.\d+)? ?(?:ms|s|seconds)\b`,                // a duration
	`:\d+->`,                                             // the port that a connection came from
	`(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`, // a UUID
	`\b\d{10,}\b`,                                        // a timestamp or a serial number
}, "|"))

var (
	longWord = regexp.MustCompile(`[0-9A-Za-z]{16,}`)
	// scatteredDigits tells the id of a request or a trace from a long name, whose digits stand together.
	scatteredDigits = regexp.MustCompile(`\d\D+\d+\D+\d`)
)

// causeOf names why a run failed: its reason's code, a colon, and a hash of the reason's words.
func causeOf(r *ent.Run) string {
	words := incidental.ReplaceAllString(r.ReasonMessage.String(), "…")
	words = longWord.ReplaceAllStringFunc(words, func(word string) string {
		return lo.Ternary(scatteredDigits.MatchString(word), "…", word)
	})
	return r.ReasonCode + ":" + strings.TrimPrefix(id.Hash("cause", words), "cause_")
}

// Causes groups the latest failed runs by their cause, the largest group first.
// The words of other people's private runs are not read, so those are grouped by their code alone.
func (s *Service) Causes(ctx context.Context, filter *api.RunFilter) (causes []*api.FailureCause, err error) {
	f := api.Or(filter, api.RunFilter{})
	if len(f.Statuses) > 0 && !slices.Contains(f.Statuses, entrun.StatusFAILED) {
		return nil, nil
	}
	f.Statuses = []entrun.Status{entrun.StatusFAILED}
	match, err := s.listed(ctx, &f)
	if err != nil {
		return nil, err
	}
	failed, err := s.Find(ctx, false, causeDepth, match...)
	for _, group := range lo.PartitionBy(failed, causeOf) {
		latest := group[0]
		causes = append(causes, &api.FailureCause{
			ID:        causeOf(latest),
			Reason:    &api.RunReason{Code: latest.ReasonCode, Message: latest.ReasonMessage},
			Runs:      len(group),
			Schedules: len(Distinct(group, func(r *ent.Run) string { return r.ScheduleID })),
		})
	}
	slices.SortStableFunc(causes, func(a, b *api.FailureCause) int { return b.Runs - a.Runs })
	return causes, err
}

// withCause matches those of the latest failed runs that match and have a cause. A reason's code stands for all its causes.
func (s *Service) withCause(ctx context.Context, cause string, match []Predicate) (Predicate, error) {
	code, _, hasWords := strings.Cut(cause, ":")
	withCode := entrun.And(entrun.StatusEQ(entrun.StatusFAILED), entrun.ReasonCode(db.Clean(code)))
	if !hasWords {
		return withCode, nil
	}
	failed, err := s.Find(ctx, false, causeDepth, append(slices.Clone(match), withCode)...)
	ids := lo.FilterMap(failed, func(r *ent.Run, _ int) (string, bool) { return r.ID, causeOf(r) == cause })
	return db.IDIn(ids), err
}
