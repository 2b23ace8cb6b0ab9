package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/document"
	"belfry/internal/document/page"
	"belfry/internal/i18n"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

// narrowColumns is the most columns of a table that shares its row with another card.
const narrowColumns = 5

// ChartName is the name of the attachment with the picture of the panel at an index.
func ChartName(index int) string { return fmt.Sprintf("panel-%d.png", index+1) }

// Blocks is the report as a document: its heading, the summary, and the panels in order. Numbers that follow each other share a row.
func (r *Report) Blocks() []document.Block {
	blocks := []document.Block{{Kind: document.KindHeading, Title: r.Title + ", " + r.TimeRange, Text: r.Description}}
	if r.Summary != nil && r.Summary.Error != "" {
		blocks = append(blocks, r.card(*r.Summary, 0))
	} else if r.Summary != nil {
		blocks = append(blocks, document.Text(r.Summary.Text))
	}
	for i, p := range r.Panels {
		block := r.card(p, i)
		last := &blocks[len(blocks)-1]
		if block.Kind == document.KindNumbers && last.Kind == document.KindNumbers && !block.Wide && !last.Wide {
			last.Numbers = append(last.Numbers, block.Numbers...)
		} else {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (r *Report) card(p Panel, index int) document.Block {
	var block document.Block
	switch {
	case p.Error != "":
		block = document.Notice(document.Warning, r.Say(i18n.Say("This part could not be filled.")), r.Say(p.Error))
	case p.Kind == Number:
		number := document.Number{Label: p.Title, Value: p.Number, Unit: p.Unit, Change: p.Change, Before: p.Before, Trend: p.Trend}
		return document.Block{Kind: document.KindNumbers, Wide: p.Wide, Numbers: []document.Number{number}}
	case p.Kind == Text:
		block = document.Text(p.Text)
	case len(p.Rows) == 0:
		block = document.Notice(document.Info, r.Say(i18n.Say("No data in this time range.")), "")
	case p.Kind == Table:
		block = document.Block{Kind: document.KindTable, Table: r.tableOf(p)}
	default:
		block = document.Block{Kind: document.KindChart, Chart: &document.Chart{Name: ChartName(index), Drawing: p.Drawing}}
		if p.Drawing != nil {
			block.Table = document.OfDrawing(p.Drawing, r.locale())
		}
	}
	block.Title = p.Title
	block.Wide = p.Wide || p.Kind == Table && len(p.Columns) > narrowColumns
	return block
}

func (r *Report) locale() table.Locale {
	return table.Locale{Language: r.Language, Zone: r.MadeAt.Location()}
}

// tableOf also writes the panel's times for people. The panel has them as the database gave them, as the run's result does.
func (r *Report) tableOf(p Panel) *document.Table {
	t := &document.Table{Columns: slices.Clone(p.Columns), Cut: p.Truncated, InMessage: digestRows}
	for at, column := range t.Columns {
		t.Columns[at].Label = cmp.Or(column.Label, column.Name)
	}
	for _, row := range p.Rows {
		cells := slices.Clone(row)
		for at, column := range t.Columns {
			if column.Type.IsTime() {
				cells[at] = column.Write(row[at], r.locale())
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// HTML returns the export: one file that needs nothing else. It is made to be passed on, so it does not say why a panel failed.
func (r *Report) HTML() ([]byte, error) {
	blocks := document.WithoutDetails(r.Blocks())
	if failed := r.Failed(); len(failed) > 0 {
		incomplete := r.Say(i18n.Say("Incomplete. Could not be filled: %s.", strings.Join(failed, ", ")))
		blocks = slices.Insert(blocks, 0, document.Notice(document.Warning, incomplete, ""))
	}
	export := page.Page{Document: document.Titled(blocks, r.Language, r.Title), Pictures: map[string][]byte{}}
	export.Footnote = r.Footnote
	madeAt := tmpl.Date(r.MadeAt, r.Language) + r.MadeAt.Format(" 15:04")
	export.Footer = r.Say(i18n.Say("Data as of %s (%s). Made by Belfry.", madeAt, r.MadeAt.Location()))
	for i, p := range r.Panels {
		export.Pictures[ChartName(i)] = p.PNG
	}
	return export.HTML()
}
