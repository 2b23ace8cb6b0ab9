package sqlread

import (
	"context"
	"fmt"

	"belfry/internal/table"
)

// Schema is what a database says of itself.
type Schema struct {
	// Tables are those that the account may read, by name.
	Tables []Table
	// Zone is the time zone in which queries run, in the database's words.
	Zone string
	// Cut says that there are more columns than Belfry reads.
	Cut bool
}

// Table is a table or a view. Its name is written as a query needs it, quoted where it must be.
type Table struct {
	Name, Comment string
	IsView        bool
	// Rows is the database's rough count. It is 0 if that is not known.
	Rows    int64
	Columns []Column
}

// Column is a column of a table. Its type is in the database's words.
type Column struct {
	Name, Type, Comment string
	// IsKey says that it is the primary key, or a part of it. References is what it is a foreign key to, as table.column.
	IsKey      bool
	References string
	// Values lists the values that it may have, as SQL, where its type does not.
	Values string
}

// The limits of what is read of a schema.
const (
	maxSchemaColumns = 300_000
	maxSchemaSize    = 48 << 20
)

// Schema reads the tables and views.
func (a *Address) Schema(ctx context.Context) (schema *Schema, err error) {
	err = a.use(ctx, DefaultTimeout, func(ctx context.Context, s session) error {
		schema, err = s.schema(ctx)
		return err
	})
	return schema, err
}

// schemaQueries are the statements by which an engine describes itself.
type schemaQueries struct {
	// tables gives a table's name, its comment, whether it is a view, and its rough count of rows, in the order of the names.
	tables string
	// columns gives a table's name, and a column's name, type, comment and values, in the order of the columns.
	columns string
	// keys gives a table's name, a column's name, and what it refers to, or NULL for a primary key.
	keys string
	// zone gives the time zone.
	zone string
}

// rowReader runs a statement of Belfry's own. It reports whether there were more rows.
type rowReader func(statement string) (rows [][]any, cut bool, err error)

// readerOf reads through a session.
func readerOf(ctx context.Context, s session) rowReader {
	return func(statement string) ([][]any, bool, error) {
		out := newCollector(maxSchemaColumns)
		out.room = maxSchemaSize
		err := s.query(ctx, statement, nil, out)
		return out.Rows, out.Truncated, err
	}
}

func (q schemaQueries) read(rows rowReader) (*Schema, error) {
	zone, _, err := rows(q.zone)
	if err != nil {
		return nil, err
	}
	tables, _, err := rows(q.tables)
	if err != nil {
		return nil, err
	}
	keys, _, err := rows(q.keys)
	if err != nil {
		return nil, err
	}
	// These come last, since a session that has left some rows unread takes no further statement.
	columns, cut, err := rows(q.columns)
	if err != nil {
		return nil, err
	}
	schema := &Schema{Tables: assemble(tables, columns, keys), Cut: cut}
	if len(zone) > 0 {
		schema.Zone = textOf(zone[0][0])
	}
	return schema, nil
}

// assemble joins the rows of schemaQueries. A table none of whose columns may be read is left out.
func assemble(tableRows, columnRows, keyRows [][]any) (tables []Table) {
	type place struct{ table, column string }
	keys := map[place][]string{}
	for _, row := range keyRows {
		at := place{table: textOf(row[0]), column: textOf(row[1])}
		keys[at] = append(keys[at], textOf(row[2]))
	}
	columnsOf := map[string][]Column{}
	for _, row := range columnRows {
		tableName := textOf(row[0])
		column := Column{Name: textOf(row[1]), Type: textOf(row[2]), Comment: textOf(row[3]), Values: textOf(row[4])}
		for _, target := range keys[place{table: tableName, column: column.Name}] {
			if target == "" {
				column.IsKey = true
			} else {
				column.References = target
			}
		}
		columnsOf[tableName] = append(columnsOf[tableName], column)
	}
	for _, row := range tableRows {
		name := textOf(row[0])
		count, _ := table.Number(row[3])
		if columns := columnsOf[name]; len(columns) > 0 {
			tables = append(tables, Table{Name: name, Comment: textOf(row[1]), IsView: isTrue(row[2]), Rows: max(int64(count), 0), Columns: columns})
		}
	}
	return tables
}

func textOf(cell any) string {
	if cell == nil {
		return ""
	}
	return fmt.Sprint(cell)
}

func isTrue(cell any) bool { return cell == true || cell == int64(1) }

func quoteNames(kind Kind, schema *Schema) {
	for i := range schema.Tables {
		schema.Tables[i].Name = Quote(kind, schema.Tables[i].Name)
	}
}
