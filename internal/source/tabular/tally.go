package tabular

import (
	"math"
	"slices"
)

// numbersOfRow has each cell of a row, read with each decimal mark.
type numbersOfRow [][len(marks)]number

func numbersOf(r row, columns []*column) numbersOfRow {
	cells := make(numbersOfRow, len(r.cells))
	for i := range r.cells {
		var reading Reading
		if i < len(columns) {
			reading = columns[i].readAs
		}
		cells[i] = reading.parseAll(r, i)
	}
	return cells
}

func (cells numbersOfRow) value(column, way int) float64 {
	if column >= len(cells) {
		return 0
	}
	return cells[column][way].value
}

// series describes the numbers of one column. Like a spreadsheet's AVERAGE, it passes over empty cells and words.
type series struct {
	count, nonzero int
	sum, low, high float64
	// volume is the sum without the signs.
	volume float64
}

func (s *series) add(value float64) {
	if s.count == 0 {
		s.low, s.high = value, value
	}
	s.count++
	s.sum += value
	s.volume += math.Abs(value)
	s.low, s.high = min(s.low, value), max(s.high, value)
	if value != 0 {
		s.nonzero++
	}
}

// minus takes some of the numbers away. The range stays that of all.
func (s series) minus(some series) series {
	s.count -= some.count
	s.nonzero -= some.nonzero
	s.sum -= some.sum
	s.volume -= some.volume
	return s
}

func (s series) spans(value float64) bool { return s.count > 0 && s.low <= value && value <= s.high }

// tally describes some rows, for each column and decimal mark.
type tally struct {
	rows    int
	columns [][len(marks)]series
}

func (t *tally) add(cells numbersOfRow) {
	t.rows++
	for len(t.columns) < len(cells) {
		t.columns = append(t.columns, [len(marks)]series{})
	}
	for i := range cells {
		for way := range marks {
			if cells[i][way].ok {
				t.columns[i][way].add(cells[i][way].value)
			}
		}
	}
}

func (t tally) clone() tally { return tally{t.rows, slices.Clone(t.columns)} }

func (t tally) at(column, way int) series {
	if column >= len(t.columns) {
		return series{}
	}
	return t.columns[column][way]
}

// since has the sums of the rows that came after an earlier state of t. The ranges stay those of all rows.
func (t tally) since(earlier tally) tally {
	rest := t.clone()
	rest.rows -= earlier.rows
	for i := range rest.columns {
		for way := range marks {
			rest.columns[i][way] = rest.columns[i][way].minus(earlier.at(i, way))
		}
	}
	return rest
}

// agreement is how a number bears on the claim that it is a figure of other rows, from worst to best.
type agreement int

const (
	contradicts agreement = iota
	saysNothing
	confirms
)

// evidence counts the columns that confirm a claim about some rows, and those that contradict it.
type evidence struct{ rows, hits, misses int }

func (e evidence) holds() bool { return e.hits > 0 && e.misses == 0 }

// better returns the evidence that speaks more for the claim.
func (e evidence) better(other evidence) evidence {
	if other.holds() && !e.holds() || other.holds() == e.holds() && other.hits > e.hits {
		return other
	}
	return e
}

// check compares a row's numbers with a figure of the tally's rows.
func (t tally) check(f figure, cells numbersOfRow) evidence {
	found := evidence{rows: t.rows}
	for i, cell := range cells {
		if !cell[0].ok && !cell[1].ok {
			continue
		}
		best := contradicts
		for way, n := range cell {
			if n.ok {
				best = max(best, t.compare(f, n, t.at(i, way)))
			}
		}
		switch best {
		case confirms:
			found.hits++
		case contradicts:
			found.misses++
		case saysNothing:
		}
	}
	return found
}

func (t tally) compare(f figure, n number, s series) agreement {
	if f == totalFigure {
		return compareSum(n, s)
	}
	if f == countFigure && t.rows > 1 && (n.value == float64(t.rows) || n.value == float64(s.count)) {
		return confirms
	}
	switch {
	case s.count == 0:
		return contradicts
	case s.low == s.high && n.value == s.low:
		// Any row at all would agree with a column that is the same throughout, such as a year.
		return saysNothing
	case f == minFigure && n.value == s.low, f == maxFigure && n.value == s.high, f == meanFigure && isMean(n, s):
		return confirms
	}
	return contradicts
}

func compareSum(n number, s series) agreement {
	off := math.Abs(n.value - s.sum)
	size := math.Abs(s.sum)
	// Each part may have been rounded to cents.
	slack := min(0.005*float64(s.count), size*0.01) + size*1e-9 + 1e-6
	balanced := s.count > 1 && s.low < 0 && s.high > 0
	switch {
	case s.count > 0 && off <= slack && (n.value != 0 || balanced):
		return confirms
	case off <= size*0.01+1e-6, s.spans(n.value):
		// A row of totals also has shares that were rounded, and rates or prices, which lie among the others.
		return saysNothing
	}
	return contradicts
}

// isRoundedSum reports whether a number is off the sum by no more than the rounding of its parts explains.
func isRoundedSum(value float64, s series) bool {
	off := math.Abs(value - s.sum)
	size := math.Abs(s.sum)
	return s.nonzero > 1 && value != 0 && (off <= size*0.01 || off <= min(float64(s.count)/2, size*0.1))
}

// isHalfOfSum finds a grand total over rows that still have their subtotals among them.
func isHalfOfSum(value float64, s series) bool {
	return s.nonzero > 2 && value != 0 && math.Abs(2*value-s.sum) <= math.Abs(s.sum)*0.001
}

func isMean(n number, s series) bool {
	mean := s.sum / float64(s.count)
	rounding := 0.05
	if n.whole {
		rounding = 0.5
	}
	return math.Abs(n.value-mean) <= min(rounding, math.Abs(mean)*0.02)+1e-9
}

// anyColumn reports whether one of a row's numbers passes a test against its column. Columns that only repeat it do not count.
func (t tally) anyColumn(cells numbersOfRow, test func(value float64, s series) bool) bool {
	for i, cell := range cells {
		for way, n := range cell {
			s := t.at(i, way)
			repeats := s.low == s.high && s.low == n.value && len(cells) > 2
			if n.ok && s.count > 0 && !repeats && test(n.value, s) {
				return true
			}
		}
	}
	return false
}

// sums returns a row that holds the sum of each column.
func (t tally) sums() numbersOfRow {
	cells := make(numbersOfRow, len(t.columns))
	for i, ways := range t.columns {
		for way, s := range ways {
			cells[i][way] = number{ok: s.count > 0, value: s.sum}
		}
	}
	return cells
}
