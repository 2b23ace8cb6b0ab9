package sqlread

import (
	"context"
	"time"

	"belfry/internal/source/sqlread/warehouse"
)

type (
	// Schema is what a database says of itself.
	Schema = warehouse.Schema
	// Table is a table or a view.
	Table = warehouse.Table
	// Column is a column of a table.
	Column = warehouse.Column
)

// The limits of what is read of a schema.
const (
	maxSchemaColumns = 300_000
	maxSchemaSize    = 48 << 20
	schemaTimeout    = time.Minute
)

// Schema reads the tables and views.
func (a *Address) Schema(ctx context.Context) (schema *Schema, err error) {
	err = a.use(ctx, schemaTimeout, func(ctx context.Context, s session) error {
		schema, err = s.schema(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, table := range schema.Tables {
		for i, column := range table.Columns {
			if quoted := Quote(a.Kind, column.Name); quoted != column.Name {
				table.Columns[i].Quoted = quoted
			}
		}
	}
	return schema, nil
}

// readerOf reads through a session.
func readerOf(ctx context.Context, s session) warehouse.RowReader {
	return func(statement string) ([][]any, bool, error) {
		out := newCollector(maxSchemaColumns)
		out.room = maxSchemaSize
		err := s.query(ctx, statement, nil, out)
		return out.Rows, out.Truncated, err
	}
}

func quoteNames(kind Kind, schema *Schema) {
	for i := range schema.Tables {
		schema.Tables[i].Name = Quote(kind, schema.Tables[i].Name)
	}
}
