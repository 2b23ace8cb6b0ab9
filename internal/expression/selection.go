package expression

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"

	"belfry/internal/plainjson"
)

// MaxSelected is how many of its items a Selection has the values of.
const MaxSelected = 20

// Selection has the items of a list that decided a test on them.
type Selection struct {
	// List is the expression of the list.
	List string
	// Failing says that they are the items that do not match, which decide a test on all.
	Failing bool
	// At has their indexes, and Values the first of them.
	At     []int
	Values []json.RawMessage
}

// testOnItems splits a call such as any(items, .down). It returns nil for any other node.
func testOnItems(node ast.Node) (*ast.BuiltinNode, *ast.PredicateNode) {
	call, isCall := node.(*ast.BuiltinNode)
	if !isCall || len(call.Arguments) < 2 {
		return nil, nil
	}
	test, isTest := call.Arguments[1].(*ast.PredicateNode)
	if !isTest {
		return nil, nil
	}
	return call, test
}

// selection returns nil for a node that neither tests nor counts the items of a list.
func (x explainer) selection(node ast.Node) *Selection {
	if length, ok := node.(*ast.BuiltinNode); ok && length.Name == "len" && len(length.Arguments) == 1 {
		node = length.Arguments[0]
	}
	call, test := testOnItems(node)
	if call == nil || !slices.Contains([]string{"any", "all", "none", "count", "filter"}, call.Name) {
		return nil
	}
	list := call.Arguments[0]
	whole, err := x.evaluate(list)
	if err != nil {
		return nil
	}
	filtered, err := x.evaluate(&ast.BuiltinNode{Name: "filter", Arguments: []ast.Node{list, test}})
	if err != nil {
		return nil
	}
	items, _ := whole.([]any)
	matching, _ := filtered.([]any)
	selected := &Selection{List: list.String(), Failing: call.Name == "all"}
	for i, item := range items {
		isMatch := len(matching) > 0 && reflect.DeepEqual(item, matching[0])
		if isMatch {
			matching = matching[1:]
		}
		if isMatch == selected.Failing {
			continue
		}
		selected.At = append(selected.At, i)
		if value, err := plainjson.Marshal(item); err == nil && len(selected.Values) < MaxSelected {
			selected.Values = append(selected.Values, value)
		}
	}
	return selected
}
