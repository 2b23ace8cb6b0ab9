package figure

import (
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/samber/lo"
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
	// quotient is its outermost division of data by data, if any. counts says that it counts rows, and picks that it takes the least or the greatest.
	quotient      *ast.BinaryNode
	counts, picks bool
	// sums says that it takes a sum or a mean.
	sums bool
	// isOverCut says that it sums up a result which was cut, and so proves nothing.
	isOverCut bool
}

// prove works a citation out. It is nil for one that cannot be, or that rests on a constant.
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
	if len(cells) > 2 && p.isAggregate() && strings.Contains(source, "sum(") && slices.ContainsFunc(cells, func(c *cell) bool { return c.row.isTotal }) {
		return nil
	}
	if len(cells) > 0 {
		if shaken, _, err := evaluate(t.ctx, source, t.cited, true); err != nil || math.Abs(shaken-value) <= 1e-9*math.Abs(value) {
			return nil
		}
	}
	return p
}

// isAggregate reports whether the citation only gathers cells, as a sum or a mean does, and compares none.
func (p *proof) isAggregate() bool {
	current, _, _ := sidesOf(p.tree)
	return len(p.cells) > 1 && p.quotient == nil && current == nil && !p.picks
}

// isChange reports whether the citation is a change or a difference.
func (p *proof) isChange() bool {
	current, _, _ := sidesOf(p.tree)
	return current != nil
}

// gathersAllOf reports whether the citation adds up or averages all rows of a table.
func (p *proof) gathersAllOf(t *table) bool {
	own := lo.Filter(p.cells, func(c *cell, _ int) bool { return c.column.table == t })
	rows := lo.UniqBy(own, func(c *cell) *row { return c.row })
	return len(rows) == len(t.rows) && (p.sums || p.isAggregate())
}

// passes reports whether the figure is a round bound, as in "over $300,000", which the citation's value lies above.
func (p *proof) passes(st *statement) bool {
	isBound := st.bound().has(passes) && st.isRound() && !st.cues.has(denies)
	return isBound && len(p.cells) > 0 && !st.percent && p.cells[0].unit.allows(st.number) && p.value > st.size()
}

// isOverLimit reports whether the citation counts all rows of a result that its query's LIMIT has ended, or gathers them.
// That is right only where the sentence speaks of the first or the last ones.
func (p *proof) isOverLimit(st *statement) bool {
	isTakenForAll := func(t *table) bool { return st.takesRankingForAll(t) && p.gathersAllOf(t) && !p.hasWholeBeside(t) }
	if slices.ContainsFunc(p.tables, isTakenForAll) {
		return true
	}
	t := p.tables[0]
	isOfSome := slices.ContainsFunc(st.words, func(w word) bool {
		return w.cues.has(rank) || w.is("first", "latest", "recent", "newest", "bottom", "these", "listed", "ersten", "neuesten", "diese", "하위", "처음", "최근")
	})
	if isOfSome || !t.isAtLimit() {
		return false
	}
	if len(p.cells) == 0 {
		return p.value == float64(len(t.rows))
	}
	return len(t.rows) > maxFew && len(p.cells) >= len(t.rows)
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
		if t.cited[n.Value].source.Cut && !slices.Contains([]string{"[]", "find", "first"}, use) {
			p.isOverCut = true
		}
		return true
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
		p.sums = p.sums || n.Name == "sum" || n.Name == "mean"
		p.picks = p.picks || n.Name == "min" || n.Name == "max"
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
