package graph

import (
	"context"
	"fmt"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/agent"
	"belfry/internal/api"
	"belfry/internal/approval"
	"belfry/internal/budget"
	"belfry/internal/conversation"
	"belfry/internal/db"
	"belfry/internal/inference"
	"belfry/internal/live"
	"belfry/internal/load"
	"belfry/internal/provider"
	"belfry/internal/transcript"
	"belfry/internal/trial"
)

// AgentServices are the services behind providers, agents, conversations, approvals and budgets.
type AgentServices struct {
	Providers     *provider.Service
	Inference     *inference.Service
	Agents        *agent.Service
	AgentRunner   *agent.Runner
	Conversations *conversation.Service
	Approvals     *approval.Service
	Budgets       *budget.Service
	Trials        *trial.Service
}

func (r *Resolver) loadModel(ctx context.Context, id string) (*ent.Model, error) {
	return load.Row(ctx, "models", id, func(m *ent.Model) string { return m.ID }, r.Providers.FindModels)
}

func (r *Resolver) loadModelsOf(ctx context.Context, providerID string) ([]*ent.Model, error) {
	return load.Many(ctx, "models of providers", providerID, func(m *ent.Model) string { return m.ProviderID }, r.Providers.ModelsOf)
}

// loadRunByID returns nil for a run that the viewer may not read.
func (r *Resolver) loadRunByID(ctx context.Context, id string) (*ent.Run, error) {
	detail := runDetail(ctx)
	return load.Row(ctx, fmt.Sprint("runs by id ", detail), id, func(r *ent.Run) string { return r.ID },
		func(ctx context.Context, ids []string) ([]*ent.Run, error) {
			return r.Runs.Find(ctx, detail, 0, db.IDIn(ids))
		})
}

func (r *Resolver) loadActiveRun(ctx context.Context, conversationID string) (*ent.Run, error) {
	return load.Row(ctx, "active runs", conversationID, func(r *ent.Run) string { return r.ConversationID }, r.Conversations.ActiveRuns)
}

func (r *Resolver) loadConversation(ctx context.Context, id string) (*ent.Conversation, error) {
	return load.Row(ctx, "conversations", id, func(c *ent.Conversation) string { return c.ID }, r.Conversations.Find)
}

func (r *Resolver) loadConversationOf(ctx context.Context, s *ent.Schedule) (*ent.Conversation, error) {
	switch s.ConversationMode {
	case entschedule.ConversationModeEXISTING:
		return r.loadConversation(ctx, s.ConversationID)
	case entschedule.ConversationModePER_RUN:
		return load.Row(ctx, "latest conversations", s.ID, func(c *ent.Conversation) string { return c.ScheduleID }, r.Conversations.Latest)
	}
	return r.loadConversation(ctx, transcript.OwnID(s.ID))
}

func (r *Resolver) followConversation(ctx context.Context, id string) (<-chan *api.ConversationChange, error) {
	if _, err := access.ForRead(ctx, "conversation", r.DB.Read.Conversation.Get, id); err != nil {
		return nil, err
	}
	return follow(ctx, r.DB.Bus.Subscribe(ctx, live.TopicConversation, id), r.Conversations.Changes), nil
}
