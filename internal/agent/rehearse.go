package agent

import (
	"cmp"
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

// Used is a call of a tool that worked, as a run's conversation has it.
type Used struct {
	api.MessageToolCall
	Result string
}

// CallsOf returns the calls of a run that worked, in order, as far as the viewer may read them.
func CallsOf(ctx context.Context, c *ent.Client, runID string) ([]Used, error) {
	rows, err := c.Message.Query().Where(entmessage.RunID(runID), entmessage.RoleEQ(entmessage.RoleTOOL), entmessage.Failed(false)).Order(entmessage.ByID()).All(ctx)
	calls := make([]Used, len(rows))
	for i, row := range rows {
		calls[i].Result, err = row.Text, cmp.Or(err, json.Unmarshal(row.Detail, &calls[i].MessageToolCall))
	}
	return calls, err
}

// Rehearse has a model answer anew from what a schedule's latest runs read. It has no tools, and nothing is stored but its cost.
func (r *Runner) Rehearse(ctx context.Context, scheduleID string, prompt, modelID *string, count int) ([]*api.Rehearsal, error) {
	c := r.Inference.DB.Read
	s, err := access.ForWrite(ctx, "schedule", c.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	s.Prompt = api.Or(prompt, s.Prompt)
	if err := cmp.Or(apperr.Text("prompt", s.Prompt, schedule.MaxPrompt), tmpl.Check("prompt", s.Prompt)); err != nil {
		return nil, err
	} else if count < 1 || count > maxRehearsed {
		return nil, apperr.Invalid("runs", "must be from 1 to %d", maxRehearsed)
	}
	agent, asking := &ent.Agent{ModelID: s.TargetID}, ctx
	if s.TargetKind == entschedule.TargetKindAGENT {
		if agent, err = access.ForRead(ctx, "agent", c.Agent.Get, s.TargetID); err != nil {
			return nil, err
		}
		asking = access.System(ctx)
	} else if s.TargetKind != entschedule.TargetKindMODEL {
		return nil, apperr.Conflict("only the runs of a model or an agent can be answered anew")
	}
	if modelID != nil {
		agent.ModelID, asking = *modelID, ctx
	}
	runs, err := c.Run.Query().Where(entrun.ScheduleID(s.ID), entrun.StatusEQ(entrun.StatusCOMPLETED), entrun.OriginNEQ(entrun.OriginFOLLOW_UP), entrun.InputTokensGT(0),
		entrun.ReasonCodeNEQ(target.NothingToReport)).Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).Limit(count).All(ctx)
	// Another's private run comes with no result.
	runs = lo.Filter(runs, func(old *ent.Run, _ int) bool { return old.Result != nil })
	rehearsals := make([]*api.Rehearsal, len(runs))
	var group errgroup.Group
	for i, old := range runs {
		group.Go(func() error {
			calls, err := CallsOf(ctx, c, old.ID)
			if err == nil {
				rehearsals[i], err = r.rehearse(asking, &target.Attempt{Schedule: s, Run: old, Named: variable.Lookup(ctx, r.Inference.DB, access.From(ctx))}, agent, calls)
			}
			return err
		})
	}
	return rehearsals, cmp.Or(err, group.Wait())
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
	system := inference.Paragraphs(agent.Instructions, inference.Clock(a), unattended, lo.Ternary(len(calls) > 0, "The tools have been called already, and their results follow the task. "+aboutTools, ""))
	answer, err := r.Inference.AskNow(ctx, inference.Question{ModelID: agent.ModelID, System: system, Prompt: prompt, Schema: agent.OutputSchema})
	measure := func(text string, cost float64) *api.RehearsedAnswer {
		figures := a.Figures(ctx, text)
		return &api.RehearsedAnswer{Text: text, Cost: cost, Figures: len(figures), Traced: lo.CountBy(figures, func(f *figure.Figure) bool { return f.Status != figure.Untraced })}
	}
	return &api.Rehearsal{RunID: a.Run.ID, ScheduledAt: a.Run.ScheduledAt, Before: measure(*a.Run.Result, a.Run.Cost), After: measure(answer.Text, answer.Cost)}, err
}
