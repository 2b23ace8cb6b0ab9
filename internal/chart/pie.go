package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"belfry/internal/i18n"

	"github.com/go-analyze/charts"
)

type slice struct {
	name  string
	value float64
}

// pieSlices orders the slices by size, and joins the smallest when colours run out.
func pieSlices(g *grid) (parts []slice, total float64, err error) {
	for i, name := range g.labels {
		sum := 0.0
		for _, values := range g.values {
			if values[i] < 0 {
				return nil, 0, i18n.Errorf("%.40q is negative, which a pie cannot show; draw bars", name)
			}
			if values[i] > 0 {
				sum += values[i]
			}
		}
		if sum > 0 {
			parts = append(parts, slice{name, sum})
			total = total + sum
		}
	}
	if len(parts) == 0 {
		return nil, 0, i18n.Errorf("every value is zero, which a pie cannot show")
	}
	slices.SortStableFunc(parts, func(a, b slice) int { return cmp.Compare(b.value, a.value) })
	if len(parts) > maxSeries {
		rest := slice{name: fmt.Sprintf("… (+%d)", len(parts)-maxSeries+1)}
		for _, part := range parts[maxSeries-1:] {
			rest.value += part.value
		}
		parts = append(parts[:maxSeries-1], rest)
	}
	return parts, total, nil
}

// pie draws the slices clockwise from the top, beside a list of their names, values and shares.
func (c *canvas) pie(g *grid) error {
	parts, total, err := pieSlices(g)
	if err != nil {
		return err
	}
	const rowHeight = 42
	radius := min(c.bottom-c.top, 340) / 2
	center := charts.Point{X: c.left + radius, Y: (c.top + c.bottom) / 2}
	rim := func(turn float64) charts.Point {
		sin, cos := math.Sincos(2 * math.Pi * turn)
		return charts.Point{X: center.X + int(math.Round(sin*float64(radius))), Y: center.Y - int(math.Round(cos*float64(radius)))}
	}
	x, y := center.X+radius+margin, center.Y-rowHeight*(len(parts)-1)/2
	var edges []charts.Point
	from := 0.0
	for i, part := range parts {
		share := part.value / total
		outline := []charts.Point{center}
		for turn := 0.0; turn < share; turn += 1.0 / 96 {
			outline = append(outline, rim(from+turn))
		}
		from += share
		c.FillArea(append(outline, rim(from), center), palette[i])
		edges = append(edges, rim(from))

		c.rect(x, y-9, x+18, y+9, palette[i])
		c.write(c.fit(part.name, textSize, c.right-x-260), x+30, y, alignLeft, ink)
		c.write(c.number(brief(part.value)), c.right-110, y, alignRight, ink)
		c.write(c.number(fmt.Sprintf("%.1f%%", 100*share)), c.right-10, y, alignRight, muted)
		y += rowHeight
	}
	for _, edge := range edges {
		if len(edges) > 1 {
			c.LineStroke([]charts.Point{center, edge}, charts.ColorWhite, 2)
		}
	}
	return nil
}
