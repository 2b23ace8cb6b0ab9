package chart

import (
	"math"
	"slices"

	"belfry/internal/i18n"
)

const (
	maxBarWidth = 72.0
	// figureRoom is the longest that a value gets in a list, or beside a lying bar.
	figureRoom = 116.0
	// nameRoom is the longest that the name of a row gets.
	nameRoom = 230.0
	// maxRowsHeight is the tallest that a plot with a row for each name gets.
	maxRowsHeight = 900.0
)

// bars draws each series side by side for each label, always from zero. They lie down if their names are too long to stand below them.
func (c *canvas) bars(g *grid) error {
	if n := len(g.labels) * len(g.series); n > maxBars {
		return i18n.Errorf("there are %d bars; a chart takes at most %d, so group the rows or draw a line", n, maxBars)
	}
	s := g.scale(g.fromZero())
	plotWidth := c.right - c.left - widest(sharedNotation(g.notations).ticks(s)) - gap
	_, namesFit := wrapAll(g.labels, plotWidth/float64(len(g.labels))-gap/2)
	if namesFit || inSequence(g.labels) || rowHeight(g)*float64(len(g.labels)) > maxRowsHeight {
		c.standingBars(g, s)
		return nil
	}
	c.lyingBars(g)
	return nil
}

func (c *canvas) standingBars(g *grid, s scale) {
	c.head(g.yName, g.series)
	c.top += gap // for the figure on a bar that reaches the top
	c.valueFrame(s, sharedNotation(g.notations))
	count := float64(len(g.series))
	slot := (c.right - c.left) / float64(len(g.labels))
	width := min(slot*0.72/count, maxBarWidth)
	room := width
	if len(g.series) == 1 {
		room = slot
	}
	figures := g.figures(room - 2)
	zero := c.up(s.share(0))
	for n, values := range g.values {
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			x := c.slotCenter(i, len(g.labels)) + width*(float64(n)+0.5-count/2)
			half := width/2 - min(width/10, 0.75)
			end := c.up(s.share(v))
			bar := box(x-half, zero, x+half, end, seriesRole(n))
			bar.Hint = g.hint(n, i)
			c.add(bar)
			if figures != nil {
				c.write(figures[n][i], x, c.beyond(zero, end), AlignCenter, Ink)
			}
		}
	}
	c.slotAxis(g)
	c.foot(g.xName)
}

// beyond is the height of a standing bar's figure: past its end, or above zero where it would reach the labels below the plot.
func (c *canvas) beyond(zero, end float64) float64 {
	const distance = lineHeight/2 + 1
	if end > zero && end+distance+lineHeight/2 <= c.bottom+gap {
		return end + distance
	}
	return min(zero, end) - distance
}

// rowHeight is the room for the lying bars of one label. Up to three have a line each, for their figures.
func rowHeight(g *grid) float64 {
	if len(g.series) <= 3 {
		return float64(len(g.series))*lineHeight + 7
	}
	return float64(len(g.series))*8 + 10
}

func (c *canvas) lyingBars(g *grid) {
	c.head(g.yName, g.series)
	names := fitAll(g.labels, nameRoom)
	namesEnd := c.left + widest(names)
	c.left = namesEnd + gap
	row := rowHeight(g)
	c.startPlot(row * float64(len(names)))
	thickness := (row - 7) / float64(len(g.series))
	var figures [][]string
	if thickness >= lineHeight {
		figures = g.figures(figureRoom)
	}
	s := c.lyingScale(g, figures)
	zero := c.across(s.share(0))
	for i, name := range names {
		middle := c.top + row*(float64(i)+0.5)
		c.write(name, namesEnd, middle, AlignRight, Ink)
		for n, values := range g.values {
			if math.IsNaN(values[i]) {
				continue
			}
			y := middle + thickness*(float64(n)+0.5-float64(len(g.series))/2)
			end := c.across(s.share(values[i]))
			bar := box(zero, y-thickness/2+0.75, end, y+thickness/2-0.75, seriesRole(n))
			bar.Hint = g.hint(n, i)
			c.add(bar)
			if figures != nil {
				c.write(figures[n][i], max(zero, end)+gap*0.75, y, AlignLeft, Muted)
			}
		}
	}
}

// lyingScale sets the scale of lying bars. Bars that each have their figure need no grid.
func (c *canvas) lyingScale(g *grid, figures [][]string) scale {
	values := g.fromZero()
	if figures != nil {
		c.right -= widest(slices.Concat(figures...)) + gap*0.75
		s := scale{low: values.low, step: max(values.high-values.low, 1e-100), steps: 1}
		zero := c.across(s.share(0))
		c.add(box(zero-1, c.top, zero, c.bottom, Axis))
		return s
	}
	c.right -= 2 * gap
	s := g.scale(values)
	for i := range s.steps + 1 {
		x := c.across(s.share(s.tick(i)))
		c.add(box(x-0.5, c.top, x+0.5, c.bottom, s.lineRole(i)))
	}
	c.numberAxis(s, sharedNotation(g.notations))
	return s
}
