package datasource

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/figure"
	"belfry/internal/llm/tool"
	"belfry/internal/plainjson"
	"belfry/internal/source/catalog"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

const (
	foundTables = 20
	// describedTokens bounds the answer of describe_tables.
	describedTokens = 16_000
	// A column's common values are the first commonValues among sampledRows of its rows.
	commonValues = 30
	sampledRows  = 200_000
	// checkedFilters is how many conditions of a query with no rows are looked into.
	checkedFilters = 3
)

// IsLookup reports whether a tool only tells of a database's tables. Its results are no evidence, and a pinned run needs none of them.
func IsLookup(name string) bool {
	return slices.Contains([]string{"find_tables", "describe_tables", "column_values"}, name)
}

// lookup makes a tool whose answer is given the database that its call names.
func lookup[T any](d *Desk, name, description, properties, required string, answer func(context.Context, *ent.Database, T) (string, error)) tool.Tool {
	schema := `{"type":"object","properties":{"database":{"type":"string"},` + properties + `},"required":["database",` + required + `]}`
	made := tool.New(name, description, schema, func(ctx context.Context, _ string, raw json.RawMessage) (string, error) {
		row, err := d.Database(gjson.GetBytes(raw, "database").Str)
		if err != nil {
			return "", err
		}
		var args T
		if err := json.Unmarshal(raw, &args); err != nil {
			return "", err
		}
		return answer(ctx, row, args)
	})
	made.Note = func(context.Context, tool.Call, string) {}
	return made
}

func (d *Desk) findTables() tool.Tool {
	return lookup(d, "find_tables", "Searches the names, columns and comments of a database's tables. Try other words if none fits.",
		`"words":{"type":"string"}`, `"words"`,
		func(ctx context.Context, row *ent.Database, args struct{ Words string }) (string, error) {
			known, err := d.service.catalogOf(ctx, row, catalogLife)
			if err != nil {
				return "", err
			}
			found := lo.Map(known.Find(foundTables, args.Words), func(t *catalog.Table, _ int) string { return t.Summary() })
			return cmp.Or(strings.Join(found, "\n"), "No table has these words."), nil
		})
}

func (d *Desk) describeTables() tool.Tool {
	return lookup(d, "describe_tables", "Gives the columns, keys, comments and notes of some tables.",
		`"tables":{"type":"array","items":{"type":"string"},"minItems":1,"maxItems":10}`, `"tables"`,
		func(ctx context.Context, row *ent.Database, args struct{ Tables []string }) (string, error) {
			tables := make([]*catalog.Table, len(args.Tables))
			for i, name := range args.Tables {
				t, err := d.service.tableOf(ctx, row, name)
				if err != nil {
					return "", err
				}
				tables[i] = t
			}
			return catalog.Describe(tables, describedTokens), nil
		})
}

func (d *Desk) columnValues() tool.Tool {
	return lookup(d, "column_values", "Lists the most common values of a column, to see how they are spelled before you filter by one.",
		`"table":{"type":"string"},"column":{"type":"string"}`, `"table","column"`,
		func(ctx context.Context, row *ent.Database, args struct{ Table, Column string }) (string, error) {
			t, err := d.service.tableOf(ctx, row, args.Table)
			if err != nil {
				return "", err
			}
			column, found := t.Column(args.Column)
			if !found {
				return "", unknown("column", args.Column, catalog.ColumnNames(t))
			}
			values, more, err := d.service.valuesOf(ctx, row, t, column, commonValues)
			text := fmt.Sprintf("The most common first, among the first %d rows: %s", sampledRows, quoted(values))
			return text + lo.Ternary(more, ". There are others.", ""), err
		})
}

// tableOf reads the catalog again for a name that it lacks, since the table may be new.
func (s *Service) tableOf(ctx context.Context, row *ent.Database, name string) (*catalog.Table, error) {
	known, err := s.catalogOf(ctx, row, catalogLife)
	if err == nil && known.Table(name) == nil {
		known, err = s.catalogOf(ctx, row, freshEnough)
	}
	if err != nil {
		return nil, err
	}
	if t := known.Table(name); t != nil {
		return t, nil
	}
	return nil, unknown("table", name, known.Names())
}

