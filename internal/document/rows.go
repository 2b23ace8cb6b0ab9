package document

import (
	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

const (
	// maxRows is how many rows of a query a report has.
	maxRows = 2000
	// maxNumbers is how many columns of one row are still key numbers.
	maxNumbers = 6
)

// OfRows shows a query's answer: one row of a few amounts as key numbers, and anything else as a table.
func OfRows(names []string, rows [][]any, in table.Locale) Block {
	if len(rows) == 0 {
		return Notice(Info, i18n.Say("No data.").In(in.Language), "")
	}
	t := NewTable(names, rows, maxRows, in)
	// A NULL among amounts is an amount with no data.
	filled := lo.Filter(t.Columns, func(_ table.Column, at int) bool { return rows[0][at] != nil })
	isAmount := func(c table.Column) bool { return c.Type == table.TypeNumber && !c.Format.Ungrouped }
	if len(rows) > 1 || len(names) > maxNumbers || len(filled) == 0 || !lo.EveryBy(filled, isAmount) {
		return Block{Kind: KindTable, Table: t}
	}
	numbers := lo.Map(t.Columns, func(c table.Column, at int) Number { return Number{Label: c.Label, Value: t.Rows[0][at]} })
	return Block{Kind: KindNumbers, Numbers: numbers}
}
