package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

// The names of a fieldReader's functions in an expression's environment.
const (
	readingField  = "readingField"
	emptyAsZero   = "emptyAsZero"
	comparing     = "comparing"
	asNumber      = "asNumber"
	asNumbers     = "asNumbers"
	readingLength = "readingLength"
	numberOrText  = "numberOrText"
)

// fieldReader reads the fields for one evaluation of a condition. To expr, a field that is not there is just empty.
// The reader notices such a field, can count empty values as 0, and reads numbers that come as text.
type fieldReader struct {
	Criterion
	// mayBeAbsent has the nodes that the condition allows to be missing: by ?. or ??, or by comparing them with nil.
	mayBeAbsent map[ast.Node]bool
	// absent has, by a field's name, the names of an object that lacked it. found has the names that some object had.
	absent map[string][]string
	found  map[string]bool
	// operands has the operands of each operator and function as they were written, before any patch.
	operands map[ast.Node][]string
}

func (r *fieldReader) compile(source string) (*Expression, error) {
	r.mayBeAbsent = map[ast.Node]bool{}
	r.absent = map[string][]string{}
	r.found = map[string]bool{}
	r.operands = map[ast.Node][]string{}
	patches := []expr.Option{expr.Patch(Visitor(r.noteOptional)), expr.Patch(Visitor(r.noteOperands)), expr.Patch(Visitor(r.patchField))}
	if r.EmptyIsZero {
		patches = append(patches, expr.Patch(Visitor(patchEmpty)))
	}
	patches = append(patches, expr.Patch(Visitor(r.patchNumbers)))
	e, err := Compile("condition", source, patches...)
	if err != nil {
		return nil, err
	}
	e.Given = map[string]any{
		readingField: r.read, readingLength: lengthIfAny, emptyAsZero: orZero, comparing: r.compare,
		asNumber: r.needNumber, asNumbers: r.needNumbers, numberOrText: r.needValue,
	}
	return e, nil
}

func (r *fieldReader) noteOptional(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.ChainNode:
		for member, ok := n.Node.(*ast.MemberNode); ok; member, ok = member.Node.(*ast.MemberNode) {
			r.mayBeAbsent[member] = true
		}
	case *ast.BinaryNode:
		if n.Operator == "??" || is[*ast.NilNode](n.Right) {
			r.mayBeAbsent[n.Left] = true
		}
		if is[*ast.NilNode](n.Left) {
			r.mayBeAbsent[n.Right] = true
		}
	}
}

func is[T ast.Node](node ast.Node) bool {
	_, ok := node.(T)
	return ok
}

func (r *fieldReader) patchField(node *ast.Node) {
	member, isMember := (*node).(*ast.MemberNode)
	if !isMember {
		return
	}
	root, isRoot := member.Node.(*ast.IdentifierNode)
	isSetting := isRoot && slices.Contains(settings, root.Value)
	isQueryRow := r.EmptyIsZero && isOneRow(member)
	if isQueryRow || !isSetting && !r.mayBeAbsent[member] {
		*node = Call(readingField, member.Node, member.Property)
	} else if fieldOf(member) == "length" {
		*node = Call(readingLength, member.Node)
	}
}

// lengthIfAny is the length of a list, or an object's field of that name.
func lengthIfAny(from any) any {
	if list, isList := from.([]any); isList {
		return len(list)
	}
	object, _ := from.(map[string]any)
	return object["length"]
}

func (r *fieldReader) read(from, key any) (any, error) {
	name, isNamed := key.(string)
	switch held := from.(type) {
	case map[string]any:
		value, has := held[name]
		if has {
			r.found[name] = true
		} else if r.absent[name] == nil {
			r.absent[name] = append([]string{}, slices.Sorted(maps.Keys(held))...)
		}
		return value, nil
	case []any:
		switch {
		case name == "length":
			return len(held), nil
		case isNamed:
			return nil, apperr.Invalid("", "the condition reads the field %s of a list; choose an item first, as with [0]", name)
		case r.EmptyIsZero && len(held) == 0:
			return map[string]any(nil), nil
		}
	}
	return runtime.Fetch(from, key), nil
}

