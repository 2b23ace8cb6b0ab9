package expression

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
)

// maxShownText is the most characters that a judgement keeps of a text.
const maxShownText = 200

// Criterion is a condition that is no step of a flow, and whose outcome is explained to people.
type Criterion struct {
	Source string
	// EmptyIsZero counts an empty value as 0 where a number is needed, and gives a row that is not there only empty values.
	EmptyIsZero bool
	// Columns are those of the variable rows, if they are known.
	Columns []string
	// NotJSON names a variable that holds the text of an answer, and so has no fields.
	NotJSON string
	// ReadAmount gives the number of a text such as $1,299.00, if it has only one reading. Judge needs it.
	ReadAmount func(text string) (float64, bool) `json:"-"`
}

// Judgement says whether a condition holds, and why.
type Judgement struct {
	Holds bool
	// Reasons are the parts of the condition that decided it.
	Reasons []Reason
	// Values has the single values that the condition reads, by the names of their fields.
	Values map[string]json.RawMessage
}

// Reason is one test within a condition.
type Reason struct {
	// Subject is the expression that is tested, and Field its last name, if it only reads a field.
	Subject, Field string
	// First says that the subject is the first one in the condition.
	First bool
	// Value is the subject's, and Bound is what Operator compared it with. Of a test that is no comparison,
	// Subject is the whole test, Operator is empty, and Value is nil unless the test is just a field.
	Operator     string
	Value, Bound json.RawMessage
	Holds        bool
	// Selected is set if the subject tests or counts the items of a list.
	Selected *Selection
}

// Reads checks a condition, and returns the variables that it reads.
func Reads(field, source string) ([]string, error) {
	e, err := Compile(field, source)
	if err != nil {
		return nil, err
	}
	return e.Reads(), nil
}

// Judge decides the condition. If that does not hold and names a field that the data lacks, it fails: the name may be mistyped.
func (c Criterion) Judge(ctx context.Context, vars *tmpl.Vars) (Judgement, error) {
	fields := &fieldReader{Criterion: c}
	e, err := fields.compile(c.Source)
	if err != nil {
		return Judgement{}, err
	}
	tree, _ := parser.Parse(c.Source) // it has compiled
	if len(c.Columns) > 0 {
		if err := checkColumns(tree.Node, c.Columns); err != nil {
			return Judgement{}, err
		}
	}
	x := explainer{Criterion: c, ctx: ctx, vars: vars}
	decided, err := e.Decide(ctx, vars)
	holds := string(decided) == "true"
	if absent := fields.neverFound(); absent != nil && !holds && ctx.Err() == nil {
		return Judgement{}, absent
	}
	if field := firstFieldOf(tree.Node, c.NotJSON); err != nil && field != "" && ctx.Err() == nil {
		var settled bool
		holds, settled = x.settle(tree.Node)
		if !settled {
			return Judgement{}, apperr.Invalid("", "its answer is not JSON, and so has no field %s", field)
		}
	} else if err != nil {
		return Judgement{}, err
	}

	firstTest := tree.Node
	for inner := partsOf(firstTest); inner != nil; inner = partsOf(firstTest) {
		firstTest = inner[0]
	}
	x.first = comparisonOf(firstTest).subject.String()
	judgement := Judgement{Holds: holds, Reasons: x.reasons(tree.Node, holds), Values: map[string]json.RawMessage{}}
	for name, node := range namedValues(tree.Node) {
		if value, err := x.single(node); err == nil {
			judgement.Values[name] = value
		}
	}
	return judgement, ctx.Err()
}

// ValueNames lists the names that a judgement's Values can have.
func (c Criterion) ValueNames() []string {
	tree, err := parser.Parse(c.Source)
	if err != nil {
		return nil
	}
	return lo.Keys(namedValues(tree.Node))
}

// explainer evaluates the parts of a condition one by one.
type explainer struct {
	Criterion
	ctx   context.Context
	vars  *tmpl.Vars
	first string
}

func (x explainer) evaluate(node ast.Node) (any, error) {
	e, err := (&fieldReader{Criterion: x.Criterion}).compile(node.String())
	if err != nil {
		return nil, err
	}
	return e.Evaluate(x.ctx, x.vars)
}

// settle decides a condition by those of its tests that can be evaluated. settled is false if the others matter.
func (x explainer) settle(node ast.Node) (holds, settled bool) {
	parts := partsOf(node)
	switch len(parts) {
	case 0:
		value, _ := x.evaluate(node) // a test that fails has no value
		holds, settled = value.(bool)
		return holds, settled
	case 1:
		holds, settled = x.settle(parts[0])
		return !holds, settled
	}
	// One true part decides an or, and one false part an and.
	operator := node.(*ast.BinaryNode).Operator
	decisive := operator == "||" || operator == "or"
	left, leftSettled := x.settle(parts[0])
	right, rightSettled := x.settle(parts[1])
	if leftSettled && left == decisive || rightSettled && right == decisive {
		return decisive, true
	}
	return !decisive, leftSettled && rightSettled
}

var errNotSingle = errors.New("the value is a list or an object")

