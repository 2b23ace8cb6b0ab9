// Package layout turns the rows of a dashboard's queries into panels, and the panels into a document.
package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/chart"
	"belfry/internal/document"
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

	maxColumns = 100
	maxCell    = 200
)

// Panel is a panel with its content.
type Panel struct {
	Title string `json:"title"`
	Kind  string `json:"kind"`
	Wide  bool   `json:"wide,omitempty"`
	// Error stands in place of the content.
	Error i18n.Text `json:"error,omitempty"`

	Number string         `json:"number,omitempty"`
	Unit   string         `json:"unit,omitempty"`
	Change string         `json:"change,omitempty"`
	Before string         `json:"before,omitempty"`
	Trend  document.Trend `json:"trend,omitempty"`
	// Text is Markdown.
	Text      string         `json:"text,omitempty"`
	PNG       []byte         `json:"png,omitempty"`
	Drawing   *chart.Drawing `json:"drawing,omitempty"`
	Columns   []table.Column `json:"columns,omitempty"`
	Rows      [][]string     `json:"rows,omitempty"`
	Truncated bool           `json:"truncated,omitempty"`
	// Blank says that its query gave one row of NULLs and zeros.
	Blank bool `json:"blank,omitempty"`

	// Language is that of its numbers.
	Language string `json:"-"`
	// Zone names the time zone of its chart.
	Zone string `json:"-"`
	// Formats say how Fill writes some of the columns.
	Formats []*api.ColumnFormat `json:"-"`
	// StepKey is that of the step of the run which filled the panel.
	StepKey string `json:"-"`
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
	shown := p.Rows[:min(len(p.Rows), document.MaxChartRows)]
	s := figure.Source{
		Key: p.StepKey, Name: p.Title, Query: query, Text: p.Text, Rows: shown, Language: p.Language,
		Tabular: p.Kind != Text, Empty: p.Number == "" && len(p.Rows) == 0, Cut: p.Truncated || len(shown) < len(p.Rows),
		Blank: p.Blank || p.Kind == Text,
	}
	s.Columns = lo.Map(p.Columns, func(c table.Column, _ int) string { return c.Name })
	if p.Number != "" {
		s.Columns = []string{"name", "value", "change", "unit"}
		s.Rows = [][]string{{p.Title, p.Number, p.Change, p.Unit}}
	}
	return s
}

// Fill gives the panel the rows of its query; more says that there were over MaxRows.
// No rows is not an error: a quiet day has none. The error is for people to read.
func (p *Panel) Fill(columns []string, rows [][]any, more bool) error {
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
	if err := p.draw(columns, rows); err != nil {
		return err
	}
	p.fillRows(columns, rows[:min(len(rows), document.MaxChartRows)], len(rows) > document.MaxChartRows)
	return nil
}

// Settings are the panel's formats, as package table takes them.
func (p *Panel) Settings() []table.Setting {
	return lo.Map(p.Formats, func(f *api.ColumnFormat, _ int) table.Setting {
		return table.Setting{Column: f.Column, Percent: f.Style == api.ColumnStylePercent, Ungrouped: f.Style == api.ColumnStylePlain, Decimals: f.Decimals}
	})
}

func (p *Panel) draw(columns []string, rows [][]any) (err error) {
	chosen := lo.Filter(table.Describe(columns, rows, p.Settings()), func(c table.Column, _ int) bool { return c.ReadsText })
	spec := chart.Spec{Kind: chart.Kind(p.Kind), Title: p.Title, Language: p.Language, Zone: p.Zone, Formats: chosen}
	p.Drawing = &chart.Drawing{Spec: spec, Columns: columns, Rows: rows}
	p.PNG, err = p.Drawing.PNG()
	return err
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
	p.Number = p.writeNumber(column, row[0], row[0])
	earlier, isCompared := table.Number(lo.NthOrEmpty(row, 1))
	if !isCompared {
		return nil
	}
	p.Before = p.writeNumber(column, row[1], row[0])
	if table.Settled(earlier) == 0 {
		return nil
	}
	change := (value - earlier) / math.Abs(earlier) * 100
	if math.Abs(change) < 0.05 {
		change = 0 // and not -0.0%
	} else {
		p.Trend = lo.Ternary(change > 0, document.Up, document.Down)
	}
	p.Change = table.Localised(p.Language, fmt.Sprintf("%+.1f%%", change))
	return nil
}

// writeNumber also reads text that spells a number, since the panel asks for one. An earlier value has
// no fewer decimals than the number.
func (p *Panel) writeNumber(name string, cell, number any) string {
	column := table.Describe([]string{name}, [][]any{{cell}}, p.Settings())[0]
	ofNumber := table.Describe([]string{name}, [][]any{{number}}, p.Settings())[0]
	column.Format.Decimals = max(column.Format.Decimals, ofNumber.Format.Decimals)
	column.ReadsText = true
	return column.Write(cell, table.Locale{Language: p.Language})
}

func (p *Panel) fillRows(columns []string, rows [][]any, more bool) {
	p.Truncated = more
	p.Columns = table.Describe(columns, rows, p.Settings())
	p.Rows = make([][]string, len(rows))
	for at, column := range p.Columns {
		if column.Type.IsTime() {
			column.Type = table.TypeText // Report.Blocks writes them, in the schedule's zone
		}
		for i, row := range rows {
			p.Rows[i] = append(p.Rows[i], tmpl.OneLine(column.Write(row[at], table.Locale{Language: p.Language}), maxCell))
		}
	}
}
