package figure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
	"github.com/samber/lo"

	"belfry/internal/expression"
	"belfry/internal/tmpl"
)

// Instruction tells a model how to cite.
const Instruction = `# Figures
Take every figure from the data. After each figure and its unit, write where it comes from as {= expression}. ` +
	`Each result has a name such as q1, and is a list of rows, counted from 0. For example:
$1,204{= q1[0].revenue}, down 21.6%{= (1 - q1[0].revenue / q1[1].revenue) * 100}; ` +
	`310 orders{= sum(q2, .orders)} in 12 stores{= len(q2)}, 48{= find(q2, .store == "North").orders} of them in North.
There are also abs, count(q2, .orders > 5), filter(q2, .day >= "2026-01-05" && .orders > 5), and min, max or mean of map(q2, .orders). ` +
	`In a long list, use find in place of a row's number. An expression must work the figure out from the results, and not from numbers copied out of them. ` +
	`You may round a figure, and leave its sign to a word. Each citation is checked, and removed before anyone reads your text. ` +
	`Dates, ids, targets and advice need none.`

// maxCitedTables is how many tables of one result have a name.
const maxCitedTables = 4

// namesOf gives the tables of the nth result their names. The largest is q1, and further ones are q1_2, q1_3 and so on.
func namesOf(tables []*table, n int) (names []string, named []*table) {
	named = lo.Filter(tables, func(t *table, _ int) bool { return !t.prose })
	slices.SortStableFunc(named, func(a, b *table) int {
		return len(b.rows)*len(b.measures()) - len(a.rows)*len(a.measures())
	})
	named = lo.Slice(named, 0, maxCitedTables)
	for i := range named {
		names = append(names, fmt.Sprint("q", n, lo.Ternary(i == 0, "", fmt.Sprint("_", i+1))))
	}
	return names, named
}

// Results are those that a model may cite, as q1, q2 and so on.
type Results []*Source

// Add names the next result, and returns what tells the model that name and the fields of its rows. That is empty if it has no rows.
func (r *Results) Add(ctx context.Context, s *Source) string {
	*r = append(*r, s)
	var own Ledger
	own.Saw(*s)
	var names []string
	var tables []*table
	own.withEvidence(ctx, func(e *evidence) {
		if e != nil {
			names, tables = namesOf(e.tables, len(*r))
		}
	})
	lines := lo.Map(tables, func(t *table, i int) string {
		keys := lo.Map(lo.Slice(t.columns, 0, 40), func(c *column, _ int) string { return cmp.Or(c.key(), fmt.Sprint("column", c.place)) })
		return fmt.Sprintf("%s[0] to %[1]s[%d] have %s.", names[i], len(t.rows)-1, strings.Join(keys, ", "))
	})
	if s.Cut && len(lines) > 0 {
		lines = append(lines, "These are not all the rows, so give no total or count of them.")
	}
	return strings.Join(lines, " ")
}

// The names of an evaluation's functions in its environment.
const (
	readingCell = "readingCell"
	testingCell = "testingCell"
	equating    = "equating"
)

// evaluation works out one citation, and notes the cells that it reads.
type evaluation struct {
	tables map[string]*table
	// tests are the nodes that only choose rows. What they read is no part of the proof.
	tests map[ast.Node]bool
	read  []*cell
	// shaken has each cell give another value, which shows whether the result depends on the cells.
	shaken bool
}

// record is a row as an expression sees it.
type record struct {
	table *table
	place int
}

var errNoNumber = errors.New("the citation gives no number")

