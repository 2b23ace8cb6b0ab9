package engine

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// review adds to a result what holds for every kind of target: that it is empty, which model gave it, and how its figures were traced.
func review(a *target.Attempt, r *ent.Run, result *target.Result) {
	result.Meta.FallbackModel = api.Or(a.Fallback.Load(), "")
	if a.Schedule.SkipEmpty && result.Reason == nil && a.News == nil && (a.Ledger.NoRows() || result.Meta.Plain && strings.TrimSpace(result.Text) == "") {
		result.Reason = &api.RunReason{Code: target.NothingToReport, Message: i18n.Say("There was no data, so nothing is sent.")}
	}
	figures := a.Ledger.Figures()
	if len(figures) == 0 || result.Reason != nil && result.Reason.Code == target.NothingToReport {
		return
	}
	r.Figures, _ = json.Marshal(figures) // they are strings and numbers
	r.FigureCount, r.FiguresTraced = len(figures), lo.CountBy(figures, func(f *figure.Figure) bool { return f.Status != figure.Untraced })
	if result.Meta.Untraced = target.List(figure.Missing(figures)); result.Meta.Untraced != "" && result.Reason == nil {
		result.Reason = &api.RunReason{Code: target.FiguresUntraced, Message: i18n.Say("Not found in the data: %s", result.Meta.Untraced)}
		if lo.SomeBy(figures, func(f *figure.Figure) bool { return f.Unchecked }) {
			result.Reason.Message = i18n.Say("There is too much data to check these figures: %s", result.Meta.Untraced)
		}
	}
}
