package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/client"
)

// shared are the kinds of thing that have grants.
var shared = []string{"pool", "model", "database", "script", "folder", "variable", "mcpServer", "agent", "flow", "dashboard", "schedule"}

// listGrants returns a row for each thing that is shared.
func (s *state) listGrants(ctx context.Context, api client.API) (rows []map[string]any, err error) {
	users, err := client.List[struct{ ID, Email string }](ctx, api, `query($first: Int, $after: Cursor) {
		users(first: $first, after: $after) { nodes { id email } pageInfo { hasNextPage endCursor } }
	}`, client.Vars{}, 0, nil)
	if err != nil {
		return nil, err
	}
	for _, u := range users {
		s.catalog.add("user", u.Email, u.ID)
	}
	s.catalog.add("group", "Everyone", everyone)
	for key, id := range s.catalog.ids {
		if !slices.Contains(shared, key.kind) || s.catalog.label(id) != key.label {
			continue
		}
		to, err := s.grantsOf(ctx, api, id)
		if err != nil {
			return nil, err
		}
		if len(to) > 0 {
			rows = append(rows, map[string]any{"id": grantPrefix + id, "name": key.kind + "/" + key.label, "to": to})
		}
	}
	return rows, nil
}

// principalFields gives the field of GrantInput for each prefix of an id.
var principalFields = map[string]string{"usr": "userId", "grp": "groupId", "org": "orgUnitId"}

// grantsOf returns a thing's grants as inputs, sorted by whom they are for.
func (s *state) grantsOf(ctx context.Context, api client.API, id string) ([]any, error) {
	const query = `query($id: ID!) { sharing(resourceId: $id) { grants { access principal { id } } } }`
	sharing, err := client.Get[map[string]any](ctx, api, query, client.Vars{"id": id})
	if err != nil {
		return nil, err
	}
	to := lo.Map(objects(sharing, "grants"), func(grant map[string]any, _ int) any {
		principal := dig[string](grant, "principal", "id")
		return map[string]any{"access": grant["access"], "id": principal, principalFields[principal[:3]]: principal}
	})
	slices.SortFunc(to, func(a, b any) int {
		return cmp.Compare(s.catalog.label(dig[string](a, "id")), s.catalog.label(dig[string](b, "id")))
	})
	return to, nil
}

func (a *applier) setGrants(ctx context.Context, label string, input map[string]any) (string, error) {
	kind, name, _ := strings.Cut(label, "/")
	if !slices.Contains(shared, kind) {
		return "", apperr.Invalid("name", "must be one of %s, a slash, and a name", strings.Join(shared, ", "))
	}
	id, err := a.before.catalog.id(kind, name, "name")
	if err != nil || input["to"] == nil {
		return grantPrefix + id, err
	}
	const set = `mutation($id: ID!, $to: [GrantInput!]!) { setGrants(resourceId: $id, grants: $to) { access } }`
	return grantPrefix + id, a.API.Do(ctx, set, client.Vars{"id": id, "to": input["to"]}, nil)
}
