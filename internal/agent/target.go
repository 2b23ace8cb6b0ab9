package agent

import (
	"context"

	"belfry/ent"
	entagent "belfry/ent/agent"
	"belfry/ent/model"
	"belfry/ent/step"
	"belfry/internal/api"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
)

// maxPauses bounds the turns of a bare model, which takes more than one only when its provider pauses it.
const maxPauses = 5

// Target runs a schedule's prompt through an agent.
type Target struct{ Runner *Runner }

// Traits implements target.Kind.
func (Target) Traits() target.Traits {
	return target.Traits{
		Given: func(in *api.TargetInput) bool { return in.AgentID != nil },
		Input: func(ref target.Ref) (*api.TargetInput, error) { return &api.TargetInput{AgentID: &ref.ID}, nil },
		Asks:  true, Converses: true, Testable: true,
	}
}

// Bind implements target.Kind.
func (Target) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, _ target.Ref) (target.Ref, error) {
	return target.BindID(ctx, "target.agentId", *in.AgentID, tx.Agent.Query().Where(entagent.ID(*in.AgentID)).Exist)
}

// Names implements target.Kind.
func (Target) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	return target.ScanNames(ctx, c.Agent.Query().Where(db.IDIn(ids)).Select(entagent.FieldID, entagent.FieldName).Scan)
}

// Run implements target.Kind.
func (t Target) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	agent, err := available(ctx, a.DB, a.Schedule.TargetID)
	if err != nil {
		return nil, err
	}
	return t.Runner.run(ctx, a, agent, false)
}

// Keeps implements target.Keeper. A restart keeps the steps before the first failed tool call. If the brief has changed, it keeps none.
func (Target) Keeps(ctx context.Context, a *target.Attempt) (func(*ent.Step) bool, error) {
	agent, err := a.DB.Read.Agent.Get(ctx, a.Schedule.TargetID)
	if err != nil {
		return func(*ent.Step) bool { return true }, ent.MaskNotFound(err)
	}
	j := &job{Job: jobOf(a, agent)}
	briefed, err := a.Inherited(ctx, j.briefEntry())
	if err != nil {
		return nil, err
	}
	firstFailed, err := a.DB.Read.Step.Query().
		Where(step.RunID(a.Run.RestartOf), step.Kind("tool"), step.ErrorNEQ("")).
		Order(step.ByID()).
		FirstID(ctx)
	keeps := func(s *ent.Step) bool { return briefed != nil && (firstFailed == "" || s.ID < firstFailed) }
	return keeps, ent.MaskNotFound(err)
}

func jobOf(a *target.Attempt, agent *ent.Agent) tool.Job {
	return tool.Job{Attempt: a, Key: "agent", Agent: agent, Prompt: a.Prompt(), Memory: a.Schedule.Memory}
}

// ModelTarget sends a schedule's prompt to a model.
type ModelTarget struct{ Runner *Runner }

// Traits implements target.Kind.
func (ModelTarget) Traits() target.Traits {
	return target.Traits{
		Given:       func(in *api.TargetInput) bool { return in.ModelID != nil },
		Input:       func(ref target.Ref) (*api.TargetInput, error) { return &api.TargetInput{ModelID: &ref.ID}, nil },
		NeedsPrompt: true, Converses: true, Testable: true,
	}
}

// Bind implements target.Kind.
func (ModelTarget) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, _ target.Ref) (target.Ref, error) {
	return target.Ref{ID: *in.ModelID}, provider.CheckModel(ctx, tx.Client, "target.modelId", *in.ModelID, model.KindCHAT)
}

// Names implements target.Kind.
func (ModelTarget) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	return target.ScanNames(ctx, c.Model.Query().Where(db.IDIn(ids)).Select(model.FieldID, model.FieldName).Scan)
}

// Run implements target.Kind.
func (t ModelTarget) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	return t.Runner.run(ctx, a, &ent.Agent{ModelID: a.Schedule.TargetID, MaxSteps: maxPauses}, true)
}

func (r *Runner) run(ctx context.Context, a *target.Attempt, agent *ent.Agent, bare bool) (*target.Result, error) {
	log, err := conversation.Open(ctx, a)
	if err != nil {
		return nil, err
	}
	j := &job{Runner: r, bare: bare, log: log, Job: jobOf(a, agent)}
	answer, err := j.work(ctx)
	if err != nil {
		return nil, err
	}
	result := &target.Result{Text: answer.Text, Data: answer.Data}
	thinker := &Thinker{Model: j.model.Model, Effort: agent.Effort}
	if used := thinker.InForce(a.Schedule); used.Level != api.EffortAuto {
		result.Meta.Effort, result.Meta.EffortSource = used.Level, used.Source
	}
	if answer.NothingToReport {
		result.Reason = &api.RunReason{Code: target.NothingToReport, Message: i18n.Say(conversation.NothingToReport)}
	}
	return result, nil
}
