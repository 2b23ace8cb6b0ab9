// Package manifest exports schedules, agents, flows, dashboards and scripts as YAML, and applies such
// a file. It changes things through the GraphQL API alone, so every check and every right is the API's own.
package manifest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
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
	s.fields = append(s.fields, field{shape: &shape{form: text}, key: formerly, api: formerly, fallback: "", doc: "The name that it has on the server. It is renamed, and keeps its history."})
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
	headers := objects(flow, "target", "watch", "source", "http", "headers")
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

// thing is one stored thing.
type thing struct {
	kind      *kind
	id, label string
	// row is what the API gave, and value the same as a manifest has it.
	row, value map[string]any
}

// state is what an installation holds for one viewer.
type state struct {
	catalog *catalog
	// things are those that a manifest covers, by kind and then by label.
	things  []*thing
	byLabel map[[2]string]*thing
	byID    map[string]*thing
}

// load reads the things of one owner that the viewer may edit; with all, everybody's.
func (f *Format) load(ctx context.Context, api client.API, ownerID string, all bool, covers func(*kind) bool) (*state, error) {
	s := &state{catalog: newCatalog(), byLabel: map[[2]string]*thing{}, byID: map[string]*thing{}}
	if err := s.catalog.addResources(ctx, api); err != nil {
		return nil, err
	}
	for _, k := range f.kinds {
		var err error
		if k.ofInstallation && covers(k) {
			err = s.loadInstalled(ctx, api, k)
		} else if !k.ofInstallation {
			err = s.loadKind(ctx, api, k, ownerID, all)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", k.plural(), err)
		}
	}
	variables := map[string]int{}
	for _, t := range s.things {
		t.kind.asInput(t.row)
		t.value = dig[map[string]any](s.catalog.fromAPI(t.row, t.kind.shape))
		t.value["name"] = t.label
		if event, id, ok := follows(t.value); ok {
			dig[map[string]any](t.value, "trigger", "event")["name"] = event + s.catalog.label(id)
		}
		eachSecret(t.value, []string{t.kind.name, t.label}, func(trail []string, _ secret) secret {
			return secret{env: variableName(trail, variables)}
		})
	}
	return s, nil
}

func (s *state) loadKind(ctx context.Context, api client.API, k *kind, ownerID string, all bool) error {
	rows, err := k.list(ctx, api, ownerID, all)
	if err != nil {
		return err
	}
	// The owner's things come first, and so keep their plain names.
	rank := func(row map[string]any) string {
		return fmt.Sprint(dig[string](row, "owner", "id") != ownerID, row["id"])
	}
	slices.SortFunc(rows, func(a, b map[string]any) int { return cmp.Compare(rank(a), rank(b)) })
	names := make([]named, len(rows))
	for i, row := range rows {
		names[i] = named{ID: dig[string](row, "id"), Name: dig[string](row, "name")}
	}
	s.catalog.addAll(k.name, names)
	start := len(s.things)
	for i, row := range rows {
		covered := all || dig[string](row, "owner", "id") == ownerID
		// A token that only reads can edit nothing, and still exports what is its user's.
		reachable := row["canEdit"] == true || dig[string](row, "owner", "id") == access.From(ctx).ID
		if row["source"] == "SYSTEM" || !covered || !reachable {
			continue
		}
		t := &thing{kind: k, id: names[i].ID, label: s.catalog.label(names[i].ID), row: row}
		s.things = append(s.things, t)
		s.byLabel[[2]string{k.name, t.label}], s.byID[t.id] = t, t
	}
	slices.SortFunc(s.things[start:], func(a, b *thing) int { return cmp.Compare(a.label, b.label) })
	return nil
}

func (k *kind) list(ctx context.Context, api client.API, ownerID string, all bool) ([]map[string]any, error) {
	if k.name == "schedule" {
		return listSchedules(ctx, api, k.selection, ownerID, all)
	}
	written, err := client.Get[[]json.RawMessage](ctx, api, "{ "+k.plural()+" { "+k.selection+" } }", nil)
	rows, decodeErr := decodeRows(written)
	for i, row := range rows {
		for _, f := range k.shape.fields {
			if f.form == orderedJSON && row[f.api] != nil {
				row[f.api] = document(gjson.GetBytes(written[i], f.api).Raw)
			}
		}
	}
	return rows, cmp.Or(err, decodeErr)
}

// decodeRows keeps numbers as they are written.
func decodeRows(written []json.RawMessage) ([]map[string]any, error) {
	rows := make([]map[string]any, len(written))
	for i, source := range written {
		decoder := json.NewDecoder(bytes.NewReader(source))
		decoder.UseNumber()
		if err := decoder.Decode(&rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// variableName makes up the environment variable of a secret, unlike those that used has counted.
func variableName(trail []string, used map[string]int) string {
	base := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(strings.Join(trail, "_")), "_"), "_")
	if used[base]++; used[base] == 1 {
		return base
	}
	return fmt.Sprintf("%s__%d", base, used[base])
}

func (f *Format) export(ctx context.Context, api client.API, all, installation bool) (string, error) {
	s, err := f.load(ctx, api, access.From(ctx).ID, all || installation, func(*kind) bool { return installation })
	if err != nil {
		return "", err
	}
	doc := Document{}
	for _, t := range s.things {
		doc[t.kind.plural()] = append(doc[t.kind.plural()], t.value)
	}
	return f.Write(doc)
}
