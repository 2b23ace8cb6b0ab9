package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/samber/lo"

	"belfry/internal/expression"
	"belfry/internal/i18n"
)

// findingOf is that of a figure which its citation gives.
func (t *tracer) findingOf(p *proof, st *statement, namings []*naming) *finding {
	st.isWorkedOut = len(p.cells) > 1
	placingOf := func(c *cell) *placing {
		n, _ := lo.Find(namings, func(n *naming) bool { return n.table == c.column.table })
		return st.placing(n)
	}
	// A citation that picks one cell, as max does, rests on that cell.
	picked, isPicked := lo.Find(p.cells, func(c *cell) bool { return c.value == p.value })
	if len(p.cells) == 1 && len(p.tables) == 1 {
		picked, isPicked = p.cells[0], true
	}
	f := &finding{cells: p.cells, derived: true}
	if isPicked && (len(p.cells) == 1 || p.picks) {
		f = st.findingAmong(lo.Filter(p.cells, func(c *cell, _ int) bool { return c.value == picked.value }), placingOf(picked))
		f.derived = !st.states(picked.value, anyUnit, picked.column.table)
	} else if len(p.cells) > 0 {
		f.rise = t.riseOf(p, st, placingOf)
		f.objection = lo.CoalesceOrEmpty(t.otherChange(p, st, placingOf), st.otherWay(f.rise))
		if len(lo.UniqBy(p.cells, func(c *cell) *table { return c.column.table })) == 1 {
			place := placingOf(p.cells[0])
			f.objection = lo.CoalesceOrEmpty(place.otherSubject(p.cells), place.otherParts(p.cells), f.objection, place.otherScope(p))
		} else if len(p.cells) == 2 && (p.isChange() || st.change != 0) {
			a, b := p.cells[0], p.cells[1]
			f.objection = lo.CoalesceOrEmpty(otherPair(a, b, placingOf), f.objection, placingOf(a).otherBase(a, b))
		}
		if p.isAggregate() || st.change.has(rises|falls) && len(p.cells) == 2 {
			f.objection = lo.CoalesceOrEmpty(f.objection, placingOf(p.cells[0]).otherMember(p.cells))
		}
		f.objection = lo.CoalesceOrEmpty(f.objection, t.otherChangeOfSums(p, st, placingOf))
		if part := t.partOf(p); len(part) > 0 && st.change == 0 {
			f.objection = lo.CoalesceOrEmpty(f.objection, placingOf(part[0]).asPart().otherSubject(part))
		}
	}
	f.objection = lo.CoalesceOrEmpty(f.objection, t.otherMatch(p, placingOf))
	f.value, f.formula, f.cited = p.value, p.source, true
	f.source = p.tables[0].source
	return f
}

// otherChange objects to a percentage that is not the change from one of two values to the other, such as their ratio,
// and to a rise or a fall that the sentence gives to the earlier value's date.
func (t *tracer) otherChange(p *proof, st *statement, placingOf func(*cell) *placing) i18n.Text {
	if st.change == 0 || len(p.cells) != 2 {
		return ""
	}
	base, current := p.cells[0], p.cells[1]
	isOther := func(c *cell) bool { return placingOf(c).asPart().strictly().otherSubject([]*cell{c}) != "" }
	overTime := st.change.has(rises|falls) && base.isBefore(current) != current.isBefore(base)
	if !overTime && (isOther(base) == isOther(current) || base.column != current.column) {
		return ""
	}
	if overTime && current.isBefore(base) || !overTime && isOther(current) {
		base, current = current, base
	}
	if objection := st.otherDivisor(p, base.value, current.value); objection != "" {
		return objection
	}
	place := placingOf(current).asPart().strictly()
	if slices.ContainsFunc(place.bindingDates, st.isNextTo) && place.hasOtherDate(current) {
		return place.otherSubject([]*cell{current})
	}
	return ""
}

// otherDivisor objects to a percentage that is not the change from a base.
func (st *statement) otherDivisor(p *proof, base, current float64) i18n.Text {
	// A citation with numbers of its own, such as the days of two months, compares other values than the cells.
	isRescaled := len(lo.Without(p.literals, 1, 100)) > 0
	change := (current/base - 1) * 100
	if !st.percent || p.quotient == nil || isRescaled || st.equals(change) {
		return ""
	}
	return i18n.Say("As a share of what it is compared with, the change is %s%%.", plain(math.Round(change*10)/10))
}

