package llm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The keywords that every provider's constrained decoding takes.
var portableKeywords = []string{"type", "description", "enum", "const", "required"}

// maxSchemaDepth is the deepest nesting that OpenAI takes.
const maxSchemaDepth = 10

// PortableSchema returns a copy of a user's schema reduced to what all providers enforce: bounds,
// patterns and formats are dropped, and objects are closed. It is nil when dropping would change the
// answer's shape (references, conditions, open maps, a root that is no object); the prompt then
// has to carry the schema alone. allRequired reports whether no property is optional.
// Properties keep their order, in which a model must write them: a reason before its verdict.
func PortableSchema(schema json.RawMessage) (portable map[string]any, allRequired bool) {
	root := gjson.ParseBytes(schema)
	if root.Get("type").Str != "object" {
		return nil, false
	}
	r := reducer{allRequired: true}
	portable = r.reduce(root, 1)
	if r.unfit {
		return nil, false
	}
	return portable, r.allRequired
}

// reducer walks a schema for PortableSchema. It sets unfit when it meets a part that cannot be made portable.
type reducer struct{ unfit, allRequired bool }

func (r *reducer) reduce(schema gjson.Result, depth int) map[string]any {
	node := schema.Map()
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(k string) bool { return node[k].Type != gjson.Null })
	}
	if depth > maxSchemaDepth || !has("type", "enum", "const", "anyOf") ||
		has("$ref", "allOf", "oneOf", "if", "patternProperties", "prefixItems") {
		r.unfit = true
		return nil
	}
	out := map[string]any{}
	for _, keyword := range portableKeywords {
		if node[keyword].Exists() {
			out[keyword] = json.RawMessage(node[keyword].Raw)
		}
	}
	if has("anyOf") {
		var reduced []any
		for _, choice := range node["anyOf"].Array() {
			reduced = append(reduced, r.reduce(choice, depth+1))
		}
		out["anyOf"] = reduced
	}
	isType := func(name string) bool {
		return slices.ContainsFunc(node["type"].Array(), func(t gjson.Result) bool { return t.Str == name })
	}
	if isType("array") {
		out["items"] = r.reduce(node["items"], depth+1)
	}
	if isType("object") {
		out["properties"] = r.properties(node, depth)
		out["additionalProperties"] = false
	}
	return out
}

func (r *reducer) properties(node map[string]gjson.Result, depth int) json.RawMessage {
	properties, required := node["properties"].Map(), node["required"].Array()
	undeclared := slices.ContainsFunc(required, func(name gjson.Result) bool { return !properties[name.Str].Exists() })
	if node["additionalProperties"].IsObject() || undeclared || len(properties) == 0 {
		r.unfit = true
	}
	if len(required) != len(properties) {
		r.allRequired = false
	}
	// The object is written by hand, because a map would lose the order of the properties.
	out := []byte{'{'}
	for name, property := range node["properties"].ForEach {
		if len(out) > 1 {
			out = append(out, ',')
		}
		reduced, _ := json.Marshal(r.reduce(property, depth+1)) // it holds only JSON
		out = fmt.Appendf(out, "%s:%s", name.Raw, reduced)
	}
	return append(out, '}')
}

// Parameters returns the tool's schema as providers take it: one object at the root. If the root has alternatives,
// the properties of all of them are merged. A call is still checked against the tool's own schema.
func (t Tool) Parameters() map[string]any {
	parameters, properties := map[string]any{}, map[string]any{}
	var required []string
	// A binding schema must be met. One that is not binding is one of several alternatives.
	merge := func(schema gjson.Result, binding bool) {
		if ref := schema.Get("$ref").Str; ref != "" {
			schema = referred(t.Schema, ref)
		}
		for name, property := range schema.Get("properties").ForEach {
			var value any = json.RawMessage(property.Raw)
			if other, taken := properties[name.Str]; taken && !binding {
				value = map[string]any{"anyOf": []any{other, value}}
			}
			properties[name.Str] = value
		}
		for _, name := range schema.Get("required").Array() {
			if binding && !slices.Contains(required, name.Str) {
				required = append(required, name.Str)
			}
		}
	}
	root := gjson.ParseBytes(t.Schema)
	merge(root, true)
	for keyword, value := range root.ForEach {
		switch keyword.Str {
		case "anyOf", "oneOf", "allOf":
			for _, choice := range value.Array() {
				merge(choice, keyword.Str == "allOf")
			}
		case "$ref", "not", "enum", "const", "required":
		default:
			parameters[keyword.Str] = json.RawMessage(value.Raw)
		}
	}
	parameters["type"] = "object"
	parameters["properties"] = properties
	if len(required) > 0 {
		parameters["required"] = required
	}
	return parameters
}

// referred follows a reference within a schema.
func referred(schema json.RawMessage, ref string) gjson.Result {
	node := gjson.ParseBytes(schema)
	for _, key := range strings.Split(ref, "/")[1:] {
		node = node.Get(gjson.Escape(key))
	}
	return node
}
