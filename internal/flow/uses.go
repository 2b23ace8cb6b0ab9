package flow

import (
	"context"

	"belfry/ent"
	"belfry/internal/agent"
	"belfry/internal/db"
	"belfry/internal/flow/plan"
	"belfry/internal/i18n"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Uses implements target.Kind.
func (s *Service) Uses(ref target.Ref) []uses.Use {
	return []uses.Use{flowUse{Shared: uses.Shared{ID: ref.ID, Missing: i18n.Say(goneFlow)}, service: s}}
}

type flowUse struct {
	uses.Shared
	service *Service
}

// Parts implements uses.Composite.
func (u flowUse) Parts(ctx context.Context, c *ent.Client) ([]uses.Use, error) {
	row, err := db.OrNil(c.Flow.Get(ctx, u.ID))
	if row == nil {
		return nil, err
	}
	def, err := recast[stored](row.Steps)
	if err != nil {
		return []uses.Use{uses.Broken{Why: i18n.Say("The stored flow no longer holds: %v", err)}}, nil
	}
	if u.service.Box != nil {
		keepHeaders(def.Steps, u.service.secretHeaders(row))
	}
	var parts []uses.Use
	for _, step := range def.Steps {
		if step.Action.HTTP != nil {
			parts = append(parts, u.service.Calls.Obstacles(step.Action.HTTP, def.Trusted)...)
		}
		parts = append(parts, usesOfAction(row.ID, step.Action)...)
	}
	if u.service.Box == nil {
		// A restore has no key for the sealed headers, and asks only for sources.
		return parts, nil
	}
	for _, mention := range u.service.storedMentions(row) {
		parts = append(parts, uses.InPaths(mention.Path)...)
	}
	return parts, nil
}

func usesOfAction(flowID string, action plan.Action) []uses.Use {
	switch {
	case action.Model != nil:
		return []uses.Use{agent.ModelUse{ID: action.Model.ModelID}}
	case action.Agent != nil:
		return []uses.Use{agent.Use{ID: action.Agent.AgentID}}
	case action.HTTP != nil:
		return action.HTTP.Uses()
	case action.SQL != nil:
		return uses.Query(action.SQL.DatabaseID, action.SQL.Query)
	case action.Script != nil:
		return scriptCall(flowID, action.Script, func(template string) string { return template }).Uses()
	}
	return nil
}
