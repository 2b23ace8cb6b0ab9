package agent

import (
	"context"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Uses implements target.Kind.
func (Target) Uses(ref target.Ref) []uses.Use { return []uses.Use{Use{ID: ref.ID}} }

// Uses implements target.Kind.
func (ModelTarget) Uses(ref target.Ref) []uses.Use { return []uses.Use{ModelUse{ID: ref.ID}} }

// Use is the use of an agent.
type Use struct{ ID string }

// StoredID implements uses.Stored.
func (u Use) StoredID() string { return u.ID }

// Check implements uses.Use.
func (u Use) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	_, err := switchedOn(s.Client.Agent.Get(ctx, u.ID))
	return target.Obstacle(err)
}

// Parts implements uses.Composite.
func (u Use) Parts(ctx context.Context, c *ent.Client) ([]uses.Use, error) {
	agent, err := db.OrNil(c.Agent.Get(ctx, u.ID))
	if agent == nil {
		return nil, err
	}
	parts := []uses.Use{ModelUse{ID: agent.ModelID, ofAgent: true}}
	addSources := func(what string, ids []string) {
		missing := i18n.Of(tool.Gone(&tool.Job{Agent: agent}, what))
		for _, id := range ids {
			parts = append(parts, uses.Shared{ID: id, Missing: missing})
		}
	}
	addSources(i18n.Mark("a database"), agent.DatabaseIds)
	addSources(i18n.Mark("a knowledge base"), agent.KnowledgeBaseIds)
	for _, id := range agent.McpServerIds {
		missing := i18n.Of(tool.Gone(&tool.Job{Agent: agent}, i18n.Mark("an MCP server")))
		parts = append(parts, mcpclient.Use{Shared: uses.Shared{ID: id, Missing: missing}})
	}
	return parts, nil
}

// ModelUse is the use of a chat model.
type ModelUse struct {
	ID string
	// ofAgent says that the model need not be shared, because the right to an agent includes its model.
	ofAgent bool
}

// StoredID implements uses.Stored.
func (u ModelUse) StoredID() string { return u.ID }

// Check implements uses.Use.
func (u ModelUse) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	if u.ofAgent {
		ctx = access.System(ctx)
	}
	return target.Obstacle(inference.Usable(ctx, s.Client, u.ID))
}