// neverFound is the error for a field that was looked for, and that no object had. It is nil if there is none.
func (r *fieldReader) neverFound() error {
	for _, name := range slices.Sorted(maps.Keys(r.absent)) {
		others := r.absent[name]
		// An object with no fields, such as the row that is not there, says nothing of their names.
		if !r.found[name] && len(others) > 0 {
			return noSuchField(name, others)
		}
	}
	return nil
}

func noSuchField(name string, others []string) error {
	return apperr.Invalid("", "the condition reads the field %s, but there are only %s; if it is not always there, put a ? before its dot",
		name, tmpl.Shorten(strings.Join(others, ", "), maxShownText))
}

// checkColumns fails for a name that the condition reads of a row, and that is no column. It needs no row for that.
func checkColumns(root ast.Node, columns []string) error {
	optional := &fieldReader{mayBeAbsent: map[ast.Node]bool{}}
	ast.Walk(&root, Visitor(optional.noteOptional))
	var unknown []string
	noteFields := func(within ast.Node, isRow func(ast.Node) bool) {
		ast.Walk(&within, Visitor(func(node *ast.Node) {
			member, isMember := (*node).(*ast.MemberNode)
			if !isMember || !isRow(member.Node) || optional.mayBeAbsent[member] {
				return
			}
			if name := fieldOf(member); name != "" && !slices.Contains(columns, name) {
				unknown = append(unknown, name)
			}
		}))
	}
	noteFields(root, isOneRow)
	ast.Walk(&root, Visitor(func(node *ast.Node) {
		if call, test := testOnItems(*node); call != nil && isRows(call.Arguments[0]) {
			noteFields(test, is[*ast.PointerNode])
		}
	}))
	if len(unknown) > 0 {
		return noSuchField(unknown[0], columns)
	}
	return nil
}

// isRows reports whether a node gives rows of the query.
func isRows(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value == "rows"
	case *ast.SliceNode:
		return isRows(n.Node)
	case *ast.BuiltinNode:
		return slices.Contains([]string{"filter", "sortBy", "take"}, n.Name) && len(n.Arguments) > 0 && isRows(n.Arguments[0])
	}
	return false
}

func isOneRow(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.MemberNode:
		return isRows(n.Node)
	case *ast.BuiltinNode:
		return (n.Name == "first" || n.Name == "last") && len(n.Arguments) == 1 && isRows(n.Arguments[0])
	}
	return false
}

// firstFieldOf is the first field that a condition reads of a variable, or empty.
func firstFieldOf(root ast.Node, variable string) string {
	return fieldOf(ast.Find(root, func(node ast.Node) bool {
		member, isMember := node.(*ast.MemberNode)
		return isMember && is[*ast.IdentifierNode](member.Node) && fieldOf(member.Node) == variable && fieldOf(member) != ""
	}))
}

// patchEmpty has an empty value count as 0 wherever a number is needed.
func patchEmpty(node *ast.Node) {
	isLiteral := func(n ast.Node) bool { return is[*ast.IntegerNode](n) || is[*ast.FloatNode](n) }
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		isArithmetic := slices.Contains([]string{"+", "-", "*", "/", "%"}, n.Operator)
		equatesNumber := (n.Operator == "==" || n.Operator == "!=") && (isLiteral(n.Left) || isLiteral(n.Right))
		if isArithmetic || equatesNumber {
			n.Left = Call(emptyAsZero, n.Left)
			n.Right = Call(emptyAsZero, n.Right)
		}
	case *ast.BuiltinNode:
		if slices.Contains([]string{"abs", "round", "floor", "ceil", "int", "float"}, n.Name) && len(n.Arguments) == 1 {
			n.Arguments[0] = Call(emptyAsZero, n.Arguments[0])
		}
		if test, hasTest := lo.LastOrEmpty(n.Arguments).(*ast.PredicateNode); hasTest && n.Name == "sum" {
			test.Node = Call(emptyAsZero, test.Node)
		}
	}
}

func orZero(value any) any { return lo.Ternary(value == nil, any(0), value) }
