package conversation

import (
	"context"
	"strings"
	"time"

	"belfry/ent"
	entconversation "belfry/ent/conversation"
	"belfry/ent/message"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/conversation/transcript"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

// Service serves conversations to their readers.
type Service struct {
	DB    *db.DB
	Runs  *run.Service
	Kinds target.Kinds
}

// Find returns those of the conversations that the viewer may read.
func (s *Service) Find(ctx context.Context, ids []string) ([]*ent.Conversation, error) {
	return s.DB.Read.Conversation.Query().Where(entconversation.IDIn(ids...)).All(ctx)
}

// Own returns the viewer's conversations, the last written first.
func (s *Service) Own(ctx context.Context, first *int, search string) ([]*ent.Conversation, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	if err := apperr.Text("search", search, apperr.MaxName); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, nil
	}
	return s.DB.Read.Conversation.Query().Where(entconversation.OwnerID(viewer.ID), entconversation.TitleContainsFold(search)).
		Order(ent.Desc(entconversation.FieldUpdatedAt, entconversation.FieldID)).Limit(size).All(ctx)
}

// Latest returns the newest conversation that each of the schedules started.
func (s *Service) Latest(ctx context.Context, scheduleIDs []string) ([]*ent.Conversation, error) {
	query := "SELECT MAX(id) FROM conversations WHERE " + s.DB.In("schedule_id", "$1") + " GROUP BY schedule_id"
	ids, err := s.DB.Strings(ctx, query, s.DB.List(scheduleIDs))
	if err != nil {
		return nil, err
	}
	return s.Find(ctx, ids)
}

// Messages returns a page of a conversation.
func (s *Service) Messages(ctx context.Context, id string, first *int, after *string, newestFirst bool) (*api.MessageConnection, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	cursor, err := api.ParseCursor(after, 1)
	if err != nil {
		return nil, err
	}
	order, past := ent.Asc, message.IDGT
	if newestFirst {
		order, past = ent.Desc, message.IDLT
	}
	query := s.DB.Read.Message.Query().Where(message.ConversationID(id)).Order(order(message.FieldID)).Limit(size + 1)
	if cursor != nil {
		query.Where(past(cursor[0]))
	}
	ids, err := query.Clone().IDs(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.DB.FitsPage(ctx, message.Table, message.FieldText, ids); err != nil {
		return nil, err
	}
	rows, err := query.All(ctx)
	page := &api.MessageConnection{}
	page.Nodes, page.PageInfo = api.Paginate(rows, size, func(m *ent.Message) string { return api.Cursor(m.ID) })
	return page, err
}

// ActiveRuns returns the runs that are going in the conversations, or about to.
func (s *Service) ActiveRuns(ctx context.Context, ids []string) ([]*ent.Run, error) {
	return s.Runs.Find(ctx, true, 0, unfinished(ids...))
}

func unfinished(ids ...string) run.Predicate {
	return entrun.And(entrun.FinishedAtIsNil(), entrun.ConversationIDIn(ids...))
}

// MayReply returns an error if the viewer may not ask a follow-up question in a conversation of that schedule.
// The answering run has the owner's rights, so a write grant is not enough.
func MayReply(ctx context.Context, kinds target.Kinds, s *ent.Schedule) error {
	viewer, err := access.User(ctx)
	switch {
	case err != nil:
		return err
	case s == nil || !viewer.Admin && viewer.ID != s.OwnerID:
		return apperr.Forbidden("only the schedule's owner or an admin may reply")
	case !kinds[s.TargetKind].Traits().Converses || s.TargetMissing:
		return apperr.Conflict("this conversation's schedule has no model or agent to answer")
	}
	return nil
}

// Reply starts the run that answers a follow-up question.
func (s *Service) Reply(ctx context.Context, id, text string) (*ent.Run, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Run, error) {
		c, err := access.ForRead(ctx, "conversation", tx.Conversation.Get, id)
		if err != nil {
			return nil, err
		}
		if err := tx.Lock(ctx, entschedule.Table, c.ScheduleID); err != nil {
			return nil, err
		}
		sch, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, c.ScheduleID)
		if err != nil {
			return nil, err
		}
		if err := MayReply(ctx, s.Kinds, sch); err != nil {
			return nil, err
		}
		if err := apperr.Text("text", text, schedule.MaxPrompt); err != nil {
			return nil, err
		}
		if strings.TrimSpace(text) == "" {
			return nil, apperr.Invalid("text", "must not be empty")
		}
		busy, err := tx.Run.Query().Where(unfinished(id)).Exist(access.System(ctx))
		if err != nil {
			return nil, err
		}
		if busy {
			return nil, apperr.Conflict("a run is still going in this conversation; reply when it has ended")
		}
		request := run.Request{ScheduleID: sch.ID, Origin: entrun.OriginFOLLOW_UP, Prompt: text, ConversationID: id}
		runs, err := s.Runs.Start(ctx, tx, request)
		if err != nil {
			return nil, err
		}
		return runs[0], nil
	})
}

