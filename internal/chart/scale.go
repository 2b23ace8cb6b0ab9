package chart

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-analyze/charts"

	"belfry/internal/table"
)

// span is the least and greatest of some numbers.
type span struct {
	low, high float64
	set       bool
}

func (s *span) add(values ...float64) {
	for _, v := range values {
		switch {
		case math.IsNaN(v):
		case s.set:
			s.low, s.high = min(s.low, v), max(s.high, v)
		default:
			*s = span{v, v, true}
		}
	}
}

// scale is an axis that runs from one round number to another in round steps.
type scale struct {
	low, step float64
	steps     int
}

// newScale covers s in about the given number of steps, none smaller than minStep.
func newScale(s span, steps int, minStep float64) scale {
	if size := max(math.Abs(s.low), math.Abs(s.high)); size < 1e-100 {
		s.low, s.high = 0, 1
	} else if s.high-s.low <= size*1e-12 {
		s.low, s.high = s.low-size/2, s.high+size/2
	}
	rough := max((s.high-s.low)/float64(steps), minStep)
	unit := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * unit
	for _, factor := range []float64{5, 2, 1} {
		if rough <= factor*unit*(1+1e-9) {
			step = factor * unit
		}
	}
	first := math.Floor(s.low/step + 1e-9)
	return scale{low: first * step, step: step, steps: max(1, int(math.Ceil(s.high/step-first-1e-9)))}
}

func (s scale) tick(i int) float64 { return s.low + float64(i)*s.step }

// share is how far along the axis v lies, from 0 to 1.
func (s scale) share(v float64) float64 { return (v - s.low) / (s.step * float64(s.steps)) }

// position writes a tick of a horizontal axis. That may be a year, which has no separator.
func (s scale) position(i int) string {
	if max(math.Abs(s.low), math.Abs(s.tick(s.steps))) < 10_000 {
		return strings.ReplaceAll(s.label(i), ",", "")
	}
	return s.label(i)
}

// label writes a tick with the digits that tell it from its neighbours.
func (s scale) label(i int) string {
	v := s.tick(i)
	switch {
	case math.Abs(v) < s.step/2:
		return "0"
	case s.step >= 1e12 || s.step < 1e-6:
		return strconv.FormatFloat(v, 'g', 12, 64)
	case s.step >= 1e9:
		return grouped(v/1e9, 0) + "B"
	case s.step >= 1e6:
		return grouped(v/1e6, 0) + "M"
	}
	return grouped(v, max(0, int(math.Ceil(-math.Log10(s.step)-1e-9))))
}

// grouped writes an amount with separators from 1,000 on, so that all the amounts of a chart look alike.
func grouped(v float64, decimals int) string {
	return table.Grouped(strings.ReplaceAll(table.Figure(v, decimals), ",", ""), ",")
}

// brief writes one value, as it stands on a bar or in a cell.
func brief(v float64) string {
	switch size := math.Abs(table.Settled(v)); {
	case size == 0:
		return "0"
	case size >= 1e15 || size < 1e-6:
		return strconv.FormatFloat(v, 'g', 3, 64)
	case size >= 1e6:
		return charts.FormatValueHumanizeShort(v, 2, false)
	case size >= 1000:
		return grouped(v, 0)
	}
	return table.Figure(v, table.Decimals(v))
}
