package agent

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/samber/lo"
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
	"belfry/internal/run"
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

// Changes are what a rehearsal has in place of the schedule's own. Nil keeps that, and an empty AgentID means no agent.
type Changes struct {
	Prompt, AgentID, ModelID *string
}

// Rehearse tries another prompt, agent or model on what a schedule's latest runs read. The model gets the recorded
// results in place of tools, and nothing is stored but the cost.
func (r *Runner) Rehearse(ctx context.Context, scheduleID string, changes Changes, count int) ([]*api.Rehearsal, error) {
	c := r.Inference.DB.Read
	s, err := access.ForWrite(ctx, "schedule", c.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	// The new answer is checked even if the schedule's are not.
	s.FigureCheck = entschedule.FigureCheckMARK
	s.Prompt = api.Or(changes.Prompt, s.Prompt)
	if err := apperr.Text("prompt", s.Prompt, schedule.MaxPrompt); err != nil {
		return nil, err
	}
	if err := tmpl.Check("prompt", s.Prompt); err != nil {
		return nil, err
	}
	if count < 1 || count > maxRehearsed {
		return nil, apperr.Invalid("runs", "must be from 1 to %d", maxRehearsed)
	}
	agent, err := agentOf(ctx, c, s, changes)
	if err != nil {
		return nil, err
	}
	modelCtx := ctx
	if changes.ModelID != nil {
		agent.ModelID = *changes.ModelID
	} else if agent.ID != "" {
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
			past, err := readPast(ctx, c, old)
			if err != nil {
				return err
			}
			attempt := &target.Attempt{Schedule: s, Run: old, Named: variable.Lookup(ctx, r.Inference.DB, access.From(ctx))}
			rehearsals[i], err = r.rehearse(modelCtx, attempt, agent, past)
			return err
		})
	}
	return rehearsals, group.Wait()
}

// agentOf returns the agent that answers a rehearsal. A model counts as an agent with no instructions.
func agentOf(ctx context.Context, c *ent.Client, s *ent.Schedule, changes Changes) (*ent.Agent, error) {
	switch {
	case changes.AgentID == nil:
	case *changes.AgentID != "":
		return access.ForRead(ctx, "agent", c.Agent.Get, *changes.AgentID)
	case changes.ModelID == nil:
		return nil, apperr.Invalid("modelId", "is required")
	default:
		return &ent.Agent{}, nil
	}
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

func (r *Runner) rehearse(ctx context.Context, a *target.Attempt, agent *ent.Agent, past *pastRun) (*api.Rehearsal, error) {
	a.LastResult = sync.OnceValue(func() string {
		if past.previous == nil {
			return ""
		}
		a.Ledger.Saw(run.AsEvidence(past.previous))
		return *past.previous.Result
	})
	prompt := a.Prompt()
	a.Ledger.Told(agent.Instructions)
	a.NoteTask()
	results, shown := past.replay(ctx, a)
	cited, instruction := inference.Citable(ctx, shown)
	system := inference.Paragraphs(agent.Instructions, inference.Clock(a), unattended)
	if results != "" {
		system = inference.Paragraphs(system, "The tools have been called already, and their results follow the task. "+aboutTools, instruction)
	}
	question := inference.Question{ModelID: agent.ModelID, System: system, Prompt: inference.Paragraphs(prompt, results), Schema: agent.OutputSchema}
	answer, err := r.Inference.AskNow(ctx, question)
	if err != nil {
		return nil, err
	}
	figures := a.Figures(ctx, answer.Text, cited)
	if instruction != "" {
		answer.Text = a.Ledger.Strip(ctx, answer.Text, cited...)
	}
	return &api.Rehearsal{
		RunID:       a.Run.ID,
		ScheduledAt: a.Run.ScheduledAt,
		Before:      measured(*a.Run.Result, past.answerCost, past.figures),
		After:       measured(answer.Text, answer.Cost, figures),
	}, nil
}

func measured(text string, cost float64, figures []*figure.Figure) *api.RehearsedAnswer {
	// A rehearsal draws no charts, so their points count on neither side.
	written := lo.Filter(figures, func(f *figure.Figure, _ int) bool { return f.InChart == nil })
	return &api.RehearsedAnswer{
		Text: text, Cost: cost, Figures: len(written), Traced: len(written) - len(figure.Doubted(written)), InDoubt: figure.Missing(written),
	}
}
