package manifest

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/apperr"
)

// fromAPI turns a value in the form of the API's input into a manifest's.
func (c *catalog) fromAPI(value any, s *shape) any {
	if value == nil {
		return nil
	}
	switch s.form {
	case object:
		object := map[string]any{}
		for _, f := range s.fields {
			f.keep(object, c.fromAPI(dig[any](value, f.api), f.shape))
		}
		return object
	case list:
		items := []any{}
		for _, item := range dig[[]any](value) {
			items = append(items, c.fromAPI(item, s.item))
		}
		return items
	case duration:
		milliseconds, _ := dig[json.Number](value).Int64()
		return FormatDuration(time.Duration(milliseconds) * time.Millisecond)
	case instant:
		t, _ := time.Parse(time.RFC3339, dig[string](value))
		return t.UTC().Format(time.RFC3339Nano)
	case choice:
		return strings.ToLower(dig[string](value))
	case reference:
		return c.label(dig[string](value))
	default:
		return value
	}
}

// converter turns a manifest's values into the API's.
type converter struct {
	catalog *catalog
	// creating says that nothing is stored yet, so that every secret needs its value.
	creating bool
	// mask, inside a handler's settings, keeps a stored secret.
	mask string
}

func (c converter) toAPI(value any, s *shape, path string) (any, error) {
	switch v := value.(type) {
	case map[string]any:
		return c.object(v, s, path)
	case []any:
		if s.form == list {
			s = s.item
		}
		items := make([]any, len(v))
		for i, item := range v {
			var err error
			items[i], err = c.toAPI(item, s, join(path, strconv.Itoa(i)))
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	case secret:
		switch {
		case v.given:
			return v.value, nil
		case c.creating:
			return nil, missingSecret(path, v)
		case s.form == anyJSON:
			return c.mask, nil
		}
		return nil, nil
	case string:
		switch s.form {
		case duration:
			d, _ := parseDuration(v)
			return d.Milliseconds(), nil
		case choice:
			return strings.ToUpper(v), nil
		case reference:
			return c.catalog.id(s.kind, v, path)
		}
	}
	return value, nil
}

func missingSecret(path string, s secret) error {
	return apperr.Invalid(path, "needs a secret: set the environment variable %s", s.env)
}

func (c converter) object(value map[string]any, s *shape, path string) (map[string]any, error) {
	fields := s.fields
	if s.form == anyJSON {
		for key := range value {
			fields = append(fields, field{shape: s, key: key, api: key})
		}
	}
	object := map[string]any{}
	for _, f := range fields {
		if member, ok := value[f.key]; ok {
			var err error
			object[f.api], err = c.toAPI(member, f.shape, join(path, f.api))
			if err != nil {
				return nil, err
			} else if _, kept := member.(secret); kept && f.required && object[f.api] == nil {
				object[f.api] = ""
			}
		}
	}
	return object, nil
}

// filled returns a field's value with its defaults spelled out, as an update needs them: there,
// a field that is left out keeps what is stored.
func (f field) filled(value any) any {
	switch {
	case value == nil && f.key == "oauth":
		return nil
	case value == nil && (f.key == "parameters" || f.key == "audienceRows" || f.key == "audience"):
		return map[string]any{"parameters": map[string]any{}, "audienceRows": []any{}, "audience": map[string]any{"database": "", "query": ""}}[f.key]
	case f.form == object && !f.oneOf:
		object := map[string]any{}
		for _, inner := range f.fields {
			object[inner.key] = inner.filled(dig[any](value, inner.key))
		}
		return object
	case value != nil:
		return value
	case f.form == list:
		return []any{}
	default:
		return f.fallback
	}
}

// eachSecret replaces each secret below value by what visit returns. It visits in a fixed order,
// and gives the keys and names that lead there.
func eachSecret(value any, trail []string, visit func(trail []string, s secret) secret) any {
	switch v := value.(type) {
	case secret:
		return visit(trail, v)
	case []any:
		for i, item := range v {
			v[i] = eachSecret(item, trail, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = eachSecret(v[key], append(slices.Clip(trail), nameOf(v, key)...), visit)
		}
	}
	return value
}

// nameOf returns what a step down to key adds to the name of a secret's variable.
func nameOf(object map[string]any, key string) []string {
	switch key {
	case "value":
		return []string{dig[string](object, "name")}
	case "action":
		return []string{dig[string](object, "key")}
	case "target", "handler", "config", "headers", "steps", "http", "secrets", "notifications", "watch", "source":
		return nil
	default:
		return []string{key}
	}
}
