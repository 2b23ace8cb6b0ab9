package chart

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/go-analyze/charts"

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

// line draws each series through its values, with a gap where one is missing. Dates and numbers stand where their values put them.
func (c *canvas) line(g *grid) error {
	s := newScale(g.span, valueSteps, 0)
	order := make([]int, len(g.labels))
	for i := range order {
		order[i] = i
	}
	x := func(i int) int { return c.slotCenter(i, len(order)) }
	if at := positions(g.labels); len(at) > 1 && slices.Min(at) < slices.Max(at) {
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
		first := at[order[0]]
		last := at[order[len(order)-1]]
		inset := min(0.5/float64(len(order)), 0.1)
		x = func(i int) int { return c.across(inset + (1-2*inset)*(at[i]-first)/(last-first)) }
		c.frame(g, s, func() { c.placedAxis(g.labels, order, x) })
	} else {
		c.frame(g, s, func() { c.labelAxis(g.labels, true) })
	}
	for n, values := range g.values {
		var stretch []charts.Point
		flush := func() {
			if len(stretch) > 1 {
				c.LineStroke(stretch, palette[n], 3)
			}
			if len(stretch) == 1 || len(g.labels) <= 40 {
				c.dots(stretch, palette[n], 5)
			}
			stretch = nil
		}
		for _, i := range order {
			if math.IsNaN(values[i]) {
				flush()
				continue
			}
			stretch = append(stretch, charts.Point{X: x(i), Y: c.up(s.share(values[i]))})
		}
		flush()
	}
	return nil
}

// placedAxis takes the room for labels at their points, and writes those that fit.
func (c *canvas) placedAxis(labels []string, order []int, x func(int) int) {
	c.bottom -= lineHeight
	half := c.measure(labels[order[len(order)-1]], textSize) / 2
	c.right = min(c.right, width-half-4)
	free := 0
	for _, i := range order {
		if at := x(i); at-half >= free {
			c.rect(at, c.bottom, at+1, c.bottom+6, axisColor)
			c.write(labels[i], at, c.bottom+labelDrop, alignCenter, muted)
			free = at + half + 24
		}
	}
}
