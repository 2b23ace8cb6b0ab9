package private

import (
	"context"

	"belfry/ent/conversation"
	"belfry/ent/message"
	"belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// Read marks a run and its conversation private. Call it before the run takes in a private message,
// memory or result; source names that for people. It fails the run while an edit waits for approval.
func Read(ctx context.Context, a *target.Attempt, source i18n.Text) error {
	return a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		if err := approved(tx.Context(ctx), a, i18n.Say("“%s” is private", source)); err != nil {
			return err
		}
		r, err := tx.Run.Query().Where(run.ID(a.Run.ID)).Select(run.FieldPrivate, run.FieldConversationID).Only(ctx)
		if err != nil {
			return err
		}
		if r.ConversationID != "" {
			tx.Publish(live.Change{Topic: live.TopicConversation, ID: r.ConversationID, Parent: r.ConversationID})
			if err := tx.Conversation.Update().Where(conversation.ID(r.ConversationID), conversation.Private(false)).SetPrivate(true).Exec(ctx); err != nil {
				return err
			}
		}
		if r.Private {
			return nil
		}
		tx.Publish(live.Change{Topic: live.TopicRun, ID: r.ID, Parent: a.Run.ScheduleID})
		if err := tx.Message.Update().Where(message.ConversationID(r.ConversationID), message.RunID(r.ID)).SetPrivate(true).Exec(ctx); err != nil {
			return err
		}
		return tx.Run.UpdateOneID(r.ID).SetPrivate(true).Exec(ctx)
	})
}

// ReadIf is Read for something that may not be private.
func ReadIf(ctx context.Context, a *target.Attempt, isPrivate bool, source i18n.Text) error {
	if !isPrivate {
		return nil
	}
	return Read(ctx, a, source)
}

// ReadSource is called before a run reads from a database, a knowledge base or an MCP server.
func ReadSource(ctx context.Context, a *target.Attempt, sourceID, name string, isPrivate bool) error {
	if isPrivate {
		return Read(ctx, a, i18n.Plain(name))
	}
	return noteUse(ctx, a, sourceID)
}

// IsPrivate reports whether a run has taken in something private so far.
func IsPrivate(ctx context.Context, a *target.Attempt) (private bool, err error) {
	if a.Untouched() {
		return a.Run.Private, nil
	}
	err = a.DB.QueryRow(ctx, "SELECT private FROM runs WHERE id = $1", a.Run.ID).Scan(&private)
	return private, err
}
