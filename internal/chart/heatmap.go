package chart

import (
	"cmp"
	"math"
	"slices"

	"belfry/internal/i18n"
)

// shades is how many strengths of its colour a heatmap has.
const shades = 24

// fadeAt is how pale the cell for a share of the scale is. Even the least value shows, so that it differs from none.
func fadeAt(share float64) float64 {
	return 0.92 * (1 - math.Round(min(max(share, 0), 1)*shades)/shades)
}

// heatmap draws a row of cells for each series, stronger for greater values, below a colour scale.
func (c *canvas) heatmap(g *grid) error {
	if len(g.labels) > maxBars {
		return i18n.Errorf("there are %d columns; a heatmap takes at most %d", len(g.labels), maxBars)
	}
	s := g.scale(g.span)
	c.colorScale(g, s)
	names := fitAll(g.series, nameRoom*0.7)
	c.left += widest(names) + gap
	row := min(max(plotHeight/float64(len(names)), lineHeight), 36)
	c.startPlot(row * float64(len(names)))
	slot := (c.right - c.left) / float64(len(g.labels))
	seam := min(slot/10, 0.75)
	figures := g.figures(slot - 4)

	var cells []Shape
	for n, values := range g.values {
		y := c.top + row*(float64(n)+0.5)
		c.write(names[n], c.left-gap, y, AlignRight, Muted)
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			x := c.slotCenter(i, len(values))
			cell := box(x-slot/2+seam, y-row/2+0.75, x+slot/2-seam, y+row/2-0.75, FirstSeries)
			cell.Fade, cell.Hint = fadeAt(s.share(v)), g.hint(n, i)
			cells = append(cells, cell)
			if figures != nil {
				c.write(figures[n][i], x, y, AlignCenter, roleOn(cell))
			}
		}
	}
	// Cells of one shade follow each other, so that an SVG can join many into one element.
	slices.SortStableFunc(cells, func(a, b Shape) int { return cmp.Compare(a.Fade, b.Fade) })
	c.Shapes = append(c.Shapes, cells...)
	c.slotAxis(g)
	c.foot(g.xName)
	return nil
}

// roleOn is the role of a text that can be read on a cell.
func roleOn(cell Shape) Role {
	if cell.Fade < 0.22 {
		return Paper
	}
	return Ink
}

// colorScale heads the plot with the name of the values, and the shades between the two ends of their scale.
func (c *canvas) colorScale(g *grid, s scale) {
	const bands, bandWidth = 8, 14.0
	labels := sharedNotation(g.notations).ticks(s)
	y := c.top + lineHeight/2
	end := c.right - measure(labels[s.steps]) - gap
	start := end - bands*bandWidth
	for i := range bands {
		x := start + float64(i)*bandWidth
		band := box(x, y-swatch/2, x+bandWidth, y+swatch/2, FirstSeries)
		band.Fade = fadeAt(float64(i) / (bands - 1))
		c.add(band)
	}
	c.write(labels[0], start-gap, y, AlignRight, Muted)
	c.write(labels[s.steps], end+gap, y, AlignLeft, Muted)
	c.write(fit(g.yName, start-measure(labels[0])-3*gap-c.left), c.left, y, AlignLeft, Muted)
	c.top += lineHeight + gap
}
