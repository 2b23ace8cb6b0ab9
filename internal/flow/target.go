package flow

import (
	"context"
	"errors"

	"belfry/ent"
	entflow "belfry/ent/flow"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/target"
	"belfry/internal/variable"
)

// StepFailed is the reason code of a step that has no code of its own.
const StepFailed = "step_failed"

// TestIncomplete is the reason code of a test run that cannot go on without an action's answer.
const TestIncomplete = "test_incomplete"

// planKey journals the steps that a run started with. A restart takes the flow as it then is.
func planKey(runID string) string { return "plan/" + runID }

// Traits implements target.Kind.
func (*Service) Traits() target.Traits {
	return target.Traits{
		Given:    func(in *api.TargetInput) bool { return in.FlowID != nil },
		Input:    func(ref target.Ref) (*api.TargetInput, error) { return &api.TargetInput{FlowID: &ref.ID}, nil },
		Testable: true,
	}
}

// Bind implements target.Kind.
func (*Service) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, _ target.Ref) (target.Ref, error) {
	return target.BindID(ctx, "target.flowId", *in.FlowID, tx.Flow.Query().Where(entflow.ID(*in.FlowID)).Exist)
}

const goneFlow = "The flow is deleted, or no longer shared with the schedule's owner."

// Mentions implements variable.Mentioner.
func (s *Service) Mentions(ctx context.Context, c *ent.Client, flowID string) ([]variable.Mention, error) {
	row, err := db.OrNil(c.Flow.Get(ctx, flowID))
	if row == nil {
		return nil, err
	}
	return s.storedMentions(row), nil
}

// Names implements target.Kind.
func (*Service) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	return target.ScanNames(ctx, c.Flow.Query().Where(db.IDIn(ids)).Select(entflow.FieldID, entflow.FieldName).Scan)
}

// Run implements target.Kind.
func (s *Service) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	row, err := s.DB.Read.Flow.Get(ctx, a.Schedule.TargetID)
	if ent.IsNotFound(err) {
		err = target.Fail(target.InvalidConfig, goneFlow)
	}
	if err != nil {
		return nil, err
	}
	def, err := target.Step(ctx, a, target.Entry{Key: planKey(a.Run.ID), Kind: "flow", Name: row.Name},
		func(context.Context) (stored, error) {
			def, err := recast[stored](row.Steps)
			def.FlowID = row.ID
			return def, err
		})
	if err != nil {
		return nil, err
	}
	if err := private.Recheck(ctx, a); err != nil {
		return nil, err
	}
	graph, err := plan.Compile(def.Definition)
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, "The stored flow no longer holds: %v", err)
	}
	headers := s.secretHeaders(row)
	h := &host{Service: s, attempt: a, graph: graph, trusted: def.Trusted, headers: headers}
	h.secrets = newRunSecrets(graph, headers, s.Variables.Current, s.Scripts.SecretsOf)
	made, err := graph.Run(ctx, h, *a.Vars())
	unsent := h.unsent.Load()
	passedOver := h.passedOver.Load()
	switch {
	case unsent != nil && apperr.As(err) != nil:
		return nil, target.Fail(TestIncomplete, "A test does not run the step %s, which acts, so its answer is missing. The test stopped at %v", *unsent, err)
	case err != nil:
		return nil, failure(err)
	case made.NothingToReport && passedOver != nil:
		return &target.Result{Text: conversation.NothingToReport, Reason: passedOver}, nil
	case made.NothingToReport:
		return &target.Result{Reason: &api.RunReason{Code: target.NothingToReport, Message: i18n.Say(conversation.NothingToReport)}}, nil
	}
	meta := target.Meta{Plain: made.Plain, LaidOut: made.Plain && made.Data != nil}
	return &target.Result{Text: made.Text, Data: made.Data, Blocks: made.Blocks(target.Locale(a.Schedule)), Meta: meta, Reason: passedOver}, nil
}

// failure names the step in the run's reason.
func failure(err error) error {
	if f, ok := errors.AsType[*target.Failure](err); ok {
		named := *f
		if at, ok := errors.AsType[*plan.StepError](err); ok {
			named.Message = i18n.Say("Step %s: %s", at.Step, f.Message)
		}
		return &named
	}
	if apperr.As(err) != nil {
		return target.Fail(StepFailed, "The flow stopped at %v", err)
	}
	return err
}
