package graph

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"belfry/internal/access"
	"belfry/internal/apperr"
)

// The limits on a query's text. They are checked before validation, which compares fields and fragments in pairs.
const (
	// maxAnonymousRequest leaves room for any client's introspection query.
	maxAnonymousRequest = 16 << 10
	maxName             = 200
	maxDefinitions      = 200
	maxRepeats          = 50
)

// shapeGate refuses a query whose validation alone would be costly.
type shapeGate struct {
	known graphql.Cache[*ast.QueryDocument]
}

func (shapeGate) ExtensionName() string                   { return "Shape" }
func (shapeGate) Validate(graphql.ExecutableSchema) error { return nil }

func (g shapeGate) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, valid := g.known.Get(ctx, params.Query); valid {
		return nil
	}
	if err := checkShape(ctx, params.Query); err != nil {
		return gqlerror.WrapIfUnwrapped(err)
	}
	return nil
}

var errAnonymousSize = apperr.Limit("", "a request with no session or token has at most %d KiB", maxAnonymousRequest>>10)

// checkShape leaves errors of syntax to gqlgen.
func checkShape(ctx context.Context, query string) error {
	if access.From(ctx) == nil && len(query) > maxAnonymousRequest {
		return errAnonymousSize
	}
	source := &ast.Source{Input: query}
	for words := lexer.New(source); ; {
		token, err := words.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			break
		}
		if token.Kind == lexer.Name && len(token.Value) > maxName {
			return apperr.Limit("", "a name or an alias has at most %d characters", maxName)
		}
	}
	doc, err := parser.ParseQueryWithTokenLimit(source, maxTokens)
	if err != nil {
		return nil
	}
	if len(doc.Operations)+len(doc.Fragments) > maxDefinitions {
		return apperr.Limit("", "a query has at most %d operations and fragments", maxDefinitions)
	}
	c := &census{doc: doc}
	for _, op := range doc.Operations {
		if err := c.count(op.SelectionSet, &place{}, nil); err != nil {
			return err
		}
	}
	// Validation looks at each fragment by itself too.
	c.fields = 0
	for _, fragment := range doc.Fragments {
		if err := c.count(fragment.SelectionSet, &place{}, []string{fragment.Name}); err != nil {
			return err
		}
	}
	return nil
}

// place is a position in the answer, with how often the query asks for it.
type place struct {
	asked int
	below map[string]*place
}

func (p *place) ask(name string) (*place, error) {
	if p.below == nil {
		p.below = map[string]*place{}
	}
	if p.below[name] == nil {
		p.below[name] = &place{}
	}
	p.below[name].asked++
	if p.below[name].asked > maxRepeats {
		return nil, apperr.Limit("", "the query asks for %s more than %d times in one place", name, maxRepeats)
	}
	return p.below[name], nil
}

type census struct {
	doc    *ast.QueryDocument
	fields int
}

// count walks a selection with its fragments spelled out. within names the fragments around it.
func (c *census) count(set ast.SelectionSet, at *place, within []string) error {
	for _, selection := range set {
		c.fields++
		if c.fields > maxFields {
			return apperr.Limit("", "the query has more than %d fields", maxFields)
		}
		if err := c.countOne(selection, at, within); err != nil {
			return err
		}
	}
	return nil
}

func (c *census) countOne(selection ast.Selection, at *place, within []string) error {
	switch s := selection.(type) {
	case *ast.Field:
		below, err := at.ask(s.Alias)
		if err != nil {
			return err
		}
		return c.count(s.SelectionSet, below, within)
	case *ast.InlineFragment:
		return c.count(s.SelectionSet, at, within)
	case *ast.FragmentSpread:
		if _, err := at.ask("..." + s.Name); err != nil {
			return err
		}
		// Validation refuses an unknown fragment, and one that contains itself.
		fragment := c.doc.Fragments.ForName(s.Name)
		if fragment != nil && !slices.Contains(within, s.Name) {
			return c.count(fragment.SelectionSet, at, append(within, s.Name))
		}
	}
	return nil
}
