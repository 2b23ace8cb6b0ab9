package tabular

import (
	"math"
	"regexp"
	"slices"

	"belfry/internal/apperr"
)

// outsized is how many times larger than all numbers of a column a number is that does not belong there.
const outsized = 20

var endsInCents = regexp.MustCompile(`[.,]\d\d\D*$`)

// usual is what a column of a CSV file holds in the rows that have all their cells.
type usual struct {
	values    int
	fractions bool
	// largest is the size of its largest number, and 0 if it has none.
	largest float64
}

// usualCells describes each column. It is nil if too few rows are whole to tell.
func usualCells(sample []row, width int) []usual {
	whole := slices.DeleteFunc(slices.Clone(sample), func(r row) bool { return r.written < width })
	if len(whole) < 2 || len(whole)*2 <= len(sample) {
		return nil
	}
	columns := make([]usual, width)
	for _, r := range whole {
		for at := range columns {
			columns[at].add(r.cell(at))
		}
	}
	return columns
}

func (u *usual) add(cell string) {
	if cell == "" || isMissing(cell) {
		return
	}
	numbers := parseNumbers(cell)
	n := numbers[0]
	if !n.ok {
		n = numbers[1]
	}
	u.values++
	u.fractions = u.fractions || n.ok && (!n.whole || endsInCents.MatchString(cell))
	u.largest = max(u.largest, math.Abs(n.value))
}

// wouldHold reports whether the number in a cell is like the column's own.
func (u usual) wouldHold(cell string) bool {
	var own usual
	own.add(cell)
	return u.largest > 0 && (u.fractions || !own.fractions) && own.largest <= outsized*u.largest
}

// isShifted reports whether a row that is one cell short lacks that cell in its middle: its last number is unlike
// the values of the column where it stands, and like those of the last column. A total often has no cells before its amount.
func isShifted(r row, columns []usual) bool {
	last := len(columns) - 1
	if r.written != last || last < 2 || !isNumber(r.cell(last-1)) || labelOf(r).figure != noFigure {
		return false
	}
	own, cell := columns[last-1], r.cell(last-1)
	return own.values > 1 && !own.wouldHold(cell) && columns[last].wouldHold(cell)
}

func (l *layout) checkShift(r row) error {
	if !isShifted(r, l.usual) {
		return nil
	}
	return apperr.Invalid("uploadId", "line %d has one value fewer than the other rows, and %.40q may belong in the last column; give the row all its separators",
		r.line, r.cell(r.written-1))
}
