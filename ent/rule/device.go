package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/device"
	"belfry/ent/execution"
	"belfry/ent/executionlog"
	"belfry/ent/pool"
	"belfry/ent/run"
	"belfry/ent/script"
	"belfry/ent/scriptfolder"
	"belfry/ent/scriptversion"
)

var (
	// Only admins create pools: owning one is what lets a person set up run-as and scheduler users.
	poolRule      = Rule{Read: Shared().Read, Write: Shared().Write}
	scriptRule    = sharedOrInFolder(script.FieldFolderID)
	executionRule = Rule{Read: Through(execution.FieldRunID, run.Table, runRule.Read)}
)

var deviceRules = Table{
	ent.TypePool:          poolRule,
	ent.TypeDevice:        ChildOf(device.FieldPoolID, pool.Table, poolRule),
	ent.TypeRunAsUser:     Shared(),
	ent.TypeSchedulerUser: Shared(),
	ent.TypeScriptFolder:  sharedOrInFolder(scriptfolder.FieldParentID),
	ent.TypeScript:        scriptRule,
	ent.TypeScriptVersion: {Read: Through(scriptversion.FieldScriptID, script.Table, scriptRule.Read)},
	ent.TypeExecution:     executionRule,
	ent.TypeExecutionLog:  {Read: Through(executionlog.FieldExecutionID, execution.Table, executionRule.Read)},
}

// sharedOrInFolder is Shared, plus the rights that the folders above a row pass down to it.
func sharedOrInFolder(column string) Rule {
	own := Shared()
	return Rule{
		Read:   Either(own.Read, inFolders(column, own.Read)),
		Write:  Either(own.Write, inFolders(column, own.Write)),
		Create: own.Create,
	}
}

// inFolders allows the rows whose column names a folder that tops allows, or one below such a folder.
func inFolders(column string, tops Filter) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate {
		folders := sql.Table(scriptfolder.Table)
		top := sql.Dialect(s.Dialect()).Select(folders.C("id")).From(folders)
		top.Where(tops(v, top))
		return sql.P(func(b *sql.Builder) {
			b.WriteString(s.C(column) + " IN (WITH RECURSIVE reached(id) AS (").Join(top)
			b.WriteString(" UNION SELECT f.id FROM " + scriptfolder.Table + " f JOIN reached ON f.parent_id = reached.id) SELECT id FROM reached)")
		})
	}
}
