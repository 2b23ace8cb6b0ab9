package agent

import (
	"context"
	"encoding/json"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"belfry/ent"
	entmessage "belfry/ent/message"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/figure"
	"belfry/internal/llm/inference"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const maxRehearsed = 5

// Used is a successful tool call with its result, as recorded in a run's conversation.
type Used struct {
	api.MessageToolCall
	Result string
}

// CallsOf returns the calls of a run that worked, in order, as far as the viewer may read them.
func CallsOf(ctx context.Context, c *ent.Client, runID string) ([]Used, error) {
	rows, err := c.Message.Query().
		Where(entmessage.RunID(runID), entmessage.RoleEQ(entmessage.RoleTOOL), entmessage.Failed(false)).
		Order(entmessage.ByID()).
		All(ctx)
	if err != nil {
		return nil, err
	}
	calls := make([]Used, len(rows))
	for i, row := range rows {
		calls[i].Result = row.Text
		if err := json.Unmarshal(row.Detail, &calls[i].MessageToolCall); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// Rehearse tries another prompt or model on what a schedule's latest runs read. The model gets the recorded
// results in place of tools, and nothing is stored but the cost.
func (r *Runner) Rehearse(ctx context.Context, scheduleID string, prompt, modelID *string, count int) ([]*api.Rehearsal, error) {
	c := r.Inference.DB.Read
	s, err := access.ForWrite(ctx, "schedule", c.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	s.Prompt = api.Or(prompt, s.Prompt)
	if err := apperr.Text("prompt", s.Prompt, schedule.MaxPrompt); err != nil {
		return nil, err
	}
	if err := tmpl.Check("prompt", s.Prompt); err != nil {
		return nil, err
	}
	if count < 1 || count > maxRehearsed {
		return nil, apperr.Invalid("runs", "must be from 1 to %d", maxRehearsed)
	}
	agent, err := agentOf(ctx, c, s)
	if err != nil {
		return nil, err
	}
	modelCtx := ctx
	if modelID != nil {
		agent.ModelID = *modelID
	} else if s.TargetKind == entschedule.TargetKindAGENT {
		// The right to an agent includes its own model.
		modelCtx = access.System(ctx)
	}
	runs, err := answeredRuns(ctx, c, s.ID, count)
	if err != nil {
		return nil, err
	}

	rehearsals := make([]*api.Rehearsal, len(runs))
	var group errgroup.Group
	for i, old := range runs {
		group.Go(func() error {
			calls, err := CallsOf(ctx, c, old.ID)
			if err != nil {
				return err
			}
			attempt := &target.Attempt{Schedule: s, Run: old, Named: variable.Lookup(ctx, r.Inference.DB, access.From(ctx))}
			rehearsals[i], err = r.rehearse(modelCtx, attempt, agent, calls)
			return err
		})
	}
	return rehearsals, group.Wait()
}

// agentOf returns the agent that a schedule runs. A model counts as an agent with no instructions.
func agentOf(ctx context.Context, c *ent.Client, s *ent.Schedule) (*ent.Agent, error) {
	switch s.TargetKind {
	case entschedule.TargetKindAGENT:
		return access.ForRead(ctx, "agent", c.Agent.Get, s.TargetID)
	case entschedule.TargetKindMODEL:
		return &ent.Agent{ModelID: s.TargetID}, nil
	}
	return nil, apperr.Conflict("only the runs of a model or an agent can be answered anew")
}

// answeredRuns returns the latest runs of a schedule in which a model gave an answer that the viewer may read.
func answeredRuns(ctx context.Context, c *ent.Client, scheduleID string, count int) ([]*ent.Run, error) {
	runs, err := c.Run.Query().
		Where(
			entrun.ScheduleID(scheduleID),
			entrun.StatusEQ(entrun.StatusCOMPLETED),
			entrun.OriginNEQ(entrun.OriginFOLLOW_UP),
			entrun.InputTokensGT(0),
			entrun.ReasonCodeNEQ(target.NothingToReport),
		).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).
		Limit(count).
		All(ctx)
	// Another user's private run is returned without its result.
	return lo.Filter(runs, func(old *ent.Run, _ int) bool { return old.Result != nil }), err
}

func (r *Runner) rehearse(ctx context.Context, a *target.Attempt, agent *ent.Agent, calls []Used) (*api.Rehearsal, error) {
	prompt := a.Prompt()
	a.Ledger.Told(agent.Instructions)
	for _, call := range calls {
		if call.Name == "calculate" {
			a.Ledger.Calculated(ctx, "", gjson.Get(call.Arguments, "expression").Str, call.Result)
		} else {
			a.Ledger.Saw(figure.Source{Name: call.Name, Query: call.Arguments, Text: call.Result})
		}
		prompt = inference.Paragraphs(prompt, "## "+call.Name+" "+call.Arguments, call.Result)
	}
	system := inference.Paragraphs(agent.Instructions, inference.Clock(a), unattended)
	if len(calls) > 0 {
		system = inference.Paragraphs(system, "The tools have been called already, and their results follow the task. "+aboutTools)
	}
	question := inference.Question{ModelID: agent.ModelID, System: system, Prompt: prompt, Schema: agent.OutputSchema}
	answer, err := r.Inference.AskNow(ctx, question)
	if err != nil {
		return nil, err
	}
	measure := func(text string, cost float64) *api.RehearsedAnswer {
		figures := a.Figures(ctx, text, nil)
		traced := lo.CountBy(figures, func(f *figure.Figure) bool { return f.Status != figure.Untraced })
		return &api.RehearsedAnswer{Text: text, Cost: cost, Figures: len(figures), Traced: traced}
	}
	return &api.Rehearsal{
		RunID:       a.Run.ID,
		ScheduledAt: a.Run.ScheduledAt,
		Before:      measure(*a.Run.Result, a.Run.Cost),
		After:       measure(answer.Text, answer.Cost),
	}, nil
}
