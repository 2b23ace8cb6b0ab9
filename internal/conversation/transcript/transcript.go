// Package transcript chooses the conversation that a run writes to, and records there how the run ended.
package transcript

import (
	"cmp"
	"context"
	"time"

	"github.com/samber/lo"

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
	"belfry/internal/variable"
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
	case r.Origin == entrun.OriginTEST || r.Origin == entrun.OriginPART || s.ConversationMode == schedule.ConversationModePER_RUN:
		return id.Derive(prefix, r.ID), true
	case s.ConversationMode == schedule.ConversationModeEXISTING:
		return s.ConversationID, false
	}
	return OwnID(s.ID), true
}

// Open ties the run to its conversation, writes the schedule's level of effort to that, and returns its id. Only a target
// that writes messages of its own needs it. It fails with conversation_forbidden or conversation_busy.
func Open(ctx context.Context, a *target.Attempt) (string, error) {
	conversationID, own := choose(a.Schedule, a.Run)
	tie := func(_ context.Context, tx *db.Tx) error {
		tx.Publish(run.Changed(a.Run), Changed(conversationID))
		openings.Add(tx, opening{conversationID, a})
		return nil
	}
	if own {
		a.Later(tie)
		return conversationID, nil
	}
	return conversationID, a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		if err := tx.Lock(ctx, conversation.Table, conversationID); err != nil {
			return err
		}
		opened, err := tx.Conversation.Get(ctx, conversationID)
		if ent.MaskNotFound(err) != nil {
			return err
		}
		if opened == nil || (opened.ScheduleID != a.Schedule.ID && opened.OwnerID != a.Schedule.OwnerID) {
			return target.Fail(target.ConversationForbidden, "The conversation to reuse is gone, or belongs to someone else.")
		}
		if a.Run.ConversationID == "" {
			using := entrun.ConversationID(conversationID)
			if conversationID == OwnID(opened.ScheduleID) {
				// A run is tied to its schedule's own conversation a moment after it starts.
				using = entrun.Or(using, entrun.And(entrun.ScheduleID(opened.ScheduleID), entrun.ConversationID(""), entrun.OriginNotIn(run.Irregular...),
					entrun.HasScheduleWith(schedule.ConversationModeEQ(schedule.ConversationModeOWN))))
			}
			busy, err := tx.Run.Query().Where(run.Going(), using, entrun.IDNEQ(a.Run.ID)).Exist(ctx)
			if err != nil {
				return err
			}
			if busy {
				return target.Fail(target.ConversationBusy, "The conversation to reuse has another run going.")
			}
		}
		return cmp.Or(tie(ctx, tx), tx.Flush(ctx))
	})
}

type opening struct {
	conversationID string
	*target.Attempt
}

var openings = &db.Batch[opening]{Store: func(ctx context.Context, tx *db.Tx, items []opening) error {
	var conversations, ties db.Rows
	for _, o := range lo.UniqBy(items, func(o opening) string { return o.conversationID }) {
		conversations.Add(o.conversationID, o.Schedule.OwnerID, o.Schedule.ID, o.Schedule.Name, o.Schedule.Effort)
	}
	for _, o := range items {
		ties.Add(o.Run.ID, o.conversationID)
	}
	_, err := tx.Exec(ctx, `INSERT INTO conversations (id, owner_id, schedule_id, title, effort, created_at, updated_at)
		SELECT v.*, $2, $2 FROM `+tx.Table("$1", "id text", "owner text", "schedule text", "title text", "effort text")+` v
		WHERE true ON CONFLICT (id) DO UPDATE SET effort = excluded.effort WHERE conversations.effort <> excluded.effort`, conversations, time.Now())
	return cmp.Or(err, tieRuns(ctx, tx, ties))
}}

// tieRuns takes rows of a run and its conversation.
func tieRuns(ctx context.Context, tx *db.Tx, ties db.Rows) error {
	_, err := tx.Exec(ctx, "UPDATE runs SET conversation_id = v.conversation FROM "+tx.Table("$1", "run text", "conversation text")+" v WHERE runs.id = v.run", ties)
	return err
}

// Recorder is the run.Observer that appends each result, or the reason why there is none, to its
// conversation. It must be the first observer, as it sets the run's ConversationID.
type Recorder struct {
	DB        *db.DB
	PublicURL string
}

// RunsEnded implements run.Observer.
func (rec Recorder) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var conversations, messages, ties db.Rows
	touched := map[string]bool{}
	// From the last to the first, so that the latest run of a conversation gives it its title.
	for i := len(ended) - 1; i >= 0; i-- {
		s, r := ended[i].Schedule, ended[i].Run
		if !leavesMessage(r) {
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
			newTitle := rec.title(tx.Context(ctx), s, r)
			conversations.Add(r.ConversationID, s.OwnerID, s.ID, newTitle, s.Name)
			tx.Publish(Changed(r.ConversationID))
		}
	}
	for _, e := range ended {
		if r := e.Run; leavesMessage(r) {
			text := r.ReasonMessage.In(target.Language(e.Schedule))
			if r.Result != nil && *r.Result != "" {
				text = *r.Result
			}
			messages.Add(id.New("msg"), r.ConversationID, r.ID, text, r.Status != entrun.StatusCOMPLETED, r.Private)
		}
	}
	return store(ctx, tx, conversations, messages, ties)
}

func leavesMessage(r *ent.Run) bool {
	return r.Attempts > 0 && r.ReasonCode != target.Quiet && r.Status != entrun.StatusMISSED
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
func (rec Recorder) title(ctx context.Context, s *ent.Schedule, r *ent.Run) *string {
	ownTitle := r.ConversationID == OwnID(s.ID) || (r.ConversationID == id.Derive(prefix, r.ID) && s.TitleTemplate != "")
	if !ownTitle || r.Status != entrun.StatusCOMPLETED || !run.Regular(r) || r.Private || r.ReasonCode == target.NothingToReport {
		return nil
	}
	vars := target.VarsOf(s, r)
	vars.Named, vars.Language = variable.OfOwner(ctx, rec.DB, s), target.Language(s)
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
	return tieRuns(ctx, tx, ties)
}
