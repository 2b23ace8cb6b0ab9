package graph

import (
	"context"
	"encoding/json"

	"github.com/99designs/gqlgen/graphql"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
)

// writtenKey holds an operation's variables as its caller wrote them.
type writtenKey struct{}

// keepWritten gives variables of the type JSON back their text. Decoded, an object loses the order of its keys.
func (s *Server) keepWritten(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	if written, ok := ctx.Value(writtenKey{}).(gjson.Result); ok {
		op := graphql.GetOperationContext(ctx)
		for _, v := range op.Operation.VariableDefinitions {
			if value := op.Variables[v.Variable]; value != nil {
				op.Variables[v.Variable] = s.asWritten(value, written.Get(v.Variable), v.Type)
			}
		}
	}
	return next(ctx)
}

func (s *Server) asWritten(value any, written gjson.Result, t *ast.Type) any {
	if t.NamedType == "JSON" && written.Type == gjson.JSON {
		return json.RawMessage(written.Raw)
	}
	switch v := value.(type) {
	case []any:
		if items := written.Array(); t.Elem != nil && len(items) == len(v) {
			for i, item := range items {
				v[i] = s.asWritten(v[i], item, t.Elem)
			}
		}
	case map[string]any:
		for key, member := range written.ForEach {
			if field := s.Schema.Types[t.Name()].Fields.ForName(key.Str); field != nil && v[key.Str] != nil {
				v[key.Str] = s.asWritten(v[key.Str], member, field.Type)
			}
		}
	}
	return value
}
