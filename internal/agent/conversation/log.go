// Package conversation writes the steps of a run to its conversation, picks what a model
// sees of the earlier ones, and serves conversations to their readers.
package conversation

import (
	"context"
	"encoding/json"

	"belfry/ent"
	"belfry/ent/message"
	"belfry/internal/agent/conversation/transcript"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/target"
)

// Log is the conversation of one run. A nil Log writes nothing, as for the agent of a flow's step.
type Log struct {
	Attempt        *target.Attempt
	ConversationID string
}

// Open ties the run to its conversation, and writes the schedule's level of effort to that; auto clears the level.
func Open(ctx context.Context, a *target.Attempt) (*Log, error) {
	opened, err := transcript.Open(ctx, a)
	if err != nil {
		return nil, err
	}
	if opened.Effort != a.Schedule.Effort {
		err = a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
			return tx.Conversation.UpdateOneID(opened.ID).SetEffort(a.Schedule.Effort).Exec(ctx)
		})
	}
	return &Log{Attempt: a, ConversationID: opened.ID}, err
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
func (l *Log) Append(ctx context.Context, tx *db.Tx, e Entry) error {
	if l == nil {
		return nil
	}
	// A tool may have made the run private since the attempt began.
	var private bool
	if err := tx.QueryRow(ctx, `SELECT private FROM runs WHERE id = $1`, l.Attempt.Run.ID).Scan(&private); err != nil {
		return err
	}
	create := tx.Message.Create().SetConversationID(l.ConversationID).SetRunID(l.Attempt.Run.ID).
		SetRole(e.Role).SetText(db.Clean(e.Text)).SetFailed(e.Failed).SetPrivate(private)
	if e.Call != nil {
		detail, err := json.Marshal(e.Call)
		if err != nil {
			return err
		}
		create.SetDetail(detail)
	}
	tx.Publish(transcript.Changed(l.ConversationID))
	return create.Exec(ctx)
}

// ToolCall returns the call that a message answers, or nil.
func ToolCall(m *ent.Message) (call *api.MessageToolCall, err error) {
	if m.Role == message.RoleTOOL && len(m.Detail) > 0 {
		err = json.Unmarshal(m.Detail, &call)
	}
	return call, err
}