func unknown(what, name string, among []string) error {
	if nearest := catalog.Nearest(name, among); len(nearest) > 0 {
		return fmt.Errorf("there is no %s %q; the nearest are: %s", what, name, strings.Join(nearest, ", "))
	}
	return fmt.Errorf("there is no %s %q", what, name)
}

func (s *Service) valuesOf(ctx context.Context, row *ent.Database, t *catalog.Table, c sqlread.Column, limit int) (values []string, more bool, err error) {
	statement := fmt.Sprintf("SELECT v FROM (SELECT %s AS v FROM %s LIMIT %d) AS sampled WHERE v IS NOT NULL GROUP BY v ORDER BY count(*) DESC, v",
		sqlread.Quote(Engine(row), c.Name), t.Name, sampledRows)
	result, err := s.query(ctx, row, Query{SQL: statement, MaxRows: limit})
	if err != nil {
		return nil, false, err
	}
	return firstCells(result), result.Truncated, nil
}

// valuesWith finds values that contain a text, which may be too rare to be among the common ones. It is empty if it cannot tell.
func (s *Service) valuesWith(ctx context.Context, row *ent.Database, t *catalog.Table, c sqlread.Column, part string) []string {
	statement := fmt.Sprintf("SELECT DISTINCT v FROM (SELECT %s AS v FROM %s LIMIT %d) AS sampled WHERE lower(v) LIKE :part",
		sqlread.Quote(Engine(row), c.Name), t.Name, sampledRows)
	result, err := s.query(ctx, row, Query{SQL: statement, Params: map[string]any{"part": "%" + strings.ToLower(part) + "%"}, MaxRows: commonValues})
	if err != nil {
		return nil
	}
	return firstCells(result)
}

func firstCells(result *Result) []string {
	return lo.Map(result.Rows, func(cells []any, _ int) string { return tmpl.OneLine(fmt.Sprint(cells[0]), 100) })
}

func quoted(values []string) string { return string(plainjson.Encode(values)) }

// Misspelled says, of a query that found nothing, which of the names that it asked for are in no row, and what is there instead.
// It is empty if it finds none such, and if it cannot tell.
func (s *Service) Misspelled(ctx context.Context, row *ent.Database, statement string, filters []figure.Filter) string {
	if len(filters) == 0 {
		return ""
	}
	known, err := s.catalogOf(ctx, row, catalogLife)
	if err != nil {
		return ""
	}
	var hints []string
	for _, filter := range lo.Slice(filters, 0, checkedFilters) {
		holders := lo.Filter(known.NamedIn(statement), func(t *catalog.Table, _ int) bool {
			_, has := t.Column(filter.Column)
			return has
		})
		if len(holders) == 1 && len(filter.Names) == 1 {
			hints = append(hints, s.hintFor(ctx, row, holders[0], filter.Column, filter.Names[0]))
		}
	}
	return strings.Join(lo.Compact(hints), "\n")
}

func (s *Service) hintFor(ctx context.Context, row *ent.Database, t *catalog.Table, name, wanted string) string {
	column, _ := t.Column(name)
	statement := fmt.Sprintf("SELECT 1 FROM %s WHERE %s = :wanted LIMIT 1", t.Name, sqlread.Quote(Engine(row), column.Name))
	exists, err := s.query(ctx, row, Query{SQL: statement, Params: map[string]any{"wanted": wanted}})
	if err != nil || len(exists.Rows) > 0 {
		return ""
	}
	values, _, err := s.valuesOf(ctx, row, t, column, sqlread.DefaultRows)
	if err != nil || len(values) == 0 {
		return ""
	}
	hint := fmt.Sprintf("No row of %s has exactly %q as its %s.", t.Name, wanted, column.Name)
	alike := slices.Concat(s.valuesWith(ctx, row, t, column, wanted), values)
	if nearest := catalog.Nearest(wanted, alike); len(nearest) > 0 {
		return hint + " The nearest values are " + quoted(nearest) + "."
	}
	return hint + " Its most common values are " + quoted(lo.Slice(values, 0, 10)) + "."
}