// single evaluates a part to one value, as JSON.
func (x explainer) single(node ast.Node) (json.RawMessage, error) {
	value, err := x.evaluate(node)
	if err != nil {
		return nil, err
	}
	return encodeSingle(value)
}

func encodeSingle(value any) (json.RawMessage, error) {
	switch typed := value.(type) {
	case []any, map[string]any:
		return nil, errNotSingle
	case string:
		value = tmpl.Shorten(typed, maxShownText)
	}
	encoded, err := plainjson.Marshal(value)
	if err != nil {
		return json.RawMessage("null"), nil // as of a division by zero
	}
	return encoded, nil
}

// partsOf returns the tests that and, or and not combine, or nil for any other node.
func partsOf(node ast.Node) []ast.Node {
	switch n := node.(type) {
	case *ast.BinaryNode:
		if slices.Contains([]string{"&&", "and", "||", "or"}, n.Operator) {
			return []ast.Node{n.Left, n.Right}
		}
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return []ast.Node{n.Node}
		}
	}
	return nil
}

// reasons returns the tests that made a part of the condition come out as it did.
func (x explainer) reasons(node ast.Node, holds bool) []Reason {
	parts := partsOf(node)
	switch len(parts) {
	case 0:
		return []Reason{x.reason(node, holds)}
	case 1:
		return x.reasons(parts[0], !holds)
	}
	var reasons []Reason
	for _, part := range parts {
		// A part that cannot be evaluated was not needed for the outcome.
		if outcome, settled := x.settle(part); settled && outcome == holds {
			reasons = append(reasons, x.reasons(part, holds)...)
		}
	}
	return reasons
}

func (x explainer) reason(test ast.Node, holds bool) Reason {
	c := comparisonOf(test)
	whole := Reason{Subject: test.String(), Holds: holds}
	reason := Reason{Subject: c.subject.String(), Field: fieldOf(c.subject), Operator: c.operator, Holds: holds, Selected: x.selection(c.subject)}
	reason.First = reason.Subject == x.first
	if c.bound == nil && reason.Field == "" {
		return reason
	}
	value, err := x.evaluate(c.subject)
	if err != nil {
		return whole
	}
	if c.bound != nil {
		bound, err := x.evaluate(c.bound)
		if err != nil {
			return whole
		}
		if x.comparesAsNumbers(c.operator, value, bound) && (orders(c.operator) || !x.losesDigits(value)) {
			value, bound = x.numberIfClear(value), x.numberIfClear(bound)
		}
		reason.Bound, err = encodeSingle(bound)
		if err != nil {
			return whole
		}
	}
	reason.Value, err = encodeSingle(value)
	if err != nil {
		return whole
	}
	return reason
}

// comparison is a test with what the source gave on its left. One that compares nothing has only a subject.
type comparison struct {
	subject  ast.Node
	operator string
	bound    ast.Node
}

// mirrored has, for each comparing operator, the one that says the same with the sides exchanged.
var mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}

func comparisonOf(test ast.Node) comparison {
	pair, isPair := test.(*ast.BinaryNode)
	switch {
	case !isPair || mirrored[pair.Operator] == "" && pair.Operator != "contains":
		return comparison{subject: test}
	case pair.Operator != "contains" && !readsData(pair.Left) && readsData(pair.Right):
		return comparison{subject: pair.Right, operator: mirrored[pair.Operator], bound: pair.Left}
	}
	return comparison{subject: pair.Left, operator: pair.Operator, bound: pair.Right}
}

// settings are the variables that are given, and not read from a source.
var settings = []string{"params", "vars", "date", "yesterday"}

func readsData(node ast.Node) bool {
	return ast.Find(node, func(n ast.Node) bool {
		variable, isVariable := n.(*ast.IdentifierNode)
		return isVariable && !slices.Contains(settings, variable.Value)
	}) != nil
}

// fieldOf is the last name of an expression that only reads a field or a variable, such as n of rows[0].n. Of any other it is empty.
func fieldOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value
	case *ast.ChainNode:
		return fieldOf(n.Node)
	case *ast.MemberNode:
		if name, isNamed := n.Property.(*ast.StringNode); isNamed {
			return name.Value
		}
	}
	return ""
}

// Visitor makes an ast.Visitor of a function. It sees a node after the node's children.
type Visitor func(node *ast.Node)

func (v Visitor) Visit(node *ast.Node) { v(node) }

// namedValues finds the fields that a condition reads outside its tests on the items of a list. Of two with one name, the first counts.
func namedValues(root ast.Node) map[string]ast.Node {
	var fields []ast.Node
	onTheWay := map[ast.Node]bool{}
	ast.Walk(&root, Visitor(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.MemberNode:
			onTheWay[n.Node] = true
		case *ast.ChainNode:
			onTheWay[n.Node] = true
		case *ast.BuiltinNode:
			// What has a test on its items is a list.
			if len(n.Arguments) > 1 && isPredicate(n.Arguments[1]) {
				onTheWay[n.Arguments[0]] = true
			}
		}
		if fieldOf(*node) != "" && readsData(*node) {
			fields = append(fields, *node)
		}
	}))
	named := map[string]ast.Node{}
	for _, node := range slices.Backward(fields) {
		if !onTheWay[node] {
			named[fieldOf(node)] = node
		}
	}
	return named
}
