package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/alert"
	"belfry/ent/approval"
	"belfry/ent/conversation"
	"belfry/ent/dashboardlink"
	"belfry/ent/delivery"
	"belfry/ent/device"
	"belfry/ent/document"
	"belfry/ent/execution"
	"belfry/ent/executionlog"
	"belfry/ent/grant"
	"belfry/ent/inboundhook"
	"belfry/ent/knowledgebase"
	"belfry/ent/mcpcredential"
	"belfry/ent/model"
	"belfry/ent/notification"
	"belfry/ent/pool"
	"belfry/ent/revision"
	"belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/ent/script"
	"belfry/ent/scriptfolder"
	"belfry/ent/scriptversion"
	"belfry/ent/token"
)

// The rules that others build on.
var (
	scheduleRule = Shared()
	// runListedRule reaches every run of a schedule. Policy.Redact blanks the private ones.
	runListedRule = ChildOf(run.FieldScheduleID, schedule.Table, scheduleRule)
	// runRule reaches the runs whose content the viewer may see. It is the parent for whatever belongs to a run.
	runRule          = orBequeathed(unlessPrivate(runListedRule, Both(ofOwnSchedule, notBequeathed)))
	conversationRule = unlessPrivate(ChildOf(conversation.FieldScheduleID, schedule.Table, scheduleRule), ofOwnSchedule)
	// approver is the schedule's owner, in whose name the run would act. A write grant does not make one.
	approver = Through(approval.FieldRunID, run.Table, Both(ofOwnSchedule, notBequeathed))

	knowledgeRule = Shared()
	inKnowledge   = ChildOf(document.FieldKnowledgeBaseID, knowledgebase.Table, knowledgeRule)
	onSchedule    = ChildOf(document.FieldScheduleID, schedule.Table, scheduleRule)

	// Only admins create pools: owning one is what lets a person set up run-as and scheduler users.
	poolRule      = Rule{Read: Shared().Read, Write: Shared().Write}
	scriptRule    = sharedOrInFolder(script.FieldFolderID)
	executionRule = Rule{Read: Through(execution.FieldRunID, run.Table, runRule.Read)}
)

// all holds the rules by entity. One that is missing, such as providers, spending or the audit log, is for admins alone.
// Grants are missing too: a service reads a thing's grants once it knows the viewer as its owner.
var all = map[string]Rule{
	ent.TypeSchedule:    scheduleRule,
	ent.TypeRevision:    {Read: Through(revision.FieldScheduleID, schedule.Table, scheduleRule.Read)},
	ent.TypeInboundHook: ChildOf(inboundhook.FieldScheduleID, schedule.Table, scheduleRule),

	ent.TypeRun:        orBequeathed(runListedRule),
	ent.TypeStep:       ChildOf("run_id", run.Table, runRule),
	ent.TypeAttachment: ChildOf("run_id", run.Table, runRule),

	ent.TypeModel:         {Read: Either(forEveryone, Shared().Read)},
	ent.TypeAgent:         Shared(),
	ent.TypeApproval:      {Read: approver, Write: approver},
	ent.TypeMemory:        {Read: memoryFilter(scheduleRule.Read), Write: memoryFilter(scheduleRule.Write)},
	ent.TypeMCPServer:     {Read: Granted(grant.AccessREAD, grant.AccessWRITE)},
	ent.TypeMCPCredential: Own(mcpcredential.FieldUserID),
	ent.TypeConversation:  conversationRule,
	ent.TypeMessage: unlessPrivate(ChildOf("conversation_id", conversation.Table, conversationRule),
		Both(Through("conversation_id", conversation.Table, ofOwnSchedule), notBequeathed)),

	ent.TypeDatabase:      Shared(),
	ent.TypeLinkedTable:   {Read: Through("database_id", "databases", Shared().Read)},
	ent.TypeKnowledgeBase: knowledgeRule,
	ent.TypeDocument: {
		Read:  Either(inKnowledge.Read, onSchedule.Read, unplacedDocument),
		Write: Either(inKnowledge.Write, onSchedule.Write, unplacedDocument),
	},

	ent.TypeFlow:          Shared(),
	ent.TypeDashboard:     Shared(),
	ent.TypeDashboardLink: ChildOf(dashboardlink.FieldRunID, run.Table, runRule),
	ent.TypeReaderPage:    {Read: Through("run_id", run.Table, runRule.Read)},
	ent.TypeQuestion:      {Read: Both(Mine("user_id"), Through("run_id", run.Table, runRule.Read))},

	ent.TypePool:          poolRule,
	ent.TypeDevice:        ChildOf(device.FieldPoolID, pool.Table, poolRule),
	ent.TypeRunAsUser:     Shared(),
	ent.TypeSchedulerUser: Shared(),
	ent.TypeScriptFolder:  sharedOrInFolder(scriptfolder.FieldParentID),
	ent.TypeScript:        scriptRule,
	ent.TypeScriptVersion: {Read: Through(scriptversion.FieldScriptID, script.Table, scriptRule.Read)},
	ent.TypeExecution:     executionRule,
	ent.TypeExecutionLog:  {Read: Through(executionlog.FieldExecutionID, execution.Table, executionRule.Read)},

	ent.TypeVariable:          Shared(),
	ent.TypeAlertRoute:        Own("owner_id"),
	ent.TypeMaintenanceWindow: {Read: Everyone},

	ent.TypeChannel:      {Read: Everyone},
	ent.TypeNotification: ChildOf(notification.FieldScheduleID, schedule.Table, scheduleRule),
	ent.TypeDelivery:     ChildOf(delivery.FieldRunID, run.Table, runRule),
	ent.TypeAlert:        {Read: Mine(alert.FieldUserID), Write: Mine(alert.FieldUserID)},

	ent.TypeUser:    {Read: Everyone},
	ent.TypeGroup:   {Read: Everyone},
	ent.TypeOrgUnit: {Read: Everyone},
	ent.TypeToken:   Own(token.FieldUserID),
}

func forEveryone(_ *Viewer, s *sql.Selector) *sql.Predicate {
	return sql.EQ(s.C(model.FieldEveryone), true)
}
