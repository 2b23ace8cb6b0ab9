package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"belfry/ent"
	"belfry/internal/flow/plan"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// rehearsal walks a flow as a restart would, as far as finished steps carry it. It implements plan.Host, and does nothing outside.
type rehearsal struct {
	attempt *target.Attempt
	// kept holds the keys of the earlier steps that were found again.
	kept sync.Map
}

var errWouldRun = errors.New("the step would run")

func (r *rehearsal) Journal(ctx context.Context, call plan.Call, do func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	earlier, err := r.attempt.Inherited(ctx, entry(call))
	if err != nil {
		return nil, err
	}
	if earlier == nil {
		return do(ctx)
	}
	r.kept.Store(earlier.Key, true)
	return earlier.Output, nil
}

func (*rehearsal) Skip(context.Context, plan.Call) error { return nil }

func (*rehearsal) Act(context.Context, plan.Call, *tmpl.Vars) (json.RawMessage, error) {
	return nil, errWouldRun
}

func (*rehearsal) Bearable(error) bool { return false }

func (*rehearsal) Severity(error) plan.Severity { return plan.Waiting }

// Keeps implements target.Keeper.
func (s *Service) Keeps(ctx context.Context, a *target.Attempt) (func(*ent.Step) bool, error) {
	row, err := s.DB.Read.Flow.Get(ctx, a.Schedule.TargetID)
	if err != nil {
		return func(*ent.Step) bool { return true }, ent.MaskNotFound(err)
	}
	def, err := recast[stored](row.Steps)
	if err != nil {
		return nil, err
	}
	graph, err := plan.Compile(def.Definition)
	if err != nil {
		return nil, err
	}
	r := &rehearsal{attempt: a}
	_, _ = graph.Run(ctx, r, *a.Vars()) // it ends at the steps that would run
	return func(step *ent.Step) bool {
		// The calls of an agent step are kept with that step.
		key, _, _ := strings.Cut(step.Key, "/agent/")
		_, kept := r.kept.Load(key)
		name := key[:max(strings.IndexAny(key, "[@"), 0)]
		stillInFlow := slices.ContainsFunc(graph.Nodes, func(n *plan.Node) bool { return n.Key == name })
		return kept || !stillInFlow
	}, ctx.Err()
}
