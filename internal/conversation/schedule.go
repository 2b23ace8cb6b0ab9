package conversation

import (
	"context"

	entconversation "belfry/ent/conversation"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
)

// Extension checks and stores which conversation a schedule writes to.
var Extension = schedule.Extension{Prepare: prepare}

func prepare(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	row, in := e.Schedule, e.Input
	mode, id := row.ConversationMode, row.ConversationID
	named := api.Or(in.ConversationID, "") != ""
	switch {
	case e.CopyOf != nil && e.CopyOf.OwnerID != row.OwnerID && mode == entschedule.ConversationModeEXISTING:
		// A copy for another user must not write to the sender's conversation.
		mode = entschedule.ConversationModeOWN
	case named && in.ConversationMode == nil:
		mode = entschedule.ConversationModeEXISTING
	case named && mode != entschedule.ConversationModeEXISTING:
		return apperr.Invalid("conversationId", "goes only with the mode EXISTING")
	}
	if mode != entschedule.ConversationModeEXISTING {
		id = ""
	}
	changed := e.Old == nil || e.Old.ConversationMode != mode || e.Old.ConversationID != id
	if mode == entschedule.ConversationModeEXISTING && changed {
		owned, err := tx.Conversation.Query().Where(entconversation.ID(id), entconversation.OwnerID(row.OwnerID)).Exist(ctx)
		if err != nil {
			return err
		}
		if !owned {
			return apperr.Invalid("conversationId", "must be a conversation of the schedule's owner")
		}
	}
	row.ConversationMode, row.ConversationID = mode, id
	return nil
}
