package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/approval"
	"belfry/ent/model"
	"belfry/ent/run"
)

func forEveryone(_ *Viewer, s *sql.Selector) *sql.Predicate {
	return sql.EQ(s.C(model.FieldEveryone), true)
}

// approver is the schedule's owner, in whose name the run would act. A write grant does not make one.
var approver = Through(approval.FieldRunID, run.Table, Both(ofOwnSchedule, notBequeathed))

// Providers and the sums of spending are for admins alone.
var agentRules = Table{
	ent.TypeModel:    {Read: Either(forEveryone, Shared().Read)},
	ent.TypeAgent:    Shared(),
	ent.TypeApproval: {Read: approver, Write: approver},
}