func evaluate(ctx context.Context, source string, tables map[string]*table, shaken bool) (value float64, read []*cell, err error) {
	e := &evaluation{tables: tables, tests: map[ast.Node]bool{}, shaken: shaken}
	compiled, err := expression.Compile("", source, expr.Patch(expression.Visitor(e.noteTests)), expr.Patch(expression.Visitor(e.patch)))
	if err != nil {
		return 0, nil, err
	}
	compiled.Given = map[string]any{readingCell: e.readCell, testingCell: e.testCell, equating: equal}
	for _, name := range compiled.Reads() {
		t := tables[name]
		if t == nil {
			return 0, nil, errNoNumber
		}
		compiled.Given[name] = lo.Times(len(t.rows), func(place int) any { return record{t, place} })
	}
	result, err := compiled.Evaluate(ctx, &tmpl.Vars{})
	if whole, isWhole := result.(int); isWhole {
		result = float64(whole)
	}
	value, isNumber := result.(float64)
	if err != nil || !isNumber || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, nil, errNoNumber
	}
	return value, lo.Uniq(e.read), nil
}

// isChoosing reports whether a function's second argument only chooses or orders rows.
func isChoosing(n *ast.BuiltinNode) bool {
	return len(n.Arguments) > 1 && !slices.Contains([]string{"sum", "map", "min", "max", "mean"}, n.Name)
}

func (e *evaluation) noteTests(node *ast.Node) {
	if call, isCall := (*node).(*ast.BuiltinNode); isCall && isChoosing(call) {
		ast.Walk(&call.Arguments[1], expression.Visitor(func(inner *ast.Node) { e.tests[*inner] = true }))
	}
}

func (e *evaluation) patch(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		*node = expression.Call(lo.Ternary(e.tests[n], testingCell, readingCell), n.Node, n.Property)
	case *ast.BinaryNode:
		if n.Operator == "==" || n.Operator == "!=" {
			n.Left = expression.Call(equating, n.Left, n.Right)
			n.Right = &ast.BoolNode{Value: true}
		}
	}
}

// equal compares a text with any value by its letters, since a table does not keep whether 101 was a number.
func equal(a, b any) bool {
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	if !aIsText && !bIsText {
		return runtime.Equal(a, b)
	}
	if first, isNumber := plainNumber(fmt.Sprint(a)); isNumber {
		second, isNumber := plainNumber(fmt.Sprint(b))
		return isNumber && first == second
	}
	return strings.EqualFold(strings.TrimSpace(fmt.Sprint(a)), strings.TrimSpace(fmt.Sprint(b)))
}

func (e *evaluation) testCell(from, key any) (any, error) {
	value, _, err := fetch(from, key)
	return value, err
}

func (e *evaluation) readCell(from, key any) (any, error) {
	value, c, err := fetch(from, key)
	if c == nil {
		return value, err
	}
	e.read = append(e.read, c)
	if e.shaken {
		// The root keeps the shake from cancelling in a ratio of two differences.
		return c.value*1.37 + math.Sqrt(math.Abs(c.value)) + 17.3*float64(1+from.(record).place+7*c.column.place), nil
	}
	return value, nil
}

// fetch reads a row of a list, or a field of a row. It gives the cell too, if the field is a number.
func fetch(from, key any) (any, *cell, error) {
	name, isName := key.(string)
	r, isRow := from.(record)
	switch {
	case !isRow && name == "rows":
		return from, nil, nil
	case !isRow && isName:
		return nil, nil, errNoNumber
	case !isRow:
		return runtime.Fetch(from, key), nil, nil
	}
	wanted := keyOf(name)
	c, found := lo.Find(r.table.columns, func(c *column) bool {
		return key == c.place || isName && (c.name == name || wanted == "column"+strconv.Itoa(c.place))
	})
	if !found {
		c, found = lo.Find(r.table.columns, func(c *column) bool { return isName && c.key() == wanted })
	}
	if !found {
		return nil, nil, errNoNumber
	}
	row := r.table.rows[r.place]
	if number := row.at(c); number != nil {
		return number.value, number, nil
	}
	if text := lo.NthOrEmpty(row.shown, c.place); text != "" {
		return text, nil, nil
	}
	// An empty field counts as nothing in a sum.
	return lo.Ternary[any](c.measures, 0.0, nil), nil, nil
}