// Changes turns what the bus carried about one conversation into what its subscriber is sent:
// nothing once they may no longer read it.
func (s *Service) Changes(ctx context.Context, changes []live.Change) ([]*api.ConversationChange, error) {
	readable, err := s.DB.Read.Conversation.Query().Where(entconversation.ID(changes[0].ID)).Exist(ctx)
	if err != nil || !readable {
		return nil, err
	}
	out := make([]*api.ConversationChange, len(changes))
	for i, change := range changes {
		out[i] = &api.ConversationChange{Draft: parseDraft(change.Data)}
	}
	return out, nil
}

// Delete removes a conversation with its messages, for its owner or an admin.
func (s *Service) Delete(ctx context.Context, id string) error {
	row, err := access.ForRead(ctx, "conversation", s.DB.Read.Conversation.Get, id)
	if err != nil {
		return err
	}
	if !access.Manages(ctx, row.OwnerID) {
		return apperr.Forbidden("only its owner or an admin may delete a conversation")
	}
	if err := s.requireUnused(ctx, id); err != nil {
		return err
	}
	if _, err := s.DB.Purge(ctx, message.Table, "SELECT id FROM messages WHERE conversation_id = $1", id); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		// A run may have started while the messages were deleted.
		if err := s.requireUnused(tx.Context(ctx), id); err != nil {
			return err
		}
		tx.Publish(transcript.Changed(id), run.ScheduleChanged(row.ScheduleID))
		return tx.Conversation.DeleteOneID(id).Exec(access.System(ctx))
	})
}

func (s *Service) requireUnused(ctx context.Context, id string) error {
	active, err := s.ActiveRuns(access.System(ctx), []string{id})
	if err != nil {
		return err
	}
	if len(active) > 0 {
		return apperr.Conflict("a run is writing to this conversation; wait for it, or cancel it")
	}
	reusing, err := s.DB.Strings(ctx, "SELECT name FROM schedules WHERE conversation_id = $1 LIMIT 1", id)
	if len(reusing) > 0 {
		return apperr.Conflict("the schedule “%s” writes to this conversation; give it another first", reusing[0])
	}
	return err
}

// Purge deletes the messages that are older than keep, and the conversations that this leaves empty and that no schedule names.
func (s *Service) Purge(ctx context.Context, keep time.Duration) (int, error) {
	before := time.Now().Add(-keep)
	deleted, err := s.DB.Purge(ctx, message.Table, "SELECT id FROM messages WHERE id < $1", id.At("msg", before))
	if err != nil {
		return deleted, err
	}
	_, err = s.DB.Purge(ctx, entconversation.Table, `SELECT id FROM conversations c WHERE updated_at < $1
		AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id)
		AND id NOT IN (SELECT conversation_id FROM schedules)
		AND id NOT IN (SELECT conversation_id FROM runs WHERE finished_at IS NULL)`, before)
	return deleted, err
}
