package report

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
)

// columnWidths fits columns to the page. Narrow ones get the width that they need, the others share the rest
// equally, and then all are stretched to fill the line.
func columnWidths(needed []float64) []float64 {
	left := textWidth
	most := textWidth
	for i, width := range slices.Sorted(slices.Values(needed)) {
		if share := left / float64(len(needed)-i); width > share {
			most = share
			break
		}
		left -= width
	}
	stretch := textWidth / lo.SumBy(needed, func(width float64) float64 { return min(width, most) })
	return lo.Map(needed, func(width float64, _ int) float64 { return min(width, most) * stretch })
}

const (
	cellPadding  = 5
	maxCellLines = 40
)

// grid is how a table is set.
type grid struct {
	header []string
	widths []float64
	// right says which columns are aligned to the right.
	right    []bool
	textSize float64
}

// table sets a table, and repeats its first row on each page.
func (p *printer) table(cells [][]string, right []bool) {
	g := grid{header: cells[0], right: right, textSize: textSize - 1}
	if len(g.header) > 7 {
		g.textSize = 7
	}
	p.use(g.textSize)
	needed := make([]float64, len(g.header))
	for _, row := range cells {
		for i, cell := range row[:min(len(row), len(needed))] {
			needed[i] = max(needed[i], p.measure(fmt.Sprintf("%.200s", cell))+2*cellPadding+1)
		}
	}
	g.widths = columnWidths(needed)
	for i, row := range cells {
		p.tableRow(g, row, i == 0)
	}
	p.y += textSize
}

func (p *printer) tableRow(g grid, row []string, isHeader bool) {
	cells := make([][]string, len(g.widths))
	lines := 1
	for i, width := range g.widths {
		wrapped := p.wrap(lo.NthOrEmpty(row, i), g.textSize, width-2*cellPadding)
		cells[i] = lo.Slice(wrapped, 0, maxCellLines)
		lines = max(lines, len(cells[i]))
	}
	height := float64(lines)*g.textSize*leading + cellPadding
	if isHeader {
		p.room(height + 3*g.textSize) // a header must not end a page
	} else if p.room(height) {
		p.tableRow(g, g.header, true)
	}
	p.use(g.textSize)
	left := margin
	for i, cell := range cells {
		for n, line := range cell {
			x := left + cellPadding
			if lo.NthOrEmpty(g.right, i) {
				x = left + g.widths[i] - cellPadding - p.measure(line)
			}
			p.put(line, x, p.y+cellPadding/2+g.textSize+float64(n)*g.textSize*leading)
		}
		left += g.widths[i]
	}
	p.y += height
	p.SetLineWidth(lo.Ternary(isHeader, 1, .4))
	p.SetGrayStroke(lo.Ternary(isHeader, .3, .8))
	p.Line(margin, p.y, margin+textWidth, p.y)
}
