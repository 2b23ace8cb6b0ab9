// Package agent keeps agents, and works a prompt with one: the loop of model calls and tool calls,
// its supervision and its checks. It also holds the two targets that run that loop, model and agent.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"belfry/ent"
	entagent "belfry/ent/agent"
	"belfry/ent/database"
	"belfry/ent/knowledgebase"
	"belfry/ent/mcpserver"
	"belfry/ent/model"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/agent/mcpclient"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/approval"
	"belfry/internal/db"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/structured"
	"belfry/internal/private"
	"belfry/internal/schedule"
)

// The limits of an agent. Texts are in characters.
const (
	maxDescription     = 2000
	maxInstructions    = 100_000
	maxSources         = 50
	defaultMaxSteps    = 50
	highestMaxSteps    = 500
	minApprovalTimeout = time.Second
	maxApprovalTimeout = 90 * 24 * time.Hour
)

// Service manages agents.
type Service struct{ DB *db.DB }

// List returns the agents that the viewer may read, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Agent, error) {
	return s.DB.Read.Agent.Query().Order(db.ByName, entagent.ByID()).All(ctx)
}

// Create makes an agent that belongs to the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateAgentInput) (*ent.Agent, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Agent, error) {
		create := tx.Agent.Create().SetOwnerID(viewer.ID)
		defaults := &ent.Agent{Enabled: true, MaxSteps: defaultMaxSteps, ApprovalTimeout: approval.DefaultTimeout}
		err := cmp.Or(applySchema(create.Mutation(), in.OutputSchema), apply(ctx, tx.Client, create.Mutation(), defaults, api.UpdateAgentInput{
			Name: &in.Name, Description: in.Description, Enabled: in.Enabled, ModelID: &in.ModelID, Instructions: in.Instructions,
			Effort: graphql.OmittableOf(in.Effort), MaxSteps: in.MaxSteps, ApprovalTimeout: in.ApprovalTimeout,
			DatabaseIds: in.DatabaseIds, KnowledgeBaseIds: in.KnowledgeBaseIds, McpServerIds: in.McpServerIds, McpTools: in.McpTools,
			WebFetch: in.WebFetch, Charts: in.Charts, ScheduleCreate: in.ScheduleCreate,
		}))
		if err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// Update edits an agent.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateAgentInput) (*ent.Agent, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Agent, error) {
		old, err := access.ForWrite(ctx, "agent", tx.Agent.Get, id)
		if err != nil {
			return nil, err
		}
		update, before := tx.Agent.UpdateOne(old), executed(old)
		if v := access.From(ctx); v != nil && !v.Admin && v.ID != old.OwnerID {
			offerSourcesAnew(old, &in)
		}
		if err := apply(ctx, tx.Client, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		if schema, given := in.OutputSchema.ValueOK(); given {
			if err := applySchema(update.Mutation(), schema); err != nil {
				return nil, err
			}
		}
		saved, err := update.Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, private.Record(ctx, tx, id, 0, private.Diff(before, executed(saved)))
	})
}

// executed is what an edit can change about the runs of an agent.
func executed(a *ent.Agent) private.Fields {
	fields := private.Fields{
		"instructions": a.Instructions, "modelId": a.ModelID, "outputSchema": a.OutputSchema, "webFetch": a.WebFetch, "charts": a.Charts,
		"scheduleCreate": a.ScheduleCreate, "databaseIds": a.DatabaseIds, "knowledgeBaseIds": a.KnowledgeBaseIds, "mcpServerIds": a.McpServerIds,
	}
	if len(a.McpTools) > 0 {
		fields["mcpTools"] = a.McpTools
	}
	return fields
}

// offerSourcesAnew has an edit name all of the agent's sources as if they were new. Someone who
// could change its instructions without being able to read them could have it tell what they hold.
func offerSourcesAnew(old *ent.Agent, in *api.UpdateAgentInput) {
	for given, stored := range map[*[]string]*[]string{
		&in.DatabaseIds: &old.DatabaseIds, &in.KnowledgeBaseIds: &old.KnowledgeBaseIds, &in.McpServerIds: &old.McpServerIds,
	} {
		if *given == nil {
			*given = *stored
		}
		*stored = nil
	}
}

// Delete removes an agent.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "agent", tx.Agent.Get, id); err != nil {
			return err
		}
		if err := schedule.TargetGone(ctx, tx, entschedule.TargetKindAGENT, id); err != nil {
			return err
		}
		return tx.Agent.DeleteOneID(id).Exec(ctx)
	})
}

func apply(ctx context.Context, c *ent.Client, m *ent.AgentMutation, old *ent.Agent, in api.UpdateAgentInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	description, instructions := api.Or(in.Description, old.Description), api.Or(in.Instructions, old.Instructions)
	err = cmp.Or(err, apperr.Text("description", description, maxDescription), apperr.Text("instructions", instructions, maxInstructions))
	steps, timeout := api.Or(in.MaxSteps, old.MaxSteps), api.Or(in.ApprovalTimeout, old.ApprovalTimeout)
	switch {
	case err != nil:
		return err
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
	return cmp.Or(
		applySources(ctx, "databaseIds", in.DatabaseIds, old.DatabaseIds, m.SetDatabaseIds,
			c.Database.Query().Where(database.IDIn(in.DatabaseIds...)).IDs),
		applySources(ctx, "knowledgeBaseIds", in.KnowledgeBaseIds, old.KnowledgeBaseIds, m.SetKnowledgeBaseIds,
			c.KnowledgeBase.Query().Where(knowledgebase.IDIn(in.KnowledgeBaseIds...)).IDs),
		applySources(ctx, "mcpServerIds", in.McpServerIds, old.McpServerIds, m.SetMcpServerIds,
			c.MCPServer.Query().Where(mcpserver.IDIn(in.McpServerIds...)).IDs),
		applyToolChoice(m, old, in),
	)
}

// applyToolChoice keeps the choices of the servers that the agent still has.
func applyToolChoice(m *ent.AgentMutation, old *ent.Agent, in api.UpdateAgentInput) error {
	servers, choices := in.McpServerIds, in.McpTools
	if servers == nil {
		servers = old.McpServerIds
	}
	if choices == nil {
		choices = slices.DeleteFunc(mcpclient.Choices(old), func(c *api.AgentMcpTools) bool { return !slices.Contains(servers, c.McpServerID) })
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
func applySources(ctx context.Context, field string, ids, old []string, set func([]string), readable func(context.Context) ([]string, error)) error {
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
