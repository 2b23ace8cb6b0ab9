package chart

import "math"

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

func (s scale) isZero(i int) bool { return math.Abs(s.tick(i)) < s.step/2 }

// lineRole is the role of a tick's grid line. That of zero is stronger.
func (s scale) lineRole(i int) Role {
	if s.isZero(i) {
		return Axis
	}
	return Grid
}
