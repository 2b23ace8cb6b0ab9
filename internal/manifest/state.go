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

	"belfry/internal/access"
	"belfry/internal/client"
)

// thing is one stored thing.
type thing struct {
	kind      *kind
	id, label string
	// row is what the API gave, and value the same as a manifest has it.
	row, value map[string]any
}

func (t *thing) key() labelKey { return labelKey{t.kind.name, t.label} }

// state is what an installation holds for one viewer.
type state struct {
	catalog *catalog
	// things are those that a manifest covers, by kind and then by label.
	things  []*thing
	byLabel map[labelKey]*thing
	byID    map[string]*thing
}

func (s *state) add(t *thing) {
	s.things = append(s.things, t)
	s.byLabel[t.key()] = t
	s.byID[t.id] = t
}

// load reads the things of one owner that the viewer may edit; with all, everybody's.
func (f *Format) load(ctx context.Context, api client.API, ownerID string, all bool, covers func(*kind) bool) (*state, error) {
	s := &state{catalog: newCatalog(), byLabel: map[labelKey]*thing{}, byID: map[string]*thing{}}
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
		s.add(&thing{kind: k, id: names[i].ID, label: s.catalog.label(names[i].ID), row: row})
	}
	slices.SortFunc(s.things[start:], func(a, b *thing) int { return cmp.Compare(a.label, b.label) })
	return nil
}

func (k *kind) list(ctx context.Context, api client.API, ownerID string, all bool) ([]map[string]any, error) {
	if k.name == "schedule" {
		return listSchedules(ctx, api, k.selection, ownerID, all)
	}
	written, err := client.Get[[]json.RawMessage](ctx, api, "{ "+k.plural()+" { "+k.selection+" } }", nil)
	if err != nil {
		return nil, err
	}
	rows, err := decodeRows(written)
	for i, row := range rows {
		for _, f := range k.shape.fields {
			if f.form == orderedJSON && row[f.api] != nil {
				row[f.api] = document(gjson.GetBytes(written[i], f.api).Raw)
			}
		}
	}
	return rows, err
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
	used[base]++
	if used[base] == 1 {
		return base
	}
	return fmt.Sprintf("%s__%d", base, used[base])
}
