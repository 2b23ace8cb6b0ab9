package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// Limits on a file once its aliases are expanded.
const (
	maxValues = 500_000
	maxBytes  = 16 << 20
	maxDepth  = 64
)

// lineError is a fault at a line of the file.
type lineError struct {
	line int
	err  error
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

// locate puts the file's name and the line at the start of a refusal.
func locate(file string, err error) error {
	at, ok := errors.AsType[lineError](err)
	if !ok {
		return err
	}
	refusal := apperr.As(at.err)
	if refusal == nil {
		return at.err
	}
	return &apperr.Error{Code: refusal.Code, Message: i18n.Say("%s:%d: %v", file, at.line, refusal)}
}

// entry is one thing that a file defines.
type entry struct {
	kind  *kind
	label string
	// formerly is the label of the stored thing that it renames.
	formerly string
	file     string
	value    map[string]any
	// lines holds the line of each place, by its path in the API; "" is the entry itself.
	lines map[string]int
}

func (e *entry) key() labelKey { return labelKey{e.kind.name, e.label} }

// fault places an error of the API at the line of its field.
func (e *entry) fault(err error) error {
	refusal := apperr.As(err)
	if refusal == nil {
		return err
	}
	path := strings.Split(refusal.Field, ".")
	line := e.lines[""]
	for i, part := range path {
		if at, ok := e.lines[strings.Join(path[:i+1], ".")]; ok && part != "" {
			line = at
		}
	}
	subject := fmt.Sprintf("%s %q", e.kind.name, e.label)
	if refusal.Field != "" {
		subject += ": " + manifestPath(refusal.Field)
	}
	return locate(e.file, lineError{line, &apperr.Error{Code: refusal.Code, Field: subject, Message: refusal.Message}})
}

func manifestPath(apiPath string) string {
	parts := strings.Split(apiPath, ".")
	for i, part := range parts {
		parts[i] = keyOf(part)
	}
	return strings.Join(parts, ".")
}

type reader struct {
	secrets       map[string]string
	sources       []*api.ManifestSourceInput
	lines         map[string]int
	values, bytes int
	// fileName is that of the file that is being read.
	fileName string
	owner    *namedOwner
}

// definition is what some files define together.
type definition struct {
	// entries are in the order of kinds, and then of the files.
	entries []*entry
	// owner is nil when no file names one.
	owner *namedOwner
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

func documents(source string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			line := 1
			message := err.Error()
			if m := syntaxError.FindStringSubmatch(message); m != nil {
				line, _ = strconv.Atoi(m[1])
				message = m[2]
			}
			return nil, lineError{max(line, 1), apperr.Invalid("", "not valid YAML: %s (indent with spaces, and quote text that begins with * @ or {)", message)}
		}
		if root := doc.Content[0]; !isNull(root) {
			roots = append(roots, root)
		}
	}
}

func (f *Format) read(files []*api.ManifestFileInput, secrets map[string]string, sources []*api.ManifestSourceInput) (*definition, error) {
	r := &reader{secrets: secrets, sources: sources}
	var entries []*entry
	first := map[labelKey]*entry{}
	for _, file := range files {
		r.fileName = file.FileName
		more, err := r.file(f, file.Yaml)
		if err != nil {
			return nil, locate(file.FileName, err)
		}
		for _, e := range more {
			e.file = file.FileName
			if other := first[e.key()]; other != nil {
				return nil, e.fault(apperr.Invalid("name", "is used at line %d of %s too", other.lines[""], other.file))
			}
			first[e.key()] = e
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return slices.Index(f.kinds, a.kind) - slices.Index(f.kinds, b.kind) })
	return &definition{entries: entries, owner: r.owner}, nil
}

func (r *reader) file(f *Format, source string) ([]*entry, error) {
	roots, err := documents(source)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		// With prune, a file that came out empty by mistake would delete everything.
		return nil, lineError{1, apperr.Invalid("", `the file is empty; one that defines nothing says "version: 1"`)}
	}
	var entries []*entry
	for _, root := range roots {
		sections, err := r.pairs(root, "", 0)
		if err != nil {
			return nil, err
		}
		for _, section := range sections {
			more, err := r.section(f, section)
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
	}
	return entries, nil
}

func (r *reader) section(f *Format, section pair) ([]*entry, error) {
	name := section.key.Value
	node := section.value
	i := slices.IndexFunc(f.kinds, func(k *kind) bool { return k.plural() == name })
	switch {
	case name == "version" && node.Value != "1":
		return nil, invalid(node, name, "must be 1; a later version needs a later Belfry")
	case name == "owner":
		return nil, r.readOwner(node)
	case name == "version" || strings.HasPrefix(name, "x-") || i >= 0 && isNull(node):
		return nil, nil
	case i < 0:
		sections := lo.Map(f.kinds, func(k *kind, _ int) string { return k.plural() })
		return nil, invalid(section.key, "", "%q is not known; use %s", name, "version, owner, "+strings.Join(sections, ", "))
	case node.Kind != yaml.SequenceNode:
		return nil, invalid(node, name, `must be a list, with "- " before each item`)
	}
	var entries []*entry
	for _, item := range node.Content {
		r.lines = map[string]int{"": item.Line}
		value, err := r.object(item, f.kinds[i].shape, "", 0)
		if err != nil {
			return nil, err
		}
		label := strings.TrimSpace(dig[string](value, "name"))
		value["name"] = label
		entries = append(entries, &entry{
			kind: f.kinds[i], label: label, formerly: dig[string](value, formerly),
			value: lo.OmitByKeys(value, []string{formerly}), lines: r.lines,
		})
	}
	return entries, nil
}

func (r *reader) readOwner(node *yaml.Node) error {
	written, err := r.text(node, "owner")
	if err != nil {
		return err
	}
	email := strings.ToLower(strings.TrimSpace(written))
	if r.owner != nil && r.owner.email != email {
		return invalid(node, "owner", "differs from the one at line %d of %s; files that are applied together have one owner", r.owner.line, r.owner.file)
	}
	r.owner = &namedOwner{email: email, file: r.fileName, line: node.Line}
	return nil
}

func invalid(node *yaml.Node, path, format string, args ...any) error {
	return lineError{node.Line, apperr.Invalid(manifestPath(path), format, args...)}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func join(path, part string) string { return strings.TrimPrefix(path+"."+part, ".") }
