package graph

import (
	"context"
	"strconv"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
)

// The limits of a request.
const (
	MaxRequest = 2 << 20
	MaxDepth   = 15
	// MaxCost counts the fields of an answer, with every page full and listLength rows in any other list.
	MaxCost    = 250_000
	listLength = 5
	// maxFields bounds the work of judging a query, in which fragments can multiply.
	maxFields       = 10_000
	maxIntrospected = 600
	maxTokens       = 200_000
)

// gate judges an operation before any of it runs.
type gate struct{ schema *ast.Schema }

func (gate) ExtensionName() string                   { return "Gate" }
func (gate) Validate(graphql.ExecutableSchema) error { return nil }

func (g gate) MutateOperationContext(ctx context.Context, op *graphql.OperationContext) *gqlerror.Error {
	w := walk{schema: g.schema, variables: op.Variables, anonymous: access.From(ctx) == nil}
	cost, err := w.cost(op.Operation.SelectionSet, 1)
	if err == nil && cost > MaxCost {
		err = apperr.Limit("", "the query costs more than the limit of %d fields; ask for fewer rows or fields", MaxCost)
	}
	if err != nil {
		return gqlerror.WrapIfUnwrapped(err)
	}
	return nil
}

type walk struct {
	schema       *ast.Schema
	variables    map[string]any
	anonymous    bool
	introspected int
}

func (w *walk) cost(set ast.SelectionSet, depth int) (int, error) {
	total := 0
	for _, selection := range set {
		var cost int
		var err error
		switch s := selection.(type) {
		case *ast.Field:
			cost, err = w.field(s, depth)
		case *ast.InlineFragment:
			cost, err = w.cost(s.SelectionSet, depth)
		case *ast.FragmentSpread:
			cost, err = w.cost(s.Definition.SelectionSet, depth)
		}
		if err != nil {
			return 0, err
		}
		total = min(total+cost, MaxCost+1)
	}
	return total, nil
}

func (w *walk) field(f *ast.Field, depth int) (int, error) {
	switch {
	case f.Name == "__typename":
		return 1, nil
	case f.Name == "__schema":
		// Its depth is bounded by validation; the price bounds how often it is asked.
		return MaxCost / 3, w.introspection(f.SelectionSet, false)
	case f.Name == "__type":
		return MaxCost / 20, w.introspection(f.SelectionSet, true)
	case depth == 1 && w.anonymous && f.Name != "viewer":
		return 0, apperr.Unauthenticated()
	case depth > MaxDepth:
		return 0, apperr.Limit("", "the query is nested deeper than the limit of %d levels", MaxDepth)
	}
	rows := 1
	if f.Definition.Type.Elem != nil && f.Name != "nodes" {
		rows = listLength
	}
	if len(f.Definition.Arguments) > 0 {
		arguments := f.ArgumentMap(w.variables)
		for _, a := range f.Definition.Arguments {
			if err := w.value(a.Type, arguments[a.Name]); err != nil {
				return 0, underArgument(a.Name, err)
			}
		}
		if f.Definition.Arguments.ForName("first") != nil {
			rows = api.DefaultPage
		}
		if given := arguments["first"]; given != nil {
			first, _ := graphql.UnmarshalInt(given)
			size, err := api.PageSize(&first)
			if err != nil {
				return 0, err
			}
			rows = size
		}
	}
	below, err := w.cost(f.SelectionSet, depth+1)
	return 1 + max(rows, 1)*below, err
}

// introspection refuses to describe the whole schema under aliases, or at great length. Either would multiply the answer.
func (w *walk) introspection(set ast.SelectionSet, aliases bool) error {
	for _, selection := range set {
		w.introspected++
		if w.introspected > maxIntrospected {
			return apperr.Limit("", "the query asks about the schema with more than %d fields", maxIntrospected)
		}
		var below ast.SelectionSet
		switch s := selection.(type) {
		case *ast.Field:
			below = s.SelectionSet
			if !aliases && s.Alias != s.Name {
				return apperr.Limit("", "the fields within __schema take no alias")
			}
		case *ast.InlineFragment:
			below = s.SelectionSet
		case *ast.FragmentSpread:
			below = s.Definition.SelectionSet
		}
		if err := w.introspection(below, aliases); err != nil {
			return err
		}
	}
	return nil
}

// underArgument names a field as the services do: relative to an argument called input.
func underArgument(name string, err error) error {
	if name == "input" {
		return err
	}
	return apperr.Under(name, err)
}

// value checks what gqlgen leaves unchecked: @oneOf in a variable, and NUL, which PostgreSQL cannot store.
func (w *walk) value(t *ast.Type, value any) error {
	switch v := value.(type) {
	case string:
		if strings.ContainsRune(v, 0) {
			return apperr.Invalid("", "must not contain a NUL character")
		}
	case []any:
		for i := 0; i < len(v) && t.Elem != nil; i++ {
			if err := w.value(t.Elem, v[i]); err != nil {
				return apperr.Under(strconv.Itoa(i), err)
			}
		}
	case map[string]any:
		definition := w.schema.Types[t.Name()]
		given := 0
		for _, f := range definition.Fields {
			if v[f.Name] != nil {
				given++
			}
			if err := w.value(f.Type, v[f.Name]); err != nil {
				return apperr.Under(f.Name, err)
			}
		}
		if definition.Directives.ForName("oneOf") != nil && (given != 1 || len(v) != 1) {
			return apperr.Invalid("", "needs exactly one member, which is not null")
		}
	}
	return nil
}
