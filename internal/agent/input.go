package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/ent/knowledgebase"
	"belfry/ent/mcpserver"
	"belfry/ent/model"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/structured"
)

// apply checks an edit, and sets its fields in m. A field that is not given keeps its old value.
func apply(ctx context.Context, c *ent.Client, m *ent.AgentMutation, old *ent.Agent, in api.UpdateAgentInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	description := api.Or(in.Description, old.Description)
	if err := apperr.Text("description", description, maxDescription); err != nil {
		return err
	}
	instructions := api.Or(in.Instructions, old.Instructions)
	if err := apperr.Text("instructions", instructions, maxInstructions); err != nil {
		return err
	}
	steps := api.Or(in.MaxSteps, old.MaxSteps)
	timeout := api.Or(in.ApprovalTimeout, old.ApprovalTimeout)
	switch {
	case steps < 1:
		return apperr.Invalid("maxSteps", "must be at least 1")
	case steps > highestMaxSteps:
		return apperr.Limit("maxSteps", "is at most %d", highestMaxSteps)
	case timeout < minApprovalTimeout || timeout > maxApprovalTimeout:
		return apperr.Invalid("approvalTimeout", "must be from 1 second to 90 days")
	}
	// Someone who may edit the agent need not have its present model shared with them.
	if id := api.Or(in.ModelID, old.ModelID); id != old.ModelID || id == "" {
		if err := provider.CheckModel(ctx, c, "modelId", id, model.KindCHAT); err != nil {
			return err
		}
		m.SetModelID(id)
	}
	if effort, given := in.Effort.ValueOK(); given {
		m.SetEffort(provider.StoredEffort(api.Or(effort, api.EffortAuto)))
	}
	m.SetName(name)
	m.SetDescription(description)
	m.SetInstructions(instructions)
	m.SetMaxSteps(steps)
	m.SetApprovalTimeout(timeout)
	m.SetEnabled(api.Or(in.Enabled, old.Enabled))
	m.SetWebFetch(api.Or(in.WebFetch, old.WebFetch))
	m.SetCharts(api.Or(in.Charts, old.Charts))
	m.SetScheduleCreate(api.Or(in.ScheduleCreate, old.ScheduleCreate))
	databases := c.Database.Query().Where(database.IDIn(in.DatabaseIds...))
	if err := applySources(ctx, "databaseIds", in.DatabaseIds, old.DatabaseIds, m.SetDatabaseIds, databases.IDs); err != nil {
		return err
	}
	bases := c.KnowledgeBase.Query().Where(knowledgebase.IDIn(in.KnowledgeBaseIds...))
	err = applySources(ctx, "knowledgeBaseIds", in.KnowledgeBaseIds, old.KnowledgeBaseIds, m.SetKnowledgeBaseIds, bases.IDs)
	if err != nil {
		return err
	}
	servers := c.MCPServer.Query().Where(mcpserver.IDIn(in.McpServerIds...))
	if err := applySources(ctx, "mcpServerIds", in.McpServerIds, old.McpServerIds, m.SetMcpServerIds, servers.IDs); err != nil {
		return err
	}
	return applyToolChoice(m, old, in)
}

// applyToolChoice sets which tools of each MCP server the agent uses. If the edit gives no choices,
// the old ones are kept for the servers that the agent still has.
func applyToolChoice(m *ent.AgentMutation, old *ent.Agent, in api.UpdateAgentInput) error {
	servers, choices := in.McpServerIds, in.McpTools
	if servers == nil {
		servers = old.McpServerIds
	}
	if choices == nil {
		serverRemoved := func(c *api.AgentMcpTools) bool { return !slices.Contains(servers, c.McpServerID) }
		choices = slices.DeleteFunc(mcpclient.Choices(old), serverRemoved)
	}
	for i, c := range choices {
		field := fmt.Sprintf("mcpTools.%d.", i)
		switch {
		case !slices.Contains(servers, c.McpServerID):
			return apperr.Invalid(field+"mcpServerId", "is not one of the agent's MCP servers")
		case slices.ContainsFunc(choices[:i], func(other *api.AgentMcpTools) bool { return other.McpServerID == c.McpServerID }):
			return apperr.Invalid(field+"mcpServerId", "is given twice")
		case len(c.Names) == 0:
			return apperr.Invalid(field+"names", "needs at least one tool")
		}
		if err := apperr.Text(field+"names", strings.Join(c.Names, " "), maxInstructions); err != nil {
			return err
		}
	}
	if len(choices) == 0 {
		m.ClearMcpTools()
		return nil
	}
	encoded, err := json.Marshal(choices)
	m.SetMcpTools(encoded)
	return err
}

// applySources sets a list of ids, of which each new one must be readable. Nil keeps the old list.
func applySources(
	ctx context.Context, field string, ids, old []string, set func([]string), readable func(context.Context) ([]string, error),
) error {
	if ids == nil {
		return nil
	}
	if len(ids) > maxSources {
		return apperr.Limit(field, "has %d entries; the limit is %d", len(ids), maxSources)
	}
	allowed, err := readable(ctx)
	if err != nil {
		return err
	}
	unique := []string{}
	for _, id := range ids {
		if !slices.Contains(allowed, id) && !slices.Contains(old, id) {
			return apperr.Invalid(field, "names %s, which does not exist or is not shared with you", id)
		}
		if !slices.Contains(unique, id) {
			unique = append(unique, id)
		}
	}
	set(unique)
	return nil
}

func applySchema(m *ent.AgentMutation, schema json.RawMessage) error {
	if len(schema) == 0 || string(schema) == "null" {
		m.ClearOutputSchema()
		return nil
	}
	m.SetOutputSchema(schema)
	_, err := structured.Compile("outputSchema", schema)
	return err
}
