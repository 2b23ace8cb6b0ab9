package rule

import (
	"belfry/ent"
	"belfry/ent/conversation"
	"belfry/ent/run"
	"belfry/ent/schedule"
)

var (
	scheduleRule     = Shared()
	runRule          = ChildOf(run.FieldScheduleID, schedule.Table, scheduleRule)
	conversationRule = ChildOf(conversation.FieldScheduleID, schedule.Table, scheduleRule)
)

var scheduleRules = Table{
	ent.TypeSchedule:     scheduleRule,
	ent.TypeRun:          runRule,
	ent.TypeStep:         ChildOf("run_id", run.Table, runRule),
	ent.TypeAttachment:   ChildOf("run_id", run.Table, runRule),
	ent.TypeConversation: conversationRule,
	ent.TypeMessage:      ChildOf("conversation_id", conversation.Table, conversationRule),
}
