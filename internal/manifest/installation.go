package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/client"
)

// grantType is the kind whose things are the grants of other things. The API has no such type.
const grantType = "Grant"

// installationKinds are what admins set up: those that come before scripts, those that may name scripts, and those that may name anything.
func installationKinds(schema *ast.Schema) (first, middle, last []*kind) {
	of := func(typeName, selection string, asInput func(map[string]any)) *kind {
		s := objectShape(schema, schema.Types["Create"+typeName+"Input"])
		if selection == "" {
			selection = s.selection(schema, schema.Types[typeName])
		}
		k := newKind(typeName, s, "id "+selection, asInput)
		k.ofInstallation = true
		return k
	}
	same := func(map[string]any) {}
	grants := newKind(grantType, &shape{form: object, fields: []field{
		{
			shape: &shape{form: text}, key: "name", api: "name", required: true,
			doc: "The kind and the name of what is shared, such as schedule/Daily sales.",
		},
		{
			shape: &shape{form: list, item: objectShape(schema, schema.Types["GrantInput"])}, key: "to", api: "to", required: true,
			doc: "All of its grants. A user is named by mail address.",
		},
	}}, "", same)
	grants.ofInstallation = true
	windows := of("MaintenanceWindow", "name tag startAt cron timeZone duration hold nextStart", same)
	windows.isOver = func(row map[string]any) bool { return row["nextStart"] == nil }
	databases := of(databaseType, "name kind description private tables notes { table column text } linkedTables { id }", func(row map[string]any) {
		secretIf(row, "url", !holdsTables(row))
	})
	databases.isOver = needsNoEntry
	address := slices.IndexFunc(databases.shape.fields, func(f field) bool { return f.key == "url" })
	databases.shape.fields[address].required = false
	first = []*kind{
		of("Group", "", same), of("Pool", "", same),
		of("Provider", "name kind baseUrl hasApiKey maxConcurrentCalls", func(row map[string]any) { secretIf(row, "apiKey", row["hasApiKey"]) }),
		of("Model", "providerId name kind everyone images efforts defaultEffort maxOutputTokens inputPrice outputPrice priced fallbackModelId", modelAsInput),
		of("Channel", "name kind settings { host hasSecret port from security username chatId apiUrl "+
			"oauth { tokenUrl clientId scope hasRefreshToken } }", channelAsInput),
		of("AlertRoute", "", same),
		windows,
		databases,
	}
	middle = []*kind{
		of("Variable", "", func(row map[string]any) { secretIf(row, "value", row["secret"]) }),
		of("McpServer", "name description private personal tokenHeader hasToken command poolId secretNames", func(row map[string]any) {
			secretIf(row, "url", row["command"] == "")
			secretIf(row, "token", row["hasToken"] == true && row["personal"] != true)
		}),
	}
	links := of(linkType, "", flowAsInput)
	links.selection += " databaseId"
	return first, middle, []*kind{links, grants}
}

func secretIf(row map[string]any, key string, stored any) {
	if stored == true {
		row[key] = secret{}
	}
}

func modelAsInput(row map[string]any) {
	for _, price := range []string{"inputPrice", "outputPrice"} {
		if row["priced"] != true && row[price] == json.Number("0") {
			delete(row, price)
		}
	}
}

func channelAsInput(row map[string]any) {
	settings := dig[map[string]any](row, "settings")
	member := lo.CamelCase(strings.Replace(dig[string](row, "kind"), "PAGERDUTY", "PAGER_DUTY", 1))
	// This has the keys of every kind of channel. The shape of the kind's member picks its own.
	config := lo.Assign(settings, map[string]any{"url": secret{}, "botToken": secret{}, "routingKey": secret{}, "channel": settings["chatId"]})
	secretIf(config, "secret", settings["hasSecret"])
	secretIf(config, "token", settings["hasSecret"])
	secretIf(config, "password", settings["hasSecret"] == true && settings["oauth"] == nil)
	if oauth := dig[map[string]any](settings, "oauth"); oauth != nil {
		oauth["clientSecret"] = secret{}
		secretIf(oauth, "refreshToken", oauth["hasRefreshToken"])
	}
	row["config"] = map[string]any{member: config}
}

// loadInstalled reads all things of such a kind.
func (s *state) loadInstalled(ctx context.Context, api client.API, k *kind) error {
	list := s.listGrants
	if k.typeName != grantType {
		list = func(ctx context.Context, api client.API) ([]map[string]any, error) { return k.list(ctx, api, "", true) }
	}
	rows, err := list(ctx, api)
	slices.SortFunc(rows, func(a, b map[string]any) int { return cmp.Compare(dig[string](a, "id"), dig[string](b, "id")) })
	if k.typeName == linkType {
		s.catalog.nameLinks(rows)
	}
	if resources[k.name] == "" {
		s.catalog.addAll(k.name, lo.Map(rows, func(row map[string]any, _ int) named {
			return named{ID: dig[string](row, "id"), Name: dig[string](row, "name")}
		}))
	}
	start := len(s.things)
	for _, row := range rows {
		if id := dig[string](row, "id"); id != everyone {
			s.add(&thing{kind: k, id: id, label: s.catalog.label(id), row: row})
		}
	}
	slices.SortFunc(s.things[start:], func(a, b *thing) int { return cmp.Compare(a.label, b.label) })
	return err
}

const (
	everyone    = "grp_everyone"
	grantPrefix = "grants of "
)

func (a *applier) remove(ctx context.Context, t *thing) error {
	if t.kind.typeName == grantType {
		_, err := a.setGrants(ctx, t.label, client.Vars{"to": []any{}})
		return err
	}
	return a.API.Do(ctx, "mutation($id: ID!) { delete"+t.kind.typeName+"(id: $id) }", client.Vars{"id": t.id}, nil)
}
