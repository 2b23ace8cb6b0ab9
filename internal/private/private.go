// Package private keeps what runs read from private sources with the owner of their schedule.
//
// ent/rule hides a run once it is marked. This package does the marking, and stops someone who
// may edit another's schedule from turning it on that owner's private sources.
package private

import (
	"context"

	"belfry/ent/conversation"
	"belfry/ent/message"
	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/user"
	"belfry/internal/db"
	"belfry/internal/live"
	"belfry/internal/target"
)

// Refused is the reason code of a run that may not read a private source.
const Refused = "private_source_refused"

// Read marks a run and its conversation private. Call it before the run reads from a private
// source, or takes in a private message, memory or result; source names that for people. It fails
// the run when someone other than the owner or an admin wrote what the run is told to do.
func Read(ctx context.Context, a *target.Attempt, source string) error {
	return a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		// The stored schedule counts too: notifications are read when the run ends, and may have been changed since it began.
		if steered, err := tx.Schedule.Query().Where(schedule.ID(a.Schedule.ID), schedule.SteeredByNEQ("")).Exist(ctx); err != nil {
			return err
		} else if steered || a.Schedule.SteeredBy != "" {
			return target.Fail(Refused, "“%s” is private, and someone else has changed this schedule. Its owner must approve the change first.", source)
		}
		r, err := tx.Run.Query().Where(run.ID(a.Run.ID)).Select(run.FieldPrivate, run.FieldConversationID).Only(ctx)
		if err != nil {
			return err
		}
		if foreign, err := askedByOther(ctx, tx, a); err != nil {
			return err
		} else if foreign {
			return target.Fail(Refused, "“%s” is private, so only the schedule's owner may ask about it.", source)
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

// ReadIf is Read for a source that may not be private.
func ReadIf(ctx context.Context, a *target.Attempt, isPrivate bool, source string) error {
	if !isPrivate {
		return nil
	}
	return Read(ctx, a, source)
}

// askedByOther reports whether the run has a prompt of its own, as a reply does, from someone who is neither owner nor admin.
func askedByOther(ctx context.Context, tx *db.Tx, a *target.Attempt) (bool, error) {
	if a.Run.Prompt == "" || a.Run.TriggeredBy != run.TriggeredByUSER || a.Run.ActorID == a.Schedule.OwnerID {
		return false, nil
	}
	admin, err := tx.User.Query().Where(user.ID(a.Run.ActorID), user.Admin(true)).Exist(ctx)
	return !admin, err
}
