package manifest

import (
	"context"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/client"
)

// linkType is the kind of linked tables. A file calls one by its database, a slash and its own name, as in Sales/orders.
const linkType = "LinkedTable"

func splitLink(label string) (database, table string) {
	i := strings.LastIndex(label, "/")
	return label[:max(i, 0)], label[i+1:]
}

// nameLinks gives the rows of linked tables the names that a file has for them.
func (c *catalog) nameLinks(rows []map[string]any) {
	for _, row := range rows {
		row["name"] = c.label(dig[string](row, "databaseId")) + "/" + dig[string](row, "name")
	}
}

// makeLinkedDatabases makes the databases that new linked tables name. This comes before all else, since a dashboard may name
// such a database, while a linked table may name a schedule.
func (a *applier) makeLinkedDatabases(ctx context.Context, entries []*entry) error {
	for _, e := range entries {
		if e.kind.typeName != linkType || a.stored(e) != nil {
			continue
		}
		if err := a.ensureDatabaseOf(ctx, e); err != nil {
			return e.fault(err)
		}
	}
	return nil
}

func (a *applier) ensureDatabaseOf(ctx context.Context, e *entry) error {
	name, _ := splitLink(e.label)
	if name == "" {
		return apperr.Invalid("name", "must be a database's name, a slash, and the table's name")
	}
	id := a.before.catalog.ids[labelKey{"database", name}]
	if id == "" {
		made, err := client.Get[named](ctx, a.API, `mutation($name: String!) { createEmptyDatabase(name: $name) { id } }`, client.Vars{"name": name})
		a.before.catalog.add("database", name, made.ID)
		a.madeDatabases = append(a.madeDatabases, made.ID)
		return err
	}
	if a.req.All || slices.Contains(a.madeDatabases, id) {
		return nil
	}
	// An admin sees everybody's databases, and must not put rows into one that only happens to have the name.
	row, err := a.DB.Read.Database.Get(ctx, id)
	if err == nil && row.OwnerID != a.owner.id {
		return apperr.Under("name", apperr.Conflict("the database %s belongs to someone else; choose another name", name))
	}
	return err
}

// placeLink turns the name in a linked table's input into its database and its table.
func (a *applier) placeLink(e *entry, input map[string]any) error {
	if input["name"] == nil {
		return nil
	}
	if a.stored(e) != nil {
		return apperr.Invalid("name", "a linked table cannot be renamed; link it anew")
	}
	database, table := splitLink(e.label)
	input["name"] = table
	input["databaseId"] = a.before.catalog.ids[labelKey{"database", database}]
	return nil
}

// isLinkElsewhere reports whether a thing is a linked table of a database in which the entries link none. Pruning leaves it alone.
func isLinkElsewhere(t *thing, entries []*entry) bool {
	if t.kind.typeName != linkType {
		return false
	}
	database, _ := splitLink(t.label)
	return !slices.ContainsFunc(entries, func(e *entry) bool {
		other, _ := splitLink(e.label)
		return e.kind == t.kind && other == database
	})
}
