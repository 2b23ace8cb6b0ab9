package chart

import (
	"cmp"
	"math"
	"slices"

	"belfry/internal/i18n"
)

// sample is one dot of a scatter plot.
type sample struct {
	series int
	x, y   float64
}

// scatter draws a dot for each row, on two axes of numbers.
func (c *canvas) scatter(t *dataset) error {
	var (
		samples []sample
		xs, ys  span
	)
	series, err := t.each(maxSeries, func(row, series int, y float64) error {
		x, err := t.value(row, t.x)
		if err != nil || math.IsNaN(x) || math.IsNaN(y) {
			return err
		}
		samples = append(samples, sample{series, x, y})
		xs.add(x)
		ys.add(y)
		return nil
	})
	if err != nil {
		return err
	}
	if len(samples) == 0 {
		return errNoValues
	}
	across, up := newScale(xs, 8, 0), newScale(ys, valueSteps, 0)
	xName, xNotation, notations := t.name(t.x), t.notation(t.x), t.notations(len(series))
	c.head(t.yName(), series)
	c.right -= 2 * gap
	c.valueFrame(up, sharedNotation(notations))
	c.numberAxis(across, xNotation)
	c.foot(t.axisName(t.x))

	diameter := 7.0
	if len(samples) > 500 {
		diameter = 4
	}
	// Dots of one colour follow each other, so that an SVG can join many into one element.
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.series, b.series) })
	for _, s := range samples {
		mark := dot(Point{X: c.across(across.share(s.x)), Y: c.up(up.share(s.y))}, diameter, seriesRole(s.series))
		mark.Fade = 0.25
		mark.Hint = func() string {
			return oneLine(xName) + ": " + xNotation.exact(s.x) + "\n" + oneLine(series[s.series]) + ": " + notations[s.series].exact(s.y)
		}
		c.add(mark)
	}
	return nil
}

// observations are the values that a histogram counts.
func (t *dataset) observations() ([]float64, error) {
	var values []float64
	for row := range t.rows {
		v, err := t.value(row, t.y[0])
		if err != nil {
			return nil, err
		}
		if !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return nil, errNoValues
	}
	return values, nil
}

func binName(edges []string, bin int) string { return "≥ " + edges[bin] + ", < " + edges[bin+1] }

// histogram draws how many values fall in each of equal bins.
func (c *canvas) histogram(t *dataset) error {
	values, err := t.observations()
	if err != nil {
		return err
	}
	bins, counts := countBins(values)
	tallest := span{set: true}
	tallest.add(counts...)
	up := newScale(tallest, valueSteps, 1)
	edgeNotation, countNotation := t.notation(t.y[0]), notation{}
	countNotation.Language = c.language
	c.head(i18n.Say("Count").In(c.language), nil)
	c.right -= 2 * gap
	c.valueFrame(up, countNotation)
	c.numberAxis(bins, edgeNotation)
	c.foot(t.axisName(t.y[0]))
	edges := edgeNotation.ticks(bins)
	for i, count := range counts {
		from := c.across(bins.share(bins.tick(i)))
		to := c.across(bins.share(bins.tick(i + 1)))
		bar := box(from+0.5, c.bottom, to-0.5, c.up(up.share(count)), FirstSeries)
		bar.Hint = func() string { return binName(edges, i) + ": " + countNotation.exact(count) }
		c.add(bar)
	}
	return nil
}

// countBins counts values in bins with round edges. A bin holds its lower edge, not its upper.
func countBins(values []float64) (scale, []float64) {
	var all span
	all.add(values...)
	minStep := 1.0
	for _, v := range values {
		if v != math.Trunc(v) {
			minStep = 0
		}
	}
	bins := newScale(all, min(max(int(1.5*math.Sqrt(float64(len(values)))), 6), 40), minStep)
	bin := func(v float64) int { return max(0, int((v-bins.low)/bins.step+1e-9)) }
	bins.steps = bin(all.high) + 1
	counts := make([]float64, bins.steps)
	for _, v := range values {
		counts[bin(v)]++
	}
	return bins, counts
}
