package engine

import (
	"encoding/json"
	"strings"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/target"
)

// review adds to a result what applies to every kind of target: whether it is empty, whether a fallback
// model gave it, what its call cost, and how its figures were traced.
func review(a *target.Attempt, r *ent.Run, result *target.Result) {
	result.Meta.FallbackModel = inference.FallbackModel(a)
	result.Meta.AnswerCost = inference.AnswerCost(a)
	emptyOutput := result.Meta.Plain && strings.TrimSpace(result.Text) == ""
	mayBeSkipped := a.Schedule.SkipEmpty && result.Reason == nil && a.Handover == nil
	if mayBeSkipped && (a.Ledger.NoRows() || emptyOutput) {
		result.Reason = &api.RunReason{Code: target.NothingToReport, Message: i18n.Say("There was no data, so nothing is sent.")}
	}
	figures := figure.Surviving(a.Ledger.Figures(), result.Text+" "+string(result.Data))
	if len(figures) == 0 || result.Reason != nil && result.Reason.Code == target.NothingToReport {
		return
	}
	r.Figures, _ = json.Marshal(figures) // they are strings and numbers
	r.FigureCount = len(figures)
	r.FiguresTraced = len(figures) - len(figure.Doubted(figures))
	if warning := figure.Warning(figures); warning != "" && result.Reason == nil {
		result.Reason = &api.RunReason{Code: target.FiguresUntraced, Message: warning}
	}
}
