// Package structured checks what a model wrote against a JSON Schema.
package structured

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/samber/lo"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

const (
	// MaxSize is the limit of a schema, in bytes.
	MaxSize = 64 << 10
	// MaxDepth is the limit of its nesting, in brackets.
	MaxDepth = 40

	location  = "urn:belfry:schema"
	maxFaults = 5
)

// ErrNotJSON is the fault of a text that is no JSON at all.
var ErrNotJSON = i18n.Errorf("it is not JSON")

// Schema is a compiled JSON Schema. A nil Schema takes any JSON.
type Schema struct{ compiled *jsonschema.Schema }

// recent holds the schemas compiled last, as every call of a tool needs its schema.
var recent = lo.Must(lru.New[string, *Schema](64))

// Compile reads a schema, which may refer only to itself. Its error is an apperr for the field.
func Compile(field string, source json.RawMessage) (*Schema, error) {
	if schema, ok := recent.Get(string(source)); ok {
		return schema, nil
	}
	if len(source) > MaxSize {
		return nil, apperr.Limit(field, "has %d bytes; the limit is %d", len(source), MaxSize)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if _, isObject := document.(map[string]any); err != nil || !isObject {
		return nil, apperr.Invalid(field, `must be a JSON object, such as {"type": "object"}`)
	}
	if depth(document) > MaxDepth {
		return nil, apperr.Limit(field, "is nested more than %d levels deep", MaxDepth)
	}
	compiler := jsonschema.NewCompiler()
	// The default loader reads the server's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, fmt.Errorf("add schema: %w", err)
	}
	compiled, err := compiler.Compile(location)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, apperr.Invalid(field, "may refer only to itself, not to %s", outside.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = faults(invalid.Err)
	}
	if err != nil {
		return nil, apperr.Invalid(field, "is not a valid JSON Schema: %s", strings.ReplaceAll(err.Error(), location, ""))
	}
	schema := &Schema{compiled}
	recent.Add(string(source), schema)
	return schema, nil
}

func depth(value any) (deepest int) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	case []any:
		for _, child := range value {
			deepest = max(deepest, depth(child))
		}
	default:
		return 0
	}
	return deepest + 1
}

// Parse returns the JSON in text, which may stand in a Markdown code fence, when it fits the schema.
// The error says what does not fit, in words that a model can act on.
func (s *Schema) Parse(text string) (json.RawMessage, error) {
	source := []byte(Unfence(text))
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, ErrNotJSON
	}
	if s != nil {
		if err := s.compiled.Validate(value); err != nil {
			return nil, faults(err)
		}
	}
	return source, nil
}

var fenced = regexp.MustCompile("(?s)^```+(?i:json[c5]?)?(.*?)`*$")

// Unfence returns what stands in the code fence that is the whole of text, or else text.
func Unfence(text string) string {
	text = strings.TrimSpace(text)
	if inner := fenced.FindStringSubmatch(text); inner != nil {
		return strings.TrimSpace(inner[1])
	}
	return text
}

// faults lists the first few causes of a failed validation on one line.
func faults(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var found []string
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(found) < maxFaults {
			found = append(found, strings.TrimPrefix(e.Error(), "at '': "))
		}
		for _, cause := range e.Causes {
			walk(cause)
		}
	}
	walk(root)
	return errors.New(strings.Join(found, "; "))
}
