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
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
)

// Pages, many APIs and some databases give their numbers as text. A criterion reads such a text as its number wherever it needs one.

var (
	plainNumber = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d{1,2})?$`)
	// pointOrGroup is a plain number whose point may as well separate thousands.
	pointOrGroup = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)
	// amountLike has a currency and a digit, or is digits in groups with at most a unit. A date is neither.
	amountLike = regexp.MustCompile(`\d\PL?[\p{Sc}원]|\p{Sc}\PL?\d|^[+-]?\d+([.,' ]\d{3})*([.,]\d+)?\PL?(%|\pL{0,4})$`)
)

func (c Criterion) isPlain(text string) bool {
	isPage := c.NotJSON != ""
	return plainNumber.MatchString(text) && (!isPage || !pointOrGroup.MatchString(text))
}

// numberIfClear returns the number of a text that has only one reading, and any other value as it is.
func (c Criterion) numberIfClear(value any) any {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	if !c.isPlain(text) {
		if amount, ok := c.ReadAmount(text); ok {
			return amount
		}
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

// isAmount reports whether a value is a text that is meant as a number, but is no plain one.
func (c Criterion) isAmount(value any) bool {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	return !c.isPlain(text) && (amountLike.MatchString(text) || isNumber(c.numberIfClear(text)))
}

// losesDigits reports whether a text, such as the version 1.10, has zeros at its end that its number lacks.
func (c Criterion) losesDigits(value any) bool {
	text, _ := value.(string)
	return c.isPlain(text) && strings.Contains(text, ".") && strings.HasSuffix(text, "0")
}

// needValue is numberIfClear where an empty value will not do. name is the value's expression.
func (c Criterion) needValue(value any, name string) (any, error) {
	if value == nil {
		return nil, i18n.Errorf("the condition needs a value, but %s is empty", name)
	}
	return c.numberIfClear(value), nil
}

// needNumber is needValue where only a number will do.
func (c Criterion) needNumber(value any, name string) (any, error) {
	value, err := c.needValue(value, name)
	if err != nil || isNumber(value) {
		return value, err
	}
	text, ok := value.(string)
	if !ok {
		text = string(plainjson.Encode(value))
	}
	return nil, i18n.Errorf("the condition needs a number, but %s is “%s”", name, tmpl.OneLine(text, maxShownText))
}

// needNumbers is needNumber for one value, or for each of a list.
func (c Criterion) needNumbers(value any, name string) (any, error) {
	list, isList := value.([]any)
	if !isList {
		return c.needNumber(value, name)
	}
	numbers := make([]any, len(list))
	for i, item := range list {
		number, err := c.needNumbers(item, name+"["+strconv.Itoa(i)+"]")
		if err != nil {
			return nil, err
		}
		numbers[i] = number
	}
	return numbers, nil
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
			n.Left = Call(numberOrText, n.Left, name(0))
			n.Right = Call(numberOrText, n.Right, name(1))
		}
	case *ast.BuiltinNode:
		if slices.Contains([]string{"abs", "round", "floor", "ceil"}, n.Name) && len(n.Arguments) == 1 {
			n.Arguments[0] = Call(asNumber, n.Arguments[0], name(0))
		}
		if call, term := testOnItems(n); call != nil && n.Name == "sum" {
			term.Node = Call(asNumber, term.Node, name(1))
		} else if slices.Contains([]string{"sum", "min", "max", "mean"}, n.Name) {
			for i, argument := range n.Arguments {
				n.Arguments[i] = Call(asNumbers, argument, name(i))
			}
		}
	}
}

var comparisons = map[string]func(a, b any) bool{
	"<": runtime.Less, ">": runtime.More, "<=": runtime.LessOrEqual, ">=": runtime.MoreOrEqual,
	"==": runtime.Equal, "!=": func(a, b any) bool { return !runtime.Equal(a, b) },
}

// comparesAsNumbers holds beside a number, and for the order of two texts if both are numbers or one is an amount.
func (c Criterion) comparesAsNumbers(operator string, a, b any) bool {
	switch {
	case comparisons[operator] == nil:
		return false
	case !orders(operator):
		return isNumber(a) && isText(b) || isText(a) && isNumber(b)
	case !isText(a) || !isText(b):
		return true
	}
	return c.isAmount(a) || c.isAmount(b) || isNumber(c.numberIfClear(a)) && isNumber(c.numberIfClear(b))
}

func orders(operator string) bool { return operator != "==" && operator != "!=" }

// compare compares two values. nameA and nameB are their expressions.
func (r *fieldReader) compare(operator string, a, b any, nameA, nameB string) (bool, error) {
	if r.EmptyIsZero && orders(operator) {
		a, b = r.filledIn(a, b), r.filledIn(b, a)
	}
	if orders(operator) && b == nil {
		_, err := r.needValue(b, nameB)
		return false, err
	}
	if !r.comparesAsNumbers(operator, a, b) {
		return comparisons[operator](a, b), nil
	}
	a, err := r.needNumber(a, nameA)
	if err != nil {
		return false, err
	}
	b, err = r.needNumber(b, nameB)
	if err != nil {
		return false, err
	}
	return comparisons[operator](a, b), nil
}

// filledIn counts an empty value as 0. Beside a text that is no number, such as a date, it is the empty text.
func (c Criterion) filledIn(value, other any) any {
	if value == nil && isText(c.numberIfClear(other)) {
		return ""
	}
	return orZero(value)
}
