// Package transcript chooses the conversation that a run writes to, and records there how the run ended.
package transcript

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/conversation"
	entrun "belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const prefix = "cnv"

// OwnID is the id of a schedule's own conversation, which exists from its first run on.
func OwnID(scheduleID string) string { return id.Derive(prefix, scheduleID) }

// Changed is the announcement that a conversation changed.
func Changed(conversationID string) live.Change {
	return live.Change{Topic: live.TopicConversation, ID: conversationID, Parent: conversationID}
}

// choose returns the id of a run's conversation, and whether that is one to be created when missing.
func choose(s *ent.Schedule, r *ent.Run) (conversationID string, own bool) {
	switch {
	case r.ConversationID != "":
		return r.ConversationID, false
	case r.Origin == entrun.OriginTEST || s.ConversationMode == schedule.ConversationModePER_RUN:
		return id.Derive(prefix, r.ID), true
	case s.ConversationMode == schedule.ConversationModeEXISTING:
		return s.ConversationID, false
	}
	return OwnID(s.ID), true
}

// Open returns the attempt's conversation, and ties the run to it. Only a target that writes
// messages of its own needs it. It fails with conversation_forbidden or conversation_busy.
func Open(ctx context.Context, a *target.Attempt) (opened *ent.Conversation, err error) {
	conversationID, own := choose(a.Schedule, a.Run)
	err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) (err error) {
		if own {
			var rows db.Rows
			rows.Add(conversationID, a.Schedule.OwnerID, a.Schedule.ID, a.Schedule.Name)
			if err := create(ctx, tx, rows); err != nil {
				return err
			}
		}
		if err := tx.Lock(ctx, conversation.Table, conversationID); err != nil {
			return err
		}
		if opened, err = tx.Conversation.Get(ctx, conversationID); ent.MaskNotFound(err) != nil {
			return err
		}
		if opened == nil || (opened.ScheduleID != a.Schedule.ID && opened.OwnerID != a.Schedule.OwnerID) {
			return target.Fail(target.ConversationForbidden, "The conversation to reuse is gone, or belongs to someone else.")
		}
		if !own && a.Run.ConversationID == "" {
			busy, err := tx.Run.Query().Where(run.Going(), entrun.ConversationID(conversationID), entrun.IDNEQ(a.Run.ID)).Exist(ctx)
			if err != nil {
				return err
			}
			if busy {
				return target.Fail(target.ConversationBusy, "The conversation to reuse has another run going.")
			}
		}
		tx.Publish(run.Changed(a.Run), Changed(conversationID))
		_, err = tx.Exec(ctx, "UPDATE runs SET conversation_id = $2 WHERE id = $1", a.Run.ID, conversationID)
		return err
	})
	return opened, err
}

// create stores those conversations that do not exist yet. A row is id, owner, schedule and title.
func create(ctx context.Context, tx *db.Tx, rows db.Rows) error {
	_, err := tx.Exec(ctx, `INSERT INTO conversations (id, owner_id, schedule_id, title, created_at, updated_at)
		SELECT v.*, $2, $2 FROM `+tx.Table("$1", "id text", "owner text", "schedule text", "title text")+` v
		WHERE true ON CONFLICT DO NOTHING`, rows, time.Now())
	return err
}

// Recorder is the run.Observer that appends each result, or the reason why there is none, to its
// conversation. It must be the first observer, as it sets the run's ConversationID.
type Recorder struct{ PublicURL string }

// RunsEnded implements run.Observer.
func (rec Recorder) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var conversations, messages, ties db.Rows
	touched := map[string]bool{}
	// From the last to the first, so that the latest run of a conversation gives it its title.
	for i := len(ended) - 1; i >= 0; i-- {
		s, r := ended[i].Schedule, ended[i].Run
		if r.Attempts == 0 {
			continue
		}
		if r.ConversationID == "" {
			conversationID, err := fallback(ctx, tx, s, r)
			if err != nil {
				return err
			}
			r.ConversationID = conversationID
			ties.Add(r.ID, conversationID)
		}
		if !touched[r.ConversationID] {
			touched[r.ConversationID] = true
			newTitle := rec.title(s, r)
			conversations.Add(r.ConversationID, s.OwnerID, s.ID, newTitle, s.Name)
			tx.Publish(Changed(r.ConversationID))
		}
	}
	for _, e := range ended {
		if r := e.Run; r.Attempts > 0 {
			text := r.ReasonMessage
			if r.Result != nil && *r.Result != "" {
				text = *r.Result
			}
			messages.Add(id.New("msg"), r.ConversationID, r.ID, text, r.Status != entrun.StatusCOMPLETED, r.Private)
		}
	}
	return store(ctx, tx, conversations, messages, ties)
}

// fallback is the conversation of a run that opened none. When the one to reuse is out of reach, it is the schedule's own.
func fallback(ctx context.Context, tx *db.Tx, s *ent.Schedule, r *ent.Run) (string, error) {
	conversationID, own := choose(s, r)
	if own {
		return conversationID, nil
	}
	usable, err := tx.Conversation.Query().Where(conversation.ID(conversationID), conversation.OwnerID(s.OwnerID)).Exist(ctx)
	if !usable || r.ReasonCode == target.ConversationBusy {
		conversationID = OwnID(s.ID)
	}
	return conversationID, err
}

// title is what a run calls its conversation; nil leaves the title as it is. A private result must not show in one.
func (rec Recorder) title(s *ent.Schedule, r *ent.Run) *string {
	ownTitle := r.ConversationID == OwnID(s.ID) || (r.ConversationID == id.Derive(prefix, r.ID) && s.TitleTemplate != "")
	if !ownTitle || r.Status != entrun.StatusCOMPLETED || !run.Regular(r) || r.Private || r.ReasonCode == target.NothingToReport {
		return nil
	}
	vars := target.VarsOf(s, r)
	vars.ChatURL = rec.PublicURL + "/c/" + r.ConversationID
	return new(db.Clean(tmpl.Title(s.TitleTemplate, vars)))
}

func store(ctx context.Context, tx *db.Tx, conversations, messages, ties db.Rows) error {
	if len(messages) == 0 {
		return nil
	}
	now := time.Now()
	_, err := tx.Exec(ctx, `INSERT INTO conversations (id, owner_id, schedule_id, title, created_at, updated_at)
		SELECT v.id, v.owner, v.schedule, COALESCE(v.title, (SELECT c.title FROM conversations c WHERE c.id = v.id), v.name), $2, $2
		FROM `+tx.Table("$1", "id text", "owner text", "schedule text", "title text", "name text")+` v
		WHERE true ON CONFLICT (id) DO UPDATE SET title = excluded.title, updated_at = excluded.updated_at`, conversations, now)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO messages (id, conversation_id, run_id, text, failed, private, role, final, created_at)
		SELECT v.*, 'ASSISTANT', true, $2
		FROM `+tx.Table("$1", "id text", "conversation text", "run text", "text text", "failed boolean", "private boolean")+` v`, messages, now)
	if err != nil || len(ties) == 0 {
		return err
	}
	_, err = tx.Exec(ctx, "UPDATE runs SET conversation_id = v.conversation FROM "+tx.Table("$1", "run text", "conversation text")+" v WHERE runs.id = v.run", ties)
	return err
}
