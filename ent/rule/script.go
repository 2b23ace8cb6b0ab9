package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent/scriptfolder"
)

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
