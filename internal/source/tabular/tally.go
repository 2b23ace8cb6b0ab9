package tabular

import (
	"math"
)

// scale describes the numbers of one column on a page.
type scale struct {
	column, way int
	// grid is the largest number that all are multiples of, and unit is 1, or the last decimal place in use.
	grid, unit float64
	// volume is their sum without the signs.
	volume float64
	// uses counts the rows that have each number. It is made when it is first needed.
	uses map[float64]int
}

// finest is the number of steps in a whole to which amounts are compared.
const finest = 10_000

func newScale(rows []*entry, column, way int) *scale {
	s := &scale{column: column, way: way}
	var grid int64
	for _, e := range rows {
		size := math.Abs(s.read(e))
		if math.IsNaN(size) || size >= math.MaxInt64/finest || e.label.figure.isStatistic() {
			continue
		}
		s.volume += size
		for other := int64(math.Round(size * finest)); other > 0; {
			grid, other = other, grid%other
		}
	}
	grid = max(grid, 1)
	unit := int64(finest)
	for grid%unit != 0 {
		unit /= 10
	}
	s.grid, s.unit = float64(grid)/finest, float64(unit)/finest
	return s
}

func (s *scale) read(e *entry) float64 {
	if s.column >= len(e.readings) {
		return math.NaN()
	}
	return amountOf(e.readings[s.column], s.way)
}

// amountOf is a cell's number with one decimal mark, or else with the other.
func amountOf(readings [len(marks)]float64, way int) float64 {
	if math.IsNaN(readings[way]) {
		return readings[1-way]
	}
	return readings[way]
}

func (s *scale) equal(a, b float64) bool { return math.Abs(a-b) < s.unit/2 }

// commonness is the share of the rows that have the same number as one of them. It counts several times over
// for a number that keeps coming back, as a price or a count does, since totals seldom do.
func (s *scale) commonness(amount float64, rows []*entry) float64 {
	if s.uses == nil {
		s.uses = map[float64]int{}
		for _, e := range rows {
			if own := s.read(e); !math.IsNaN(own) {
				s.uses[own]++
			}
		}
	}
	others := s.uses[amount] - 1
	return float64(others*min(others, 4)) / float64(len(rows))
}

// isAmount is false for zero and for a cell with no number.
func isAmount(value float64) bool { return value != 0 && !math.IsNaN(value) }

// series describes the numbers of one column in a run of rows.
type series struct {
	// volume is the sum without the signs, and parts counts the numbers other than zero.
	sum, volume float64
	parts       int
}

// tally gives the sums of any run of its rows at once.
type tally struct {
	rows []*entry
	// before has, by column, the series of the rows before each index.
	before [][]series
	// starts are the indexes at which a group may well begin: the top, and after a gap or a summary.
	starts []int
}

func (b *book) newTally() *tally {
	t := &tally{rows: make([]*entry, 0, len(b.rows)), starts: []int{0}}
	for range b.scales {
		t.before = append(t.before, make([]series, 1, len(b.rows)+1))
	}
	return t
}

// tally has the rows that count, in a direction.
func (b *book) tally(d direction, counts func(*entry) bool) *tally {
	t := b.newTally()
	for _, e := range b.inOrder(d) {
		t.pass(e, counts(e))
	}
	return t
}

// pass goes on by one row.
func (t *tally) pass(e *entry, counts bool) {
	if !counts || len(t.rows) > 0 && t.rows[len(t.rows)-1].block != e.block {
		t.startGroup()
	}
	if !counts {
		return
	}
	for c, amount := range e.amounts {
		next := t.before[c][len(t.rows)]
		if isAmount(amount) {
			next = series{next.sum + amount, next.volume + math.Abs(amount), next.parts + 1}
		}
		t.before[c] = append(t.before[c], next)
	}
	t.rows = append(t.rows, e)
	if e.isClaim() {
		t.startGroup()
	}
}

func (t *tally) startGroup() {
	if t.starts[len(t.starts)-1] < len(t.rows) {
		t.starts = append(t.starts, len(t.rows))
	}
}

// run describes a column from one index up to another.
func (t *tally) run(column, from, to int) series {
	first, last := t.before[column][from], t.before[column][to]
	return series{last.sum - first.sum, last.volume - first.volume, last.parts - first.parts}
}

// match says how a row's numbers agree with the sums of a run of rows.
type match struct {
	direction direction
	// numbers counts the row's numbers, and hits those that equal their sums. Rates, prices and running balances never do.
	numbers, hits int
	// parts is the most numbers that went into one of those sums.
	parts int
	// fromTop says that the run begins with the first row.
	fromTop bool
	// contradicted says that another of the numbers is neither a rounded sum nor among those of the rows.
	contradicted bool
}

// holds reports whether the row is the run's sum. To be the sum of single numbers, it must repeat them all.
func (m match) holds() bool { return m.hits > 0 && (m.parts > 1 || m.hits == m.numbers) }

// compare matches a row with a run.
func (b *book) compare(e *entry, t *tally, from, to int) match {
	m := match{fromTop: from == 0}
	for c, amount := range e.amounts {
		run := t.run(c, from, to)
		// A zero says something only where the rows cancel each other out.
		if math.IsNaN(amount) || amount == 0 && run.parts == 0 {
			continue
		}
		m.numbers++
		if run.parts > 0 && b.scales[c].equal(amount, run.sum) {
			m.hits++
			m.parts = max(m.parts, run.parts)
		}
	}
	return m
}

// accept takes a row for the sum of a run, and notes that in the run's rows unless the sum is a little off.
func (b *book) accept(e *entry, m match, run []*entry) {
	e.sum = &m
	e.suspect(MayBeTotal)
	if !m.holds() {
		return
	}
	confirms := e.figure == totalFigure && b.isUsual(m.direction)
	for _, part := range run {
		// A row that is merely repeated may be a total itself, as in a group of one within a group of one.
		part.counted = part.counted || len(run) > 1 || confirms
		part.confirmed = part.confirmed || confirms
	}
}
