package document

import (
	"belfry/internal/chart"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

const (
	// maxCell is the most characters of a cell. A longer one ends with an ellipsis.
	maxCell = 2000
	// MaxChartRows is how many rows are kept beside a chart, of which a message with no picture shows chartRowsInMessage.
	MaxChartRows       = 50
	chartRowsInMessage = 10
)

// Table is rows whose cells are written for people.
type Table struct {
	Columns []table.Column `json:"columns"`
	Rows    [][]string     `json:"rows"`
	// Cut says that there are more rows than these.
	Cut bool `json:"cut,omitempty"`
	// InMessage is how many of them a mail or a chat shows. With 0, it shows as many as fit.
	InMessage int `json:"inMessage,omitempty"`
}

// NewTable writes the first rows of a query's answer, up to a limit.
func NewTable(names []string, rows [][]any, limit int, in table.Locale) *Table {
	columns := table.Describe(names, rows[:min(len(rows), limit)], nil)
	return written(columns, rows, limit, in)
}

func written(columns []table.Column, rows [][]any, limit int, in table.Locale) *Table {
	t := &Table{Columns: columns, Cut: len(rows) > limit}
	rows = rows[:min(len(rows), limit)]
	t.Rows = make([][]string, len(rows))
	for i, row := range rows {
		for at, column := range columns {
			t.Rows[i] = append(t.Rows[i], tmpl.OneLine(column.Write(row[at], in), maxCell))
		}
	}
	return t
}

// OfDrawing writes the first of the values that a chart shows. It is nil for a drawing that cannot be drawn.
func OfDrawing(d *chart.Drawing, in table.Locale) *Table {
	values, err := d.Values()
	if err != nil {
		return nil
	}
	t := written(values.Columns, values.Rows, MaxChartRows, in)
	t.InMessage = chartRowsInMessage
	return t
}

// InMessage returns the block with those rows of its table that a mail or a chat shows.
func (b Block) InMessage() Block {
	if b.Table != nil && b.Table.InMessage > 0 {
		b.Table = b.Table.First(b.Table.InMessage)
	}
	return b
}

// First returns the table with at most so many rows.
func (t *Table) First(rows int) *Table {
	if len(t.Rows) <= rows {
		return t
	}
	return &Table{Columns: t.Columns, Rows: t.Rows[:rows], Cut: true, InMessage: t.InMessage}
}

// Note says that a table is not whole. It is empty for one that is.
func (t *Table) Note() i18n.Text {
	if !t.Cut {
		return ""
	}
	return i18n.Say("The first %d rows; there are more.", len(t.Rows))
}

// Markup gives the table in the form of those that a text holds, so that each form sets both alike.
func (t *Table) Markup() markup.Block {
	block := markup.Block{Kind: markup.Table}
	var header [][]markup.Span
	for _, column := range t.Columns {
		header = append(header, []markup.Span{{Text: column.Label}})
		block.Right = append(block.Right, column.Type == table.TypeNumber)
	}
	block.Rows = append(block.Rows, header)
	for _, row := range t.Rows {
		cells := make([][]markup.Span, len(row))
		for i, cell := range row {
			cells[i] = markup.Linked(cell)
		}
		block.Rows = append(block.Rows, cells)
	}
	return block
}
