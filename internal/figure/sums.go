package figure

import (
	"github.com/expr-lang/expr/ast"
	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// This file compares a change between two sums or means with its sentence.

// otherChangeOfSums objects if such a change is not of the name, or not from the time, that the sentence gives.
func (t *tracer) otherChangeOfSums(p *proof, st *statement, placingOf func(*cell) *placing) i18n.Text {
	base, current, found := t.sumsOf(p)
	if !found || st.change == 0 && !p.isChange() || st.cues.has(excludes) {
		return ""
	}
	if current.isBefore(base) {
		base, current = current, base
	}
	var objection i18n.Text
	if st.change.has(rises | falls) {
		objection = placingOf(current.cells[0]).otherMember(current.cells)
		if base.isBefore(current) {
			objection = lo.CoalesceOrEmpty(objection, st.otherDivisor(p, base.value, current.value))
		}
	}
	// A sentence may count from the start of a period or from its end.
	place := placingOf(base.cells[0])
	if place.otherBase(base.lastCell(), current.lastCell()) == "" {
		return objection
	}
	return lo.CoalesceOrEmpty(objection, place.otherBase(base.firstCell(), current.firstCell()))
}

// sumsOf returns the two sides of a citation that compares several cells of one column with others.
func (t *tracer) sumsOf(p *proof) (base, current term, found bool) {
	left, right, isRelative := sidesOf(p.tree)
	if left == nil && p.quotient != nil {
		left, right, isRelative = p.quotient.Left, p.quotient.Right, true
	}
	// Any other quotient is a share of a change, or a change of shares.
	if len(p.cells) <= 2 || left == nil || p.quotient != nil && !isRelative {
		return term{}, term{}, false
	}
	base, current = t.sideOf(right), t.sideOf(left)
	found = len(base.cells) > 0 && len(current.cells) > 0 && len(base.cells)+len(current.cells) == len(p.cells)
	return base, current, found
}

// sideOf works out a part of a citation. It has no cells unless they are all of one column.
func (t *tracer) sideOf(node ast.Node) term {
	value, cells, err := evaluate(t.ctx, node.String(), t.cited, false)
	if err != nil || len(lo.UniqBy(cells, func(c *cell) *column { return c.column })) != 1 {
		return term{}
	}
	return term{value: value, cells: cells}
}

func (t term) firstCell() *cell {
	return lo.MinBy(t.cells, func(a, b *cell) bool { return a.row.day < b.row.day })
}

func (t term) lastCell() *cell {
	return lo.MaxBy(t.cells, func(a, b *cell) bool { return a.row.day > b.row.day })
}
