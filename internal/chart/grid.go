package chart

import (
	"math"
	"slices"
)

// grid has one value, or NaN, for each series and label.
type grid struct {
	xName, yName   string
	labels, series []string
	// dates are the labels, if all are dates.
	dates     *dates
	values    [][]float64
	notations []notation
	span      span
}

func (t *dataset) grid(seriesLimit int) (*grid, error) {
	var labels names
	places := make([]int, len(t.rows))
	for r, row := range t.rows {
		places[r] = labels.add(t.label(row[t.x]))
	}
	g := &grid{xName: t.xName(), yName: t.yName(), labels: labels.list, dates: readDates(labels.list, t.locale)}
	var err error
	g.series, err = t.each(seriesLimit, func(row, series int, value float64) error {
		if series == len(g.values) {
			g.values = append(g.values, slices.Repeat([]float64{math.NaN()}, len(g.labels)))
		}
		cell := &g.values[series][places[row]]
		if math.IsNaN(*cell) {
			*cell = value
		} else if !math.IsNaN(value) {
			*cell += value
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, values := range g.values {
		g.span.add(values...)
	}
	if !g.span.set {
		return nil, errNoValues
	}
	g.notations = t.notations(len(g.series))
	return g, nil
}

// scale covers some of the grid's values. Counts get no ticks between whole numbers.
func (g *grid) scale(values span) scale {
	hasFraction := func(v float64) bool { return !math.IsNaN(v) && v != math.Trunc(v) }
	if sharedNotation(g.notations).Percent || slices.ContainsFunc(slices.Concat(g.values...), hasFraction) {
		return newScale(values, valueSteps, 0)
	}
	return newScale(values, valueSteps, 1)
}

// fromZero is the span of the values and zero, which bars need.
func (g *grid) fromZero() span { return span{low: min(g.span.low, 0), high: max(g.span.high, 0)} }

// label writes one of the labels whole.
func (g *grid) label(i int) string {
	if g.dates != nil {
		return g.dates.full(i)
	}
	return oneLine(g.labels[i])
}

// hint says what one value is, and of what.
func (g *grid) hint(series, label int) func() string {
	return func() string {
		name := g.label(label)
		if len(g.series) > 1 {
			name += " · " + oneLine(g.series[series])
		}
		return name + ": " + g.notations[series].exact(g.values[series][label])
	}
}
