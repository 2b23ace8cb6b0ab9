// Package transcript chooses the conversation that a run writes to, and records there how the run ended.
package transcript

import (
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

// Open ties the run to its conversation, and returns the conversation's id. It also copies the schedule's level of effort
// to the conversation. Only a target that writes messages of its own needs to call it.
// It fails with conversation_forbidden or conversation_busy.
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
			busy, err := tx.Run.Query().Where(run.Going(), writesTo(opened), entrun.IDNEQ(a.Run.ID)).Exist(ctx)
			if err != nil {
				return err
			}
			if busy {
				return target.Fail(target.ConversationBusy, "The conversation to reuse has another run going.")
			}
		}
		if err := tie(ctx, tx); err != nil {
			return err
		}
		return tx.Flush(ctx)
	})
}

// writesTo matches the runs that write to a conversation.
func writesTo(c *ent.Conversation) run.Predicate {
	tied := entrun.ConversationID(c.ID)
	if c.ID != OwnID(c.ScheduleID) {
		return tied
	}
	// A run is tied to its schedule's own conversation only a moment after it starts.
	aboutToBeTied := entrun.And(
		entrun.ScheduleID(c.ScheduleID),
		entrun.ConversationID(""),
		entrun.OriginNotIn(run.Irregular...),
		entrun.HasScheduleWith(schedule.ConversationModeEQ(schedule.ConversationModeOWN)),
	)
	return entrun.Or(tied, aboutToBeTied)
}

// opening is a run that waits to be tied to its conversation, together with the others of its transaction.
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
		WHERE true ON CONFLICT (id) DO UPDATE SET effort = excluded.effort WHERE conversations.effort <> excluded.effort`,
		conversations, time.Now())
	if err != nil {
		return err
	}
	return tieRuns(ctx, tx, ties)
}}

// tieRuns stores the conversation of each run. A row of ties has a run's id and a conversation's id.
func tieRuns(ctx context.Context, tx *db.Tx, ties db.Rows) error {
	values := tx.Table("$1", "run text", "conversation text")
	_, err := tx.Exec(ctx, "UPDATE runs SET conversation_id = v.conversation FROM "+values+" v WHERE runs.id = v.run", ties)
	return err
}
