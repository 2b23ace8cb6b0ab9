// Package expression evaluates the language of flows' conditions, watches and citations. It is expr, within limits of time and memory.
package expression

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
)

const maxExpression = 1000

// functions are those of expr that an expression may call. None reads the clock, so a step decides
// the same on every attempt, and none can make a value grow faster than its input.
var functions = []string{
	"len", "all", "any", "none", "filter", "find", "map", "count", "sum", "min", "max", "mean", "abs", "round", "floor", "ceil",
	"int", "float", "lower", "upper", "trim", "split", "first", "last", "take", "sortBy", "keys", "values", "fromJSON",
}

// Expression is one that has been checked and compiled.
type Expression struct {
	// parameters are paths such as params.store. For all of them, paths has only params.
	parameters []string
	program    *vm.Program
	// paths are the variables that it reads: a root, steps.KEY or vars.NAME.
	paths []string
	// Given has values that take the place of variables, and the functions that its patches call, by name.
	Given map[string]any
}

// Compile checks and compiles an expression. patches change it before it is metered.
func Compile(field, source string, patches ...expr.Option) (*Expression, error) {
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
	ast.Walk(&tree.Node, &found)
	if found.err != nil {
		return nil, found.err
	}
	// A variable, such as date or count, goes before the function of its name.
	options := lo.Map(found.paths, func(path string, _ int) expr.Option { return expr.DisableBuiltin(path) })
	options = append(options, patches...)
	program, err := expr.Compile(source, append(options, expr.Optimize(false), expr.Patch(metering{}))...)
	if err != nil {
		return nil, apperr.Invalid(field, "%s", explain(err))
	}
	return &Expression{program: program, paths: found.paths, parameters: found.parameters}, nil
}

// inspector collects an expression's variables, and refuses what could run or grow without bound.
// It sees a node after the node's children.
type inspector struct {
	field      string
	paths      []string
	parameters []string
	err        error
}

func (v *inspector) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		v.paths = append(v.paths, n.Value)
	case *ast.MemberNode:
		v.member(n)
	case *ast.CallNode:
		v.unknownFunction(n.Callee.String())
	case *ast.BuiltinNode:
		if !slices.Contains(functions, n.Name) {
			v.unknownFunction(n.Name)
		}
	case *ast.VariableDeclaratorNode:
		v.err = apperr.Invalid(v.field, "let is not available")
	case *ast.PredicateNode:
		if ast.Find(n.Node, isPredicate) != nil {
			v.err = apperr.Invalid(v.field, "a test on the items of a list cannot hold another")
		}
	}
}

// member notes which step, variable or parameter is read, as in steps.fetch.
func (v *inspector) member(n *ast.MemberNode) {
	root, isRoot := n.Node.(*ast.IdentifierNode)
	key, named := n.Property.(*ast.StringNode)
	if !isRoot || !named {
		return
	}
	switch root.Value {
	case "steps", "vars":
		v.paths[len(v.paths)-1] += "." + key.Value
	case "params":
		v.parameters = append(v.parameters, "params."+key.Value)
	}
}

// Reads lists the expression's variables, and each parameter by its own path.
func (e *Expression) Reads() []string { return slices.Concat(e.paths, e.parameters) }

func isPredicate(node ast.Node) bool {
	_, is := node.(*ast.PredicateNode)
	return is
}

func (v *inspector) unknownFunction(name string) {
	v.err = apperr.Invalid(v.field, "unknown function %s; use one of %s", name, strings.Join(functions, ", "))
}

// Evaluate returns the value of the expression.
func (e *Expression) Evaluate(ctx context.Context, vars *tmpl.Vars) (any, error) {
	m := &meter{ctx: ctx, deadline: time.Now().Add(maxTime)}
	named := map[string]any{}
	env := map[string]any{metered: m.pass, matches: m.match, fromJSON: m.fromJSON, "vars": named}
	maps.Copy(env, e.Given)
	for _, path := range e.paths {
		root, name, _ := strings.Cut(path, ".")
		if root == "vars" {
			value := vars.Lookup(path)
			asJSON := cmp.Or(value.JSON, string(plainjson.Encode(value.Text)))
			named[name] = m.decode(gjson.Parse(asJSON))
		}
		if _, done := env[root]; done {
			continue
		}
		if value := vars.Lookup(root); value.JSON != "" {
			env[root] = m.decode(gjson.Parse(value.JSON))
		} else {
			env[root] = value.Native()
		}
	}
	if err := m.check(); err != nil {
		return nil, err
	}
	value, err := expr.Run(e.program, env)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil {
		m.weigh(value)
	}
	switch {
	case m.err != nil:
		return nil, m.err
	case err != nil && emptyValue.MatchString(explain(err).String()):
		return nil, apperr.Invalid("", "a value that the expression reads is empty or missing (%s)", explain(err))
	case err != nil:
		return nil, apperr.Invalid("", "%s", explain(err))
	}
	return value, nil
}

var emptyValue = regexp.MustCompile(`<nil>|out of range`)

// Decide returns true or false, as JSON.
func (e *Expression) Decide(ctx context.Context, vars *tmpl.Vars) (json.RawMessage, error) {
	value, err := e.Evaluate(ctx, vars)
	if err != nil {
		return nil, err
	}
	if _, ok := value.(bool); !ok {
		return nil, apperr.Invalid("", "the expression gives neither true nor false; compare its value, as in … > 0")
	}
	return json.Marshal(value)
}

// explain drops the copy of the source that expr draws under its message.
func explain(err error) i18n.Text {
	if located, ok := errors.AsType[*file.Error](err); ok {
		if own, ok := errors.AsType[i18n.Worded](located); ok {
			return own.Text()
		}
		return i18n.Plain(located.Message)
	}
	return i18n.Of(err)
}
