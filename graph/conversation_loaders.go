package graph

import (
	"context"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/conversation/transcript"
	"belfry/internal/db/live"
)

func (r *Resolver) loadActiveRun(ctx context.Context, conversationID string) (*ent.Run, error) {
	return loader.Row(ctx, "active runs", conversationID, func(r *ent.Run) string { return r.ConversationID }, r.Conversations.ActiveRuns)
}

func (r *Resolver) loadConversation(ctx context.Context, id string) (*ent.Conversation, error) {
	return loader.Row(ctx, "conversations", id, func(c *ent.Conversation) string { return c.ID }, r.Conversations.Find)
}

func (r *Resolver) loadConversationOf(ctx context.Context, s *ent.Schedule) (*ent.Conversation, error) {
	switch s.ConversationMode {
	case entschedule.ConversationModeEXISTING:
		return r.loadConversation(ctx, s.ConversationID)
	case entschedule.ConversationModePER_RUN:
		return loader.Row(ctx, "latest conversations", s.ID, func(c *ent.Conversation) string { return c.ScheduleID }, r.Conversations.Latest)
	}
	return r.loadConversation(ctx, transcript.OwnID(s.ID))
}

func (r *Resolver) followConversation(ctx context.Context, id string) (<-chan *api.ConversationChange, error) {
	if _, err := access.ForRead(ctx, "conversation", r.DB.Read.Conversation.Get, id); err != nil {
		return nil, err
	}
	return follow(ctx, r.DB.Bus.Subscribe(ctx, live.TopicConversation, id), r.Conversations.Changes), nil
}
