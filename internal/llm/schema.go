package llm

import (
	"encoding/json"
	"maps"
	"slices"
)

// The keywords that every provider's constrained decoding takes.
var portableKeywords = []string{"type", "description", "enum", "const", "required"}

// maxSchemaDepth is the deepest nesting that OpenAI takes.
const maxSchemaDepth = 10

// PortableSchema returns a copy of a user's schema reduced to what all providers enforce: bounds,
// patterns and formats are dropped, and objects are closed. It is nil when dropping would change the
// answer's shape (references, conditions, open maps, a root that is no object); the prompt then
// has to carry the schema alone. allRequired reports whether no property is optional.
func PortableSchema(schema json.RawMessage) (portable map[string]any, allRequired bool) {
	var root map[string]any
	if json.Unmarshal(schema, &root) != nil || root["type"] != "object" {
		return nil, false
	}
	r := reducer{allRequired: true}
	portable = r.reduce(root, 1)
	if r.unfit {
		return nil, false
	}
	return portable, r.allRequired
}

type reducer struct{ unfit, allRequired bool }

func (r *reducer) reduce(value any, depth int) map[string]any {
	node, _ := value.(map[string]any)
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(k string) bool { return node[k] != nil })
	}
	if depth > maxSchemaDepth || !has("type", "enum", "const", "anyOf") ||
		has("$ref", "allOf", "oneOf", "if", "patternProperties", "prefixItems") {
		r.unfit = true
		return nil
	}
	out := maps.Clone(node)
	maps.DeleteFunc(out, func(k string, _ any) bool { return !slices.Contains(portableKeywords, k) })
	if choices, ok := node["anyOf"].([]any); ok {
		reduced := make([]any, len(choices))
		for i, choice := range choices {
			reduced[i] = r.reduce(choice, depth+1)
		}
		out["anyOf"] = reduced
	}
	if hasType(node, "array") {
		out["items"] = r.reduce(node["items"], depth+1)
	}
	if hasType(node, "object") {
		out["properties"], out["additionalProperties"] = r.properties(node, depth), false
	}
	return out
}

func (r *reducer) properties(node map[string]any, depth int) map[string]any {
	properties, _ := node["properties"].(map[string]any)
	required, _ := node["required"].([]any)
	_, isMap := node["additionalProperties"].(map[string]any)
	undeclared := slices.ContainsFunc(required, func(name any) bool {
		key, _ := name.(string)
		return properties[key] == nil
	})
	r.unfit = r.unfit || isMap || undeclared || len(properties) == 0
	r.allRequired = r.allRequired && len(required) == len(properties)
	out := make(map[string]any, len(properties))
	for name, property := range properties {
		out[name] = r.reduce(property, depth+1)
	}
	return out
}

func hasType(node map[string]any, name string) bool {
	list, _ := node["type"].([]any)
	return node["type"] == name || slices.Contains(list, any(name))
}

// Parameters returns the tool's schema in the form that the SDKs take.
func (t Tool) Parameters() map[string]any {
	parameters := map[string]any{"type": "object", "properties": map[string]any{}}
	// A tool without a schema takes no arguments.
	_ = json.Unmarshal(t.Schema, &parameters)
	return parameters
}
