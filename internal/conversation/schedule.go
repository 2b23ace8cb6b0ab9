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

// Extension keeps where a schedule's results go.
var Extension = schedule.Extension{Prepare: prepare}

func prepare(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	row, in := e.Schedule, e.Input
	mode, id := row.ConversationMode, row.ConversationID
	switch named := api.Or(in.ConversationID, "") != ""; {
	case e.CopyOf != nil && e.CopyOf.OwnerID != row.OwnerID && mode == entschedule.ConversationModeEXISTING:
		// The conversation stays with the sender.
		mode = entschedule.ConversationModeOWN
	case named && in.ConversationMode == nil:
		mode = entschedule.ConversationModeEXISTING
	case named && mode != entschedule.ConversationModeEXISTING:
		return apperr.Invalid("conversationId", "goes only with the mode EXISTING")
	}
	if mode != entschedule.ConversationModeEXISTING {
		id = ""
	}
	if mode == entschedule.ConversationModeEXISTING && (e.Old == nil || e.Old.ConversationMode != mode || e.Old.ConversationID != id) {
		if owned, err := tx.Conversation.Query().Where(entconversation.ID(id), entconversation.OwnerID(row.OwnerID)).Exist(ctx); err != nil {
			return err
		} else if !owned {
			return apperr.Invalid("conversationId", "must be a conversation of the schedule's owner")
		}
	}
	row.ConversationMode, row.ConversationID = mode, id
	return nil
}
