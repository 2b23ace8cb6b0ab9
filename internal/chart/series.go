package chart

import (
	"math"
	"slices"

	"belfry/internal/i18n"

	"github.com/go-analyze/charts"
)

// frame draws everything around a plot of labels against values.
func (c *canvas) frame(g *grid, s scale, labelAxis func()) {
	c.legend(g.series)
	c.axisNames(g.xName, g.yName)
	c.reserveValues(s)
	labelAxis()
	c.valueAxis(s)
}

// inSequence reports whether labels start with a digit, as dates and numbers do.
// A reader can fill in the ones that are left out.
func inSequence(labels []string) bool {
	return !slices.ContainsFunc(labels, func(l string) bool { return l == "" || l[0] < '0' || l[0] > '9' })
}

// bars draws each series side by side under each label, always from zero.
func (c *canvas) bars(g *grid) error {
	if n := len(g.labels) * len(g.series); n > maxBars {
		return i18n.Errorf("there are %d bars; a chart takes at most %d, so group the rows or draw a line", n, maxBars)
	}
	// The margin leaves room for the figure at the end of the longest bar.
	s := newScale(span{low: min(g.span.low*1.06, 0), high: max(g.span.high*1.06, 0)}, valueSteps, 0)
	c.frame(g, s, func() { c.labelAxis(g.labels, inSequence(g.labels)) })

	slot := float64(c.right-c.left) / float64(len(g.labels))
	bar := min(slot*0.76/float64(len(g.series)), 140)
	zero := c.up(s.share(0))
	figures := c.figuresFit(g, int(bar+slot*0.2/float64(len(g.series)*len(g.series))))
	for n, values := range g.values {
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			x := float64(c.slotCenter(i, len(g.labels))) + bar*(float64(n)-float64(len(g.series))/2)
			end := c.up(s.share(v))
			c.rect(int(x), zero, max(int(x)+1, int(x+bar)-1), end, palette[n])
			if figures {
				c.write(c.number(brief(v)), int(x+bar/2), end-int(math.Copysign(capHeight, v)), alignCenter, ink)
			}
		}
	}
	return nil
}

// figuresFit reports whether every value can be written in the given width.
func (c *canvas) figuresFit(g *grid, room int) bool {
	return !slices.ContainsFunc(slices.Concat(g.values...), func(v float64) bool {
		return !math.IsNaN(v) && c.measure(c.number(brief(v)), textSize) > room
	})
}

func (c *canvas) dots(points []charts.Point, color charts.Color, radius float64) {
	for _, p := range points {
		c.Circle(radius, p.X, p.Y, color, charts.ColorTransparent, 0)
	}
}
