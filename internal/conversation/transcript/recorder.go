package transcript

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/conversation"
	entrun "belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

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

// fallback returns the conversation for a run that opened none. If the conversation to reuse is gone or busy,
// that is the schedule's own.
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

// title returns the title that a run gives its conversation, or nil to keep the present one.
// A private run gives none, because a title could show its result to others.
func (rec Recorder) title(ctx context.Context, s *ent.Schedule, r *ent.Run) *string {
	ownTitle := r.ConversationID == OwnID(s.ID) || (r.ConversationID == id.Derive(prefix, r.ID) && s.TitleTemplate != "")
	if !ownTitle || r.Status != entrun.StatusCOMPLETED || !run.Regular(r) || r.Private || r.ReasonCode == target.NothingToReport {
		return nil
	}
	vars := target.VarsOf(s, r)
	vars.Named = variable.OfOwner(ctx, rec.DB, s)
	vars.Language = target.Language(s)
	vars.ChatURL = rec.PublicURL + "/c/" + r.ConversationID
	template := s.TitleTemplate
	if target.MetaOf(r).MiswordedBy(template, vars) {
		template = ""
	}
	figures, _ := run.Figures(r) // Belfry wrote them
	return new(db.Clean(figure.Mark(tmpl.Title(template, vars), figures)))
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
