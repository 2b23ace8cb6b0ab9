// Package layout turns the rows of a dashboard's queries into panels, and the panels into one HTML file.
package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/chart"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

// The kinds of panel that are not charts. Any other is a chart.Kind.
const (
	Number = "NUMBER"
	Table  = "TABLE"
	Text   = "TEXT"
)

const (
	// MaxTableRows is how many rows a table shows; the rest is left out, and the table says so.
	MaxTableRows = 200
	// MaxChartRows is how many rows a chart takes. More fail the panel, since a part would mislead.
	MaxChartRows = 10_000

	maxColumns = 30
	maxCell    = 200
	// chartRows is how many of a chart's rows are kept as figures beside its picture.
	chartRows = 50
)

// Panel is a panel with its content.
type Panel struct {
	Title string `json:"title"`
	Kind  string `json:"kind"`
	Wide  bool   `json:"wide,omitempty"`
	// Error stands in place of the content.
	Error i18n.Text `json:"error,omitempty"`

	Number string `json:"number,omitempty"`
	Unit   string `json:"unit,omitempty"`
	Change string `json:"change,omitempty"`
	// Text is Markdown.
	Text      string     `json:"text,omitempty"`
	PNG       []byte     `json:"png,omitempty"`
	Columns   []Column   `json:"columns,omitempty"`
	Rows      [][]string `json:"rows,omitempty"`
	Truncated bool       `json:"truncated,omitempty"`

	// Language is that of its numbers.
	Language string `json:"-"`
	// Formats say how Fill writes some of the columns.
	Formats []*api.ColumnFormat `json:"-"`
	// StepKey is that of the step of the run which filled the panel.
	StepKey string `json:"-"`
}

// Column heads the cells of a table.
type Column struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric,omitempty"`
}

// MaxRows is how many rows the panel's query should fetch.
func (p *Panel) MaxRows() int {
	switch p.Kind {
	case Number:
		return 1
	case Table:
		return MaxTableRows
	default:
		return MaxChartRows
	}
}

// Evidence is what a summary of the panel was given.
func (p *Panel) Evidence(query string) figure.Source {
	s := figure.Source{
		Key: p.StepKey, Name: p.Title, Query: query, Text: p.Text, Rows: p.Rows, Language: p.Language,
		Tabular: p.Kind != Text, Empty: p.Number == "" && len(p.Rows) == 0, Cut: p.Truncated,
	}
	s.Columns = lo.Map(p.Columns, func(c Column, _ int) string { return c.Name })
	if p.Number != "" {
		s.Columns = []string{"name", "value", "change", "unit"}
		s.Rows = [][]string{{p.Title, p.Number, p.Change, p.Unit}}
	}
	return s
}

// Fill gives the panel the rows of its query; more says that there were over MaxRows.
// No rows is not an error: a quiet day has none. The error is for people to read.
func (p *Panel) Fill(columns []string, rows [][]any, more bool) (err error) {
	for _, f := range p.Formats {
		if !slices.ContainsFunc(columns, func(name string) bool { return strings.EqualFold(name, f.Column) }) {
			return i18n.Errorf("a format is set for the column %q, but the query gives %s", f.Column, strings.Join(columns, ", "))
		}
	}
	switch {
	case len(columns) > maxColumns:
		return i18n.Errorf("the query gives %d columns; the limit is %d", len(columns), maxColumns)
	case len(rows) == 0:
		return nil
	case p.Kind == Number:
		return p.fillNumber(columns[0], rows[0], more)
	case p.Kind == Table:
		p.fillRows(columns, rows, more)
		return nil
	case more:
		return i18n.Errorf("the query gives over %d rows, the limit for a chart; group them", MaxChartRows)
	}
	p.PNG, err = chart.Render(chart.Spec{Kind: chart.Kind(p.Kind), Language: p.Language}, columns, rows)
	if err != nil {
		return err
	}
	p.fillRows(columns, rows[:min(len(rows), chartRows)], len(rows) > chartRows)
	return nil
}

func (p *Panel) fillNumber(column string, row []any, more bool) error {
	if more {
		return i18n.Errorf("the query gives several rows, and a number needs one")
	}
	if row[0] == nil {
		return nil
	}
	value, ok := table.Number(row[0])
	if !ok {
		return i18n.Errorf("the first column holds %q, which is not a number", tmpl.OneLine(fmt.Sprint(row[0]), 40))
	}
	p.Number = p.format(column, [][]any{row}, 0)(row[0])
	if len(row) > 1 {
		if earlier, ok := table.Number(row[1]); ok && table.Settled(earlier) != 0 {
			p.Change = table.Localised(p.Language, fmt.Sprintf("%+.1f%%", (value-earlier)/math.Abs(earlier)*100))
		}
	}
	return nil
}

func (p *Panel) fillRows(columns []string, rows [][]any, more bool) {
	p.Truncated = more
	p.Rows = make([][]string, len(rows))
	for j, name := range columns {
		numeric := !slices.ContainsFunc(rows, func(row []any) bool { return row[j] != nil && !table.IsNumber(row[j]) })
		p.Columns = append(p.Columns, Column{Name: name, Numeric: numeric})
		format := p.format(name, rows, j)
		for i, row := range rows {
			p.Rows[i] = append(p.Rows[i], format(row[j]))
		}
	}
}
