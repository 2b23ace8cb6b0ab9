package chart

import (
	"math"

	"belfry/internal/i18n"

	"github.com/go-analyze/charts"
)

var (
	heatLow  = charts.ColorFromHex("#e7f0fd")
	heatHigh = charts.ColorFromHex("#12368a")
)

func heat(share float64) charts.Color {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a))) }
	return charts.ColorRGB(mix(heatLow.R, heatHigh.R), mix(heatLow.G, heatHigh.G), mix(heatLow.B, heatHigh.B))
}

// heatmap draws a row of cells for each series, darker for greater values, beside a colour scale.
func (c *canvas) heatmap(g *grid) error {
	if len(g.labels) > maxBars {
		return i18n.Errorf("there are %d columns; a heatmap takes at most %d", len(g.labels), maxBars)
	}
	s := newScale(g.span, 4, 0)
	c.axisNames(g.xName, g.yName)
	rows := make([]string, len(g.series))
	widest := 0
	for n, name := range g.series {
		rows[n] = c.fit(name, textSize, 220)
		widest = max(widest, c.measure(rows[n], textSize))
	}
	c.left += widest + 12
	c.right -= 56 + max(c.measure(c.number(s.label(0)), textSize), c.measure(c.number(s.label(s.steps)), textSize))
	c.labelAxis(g.labels, inSequence(g.labels))

	rowHeight := (c.bottom - c.top) / len(rows)
	figures := rowHeight >= lineHeight && c.figuresFit(g, (c.right-c.left)/len(g.labels)-6)
	for n, values := range g.values {
		top := c.up(1 - float64(n)/float64(len(rows)))
		bottom := c.up(1 - float64(n+1)/float64(len(rows)))
		if n%(26/rowHeight+1) == 0 {
			c.write(rows[n], c.left-12, (top+bottom)/2, alignRight, muted)
		}
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			left := c.across(float64(i) / float64(len(values)))
			right := c.across(float64(i+1) / float64(len(values)))
			c.rect(left, top, max(left+1, right-1), bottom-1, heat(s.share(v)))
			if !figures {
				continue
			}
			color := ink
			if s.share(v) > 0.55 {
				color = charts.ColorWhite
			}
			c.write(c.number(brief(v)), (left+right)/2, (top+bottom)/2, alignCenter, color)
		}
	}
	c.colorScale(s)
	return nil
}

func (c *canvas) colorScale(s scale) {
	const bands = 100
	for i := range bands {
		c.rect(c.right+24, c.up(float64(i)/bands), c.right+44, c.up(float64(i+1)/bands), heat(float64(i)/bands))
	}
	for i := range s.steps + 1 {
		c.write(c.number(s.label(i)), c.right+52, c.up(s.share(s.tick(i))), alignLeft, muted)
	}
}
