package flow

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/agent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/flow/pin"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/source/datasource"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// pinned is a run with the draft of its flow.
type pinned struct {
	*pin.Draft
	run      *ent.Run
	schedule *ent.Schedule
}

// Pin makes a flow that repeats an agent's run: its queries, its charts, and one model step that writes from them.
// It refuses while a value of the run has several readings and no answer. What is not carried over is named in the description.
func (s *Service) Pin(ctx context.Context, runID, name string, answers []*api.PinAnswerInput) (*ent.Flow, error) {
	p, err := s.draft(ctx, runID, answers)
	if err != nil {
		return nil, err
	}
	if err := p.Refusal(); err != nil {
		return nil, err
	}
	steps, err := recast[[]*api.FlowStepInput](p.Steps)
	if err != nil {
		return nil, err
	}
	notes := lo.Map(p.Notes, func(note i18n.Text, _ int) string { return note.In(target.Language(p.schedule)) })
	description := tmpl.Shorten(strings.Join(notes, "\n"), maxDescription)
	return s.Create(ctx, api.CreateFlowInput{Name: name, Steps: steps, Description: &description})
}

// draft reads a run with the viewer's rights, and drafts its flow.
func (s *Service) draft(ctx context.Context, runID string, given []*api.PinAnswerInput) (*pinned, error) {
	r, err := access.ForRead(ctx, "run", s.DB.Read.Run.Get, runID)
	if err != nil {
		return nil, err
	}
	schedule, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.ScheduleID)
	if err != nil {
		return nil, err
	}
	if schedule.TargetKind != entschedule.TargetKindAGENT || r.Status != entrun.StatusCOMPLETED {
		return nil, apperr.Conflict("only a completed run of an agent can be pinned")
	}
	if r.Origin == entrun.OriginFOLLOW_UP {
		return nil, apperr.Conflict("this run answered a reply, not the schedule's prompt, so it cannot be pinned")
	}
	known, err := s.describeRun(ctx, schedule, r)
	if err != nil {
		return nil, err
	}
	answers := lo.Map(given, func(a *api.PinAnswerInput, _ int) pin.Answer {
		return pin.Answer{Question: a.Question, Choice: a.Choice, Text: a.Text}
	})
	draft, err := pin.Make(known, answers)
	if err != nil {
		return nil, err
	}
	return &pinned{Draft: draft, run: r, schedule: schedule}, nil
}

func (s *Service) describeRun(ctx context.Context, schedule *ent.Schedule, r *ent.Run) (pin.Run, error) {
	writer, err := access.ForRead(ctx, "agent", s.DB.Read.Agent.Get, schedule.TargetID)
	if err != nil {
		return pin.Run{}, err
	}
	used, err := agent.CallsOf(ctx, s.DB.Read, r.ID)
	if err != nil {
		return pin.Run{}, err
	}
	rows, err := s.DB.Read.Database.Query().Where(db.IDIn(writer.DatabaseIds)).All(ctx)
	if err != nil {
		return pin.Run{}, err
	}
	byID := lo.KeyBy(rows, func(row *ent.Database) string { return row.ID })
	databases := map[string]pin.Database{}
	for name, id := range datasource.Names(writer.DatabaseIds, rows) {
		databases[name] = pin.Database{ID: id, Engine: datasource.Engine(byID[id])}
	}
	ticks := ticksBefore(schedule, r)
	return pin.Run{
		Vars:         s.viewersVars(ctx, schedule, r),
		Prompt:       schedule.Prompt,
		Instructions: writer.Instructions,
		ModelID:      writer.ModelID,
		OutputSchema: writer.OutputSchema,
		Recalls:      schedule.Memory || len(writer.KnowledgeBaseIds) > 0,
		HasAudience:  run.HasAudience(schedule),
		SkipsDays:    ticks.skipsDays,
		PreviousDay:  ticks.previousDay,
		Databases:    databases,
		Calls: lo.Map(used, func(call agent.Used, _ int) pin.Call {
			return pin.Call{Name: call.Name, Arguments: call.Arguments, Result: call.Result}
		}),
	}, nil
}

// viewersVars are the variables of a run, with those of the installation that the viewer may read.
func (s *Service) viewersVars(ctx context.Context, schedule *ent.Schedule, r *ent.Run) *tmpl.Vars {
	vars := &tmpl.Vars{Params: r.Parameters, Named: variable.Lookup(ctx, s.DB, access.From(ctx))}
	return target.Fill(vars, schedule, r)
}
