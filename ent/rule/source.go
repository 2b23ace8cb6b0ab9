package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/document"
	"belfry/ent/grant"
	"belfry/ent/knowledgebase"
	"belfry/ent/mcpcredential"
	"belfry/ent/memory"
	"belfry/ent/schedule"
)

var (
	knowledgeRule = Shared()
	inKnowledge   = ChildOf(document.FieldKnowledgeBaseID, knowledgebase.Table, knowledgeRule)
	onSchedule    = ChildOf(document.FieldScheduleID, schedule.Table, scheduleRule)
)

var sourceRules = Table{
	ent.TypeDatabase:      Shared(),
	ent.TypeKnowledgeBase: knowledgeRule,
	ent.TypeDocument: {
		Read:  Either(inKnowledge.Read, onSchedule.Read, unplacedDocument),
		Write: Either(inKnowledge.Write, onSchedule.Write, unplacedDocument),
	},
	ent.TypeMemory:        {Read: memoryFilter(scheduleRule.Read), Write: memoryFilter(scheduleRule.Write)},
	ent.TypeMCPServer:     {Read: Granted(grant.AccessREAD, grant.AccessWRITE)},
	ent.TypeMCPCredential: Own(mcpcredential.FieldUserID),
}

// unplacedDocument allows the viewer's documents that wait for their schedule to be saved.
func unplacedDocument(v *Viewer, s *sql.Selector) *sql.Predicate {
	return sql.And(sql.EQ(s.C(document.FieldUploaderID), v.ID), sql.IsNull(s.C(document.FieldKnowledgeBaseID)), sql.IsNull(s.C(document.FieldScheduleID)))
}

// memoryFilter allows a schedule's owner every note, and those whom shared allows the notes that are not private.
func memoryFilter(shared Filter) Filter {
	return Either(Both(ofOwnSchedule, notBequeathed), func(v *Viewer, s *sql.Selector) *sql.Predicate {
		return sql.And(sql.EQ(s.C(memory.FieldPrivate), false), Through(memory.FieldScheduleID, schedule.Table, shared)(v, s))
	})
}
