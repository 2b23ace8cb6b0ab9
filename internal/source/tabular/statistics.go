package tabular

import (
	"math"

	"github.com/samber/lo"
)

// spread describes the numbers that some rows have in one column. Like a spreadsheet's AVERAGE, it passes over empty cells and words.
type spread struct {
	count          int
	sum, low, high float64
}

func describe(rows []*entry, column int) spread {
	s := spread{low: math.Inf(1), high: math.Inf(-1)}
	for _, e := range rows {
		if amount := e.amounts[column]; !math.IsNaN(amount) {
			s = spread{s.count + 1, s.sum + amount, min(s.low, amount), max(s.high, amount)}
		}
	}
	return s
}

func (s spread) spans(value float64) bool { return s.low <= value && value <= s.high }

// group describes some rows, by column.
type group struct {
	rows    int
	columns []spread
}

func (b *book) group(rows []*entry) group {
	return group{len(rows), lo.Times(len(b.scales), func(c int) spread { return describe(rows, c) })}
}

// gives reports whether a row holds the figure that it is named after, in every column that says something.
func (g group) gives(e *entry) bool {
	hits := 0
	for c, amount := range e.amounts {
		s := g.columns[c]
		switch {
		case math.IsNaN(amount):
		case g.rows > 1 && s.low == s.high && amount == s.low:
			// Any row at all would agree with a column that is the same throughout, such as a year.
		case s.count > 0 && g.isFigure(e.label.figure, amount, s):
			hits++
		default:
			return false
		}
	}
	return hits > 0
}

func (g group) isFigure(f figure, amount float64, s spread) bool {
	switch f {
	case meanFigure:
		mean := s.sum / float64(s.count)
		rounding := 0.05
		if amount == math.Trunc(amount) {
			rounding = 0.5
		}
		return math.Abs(amount-mean) <= min(rounding, math.Abs(mean)*0.02)+1e-9
	case minFigure:
		return amount == s.low
	case maxFigure:
		return amount == s.high
	case countFigure:
		return amount == float64(g.rows) || amount == float64(s.count)
	}
	return false
}

// proveStatistics settles the rows that end the table, are called just Average, Min, Max or Count, and hold that figure.
// One row may fit by chance, and Max and Min are people too, so it takes a mean of three rows, or a second summary of another kind.
func (b *book) proveStatistics() {
	if !b.ends {
		return
	}
	closing := b.rows[len(lo.DropRightWhile(b.rows, func(e *entry) bool { return !e.isPlain() })):]
	data := b.group(b.where((*entry).isPlain))
	fitting := lo.Filter(closing, func(e *entry, _ int) bool {
		return e.isClaim() && e.label.bare && e.label.leads && data.rows > 1 && data.gives(e)
	})
	summaries := len(fitting) + lo.CountBy(closing, func(e *entry) bool { return e.proven })
	extremes := lo.CountBy(fitting, func(e *entry) bool { return e.figure.isExtreme() })
	for _, e := range fitting {
		e.proven = e.figure == meanFigure && data.rows > 2 || summaries > 1 && summaries > extremes
	}
}
