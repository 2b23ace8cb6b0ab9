package flow

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/figure"
	"belfry/internal/flow/plan"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// figuresKey is the key under which the ledger has the figures of a model's or an agent's step.
func figuresKey(call plan.Call) string { return call.ID + "/" + call.Action.Kind() }

// shownTo lists the results of the steps that a model's prompt reads, in the order in which it reads them.
func (h *host) shownTo(call plan.Call, vars *tmpl.Vars) []*figure.Source {
	item, _ := strconv.Atoi(vars.Lookup("index").Text) // it is 0 outside a for-each step
	var shown []*figure.Source
	for _, path := range tmpl.Below("steps", call.Action.Model.Prompt) {
		key, _, _ := strings.Cut(path, ".")
		if node, found := lo.Find(h.graph.Nodes, func(n *plan.Node) bool { return n.Key == key }); found {
			shown = append(shown, h.attempt.Ledger.Source(node.JournalKey(item)))
		}
	}
	if slices.Contains(tmpl.Names(call.Action.Model.Prompt), "news") {
		shown = append(shown, h.attempt.Handed()...)
	}
	return lo.Uniq(lo.Compact(shown))
}

// recallFigures stores the checked figures of a step in the journal, or takes them from there.
// A later attempt could not check them again, since the step's output has no citations, and an agent's queries are not repeated.
func (h *host) recallFigures(ctx context.Context, call plan.Call, output json.RawMessage) error {
	a, key := h.attempt, figuresKey(call)
	if model := call.Action.Model; model != nil && len(a.Ledger.Kept(key)) == 0 {
		a.Ledger.Told(model.Prompt)
		a.Trace(ctx, key, gjson.ParseBytes(output).String(), nil)
		if len(a.Ledger.Kept(key)) == 0 {
			return nil
		}
	}
	note := target.Entry{Key: key + "/figures", Kind: "figures", Name: "Figures", Free: true, Input: call.Input}
	figures, err := target.Step(ctx, a, note, func(context.Context) ([]*figure.Figure, error) { return a.Ledger.Kept(key), nil })
	a.Ledger.Keep(key, figures)
	return err
}

// evidenceOf stores what an agent's step has read in the journal, or takes it from there.
func (h *host) evidenceOf(ctx context.Context, call plan.Call) ([]*figure.Source, error) {
	key := figuresKey(call)
	// A restart finds an entry by its kind and its input, so that must differ from the figures' own.
	note := target.Entry{Key: key + "/evidence", Kind: "figures", Name: "Evidence", Free: true, Input: []any{"evidence", call.Input}}
	return target.Step(ctx, h.attempt, note, func(context.Context) ([]*figure.Source, error) {
		return lo.Filter(h.attempt.Ledger.Sources(), func(s *figure.Source, _ int) bool { return strings.HasPrefix(s.Key, key+"/") }), nil
	})
}

// recallAgent gives the ledger what an agent's step read and wrote in an earlier attempt, so that later steps are checked against it.
func (h *host) recallAgent(ctx context.Context, call plan.Call) error {
	sources, err := h.evidenceOf(ctx, call)
	if err != nil {
		return err
	}
	h.attempt.Ledger.Told(call.Action.Agent.Prompt)
	for _, source := range sources {
		h.attempt.Ledger.Saw(*source)
	}
	return h.recallFigures(ctx, call, nil)
}
