// Package agent stores agents and runs them: the loop of model calls and tool calls, with its approvals
// and checks. It also has the two targets that run that loop, model and agent.
package agent

import (
	"context"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"belfry/ent"
	entagent "belfry/ent/agent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/approval"
	"belfry/internal/db"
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
		if err := applySchema(create.Mutation(), in.OutputSchema); err != nil {
			return nil, err
		}
		err := apply(ctx, tx.Client, create.Mutation(), defaults, api.UpdateAgentInput{
			Name: &in.Name, Description: in.Description, Enabled: in.Enabled, ModelID: &in.ModelID, Instructions: in.Instructions,
			Effort: graphql.OmittableOf(in.Effort), MaxSteps: in.MaxSteps, ApprovalTimeout: in.ApprovalTimeout,
			DatabaseIds: in.DatabaseIds, KnowledgeBaseIds: in.KnowledgeBaseIds, McpServerIds: in.McpServerIds, McpTools: in.McpTools,
			WebFetch: in.WebFetch, Charts: in.Charts, ScheduleCreate: in.ScheduleCreate,
		})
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
		update := tx.Agent.UpdateOne(old)
		before := executed(old)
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

// executed returns the fields of an agent that decide what its runs do.
func executed(a *ent.Agent) private.Fields {
	fields := private.Fields{
		"instructions":     a.Instructions,
		"modelId":          a.ModelID,
		"outputSchema":     a.OutputSchema,
		"webFetch":         a.WebFetch,
		"charts":           a.Charts,
		"scheduleCreate":   a.ScheduleCreate,
		"databaseIds":      a.DatabaseIds,
		"knowledgeBaseIds": a.KnowledgeBaseIds,
		"mcpServerIds":     a.McpServerIds,
	}
	if len(a.McpTools) > 0 {
		fields["mcpTools"] = a.McpTools
	}
	return fields
}

// offerSourcesAnew makes an edit name all of the agent's sources as if they were new, so that the editor must
// be able to read each. Otherwise an editor could change the instructions to make the agent reveal a source.
func offerSourcesAnew(old *ent.Agent, in *api.UpdateAgentInput) {
	if in.DatabaseIds == nil {
		in.DatabaseIds = old.DatabaseIds
	}
	if in.KnowledgeBaseIds == nil {
		in.KnowledgeBaseIds = old.KnowledgeBaseIds
	}
	if in.McpServerIds == nil {
		in.McpServerIds = old.McpServerIds
	}
	old.DatabaseIds = nil
	old.KnowledgeBaseIds = nil
	old.McpServerIds = nil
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
