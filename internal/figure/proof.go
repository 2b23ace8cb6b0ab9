package figure

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/samber/lo"

	"belfry/internal/expression"
	"belfry/internal/i18n"
)

// proof is a citation that has been worked out, and that rests on the evidence.
type proof struct {
	source string
	tree   ast.Node
	value  float64
	cells  []*cell
	// tables are those that it names.
	tables []*table
	// literals are the numbers in its arithmetic.
	literals []float64
	// quotient is its outermost division of data by data, if any. counts says that it counts rows.
	quotient *ast.BinaryNode
	counts   bool
}

// prove works a citation out. It is nil for one that cannot be, that rests on a constant, or that sums up a result which was cut.
func (t *tracer) prove(source string) *proof {
	value, cells, err := evaluate(t.ctx, source, t.cited, false)
	if err != nil {
		return nil
	}
	tree, _ := parser.Parse(source) // it has been evaluated
	p := &proof{source: source, tree: tree.Node, value: value, cells: cells}
	if !t.isSound(p, p.tree, "") || len(p.tables) == 0 || len(cells) == 0 && !p.counts {
		return nil
	}
	// A sum over rows and their own total is twice that total.
	if len(cells) > 2 && p.isAggregate() && slices.ContainsFunc(cells, func(c *cell) bool { return c.row.isTotal }) {
		return nil
	}
	if len(cells) > 0 {
		if shaken, _, err := evaluate(t.ctx, source, t.cited, true); err != nil || math.Abs(shaken-value) <= 1e-9*math.Abs(value) {
			return nil
		}
	}
	return p
}

// isAggregate reports whether the citation is one sum or mean, and no more.
func (p *proof) isAggregate() bool {
	return len(p.tables) == 1 && (strings.Contains(p.source, "sum(") || strings.Contains(p.source, "mean("))
}

// isSound checks a part of a citation, and notes its tables and its numbers. use is the operator or the function that takes the part.
func (t *tracer) isSound(p *proof, node ast.Node, use string) bool {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return t.isSoundLiteral(p, float64(n.Value), use)
	case *ast.FloatNode:
		return t.isSoundLiteral(p, n.Value, use)
	case *ast.IdentifierNode:
		p.tables = append(p.tables, t.cited[n.Value])
		// Of a result that was cut, only single rows and the first few can be cited.
		return !t.cited[n.Value].source.Cut || slices.Contains([]string{"[]", "find", "first"}, use)
	case *ast.PointerNode:
		return true
	case *ast.MemberNode:
		return t.isSound(p, n.Node, lo.Ternary(n.Property.String() == `"rows"`, use, "[]"))
	case *ast.ChainNode:
		return t.isSound(p, n.Node, use)
	case *ast.SliceNode:
		return t.isSound(p, n.Node, lo.Ternary(isFew(n.To, use), "[]", use))
	case *ast.PredicateNode:
		return t.isSound(p, n.Node, use)
	case *ast.UnaryNode:
		return t.isSound(p, n.Node, use)
	case *ast.ArrayNode:
		return lo.EveryBy(n.Nodes, func(item ast.Node) bool { return t.isSound(p, item, "") })
	case *ast.BinaryNode:
		if p.quotient == nil && n.Operator == "/" && readsData(n.Left) && readsData(n.Right) {
			p.quotient = n
		}
		return t.isSound(p, n.Left, n.Operator) && t.isSound(p, n.Right, n.Operator)
	case *ast.BuiltinNode:
		arguments := lo.Ternary(isChoosing(n), n.Arguments[:1], n.Arguments)
		p.counts = p.counts || n.Name == "len" || n.Name == "count"
		inner := lo.Ternary(n.Name == "filter", use, n.Name)
		if n.Name == "take" && isFew(lo.LastOrEmpty(n.Arguments), use) {
			inner = "[]"
		}
		return lo.EveryBy(arguments, func(argument ast.Node) bool { return t.isSound(p, argument, inner) })
	}
	return false
}

// maxFew is how many first rows of a result that was cut may still be summed, as for a top ten.
const maxFew = 25

// isFew reports whether the end of a part of a list is a small number, and whether that part is put to another use than to be counted.
func isFew(end ast.Node, use string) bool {
	size, isNumber := end.(*ast.IntegerNode)
	return isNumber && size.Value <= maxFew && use != "len" && use != "count"
}

// isSoundLiteral allows the numbers of plain arithmetic, those of the task, and larger ones that stand in the evidence.
func (t *tracer) isSoundLiteral(p *proof, value float64, use string) bool {
	p.literals = append(p.literals, value)
	switch {
	case (use == "*" || use == "/") && isPlain(value), (use == "+" || use == "-") && (value == 1 || value == 100):
		return true
	case !strings.ContainsAny(use, "+-*/") || value == 0:
		return false
	}
	return t.given[value] || !isPlain(value) && t.evidence.has(value)
}

// gives reports whether the citation gives a figure, in a unit that fits.
func (p *proof) gives(n number) bool {
	units := lo.Map(p.cells, func(c *cell, _ int) unit { return c.unit })
	if len(p.cells) == 0 {
		units = []unit{count}
	}
	unitFits := slices.ContainsFunc(units, func(u unit) bool { return u.allows(n) })
	inHundredths := slices.Contains(p.literals, 100)
	switch {
	case n.percent && p.quotient != nil && !slices.Contains(units, percentage) && (inHundredths || !p.counts || len(p.cells) == 0):
		// One amount over another is a fraction.
		return n.equals(p.value * lo.Ternary(inHundredths, 1.0, 100))
	case n.percent && unitFits:
		return n.equals(p.value) || n.equals(p.value*100) && !inHundredths
	}
	isScaled := n.scale > 1 && slices.Contains(p.literals, n.scale) && n.equals(p.value*n.scale)
	return unitFits && (isScaled || n.states(p.value, anyUnit, p.tables[0]))
}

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
	if isPicked && (len(p.cells) == 1 || strings.HasPrefix(p.source, "m")) {
		f = st.findingAmong(lo.Filter(p.cells, func(c *cell, _ int) bool { return c.value == picked.value }), placingOf(picked))
		f.derived = !st.states(picked.value, anyUnit, picked.column.table)
	} else if len(p.cells) > 0 {
		f.rise = t.riseOf(p, st, placingOf)
		f.objection = lo.CoalesceOrEmpty(t.otherChange(p, st, placingOf), st.otherWay(f.rise))
		if len(lo.UniqBy(p.cells, func(c *cell) *table { return c.column.table })) == 1 {
			place := placingOf(p.cells[0])
			f.objection = lo.CoalesceOrEmpty(place.otherSubject(p.cells), place.otherParts(p.cells), f.objection)
		}
		if p.isAggregate() || st.change.has(rises|falls) && len(p.cells) == 2 {
			f.objection = lo.CoalesceOrEmpty(f.objection, placingOf(p.cells[0]).otherMember(p.cells))
		}
		if part := t.partOf(p); len(part) > 0 && st.change == 0 {
			f.objection = lo.CoalesceOrEmpty(f.objection, placingOf(part[0]).asPart().otherSubject(part))
		}
	}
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
	change := (current.value/base.value - 1) * 100
	if st.percent && p.quotient != nil && !st.equals(change) {
		return i18n.Say("As a share of what it is compared with, the change is %s%%.", plain(math.Round(change*10)/10))
	}
	place := placingOf(current).asPart().strictly()
	if slices.ContainsFunc(place.bindingDates, st.isNextTo) && place.hasOtherDate(current) {
		return place.otherSubject([]*cell{current})
	}
	return ""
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
