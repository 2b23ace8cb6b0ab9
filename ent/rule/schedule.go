package rule

import (
	"belfry/ent"
	"belfry/ent/conversation"
	"belfry/ent/run"
	"belfry/ent/schedule"
)

var (
	scheduleRule = Shared()
	// runListedRule reaches every run of a schedule. Policy.Redact blanks the private ones.
	runListedRule = ChildOf(run.FieldScheduleID, schedule.Table, scheduleRule)
	// runRule reaches the runs whose content the viewer may see. It is the parent for whatever belongs to a run.
	runRule          = orBequeathed(unlessPrivate(runListedRule, Both(ofOwnSchedule, notBequeathed)))
	conversationRule = unlessPrivate(ChildOf(conversation.FieldScheduleID, schedule.Table, scheduleRule), ofOwnSchedule)
)

var scheduleRules = Table{
	ent.TypeSchedule:     scheduleRule,
	ent.TypeRun:          orBequeathed(runListedRule),
	ent.TypeStep:         ChildOf("run_id", run.Table, runRule),
	ent.TypeAttachment:   ChildOf("run_id", run.Table, runRule),
	ent.TypeConversation: conversationRule,
	ent.TypeMessage: unlessPrivate(ChildOf("conversation_id", conversation.Table, conversationRule),
		Both(Through("conversation_id", conversation.Table, ofOwnSchedule), notBequeathed)),
}
