package engine

import (
	"context"
	"encoding/json"
	"strings"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	reports "belfry/internal/report"
	"belfry/internal/target"
)

// review adds to a result what applies to every kind of target: whether it is empty, whether a fallback
// model gave it, what its call cost, and how its figures were traced.
func review(a *target.Attempt, r *ent.Run, result *target.Result) {
	result.Meta.FallbackModel = inference.FallbackModel(a)
	result.Meta.AnswerCost = inference.AnswerCost(a)
	emptyOutput := result.Meta.Plain && strings.TrimSpace(result.Text) == ""
	mayBeSkipped := a.Schedule.SkipEmpty && result.Reason == nil && a.Handover == nil
	if mayBeSkipped && (a.Ledger.NoRows() || a.Ledger.OnlyZeros() || emptyOutput) {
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

// withBlocks is the result's own change, after the one that stores its blocks. It is nil if there is neither.
func withBlocks(runID string, result *target.Result) target.Change {
	if len(result.Blocks) == 0 {
		return result.Then
	}
	keep := reports.KeepBlocks(runID, result.Blocks)
	return func(ctx context.Context, tx *db.Tx) error {
		if err := keep(ctx, tx); err != nil || result.Then == nil {
			return err
		}
		return result.Then(ctx, tx)
	}
}
