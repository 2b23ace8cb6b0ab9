package agent

import (
	"cmp"
	"context"

	"belfry/ent"
	entagent "belfry/ent/agent"
	"belfry/ent/model"
	"belfry/internal/db"
)

// Addresses implements target.Remote.
func (Target) Addresses(ctx context.Context, c *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	ids := make([]string, len(schedules))
	for i, s := range schedules {
		ids[i] = s.TargetID
	}
	agents, err := c.Agent.Query().Where(db.IDIn(ids)).Select(entagent.FieldModelID).All(ctx)
	if err != nil {
		return nil, err
	}
	modelOf := make(map[string]string, len(agents))
	for _, a := range agents {
		modelOf[a.ID] = a.ModelID
	}
	return providerAddresses(ctx, c, schedules, func(s *ent.Schedule) string { return modelOf[s.TargetID] })
}

// Addresses implements target.Remote.
func (ModelTarget) Addresses(ctx context.Context, c *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	return providerAddresses(ctx, c, schedules, func(s *ent.Schedule) string { return s.TargetID })
}

// providerAddresses returns the address of each schedule's provider. A provider that uses its vendor's
// default address has none stored, so its id serves as the host.
func providerAddresses(
	ctx context.Context, c *ent.Client, schedules []*ent.Schedule, modelOf func(*ent.Schedule) string,
) (map[string]string, error) {
	ids := make([]string, len(schedules))
	for i, s := range schedules {
		ids[i] = modelOf(s)
	}
	models, err := c.Model.Query().Where(db.IDIn(ids)).Select(model.FieldProviderID).WithProvider().All(ctx)
	if err != nil {
		return nil, err
	}
	byModel := make(map[string]string, len(models))
	for _, m := range models {
		byModel[m.ID] = cmp.Or(m.Edges.Provider.BaseURL, "https://"+m.ProviderID)
	}
	addresses := make(map[string]string, len(schedules))
	for _, s := range schedules {
		addresses[s.ID] = byModel[modelOf(s)]
	}
	return addresses, nil
}
