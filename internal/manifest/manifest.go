// Package manifest exports schedules, agents, flows, dashboards and scripts as YAML, and applies such
// a file. It changes things through the GraphQL API alone, so every check and every right is the API's own.
//
// The format follows from the API's schema (shape.go). Applying reads the files into entries (read.go), loads what
// is stored as things (state.go), and creates, updates and prunes until they agree (apply.go).
package manifest

import (
	"context"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/access"
	"belfry/internal/client"
)

// Format is the file format that follows from the API's schema.
type Format struct {
	// kinds are in the order in which they can name each other.
	kinds []*kind
	mask  string
}

// kind is a sort of thing that a manifest defines.
type kind struct {
	name string
	// typeName is its type in the API, from which the names of its inputs and mutations follow.
	typeName  string
	shape     *shape
	selection string
	// asInput rewrites, in place, what the API gives into what it takes.
	asInput func(row map[string]any)
	// ofInstallation marks what is covered only by an installation's export, and by a file that has some of it.
	ofInstallation bool
	// isOver, which may be nil, finds the things that an export leaves out, since they could not be created any more.
	isOver func(row map[string]any) bool
}

func (k *kind) plural() string { return k.name + "s" }

// NewFormat returns the format for a schema. mask is what a handler's settings show for a secret.
func NewFormat(schema *ast.Schema, mask string) *Format {
	f := &Format{mask: mask}
	// selection is what reads a thing. By default it is the fields that have the names of the input's.
	add := func(typeName, selection string, asInput func(map[string]any)) {
		s := objectShape(schema, schema.Types["Create"+typeName+"Input"])
		if selection == "" {
			selection = s.selection(schema, schema.Types[typeName])
		}
		f.kinds = append(f.kinds, newKind(typeName, s, "id canEdit owner { id } "+selection, asInput))
	}
	first, middle, last := installationKinds(schema)
	f.kinds = first
	add("Script", "", scriptAsInput)
	f.kinds = append(f.kinds, middle...)
	add("Agent", "", func(map[string]any) {})
	add("Flow", "", flowAsInput)
	add("Dashboard", "", func(map[string]any) {})
	add("Schedule", "name state source warnings input", func(row map[string]any) { scheduleAsInput(row, mask) })
	f.kinds = append(f.kinds, last...)
	return f
}

func newKind(typeName string, s *shape, selection string, asInput func(map[string]any)) *kind {
	s.fields = append(s.fields, field{
		shape: &shape{form: text}, key: formerly, api: formerly, fallback: "",
		doc: "The name that it has on the server. It is renamed, and keeps its history.",
	})
	return &kind{name: strings.ToLower(typeName[:1]) + typeName[1:], typeName: typeName, shape: s, selection: selection, asInput: asInput}
}

const formerly = "formerly"

func scriptAsInput(row map[string]any) {
	secrets := []any{}
	for _, name := range dig[[]any](row, "secretNames") {
		secrets = append(secrets, map[string]any{"name": name, "value": secret{}})
	}
	row["secrets"] = secrets
}

func flowHeaders(flow map[string]any) []map[string]any {
	// A linked table and a watch have headers like those of a flow's step.
	headers := append(objects(flow, "headers"), objects(flow, "target", "watch", "source", "http", "headers")...)
	for _, step := range objects(flow, "steps") {
		headers = append(headers, objects(step, "action", "http", "headers")...)
	}
	return headers
}

func flowAsInput(row map[string]any) {
	for _, header := range flowHeaders(row) {
		if dig[bool](header, "secret") {
			header["value"] = secret{}
		}
	}
}

func (f *Format) export(ctx context.Context, api client.API, all, installation bool) (string, error) {
	s, err := f.load(ctx, api, access.From(ctx).ID, all || installation, func(*kind) bool { return installation })
	if err != nil {
		return "", err
	}
	doc := Document{}
	for _, t := range s.things {
		if t.kind.isOver != nil && t.kind.isOver(t.row) {
			continue
		}
		doc[t.kind.plural()] = append(doc[t.kind.plural()], t.value)
	}
	return f.Write(doc)
}
