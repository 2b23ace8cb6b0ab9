package manifest

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belfry/internal/apperr"
)

// enter follows an alias, and counts the node against the limits.
func (r *reader) enter(node *yaml.Node, depth int) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	r.values++
	r.bytes += len(node.Value)
	if r.values > maxValues || r.bytes > maxBytes || depth > maxDepth {
		return nil, lineError{node.Line, apperr.Limit("", "with its aliases expanded, a file may have %d values, %d MiB and %d levels", maxValues, maxBytes>>20, maxDepth)}
	}
	return node, nil
}

type pair struct{ key, value *yaml.Node }

// pairs returns the members of a mapping, with those that << merges in.
func (r *reader) pairs(node *yaml.Node, path string, depth int) ([]pair, error) {
	node, err := r.enter(node, depth)
	if err != nil {
		return nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, invalid(node, path, `must be a mapping of "key: value" lines`)
	}
	var own []pair
	var bases []*yaml.Node
	seen := map[string]bool{}
	for member := range slices.Chunk(node.Content, 2) {
		key := member[0]
		value, err := r.enter(member[1], depth)
		switch {
		case err != nil:
			return nil, err
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case key.ShortTag() == "!!merge":
			bases = append(bases, value)
		case key.Kind != yaml.ScalarNode:
			return nil, invalid(key, path, "has a key that is not text; quote a value that begins with {{")
		case seen[key.Value]:
			return nil, invalid(key, path, "has the key %q twice", key.Value)
		default:
			seen[key.Value] = true
			own = append(own, pair{key, value})
		}
	}
	for _, base := range bases {
		merged, err := r.pairs(base, path, depth+1)
		if err != nil {
			return nil, err
		}
		for _, p := range merged {
			if !seen[p.key.Value] {
				seen[p.key.Value] = true
				own = append(own, p)
			}
		}
	}
	return own, nil
}

func (r *reader) object(node *yaml.Node, s *shape, path string, depth int) (map[string]any, error) {
	pairs, err := r.pairs(node, path, depth)
	if err != nil {
		return nil, err
	}
	object := map[string]any{}
	for _, p := range pairs {
		i := slices.Index(s.keys(), p.key.Value)
		if i < 0 {
			return nil, invalid(p.key, path, "%q is not known; use %s", p.key.Value, strings.Join(s.keys(), ", "))
		}
		f := s.fields[i]
		r.lines[join(path, f.api)] = p.key.Line
		value, err := r.value(p.value, f.shape, join(path, f.api), depth+1)
		if err != nil {
			return nil, err
		}
		f.keep(object, value)
	}
	for _, f := range s.fields {
		if f.required && object[f.key] == nil {
			return nil, invalid(node, join(path, f.api), "is missing")
		}
	}
	if s.oneOf && len(object) != 1 {
		return nil, invalid(node, path, "needs exactly one of %s", strings.Join(s.keys(), ", "))
	}
	return object, nil
}

func (r *reader) value(node *yaml.Node, s *shape, path string, depth int) (any, error) {
	node, err := r.enter(node, depth)
	switch {
	case err != nil || isNull(node):
		return nil, err
	case s.form == object:
		return r.object(node, s, path, depth)
	case s.form == list && node.Kind != yaml.SequenceNode:
		return nil, invalid(node, path, `must be a list, such as [a, b]`)
	case s.form == list:
		return r.list(node, s.item, path, depth)
	case s.form == anyJSON:
		return r.json(node, path, depth)
	case s.form == orderedJSON:
		return r.document(node, path, depth)
	case s.form == secretText && node.Kind == yaml.MappingNode:
		return r.secret(node, path)
	case s.mayBeFile && sourcePath(node) != "":
		return r.source(node, path)
	}
	written, err := r.text(node, path)
	if err != nil {
		return nil, err
	}
	value, wanted := scalar(written, s)
	if wanted != "" {
		return nil, invalid(node, path, "%.60q is not %s", node.Value, wanted)
	}
	return value, nil
}

// text reads a single value, which may come from the environment.
func (r *reader) text(node *yaml.Node, path string) (string, error) {
	name, named := secretName(node)
	switch value, given := r.secrets[name]; {
	case node.Kind == yaml.ScalarNode:
		return node.Value, nil
	case !named:
		return "", invalid(node, path, "must be a single value; quote text that begins with { or [")
	case !given:
		return "", invalid(node, path, "needs the environment variable %s", name)
	default:
		return value, nil
	}
}

func (r *reader) list(node *yaml.Node, item *shape, path string, depth int) (any, error) {
	items := []any{}
	for _, child := range node.Content {
		at := join(path, strconv.Itoa(len(items)))
		r.lines[at] = child.Line
		value, err := r.value(child, item, at, depth+1)
		if err != nil {
			return nil, err
		}
		if value != nil || item.form == anyJSON {
			items = append(items, value)
		}
	}
	return items, nil
}

