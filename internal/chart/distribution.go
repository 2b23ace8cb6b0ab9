package chart

import (
	"math"

	"github.com/go-analyze/charts"
)

// scatter draws a dot for each row, on two axes of numbers.
func (c *canvas) scatter(t *dataset) error {
	type dot struct {
		series int
		x, y   float64
	}
	var (
		dots   []dot
		series names
		xs, ys span
	)
	err := t.each(func(row int, name string, y float64) error {
		x, err := t.value(row, t.x)
		if err != nil || math.IsNaN(x) || math.IsNaN(y) {
			return err
		}
		n := series.add(name)
		if n >= maxSeries {
			return tooManySeries(maxSeries)
		}
		dots = append(dots, dot{n, x, y})
		xs.add(x)
		ys.add(y)
		return nil
	})
	if err != nil {
		return err
	}
	if len(dots) == 0 {
		return errNoValues
	}
	across := newScale(xs, 10, 0)
	up := newScale(ys, valueSteps, 0)
	c.numberFrame(series.list, t.columns[t.x], t.yName(), across, up)
	radius := 6.0
	if len(dots) > 500 {
		radius = 3
	}
	for _, d := range dots {
		at := charts.Point{X: c.across(across.share(d.x)), Y: c.up(up.share(d.y))}
		c.dots([]charts.Point{at}, palette[d.series].WithAlpha(190), radius)
	}
	return nil
}

func (c *canvas) numberFrame(series []string, xName, yName string, across, up scale) {
	c.legend(series)
	c.axisNames(xName, yName)
	c.reserveValues(up)
	c.numberAxis(across)
	c.valueAxis(up)
}

// histogram draws how many values fall in each of equal bins.
func (c *canvas) histogram(t *dataset) error {
	var values []float64
	for row := range t.rows {
		v, err := t.value(row, t.y[0])
		if err != nil {
			return err
		}
		if !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return errNoValues
	}
	bins, counts := countBins(values)
	tallest := span{set: true}
	tallest.add(counts...)
	up := newScale(tallest, valueSteps, 1)
	c.numberFrame(nil, t.columns[t.y[0]], "n", bins, up)
	for i, count := range counts {
		from := c.across(bins.share(bins.tick(i)))
		to := c.across(bins.share(bins.tick(i + 1)))
		c.rect(from+1, c.bottom, to, c.up(up.share(count)), palette[0])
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
