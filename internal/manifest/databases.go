package manifest

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/internal/apperr"
)

// An entry with no address describes a database of uploaded or linked tables. Those tables are data, so a file never deletes
// such a database, and makes one only by linking a table in it.

const databaseType = "Database"

var errNoAddress = apperr.Invalid("url", "is missing")

// holdsTables reports whether a row is that of a database of uploaded or linked tables.
func holdsTables(row map[string]any) bool { return row["kind"] == "UPLOAD" }

// needsNoEntry is true of a database of tables that a file could not make, or of which it would have nothing to say.
func needsNoEntry(row map[string]any) bool {
	isDescribed := dig[string](row, "description") != "" || len(dig[[]any](row, "notes"))+len(dig[[]any](row, "tables")) > 0
	return holdsTables(row) && (!isDescribed || len(dig[[]any](row, "linkedTables")) == 0)
}

func (e *entry) describesTables() bool {
	return e.kind.typeName == databaseType && e.value["url"] == nil
}

// describeMade applies an entry to the database that was made for the file's linked tables.
func (a *applier) describeMade(ctx context.Context, e *entry) error {
	id := a.before.catalog.ids[labelKey{e.kind.name, e.label}]
	if !slices.Contains(a.madeDatabases, id) {
		return errNoAddress
	}
	a.written[e] = id
	return a.send(ctx, e, id, lo.OmitByKeys(e.value, []string{"name"}))
}
