// Package conversation writes the steps of a run to its conversation, picks what a model
// sees of the earlier ones, and serves conversations to their readers.
package conversation

import (
	"context"
	"encoding/json"
	"time"

	"belfry/ent"
	"belfry/ent/message"
	"belfry/internal/api"
	"belfry/internal/conversation/transcript"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/target"
)

// Log is the conversation of one run. A nil Log writes nothing, as for the agent of a flow's step.
type Log struct {
	Attempt        *target.Attempt
	ConversationID string
}

// Open ties the run to its conversation.
func Open(ctx context.Context, a *target.Attempt) (*Log, error) {
	conversationID, err := transcript.Open(ctx, a)
	return &Log{Attempt: a, ConversationID: conversationID}, err
}

// Entry is a message on the way to a run's result. The engine writes the result itself.
type Entry struct {
	Role message.Role
	Text string
	// Call and Failed belong to a tool's result.
	Call   *api.MessageToolCall
	Failed bool
}

// Append stores a message, inside an attempt's Write.
func (l *Log) Append(_ context.Context, tx *db.Tx, e Entry) error {
	if l == nil {
		return nil
	}
	m := newMessage{Entry: e, id: id.New("msg"), conversationID: l.ConversationID, runID: l.Attempt.Run.ID}
	if e.Call != nil {
		detail, err := json.Marshal(e.Call)
		if err != nil {
			return err
		}
		m.detail = detail
	}
	tx.Publish(transcript.Changed(l.ConversationID))
	newMessages.Add(tx, m)
	return nil
}

// newMessage is an entry that waits to be inserted with the others of its transaction.
type newMessage struct {
	Entry
	id, conversationID, runID string
	detail                    json.RawMessage
}

var newMessages = &db.Batch[newMessage]{Rank: 1, Store: insertMessages}

// insertMessages marks a message as private if its run has become private by now.
func insertMessages(ctx context.Context, tx *db.Tx, messages []newMessage) error {
	var rows db.Rows
	for _, m := range messages {
		rows.Add(m.id, m.conversationID, m.runID, m.Role, db.Clean(m.Text), m.Failed, m.detail)
	}
	values := tx.Table("$1", "id text", "conversation text", "run text", "role text", "text text", "failed boolean", "detail json")
	_, err := tx.Exec(ctx, `INSERT INTO messages (id, conversation_id, run_id, role, text, failed, detail, private, created_at)
		SELECT v.*, (SELECT private FROM runs WHERE id = v.run), $2 FROM `+values+" v", rows, time.Now())
	return err
}

// ToolCall returns the call that a message answers, or nil.
func ToolCall(m *ent.Message) (call *api.MessageToolCall, err error) {
	if m.Role == message.RoleTOOL && len(m.Detail) > 0 {
		err = json.Unmarshal(m.Detail, &call)
	}
	return call, err
}
