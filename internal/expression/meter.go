package expression

import (
	"context"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// The limits of one evaluation. maxWork counts the bytes of all the values that it makes.
const (
	maxWork = 64 << 20
	maxTime = 5 * time.Second
	// itemSize is what an item of a list or an object counts for.
	itemSize = 16
	// objectSize is what even the smallest object takes once it is decoded.
	objectSize = 320
)

// The names of the meter's functions in an expression's environment.
const (
	metered  = "metered"
	matches  = "matching"
	fromJSON = "decoding"
)

// metering sends each value that an expression makes, and each test on a list's item, through a meter,
// since expr itself can be neither interrupted nor bounded in bytes.
type metering struct{}

// Call is the node that calls a function of the environment.
func Call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func (metering) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		n.Node = Call(metered, n.Node)
	case *ast.BuiltinNode:
		if n.Name == "fromJSON" && len(n.Arguments) == 1 {
			*node = Call(fromJSON, n.Arguments[0])
		} else {
			*node = Call(metered, n)
		}
	case *ast.SliceNode:
		*node = Call(metered, n)
	case *ast.BinaryNode:
		switch n.Operator {
		case "+":
			*node = Call(metered, n)
		case "matches":
			*node = Call(matches, n.Left, n.Right)
		}
	}
}

// meter ends an evaluation at its limits.
type meter struct {
	ctx      context.Context
	deadline time.Time
	work     int
	err      error
}

func (m *meter) check() error {
	switch {
	case m.work > maxWork:
		m.err = apperr.Limit("", "the expression makes more than the limit of %d MiB of values", maxWork>>20)
	case time.Now().After(m.deadline):
		m.err = apperr.Limit("", "the expression takes longer than the limit of %s", maxTime)
	}
	if m.err != nil {
		return m.err
	}
	return m.ctx.Err()
}

// decode is like gjson's Value, but counts what it makes, stops at the limit, and keeps whole numbers whole: an id past 2^53 must survive.
func (m *meter) decode(node gjson.Result) any {
	m.work += 2 * itemSize
	switch {
	case node.IsArray():
		list := []any{}
		for _, element := range node.ForEach {
			if m.work > maxWork {
				break
			}
			list = append(list, m.decode(element))
		}
		return list
	case node.IsObject():
		m.work += objectSize
		object := map[string]any{}
		for key, element := range node.ForEach {
			if m.work > maxWork {
				break
			}
			if _, repeated := object[key.Str]; !repeated {
				object[key.Str] = m.decode(element)
			}
		}
		return object
	}
	value := tmpl.Value{JSON: node.Raw}.Native()
	if whole, ok := value.(int64); ok {
		return int(whole)
	}
	return value
}

// fromJSON takes the place of expr's function, which would decode the whole before any of it is counted.
func (m *meter) fromJSON(value any) (any, error) {
	text, ok := value.(string)
	if !ok {
		return nil, i18n.Errorf("fromJSON takes text, not %T", value)
	}
	if apperr.Nesting("", text) != nil || !gjson.Valid(text) {
		return nil, i18n.Errorf("fromJSON was given text that is no JSON, or is nested too deeply")
	}
	m.work += len(text)
	return m.decode(gjson.Parse(text)), m.check()
}

// pass counts a value, but not its parts.
func (m *meter) pass(value any) (any, error) {
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		m.work += v.Len()
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		m.work += itemSize * v.Len()
	}
	return value, m.check()
}

// weigh counts a value with all that it holds, each part as often as it appears.
func (m *meter) weigh(value any) {
	m.work += itemSize
	switch v := reflect.ValueOf(value); {
	case m.work > maxWork:
		_ = m.check() // it keeps the error
	case v.Kind() == reflect.String:
		m.work += v.Len()
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		for _, part := range v.Seq2() {
			m.weigh(part.Interface())
			if m.err != nil {
				return
			}
		}
	}
}

// match replaces expr's operator matches with one that the meter can interrupt. A missing value matches no pattern.
func (m *meter) match(subject any, pattern string) (bool, error) {
	if subject == nil {
		return false, nil
	}
	text, ok := subject.(string)
	if !ok || len(pattern) > maxExpression {
		return false, i18n.Errorf("matches takes text, and a pattern of at most %d characters", maxExpression)
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return false, err
	}
	found := compiled.MatchReader(meteredRunes{strings.NewReader(text), m})
	return found, m.check()
}

type meteredRunes struct {
	*strings.Reader
	meter *meter
}

func (r meteredRunes) ReadRune() (rune, int, error) {
	if r.Len()%64 < utf8.UTFMax && r.meter.check() != nil {
		return 0, 0, io.EOF
	}
	return r.Reader.ReadRune()
}
