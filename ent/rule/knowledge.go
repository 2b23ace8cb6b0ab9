package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent/document"
	"belfry/ent/memory"
	"belfry/ent/schedule"
)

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
