package linked

import (
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/tabular"
)

// Layout is what is remembered of a table's copy. It is stored as JSON.
type Layout struct {
	Columns []Column    `json:"columns"`
	Notes   []i18n.Text `json:"notes,omitempty"`
}

// Column is a column that queries may rely on.
type Column struct {
	Name string `json:"name"`
	// Holds is empty for a column that has never had a value.
	Holds tabular.Content `json:"holds,omitempty"`
}

// Next is the layout of a new copy. A column that is empty for now is still expected to hold what it held.
func (l Layout) Next(table tabular.Table) Layout {
	next := Layout{Notes: table.Notes}
	for i, column := range table.Columns {
		holds := table.Contents[i]
		if earlier := l.find(column.Name); earlier != nil && holds == "" {
			holds = earlier.Holds
		}
		next.Columns = append(next.Columns, Column{Name: column.Name, Holds: holds})
	}
	return next
}

func (l Layout) find(name string) *Column {
	i := slices.IndexFunc(l.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &l.Columns[i]
}

// Fits refuses a new layout on which the queries that were written for this one would fail, or quietly give other figures.
func (l Layout) Fits(next Layout) error {
	var vanished, changed []string
	for _, column := range l.Columns {
		now := next.find(column.Name)
		switch {
		case now == nil:
			vanished = append(vanished, column.Name)
		case column.Holds != "" && column.Holds != tabular.Texts && now.Holds != column.Holds:
			changed = append(changed, column.Name)
		}
	}
	if len(vanished) > 0 {
		return apperr.Conflict("the source no longer has these columns: %s", strings.Join(vanished, ", "))
	}
	if len(changed) > 0 {
		return apperr.Conflict("these columns no longer hold numbers or dates as they did: %s", strings.Join(changed, ", "))
	}
	return nil
}
