package layout

import (
	"fmt"
	"strings"

	"belfry/internal/api"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

// format returns how the cells of a column are written: as the panel sets it, or else with the decimals that the column needs.
func (p *Panel) format(column string, rows [][]any, at int) func(cell any) string {
	setting := api.ColumnFormat{Style: api.ColumnStyleNumber}
	if table.IsLabel(column, rows, at) {
		setting.Style = api.ColumnStylePlain
	}
	// Text that spells a number stays text, unless the panel asks for a number.
	readsText := p.Kind == Number
	for _, own := range p.Formats {
		if strings.EqualFold(own.Column, column) {
			setting = *own
			readsText = true
		}
	}
	format := table.Format{
		Percent:   setting.Style == api.ColumnStylePercent,
		Ungrouped: setting.Style == api.ColumnStylePlain,
		Language:  p.Language,
	}
	needed := format.NeededDecimals(rows, at)
	if needed == 1 && setting.Style == api.ColumnStyleNumber {
		needed = 2 // it is most often money
	}
	format.Decimals = api.Or(setting.Decimals, needed)

	return func(cell any) string {
		if cell == nil {
			return ""
		}
		if readsText || table.IsNumber(cell) {
			if text, ok := format.Write(cell); ok {
				return text
			}
		}
		return tmpl.OneLine(strings.TrimSpace(fmt.Sprint(cell)), maxCell)
	}
}
