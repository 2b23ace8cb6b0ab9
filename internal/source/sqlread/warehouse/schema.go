package warehouse

import (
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
	// Quoted is the name as a query needs it, if that is in quotes.
	Quoted string
	// IsKey says that it is the primary key, or a part of it. References is what it is a foreign key to, as table.column.
	IsKey      bool
	References string
	// Values lists the values that it may have, as SQL, where its type does not.
	Values string
}

// SchemaQueries are the statements by which an engine describes itself.
type SchemaQueries struct {
	// Tables gives a table's name, its comment, whether it is a view, and its rough count of rows, in the order of the names.
	Tables string
	// Columns gives a table's name, and a column's name, type, comment and values, in the order of the columns.
	Columns string
	// Keys gives a table's name, a column's name, and what it refers to, or NULL for a primary key.
	Keys string
	// Zone gives the time zone.
	Zone string
}

// RowReader runs a statement of Belfry's own. It reports whether there were more rows.
type RowReader func(statement string) (rows [][]any, cut bool, err error)

// Read asks the queries, and joins their rows.
func (q SchemaQueries) Read(rows RowReader) (*Schema, error) {
	zone, _, err := rows(q.Zone)
	if err != nil {
		return nil, err
	}
	tables, _, err := rows(q.Tables)
	if err != nil {
		return nil, err
	}
	keys, _, err := rows(q.Keys)
	if err != nil {
		return nil, err
	}
	// These come last, since a session that has left some rows unread takes no further statement.
	columns, cut, err := rows(q.Columns)
	if err != nil {
		return nil, err
	}
	schema := &Schema{Tables: Assemble(tables, columns, keys), Cut: cut}
	if len(zone) > 0 {
		schema.Zone = Text(zone[0][0])
	}
	return schema, nil
}

// Assemble joins the rows of SchemaQueries. A table none of whose columns may be read is left out.
func Assemble(tableRows, columnRows, keyRows [][]any) (tables []Table) {
	type place struct{ table, column string }
	keys := map[place][]string{}
	for _, row := range keyRows {
		at := place{table: Text(row[0]), column: Text(row[1])}
		keys[at] = append(keys[at], Text(row[2]))
	}
	columnsOf := map[string][]Column{}
	for _, row := range columnRows {
		tableName := Text(row[0])
		column := Column{Name: Text(row[1]), Type: Text(row[2]), Comment: Text(row[3]), Values: Text(row[4])}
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
		name := Text(row[0])
		count, _ := table.Number(row[3])
		if columns := columnsOf[name]; len(columns) > 0 {
			tables = append(tables, Table{Name: name, Comment: Text(row[1]), IsView: isTrue(row[2]), Rows: max(int64(count), 0), Columns: columns})
		}
	}
	return tables
}

// Text is a cell as text, which is empty for NULL.
func Text(cell any) string {
	if cell == nil {
		return ""
	}
	return fmt.Sprint(cell)
}

func isTrue(cell any) bool { return cell == true || Text(cell) == "1" }