// scalar reads text by the form of its place, whatever type YAML would guess for it.
// If it cannot, it says what it wanted.
func scalar(written string, s *shape) (value any, wanted string) {
	word := strings.ToLower(strings.TrimSpace(written))
	switch s.form {
	case integer:
		if n, err := strconv.ParseInt(strings.ReplaceAll(word, "_", ""), 10, 64); err == nil {
			return json.Number(strconv.FormatInt(n, 10)), ""
		}
		return nil, "a whole number"
	case number:
		if n, err := strconv.ParseFloat(word, 64); err == nil && !math.IsInf(n, 0) && !math.IsNaN(n) {
			return json.Number(strconv.FormatFloat(n, 'f', -1, 64)), ""
		}
		return nil, "a number such as 2.5"
	case boolean:
		switch word {
		case "true", "yes", "on":
			return true, ""
		case "false", "no", "off":
			return false, ""
		}
		return nil, "true or false"
	case duration:
		if d, ok := parseDuration(word); ok {
			return FormatDuration(d), ""
		}
		return nil, "a duration such as 90s, 10m, 1h30m or 7d"
	case instant:
		if t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(word), " ", "T", 1)); err == nil {
			return t.UTC().Format(time.RFC3339Nano), ""
		}
		return nil, "a time with its offset, such as 2027-01-31T09:00:00+01:00"
	case choice:
		word = strings.NewReplacer("-", "_", " ", "_").Replace(word)
		if slices.Contains(s.choices, word) {
			return word, ""
		}
		return nil, "one of " + strings.Join(s.choices, ", ")
	default:
		return written, ""
	}
}

// handlerHeaders is the one place inside free JSON that holds secrets.
const handlerHeaders = "target.handler.config.headers."

func (r *reader) json(node *yaml.Node, path string, depth int) (any, error) {
	free := &shape{form: anyJSON}
	switch {
	case (strings.HasPrefix(path, handlerHeaders) || path == "target.handler.config.signingSecret") && node.Kind == yaml.MappingNode:
		return r.secret(node, path)
	case (path == "target.handler.config.url" || strings.HasPrefix(path, "parameters.")) && node.Kind == yaml.MappingNode:
		// Elsewhere in free JSON, {env: NAME} is just an object.
		return r.text(node, path)
	case strings.HasPrefix(path, handlerHeaders):
		return node.Value, nil
	case node.Kind == yaml.SequenceNode:
		return r.list(node, free, path, depth)
	case node.Kind == yaml.MappingNode:
		pairs, err := r.pairs(node, path, depth)
		object := map[string]any{}
		for _, p := range pairs {
			r.lines[join(path, p.key.Value)] = p.key.Line
			object[p.key.Value], err = r.value(p.value, free, join(path, p.key.Value), depth+1)
			if err != nil {
				break
			}
		}
		return object, err
	case node.ShortTag() == "!!bool":
		return strings.EqualFold(node.Value, "true"), nil
	case (node.ShortTag() == "!!int" || node.ShortTag() == "!!float") && json.Valid([]byte(node.Value)):
		return json.Number(node.Value), nil
	default:
		return node.Value, nil
	}
}

func (r *reader) document(node *yaml.Node, path string, depth int) (document, error) {
	node, err := r.enter(node, depth)
	var members []pair
	var parts []string
	switch {
	case err != nil:
		return "", err
	case node.Kind == yaml.MappingNode:
		members, err = r.pairs(node, path, depth)
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			members = append(members, pair{value: item})
		}
	default:
		value, err := r.value(node, &shape{form: anyJSON}, path, depth)
		return document(encodeJSON(value)), err
	}
	for _, m := range members {
		value, err := r.document(m.value, path, depth+1)
		if err != nil {
			return "", err
		} else if m.key != nil {
			value = document(encodeJSON(m.key.Value)) + ":" + value
		}
		parts = append(parts, string(value))
	}
	if node.Kind == yaml.SequenceNode {
		return document("[" + strings.Join(parts, ",") + "]"), nil
	}
	return document("{" + strings.Join(parts, ",") + "}"), err
}

func encodeJSON(scalar any) []byte {
	encoded, _ := json.Marshal(scalar) // text, a number, a boolean or nothing
	return encoded
}

func (r *reader) secret(node *yaml.Node, path string) (any, error) {
	name, ok := secretName(node)
	if !ok {
		return nil, invalid(node, path, "must be text, or {env: NAME} for a secret; quote text that begins with {{")
	}
	value, given := r.secrets[name]
	return secret{name, value, given}, nil
}

func secretName(node *yaml.Node) (string, bool) {
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 || node.Content[0].Value != "env" {
		return "", false
	}
	return node.Content[1].Value, node.Content[1].Kind == yaml.ScalarNode && node.Content[1].Value != ""
}

// SecretNames returns the environment variables that a file names as {env: NAME}.
// For a file that is not YAML it returns none; applying it says why.
func SecretNames(source string) []string {
	var names []string
	nodes, _ := documents(source)
	for len(nodes) > 0 {
		node := nodes[len(nodes)-1]
		nodes = append(nodes[:len(nodes)-1], node.Content...)
		if name, ok := secretName(node); ok {
			names = append(names, name)
		}
	}
	return names
}
