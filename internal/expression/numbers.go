package expression

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// Pages, many APIs and some databases give their numbers as text. A criterion reads such a text as its number wherever it needs one.

var plainNumber = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d{1,2})?$`)

// numberIfPlain returns the number of a text that is plainly one, and any other value as it is.
func numberIfPlain(value any) any {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	if !plainNumber.MatchString(text) {
		return value
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	return value
}

// needNumber is numberIfPlain where no other text will do. name is the value's expression.
func needNumber(value any, name string) (any, error) {
	value = numberIfPlain(value)
	if text, ok := value.(string); ok {
		return nil, i18n.Errorf("the condition needs a number, but %s is “%s”", name, tmpl.OneLine(text, maxShownText))
	}
	return value, nil
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, int64, float64:
		return true
	}
	return false
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

func (r *fieldReader) noteOperands(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		if partsOf(n) == nil {
			r.operands[n] = []string{n.Left.String(), n.Right.String()}
		}
	case *ast.BuiltinNode:
		r.operands[n] = lo.Map(n.Arguments, func(argument ast.Node, _ int) string { return argument.String() })
	}
}

func (r *fieldReader) patchNumbers(node *ast.Node) {
	names := r.operands[*node]
	name := func(operand int) ast.Node { return &ast.StringNode{Value: names[operand]} }
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		joinsText := is[*ast.StringNode](n.Left) || is[*ast.StringNode](n.Right)
		switch {
		case comparisons[n.Operator] != nil:
			*node = Call(comparing, &ast.StringNode{Value: n.Operator}, n.Left, n.Right, name(0), name(1))
		case slices.Contains([]string{"-", "*", "/", "%"}, n.Operator):
			n.Left = Call(asNumber, n.Left, name(0))
			n.Right = Call(asNumber, n.Right, name(1))
		case n.Operator == "+" && !joinsText:
			n.Left = Call(numberOrText, n.Left)
			n.Right = Call(numberOrText, n.Right)
		}
	case *ast.BuiltinNode:
		if slices.Contains([]string{"abs", "round", "floor", "ceil"}, n.Name) && len(n.Arguments) == 1 {
			n.Arguments[0] = Call(asNumber, n.Arguments[0], name(0))
		}
		if call, term := testOnItems(n); call != nil && n.Name == "sum" {
			term.Node = Call(asNumber, term.Node, name(1))
		}
	}
}

var comparisons = map[string]func(a, b any) bool{
	"<": runtime.Less, ">": runtime.More, "<=": runtime.LessOrEqual, ">=": runtime.MoreOrEqual,
	"==": runtime.Equal, "!=": func(a, b any) bool { return !runtime.Equal(a, b) },
}

// comparesAsNumbers holds beside a number, and for the order of two texts that are both numbers.
func comparesAsNumbers(operator string, a, b any) bool {
	if comparisons[operator] == nil {
		return false
	}
	return isNumber(a) || isNumber(b) || orders(operator) && isNumber(numberIfPlain(a)) && isNumber(numberIfPlain(b))
}

func orders(operator string) bool { return operator != "==" && operator != "!=" }

// compare compares two values. nameA and nameB are their expressions.
func (r *fieldReader) compare(operator string, a, b any, nameA, nameB string) (bool, error) {
	if r.emptyIsZero && orders(operator) {
		a, b = filledIn(a, b), filledIn(b, a)
	}
	if !comparesAsNumbers(operator, a, b) {
		return comparisons[operator](a, b), nil
	}
	a, err := needNumber(a, nameA)
	if err != nil {
		return false, err
	}
	b, err = needNumber(b, nameB)
	if err != nil {
		return false, err
	}
	return comparisons[operator](a, b), nil
}

// filledIn counts an empty value as 0. Beside a text that is no number, such as a date, it is the empty text.
func filledIn(value, other any) any {
	if value == nil && isText(numberIfPlain(other)) {
		return ""
	}
	return orZero(value)
}
