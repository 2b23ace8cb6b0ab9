// Package rule says who may read and write each kind of row. ent applies it to every query and
// write. An entity without a rule is for admins alone.
package rule

import (
	"context"
	"fmt"

	"entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqljson"

	"belfry/ent"
	"belfry/ent/intercept"
	"belfry/ent/schedule"
	"belfry/internal/apperr"
)

// Filter narrows a statement to the rows that a viewer may touch. A nil Filter allows none.
type Filter func(v *Viewer, s *sql.Selector) *sql.Predicate

// Rule is what a viewer who is not an admin may do with one entity.
type Rule struct {
	Read, Write Filter
	// Create judges a new row; nil refuses it.
	Create func(v *Viewer, m ent.Mutation) error
}

// Policy applies the rules for one viewer.
type Policy struct {
	Viewer *Viewer
	// Writable makes queries see only the rows that the viewer may change.
	Writable bool
}

// EvalQuery implements ent.Policy.
func (p Policy) EvalQuery(ctx context.Context, q ent.Query) error {
	if p.Viewer.Admin {
		return nil
	}
	query, err := intercept.NewQuery(q)
	if err != nil {
		return err
	}
	r := all[query.Type()]
	if query.Type() == ent.TypeRun && escapesRedaction(ctx) {
		r = runRule
	}
	filter := r.Read
	if p.Writable {
		filter = r.Write
	}
	query.WhereP(filter.where(p.Viewer))
	return nil
}

// EvalMutation implements ent.Policy.
func (p Policy) EvalMutation(_ context.Context, m ent.Mutation) error {
	if p.Viewer.ReadOnly {
		return ErrReadOnly
	}
	if p.Viewer.Admin {
		return nil
	}
	r := all[m.Type()]
	if m.Op().Is(ent.OpCreate) {
		if r.Create == nil {
			return apperr.Forbidden("only an admin may do this")
		}
		if err := p.Viewer.MayCreate(m.Type()); err != nil {
			return err
		}
		return r.Create(p.Viewer, m)
	}
	filtered, ok := m.(interface{ WhereP(...func(*sql.Selector)) })
	if !ok {
		return fmt.Errorf("%T cannot be filtered", m)
	}
	filtered.WhereP(r.Write.where(p.Viewer))
	return nil
}

func (f Filter) where(v *Viewer) func(*sql.Selector) {
	return func(s *sql.Selector) {
		if f == nil || v.shutOut(s.TableName()) {
			s.Where(sql.False())
		} else {
			s.Where(f(v, s))
		}
		if v.Tag != "" && s.TableName() == schedule.Table {
			s.Where(sqljson.ValueContains(s.C(schedule.FieldTags), v.Tag))
		}
	}
}

// System is the policy of Belfry's own work. It allows everything.
type System struct{}

// EvalQuery implements ent.Policy.
func (System) EvalQuery(context.Context, ent.Query) error { return nil }

// EvalMutation implements ent.Policy.
func (System) EvalMutation(context.Context, ent.Mutation) error { return nil }
