package agent

import (
	"context"

	"belfry/ent"
	entagent "belfry/ent/agent"
	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/llm/provider"
	"belfry/internal/schedule"
)

// Extension stores a schedule's level of effort.
var Extension = schedule.Extension{Prepare: prepare, Describe: describe}

func prepare(_ context.Context, _ *db.Tx, e schedule.Edit) error {
	row, in := e.Schedule, e.Input
	if effort, given := in.Effort.ValueOK(); given {
		row.Effort = provider.StoredEffort(api.Or(effort, api.EffortAuto))
	}
	return nil
}

func describe(_ context.Context, _ *ent.Client, rows []*ent.Schedule, into map[string]*api.CreateScheduleInput) error {
	for _, row := range rows {
		into[row.ID].Effort = new(provider.Level(row.Effort))
	}
	return nil
}

// Thinker is the model behind a target, with the agent's own level of effort if the target is one.
type Thinker struct {
	Model  *ent.Model
	Effort string
}

// Thinkers returns the Thinker of each of those models and agents that the viewer may read, by the target's id.
func (s *Service) Thinkers(ctx context.Context, targetIDs []string) (map[string]*Thinker, error) {
	agents, err := s.DB.Read.Agent.Query().Where(entagent.IDIn(targetIDs...)).
		Select(entagent.FieldModelID, entagent.FieldEffort).All(ctx)
	if err != nil {
		return nil, err
	}
	readable, err := s.DB.Read.Model.Query().Where(model.IDIn(targetIDs...)).All(ctx)
	if err != nil {
		return nil, err
	}
	thinkers := map[string]*Thinker{}
	modelIDs := make([]string, len(agents))
	for _, m := range readable {
		thinkers[m.ID] = &Thinker{Model: m}
	}
	for i, a := range agents {
		modelIDs[i] = a.ModelID
	}
	behind, err := s.DB.Read.Model.Query().Where(model.IDIn(modelIDs...)).All(access.System(ctx))
	for _, m := range behind {
		for _, a := range agents {
			if a.ModelID == m.ID {
				thinkers[a.ID] = &Thinker{Model: m, Effort: a.Effort}
			}
		}
	}
	return thinkers, err
}

// Offered lists the levels that the model takes; none for a nil Thinker.
func (t *Thinker) Offered() []api.Effort {
	if t == nil {
		return nil
	}
	return provider.Levels(t.Model.Efforts)
}

// InForce is the level that a run of the schedule uses, and why; nil for a nil Thinker.
func (t *Thinker) InForce(s *ent.Schedule) *api.EffortInForce {
	if t == nil {
		return nil
	}
	source := api.EffortSourceModel
	if s.Effort != "" {
		source = api.EffortSourceConversation
	} else if t.Effort != "" {
		source = api.EffortSourceAgent
	}
	level := provider.Level(provider.Effort(t.Model, s.Effort, t.Effort))
	return &api.EffortInForce{Level: level, Source: source, Offered: t.Offered()}
}

// Editable reports which of the agents the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) (map[string]bool, error) {
	found, err := s.DB.Read.Agent.Query().Where(entagent.IDIn(ids...)).IDs(access.Writable(ctx))
	editable := make(map[string]bool, len(found))
	for _, id := range found {
		editable[id] = true
	}
	return editable, err
}
