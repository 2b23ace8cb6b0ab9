package sqlread

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"belfry/internal/source/sqlread/warehouse"
	"belfry/internal/table"
)

func (s *sqliteSession) schema(ctx context.Context) (*Schema, error) {
	listed, _, err := readerOf(ctx, s)(`SELECT name, type = 'view', sql FROM sqlite_schema
		WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
	if err != nil {
		return nil, err
	}
	var tables, columns, keys [][]any
	for _, row := range listed {
		name := warehouse.Text(row[0])
		// A broken view, or a table of an extension, has no columns and is left out; the others can still be read.
		own := s.about(ctx, name, "SELECT ?1, name, type, NULL, NULL FROM pragma_table_xinfo(?1) WHERE hidden <> 1")
		comments := commentsIn(warehouse.Text(row[2]))
		for _, column := range own {
			column[3] = comments[strings.ToLower(warehouse.Text(column[1]))]
		}
		columns = append(columns, own...)
		keys = append(keys, s.about(ctx, name, `SELECT ?1, name, NULL FROM pragma_table_xinfo(?1) WHERE pk > 0
			UNION ALL SELECT ?1, "from", "table" || coalesce('.' || "to", '') FROM pragma_foreign_key_list(?1)`)...)
		tables = append(tables, []any{name, comments["create"], row[1], s.roughCount(ctx, name, row[1] == int64(1))})
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	schema := &Schema{Tables: warehouse.Assemble(tables, columns, keys), Zone: "UTC"}
	quoteNames(SQLite, schema)
	return schema, nil
}

// about asks something of one table. It returns nothing for a table that cannot be read.
func (s *sqliteSession) about(ctx context.Context, name, statement string) [][]any {
	out := newCollector(maxSchemaColumns)
	if s.query(ctx, statement, []any{name}, out) != nil {
		return nil
	}
	return out.Rows
}

// countedRows is how many rows are counted one by one. Beyond them, the largest row id serves.
const countedRows = 10_000

func (s *sqliteSession) roughCount(ctx context.Context, name string, isView bool) float64 {
	if isView {
		return 0
	}
	first := func(statement string) float64 {
		rows, _, _ := readerOf(ctx, s)(statement)
		if len(rows) == 0 {
			return 0
		}
		count, _ := table.Number(rows[0][0])
		return count
	}
	quoted := "`" + strings.ReplaceAll(name, "`", "``") + "`"
	count := first(fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)", quoted, countedRows))
	if count < countedRows {
		return count
	}
	return max(count, first(fmt.Sprintf("SELECT (SELECT max(rowid) FROM %[1]s) - (SELECT min(rowid) FROM %[1]s) + 1", quoted)))
}

var commentedLine = regexp.MustCompile("(?m)^[ \\t,]*[\"`\\[]?(\\w+)[^'\\n]*?(?:'[^'\\n]*'[^'\\n]*?)*--[ \\t]*(.*\\S)")

// commentsIn returns the comments of a CREATE statement by the first word of their line, in lower case. SQLite has no other comments.
func commentsIn(statement string) map[string]string {
	comments := map[string]string{}
	for _, match := range commentedLine.FindAllStringSubmatch(statement, -1) {
		comments[strings.ToLower(match[1])] = match[2]
	}
	return comments
}
