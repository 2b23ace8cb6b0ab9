package plan

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

const maxExpression = 1000

// functions are those of expr that an expression may call. None reads the clock, so a step decides
// the same on every attempt, and none can make a value grow faster than its input.
var functions = []string{
	"len", "all", "any", "none", "filter", "count", "sum", "min", "max", "mean", "abs", "round", "floor", "ceil",
	"int", "float", "lower", "upper", "trim", "split", "first", "last", "take", "sortBy", "keys", "values", "fromJSON",
}

type expression struct {
	program *vm.Program
	// paths are the variables that it reads: a root, or steps.KEY.
	paths []string
}

func compileExpression(field, source string) (*expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, apperr.Invalid(field, "must not be empty")
	}
	if err := apperr.Text(field, source, maxExpression); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(source)
	if err != nil && len(tmpl.Names(source)) > 0 {
		return nil, apperr.Invalid(field, "an expression names variables without braces, as in steps.sales.count > 0")
	}
	if err != nil {
		return nil, apperr.Invalid(field, "%s", explain(err))
	}
	found := inspector{field: field}
	if ast.Walk(&tree.Node, &found); found.err != nil {
		return nil, found.err
	}
	program, err := expr.Compile(source, expr.DisableBuiltin("date"), expr.Optimize(false), expr.Patch(watcher{}))
	if err != nil {
		return nil, apperr.Invalid(field, "%s", explain(err))
	}
	return &expression{program: program, paths: found.paths}, nil
}

// inspector collects an expression's variables, and refuses what could run or grow without bound.
// It sees a node after the node's children.
type inspector struct {
	field string
	paths []string
	err   error
}

func (v *inspector) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		v.paths = append(v.paths, n.Value)
	case *ast.MemberNode:
		root, isRoot := n.Node.(*ast.IdentifierNode)
		if key, named := n.Property.(*ast.StringNode); isRoot && named && root.Value == "steps" {
			v.paths[len(v.paths)-1] += "." + key.Value
		}
	case *ast.CallNode:
		v.unknownFunction(n.Callee.String())
	case *ast.BuiltinNode:
		if !slices.Contains(functions, n.Name) {
			v.unknownFunction(n.Name)
		}
	case *ast.VariableDeclaratorNode:
		v.err = apperr.Invalid(v.field, "let is not available")
	case *ast.PredicateNode:
		if ast.Find(n.Node, func(inner ast.Node) bool { _, is := inner.(*ast.PredicateNode); return is }) != nil {
			v.err = apperr.Invalid(v.field, "a test on the items of a list cannot hold another")
		}
	}
}

func (v *inspector) unknownFunction(name string) {
	v.err = apperr.Invalid(v.field, "unknown function %s; use one of %s", name, strings.Join(functions, ", "))
}

func (e *expression) evaluate(ctx context.Context, vars *tmpl.Vars) (any, error) {
	m := &meter{ctx: ctx, deadline: time.Now().Add(maxTime)}
	env := map[string]any{metered: m.pass, matches: m.match}
	for _, path := range e.paths {
		root, _, _ := strings.Cut(path, ".")
		if _, done := env[root]; done {
			continue
		}
		if value := vars.Lookup(root); value.JSON != "" {
			env[root] = native(gjson.Parse(value.JSON))
		} else {
			env[root] = value.Native()
		}
	}
	value, err := expr.Run(e.program, env)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil {
		m.weigh(value)
	}
	if m.err != nil {
		return nil, m.err
	} else if err != nil {
		return nil, apperr.Invalid("", "%s", explain(err))
	}
	return value, nil
}

// native is like gjson's Value, but keeps whole numbers whole: an id past 2^53 must survive.
func native(node gjson.Result) any {
	switch {
	case node.IsArray():
		list := []any{}
		for _, element := range node.Array() {
			list = append(list, native(element))
		}
		return list
	case node.IsObject():
		object := map[string]any{}
		for key, element := range node.Map() {
			object[key] = native(element)
		}
		return object
	}
	value := tmpl.Value{JSON: node.Raw}.Native()
	if whole, ok := value.(int64); ok {
		return int(whole)
	}
	return value
}

func (e *expression) decide(ctx context.Context, vars *tmpl.Vars) (json.RawMessage, error) {
	value, err := e.evaluate(ctx, vars)
	if err != nil {
		return nil, err
	}
	if _, ok := value.(bool); !ok {
		return nil, apperr.Invalid("", "the expression gives neither true nor false; compare its value, as in … > 0")
	}
	return json.Marshal(value)
}

func (e *expression) list(ctx context.Context, vars *tmpl.Vars) (json.RawMessage, error) {
	value, err := e.evaluate(ctx, vars)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	list := gjson.ParseBytes(encoded)
	if err != nil || !list.IsArray() {
		return nil, apperr.Invalid("", "the expression does not give a list; for an SQL step, name its rows, as in steps.sales.rows")
	}
	if count := list.Get("#").Int(); count > MaxItems {
		return nil, apperr.Limit("", "the list has %d items; the limit is %d", count, MaxItems)
	}
	return encoded, nil
}

// explain drops the copy of the source that expr draws under its message.
func explain(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}
