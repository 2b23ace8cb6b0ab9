package chart

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"belfry/internal/table"
)

var dateLayouts = []string{
	time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04",
	"2006-01", "2006/01/02", "2006.01.02", "02.01.2006", "20060102", "200601", "15:04", time.TimeOnly,
}

// positions returns the value of each label when all are dates or all are numbers, and else nil.
func positions(labels []string) []float64 {
	read := func(parse func(string) (float64, bool)) []float64 {
		values := make([]float64, len(labels))
		for i, label := range labels {
			var ok bool
			values[i], ok = parse(label)
			if !ok {
				return nil
			}
		}
		return values
	}
	for _, layout := range dateLayouts {
		if values := read(func(label string) (float64, bool) {
			at, err := time.Parse(layout, label)
			return float64(at.UnixMilli()), err == nil && (len(layout) > 8 || at.Year() < 2200)
		}); values != nil {
			return values
		}
	}
	values := read(func(label string) (float64, bool) { return table.Number(label) })
	// Weeks or hours that start over, as 51, 52, 1, 2, are in their order already.
	if n := len(values); n > 3 && values[n-1] < values[0] {
		if turn := slices.Index(values, slices.Min(values)); slices.IsSorted(values[:turn]) && slices.IsSorted(values[turn:]) {
			return nil
		}
	}
	return values
}

const (
	lineWidth = 2.25
	// maxDotted is the most points that a line marks with dots.
	maxDotted = 31
	// minSpot is the least width for which a line has a hint of its own.
	minSpot = 3.0
)

// line draws each series through its values, with a gap where one is missing. Dates and numbers stand where their values put them.
func (c *canvas) line(g *grid) {
	s := g.scale(g.span)
	c.head(g.yName, g.series)
	c.valueFrame(s, sharedNotation(g.notations))
	order := inOrder(len(g.labels))
	x := func(i int) float64 { return c.slotCenter(i, len(order)) }
	if at := positions(g.labels); len(at) > 1 && slices.Min(at) < slices.Max(at) {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
		first := at[order[0]]
		last := at[order[len(order)-1]]
		inset := min(0.5/float64(len(order)), 0.1)
		x = func(i int) float64 { return c.across(inset + (1-2*inset)*(at[i]-first)/(last-first)) }
	}
	c.sequenceAxis(g, order, x)
	c.foot(g.xName)
	c.spots(g, order, x)
	for n := range g.values {
		c.lineOf(g, n, order, func(i int) Point { return Point{X: x(i), Y: c.up(s.share(g.values[n][i]))} })
	}
}

func (c *canvas) lineOf(g *grid, series int, order []int, place func(label int) Point) {
	isMissing := func(n int) bool { return n < 0 || n == len(order) || math.IsNaN(g.values[series][order[n]]) }
	var stretch []Point
	var dots []Shape
	for n, i := range order {
		if isMissing(n) {
			continue
		}
		stretch = append(stretch, place(i))
		if len(order) <= maxDotted || isMissing(n-1) && isMissing(n+1) {
			mark := dot(place(i), 6, seriesRole(series))
			mark.Hint = g.hint(series, i)
			dots = append(dots, mark)
		}
		if !isMissing(n + 1) {
			continue
		}
		if len(stretch) > 1 {
			c.add(Shape{Form: Stroke, Points: thinned(stretch), Size: lineWidth, Role: seriesRole(series)})
		}
		stretch = nil
	}
	c.Shapes = append(c.Shapes, dots...)
}

// thinned keeps, of the points that share a pixel's width, the highest and the lowest. The line looks the same, and no peak is lost.
func thinned(points []Point) []Point {
	var kept []Point
	for start := 0; start < len(points); {
		highest, lowest, end := start, start, start
		for ; end < len(points) && int(points[end].X) == int(points[start].X); end++ {
			if points[end].Y < points[highest].Y {
				highest = end
			}
			if points[end].Y >= points[lowest].Y {
				lowest = end
			}
		}
		kept = append(kept, points[min(highest, lowest)])
		if highest != lowest {
			kept = append(kept, points[max(highest, lowest)])
		}
		start = end
	}
	return kept
}

// spots cover the plot with bands, so that pointing anywhere above a label shows the values of all its series.
func (c *canvas) spots(g *grid, order []int, x func(label int) float64) {
	from := c.left
	for n, i := range order {
		to := c.right
		if n+1 < len(order) {
			to = (x(i) + x(order[n+1])) / 2
		}
		if to-from < minSpot {
			continue
		}
		spot := box(from, c.top, to, c.bottom, Paper)
		spot.Form = Spot
		spot.Hint = func() string { return g.hintOfAll(i) }
		c.add(spot)
		from = to
	}
}

func (g *grid) hintOfAll(label int) string {
	lines := []string{g.label(label)}
	for n, values := range g.values {
		if !math.IsNaN(values[label]) {
			lines = append(lines, oneLine(g.series[n])+": "+g.notations[n].exact(values[label]))
		}
	}
	return strings.Join(lines, "\n")
}