// partOf returns the one cell that a citation divides by something, if it is a share or a rate and no change.
func (t *tracer) partOf(p *proof) []*cell {
	if current, _, _ := sidesOf(p.tree); p.quotient == nil || current != nil {
		return nil
	}
	_, cells, _ := evaluate(t.ctx, p.quotient.Left.String(), t.cited, false) // a part that fails has no cells
	return lo.Ternary(len(cells) == 1, cells, nil)
}

// findingAmong takes the first of some equal cells that is where the sentence says, or else the first.
func (st *statement) findingAmong(cells []*cell, place *placing) *finding {
	for _, c := range cells {
		if f := place.findingAt(c); f.objection == "" {
			return f
		}
	}
	return place.findingAt(cells[0])
}

// riseOf tells from the form of a citation whether the data has risen. A model writes a fall as 1 - new / old, or as new / old - 1.
func (t *tracer) riseOf(p *proof, st *statement, placingOf func(*cell) *placing) int {
	current, base, isRelative := sidesOf(p.tree)
	if current == nil {
		return min(0, cmp.Compare(p.value, 0))
	}
	a, aCells, aErr := evaluate(t.ctx, current.String(), t.cited, false)
	b, bCells, bErr := evaluate(t.ctx, base.String(), t.cited, false)
	last := lo.LastOrEmpty(t.stated)
	// Two losses or two costs rise with their size only if the sentence gives them without a sign.
	if a < 0 && b < 0 && math.Abs(last.value) == -a && !slices.ContainsFunc(st.numbers, func(n number) bool { return n.sign < 0 && !n.percent }) {
		a, b = -a, -b
	}
	if aErr != nil || bErr != nil || a < 0 && b < 0 {
		return 0
	}
	rise := cmp.Compare(a, b)
	later, earlier := term{cells: aCells}, term{cells: bCells}
	overTime := st.change.has(rises | falls)
	isOther := func(cells []*cell) bool {
		return len(cells) > 0 && placingOf(cells[0]).strictly().otherSubject(cells) != ""
	}
	switch {
	case overTime && later.isBefore(earlier):
		return -rise
	case isRelative || overTime && earlier.isBefore(later):
		return rise
	// A difference is that of what the sentence is about: what it names, what it has just given, or else the later.
	case isOther(aCells) != isOther(bCells):
		return lo.Ternary(isOther(bCells), rise, -rise)
	case (last.value == a || last.value == b) && !last.isBaseline && !overTime:
		return lo.Ternary(last.value == a, rise, -rise)
	case len(st.dates) == 0 && later.isBefore(earlier) != earlier.isBefore(later):
		return lo.Ternary(earlier.isBefore(later), rise, -rise)
	}
	return min(0, rise)
}

// sidesOf finds what a citation compares, and what with. Both are nil if it is no change and no difference.
func sidesOf(root ast.Node) (current, base ast.Node, isRelative bool) {
	var quotient, difference *ast.BinaryNode
	lessOne := false
	// The walk sees the outermost node last.
	ast.Walk(&root, expression.Visitor(func(node *ast.Node) {
		n, isBinary := (*node).(*ast.BinaryNode)
		switch {
		case !isBinary:
		case n.Operator == "/" && readsData(n.Left) && readsData(n.Right):
			quotient = n
		case n.Operator == "-" && readsData(n.Left) && readsData(n.Right):
			difference = n
		case n.Operator == "-":
			lessOne = true
		}
	}))
	switch {
	case quotient != nil && lessOne:
		return quotient.Left, quotient.Right, true
	case difference == nil:
		return nil, nil, false
	case quotient != nil && quotient.Right.String() == difference.Left.String():
		return difference.Right, difference.Left, true
	}
	return difference.Left, difference.Right, quotient != nil && quotient.Right.String() == difference.Right.String()
}

func readsData(node ast.Node) bool {
	return ast.Find(node, func(n ast.Node) bool {
		_, isName := n.(*ast.IdentifierNode)
		return isName
	}) != nil
}
