package manifest

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// Document is the things of a file by their section, such as schedules, each as its YAML has it.
type Document map[string][]map[string]any

// Write returns a document as YAML, with keys in the order of the format.
func (f *Format) Write(doc Document) (string, error) {
	root := mapping("version", valueNode(json.Number("1"), nil, true))
	for _, k := range f.kinds {
		section := &yaml.Node{Kind: yaml.SequenceNode}
		for _, value := range doc[k.plural()] {
			section.Content = append(section.Content, valueNode(value, k.shape, true))
		}
		if len(section.Content) > 0 {
			root.Content = append(root.Content, textNode(k.plural()), section)
		}
	}
	return encode(root)
}

// describe returns one thing as YAML for comparing, which leaves the names of secrets out.
func (k *kind) describe(value map[string]any) (string, error) {
	if value == nil {
		return "", nil
	}
	return encode(valueNode(value, k.shape, false))
}

func encode(node *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return "", err
	}
	err := encoder.Close()
	return out.String(), err
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(key), value}}
}

// valueNode takes a nil shape for free JSON, whose keys are sorted.
func valueNode(value any, s *shape, nameSecrets bool) *yaml.Node {
	switch v := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		add := func(key string, s *shape) {
			if member, ok := v[key]; ok {
				node.Content = append(node.Content, textNode(key), valueNode(member, s, nameSecrets))
			}
		}
		if s == nil || s.form != object {
			for _, key := range slices.Sorted(maps.Keys(v)) {
				add(key, nil)
			}
			return node
		}
		for _, f := range s.fields {
			add(f.key, f.shape)
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if s != nil {
			s = s.item
		}
		for _, item := range v {
			node.Content = append(node.Content, valueNode(item, s, nameSecrets))
		}
		return node
	case document:
		return documentNode(gjson.Parse(string(v)))
	case secret:
		if !nameSecrets {
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!secret", Value: "hidden"}
		}
		node := mapping("env", textNode(v.env))
		node.Style = yaml.FlowStyle
		return node
	case string:
		return textNode(v)
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.String()}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(v)}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
}

func documentNode(value gjson.Result) *yaml.Node {
	switch value.Type {
	case gjson.String:
		return textNode(value.Str)
	case gjson.JSON:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if value.IsObject() {
			node.Kind = yaml.MappingNode
		}
		for key, member := range value.ForEach {
			if value.IsObject() {
				node.Content = append(node.Content, textNode(key.Str))
			}
			node.Content = append(node.Content, documentNode(member))
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// The library's blocks do not read back the same when they begin with a blank or hold rare line breaks.
	if text == "<<" || strings.TrimLeftFunc(text, unicode.IsSpace) != text || strings.ContainsAny(text, "\u0085\u2028\u2029") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
