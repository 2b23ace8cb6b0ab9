package rule

import (
	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/internal/apperr"
)

// Everyone allows every row to any signed-in viewer.
func Everyone(*Viewer, *sql.Selector) *sql.Predicate { return sql.ExprP("1 = 1") }

// Mine allows the rows whose column holds the viewer's id.
func Mine(column string) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate { return sql.EQ(s.C(column), v.ID) }
}

// Either allows the rows that one of the filters allows.
func Either(filters ...Filter) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate {
		predicates := make([]*sql.Predicate, len(filters))
		for i, f := range filters {
			predicates[i] = f(v, s)
		}
		return sql.Or(predicates...)
	}
}

// Both allows the rows that both filters allow.
func Both(a, b Filter) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate { return sql.And(a(v, s), b(v, s)) }
}

// Granted allows the rows that are shared with the viewer at one of the levels.
func Granted(levels ...any) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate { return sql.In(s.C("id"), grantedIDs(v, s, levels)) }
}

func grantedIDs(v *Viewer, s *sql.Selector, levels []any) *sql.Selector {
	principals := make([]any, len(v.Principals))
	for i, p := range v.Principals {
		principals[i] = p
	}
	grants := sql.Table(grant.Table)
	return sql.Dialect(s.Dialect()).Select(grants.C(grant.FieldResourceID)).From(grants).Where(sql.And(
		sql.In(grants.C(grant.FieldPrincipalID), principals...),
		sql.In(grants.C(grant.FieldAccess), levels...),
	))
}

// ownedOrGranted is one list of ids from two indexes. As an OR it would make the database read the whole table.
func ownedOrGranted(levels ...any) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate {
		rows := sql.Table(s.TableName())
		owned := sql.Dialect(s.Dialect()).Select(rows.C("id")).From(rows).Where(sql.EQ(rows.C("owner_id"), v.ID))
		return sql.In(s.C("id"), owned.UnionAll(grantedIDs(v, s, levels)))
	}
}

// Through allows the rows whose column names a row of table that parent allows.
func Through(column, table string, parent Filter) Filter {
	return func(v *Viewer, s *sql.Selector) *sql.Predicate {
		parents := sql.Table(table)
		ids := sql.Dialect(s.Dialect()).Select(parents.C("id")).From(parents)
		parent.where(v)(ids)
		return sql.In(s.C(column), ids)
	}
}

// CreateMine allows a new row whose column holds the viewer's id.
func CreateMine(column string) func(*Viewer, ent.Mutation) error {
	return func(v *Viewer, m ent.Mutation) error {
		if owner, _ := m.Field(column); owner != v.ID {
			return apperr.Forbidden("you may create things only for yourself")
		}
		return nil
	}
}

// Own is the rule of rows that only the user in column reads and writes.
func Own(column string) Rule {
	return Rule{Read: Mine(column), Write: Mine(column), Create: CreateMine(column)}
}

// Shared is the rule of an entity with an owner and grants.
func Shared() Rule {
	return Rule{
		Read:   ownedOrGranted(grant.AccessREAD, grant.AccessWRITE),
		Write:  ownedOrGranted(grant.AccessWRITE),
		Create: CreateMine("owner_id"),
	}
}

// ChildOf is the rule of rows that follow their parent. A service creates them as the
// system, once access.ForWrite has given it the parent.
func ChildOf(column, table string, parent Rule) Rule {
	r := Rule{Read: Through(column, table, parent.Read)}
	if parent.Write != nil {
		r.Write = Through(column, table, parent.Write)
	}
	return r
}
