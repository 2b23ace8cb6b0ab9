package audit

import (
	"encoding/json"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

const (
	hidden = "…"
	// maxDetails is the most bytes of arguments that an entry keeps.
	maxDetails = 64 << 10
)

var (
	// plainScalars cannot carry a secret.
	plainScalars = []string{"Boolean", "Int", "Float", "ID", "Time", "Milliseconds"}
	// plainStrings are the only text fields that are kept. A field that is added to the API is hidden until it is named here.
	plainStrings = []string{"name", "email", "expression", "timeZone", "tags", "oidcName"}
)

// details is a mutation's arguments with everything hidden that could be a secret; nil when there are none or too many.
func details(schema *ast.Schema, definitions ast.ArgumentDefinitionList, args map[string]any) json.RawMessage {
	kept := map[string]any{}
	for _, d := range definitions {
		if value, given := args[d.Name]; given {
			kept[d.Name] = redact(schema, d.Name, d.Type.Name(), value)
		}
	}
	encoded, err := json.Marshal(kept)
	if err != nil || len(kept) == 0 || len(encoded) > maxDetails {
		return nil
	}
	return encoded
}

func redact(schema *ast.Schema, field, typeName string, value any) any {
	definition := schema.Types[typeName]
	switch {
	case value == nil, definition.Kind == ast.Enum, slices.Contains(plainScalars, typeName),
		typeName == "String" && slices.Contains(plainStrings, field):
		return value
	case definition.Kind != ast.InputObject:
		return hidden
	}
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = redact(schema, field, typeName, item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, f := range definition.Fields {
			if item, given := value[f.Name]; given {
				fields[f.Name] = redact(schema, f.Name, f.Type.Name(), item)
			}
		}
		return fields
	}
	return hidden
}
