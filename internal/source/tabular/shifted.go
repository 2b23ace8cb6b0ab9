package tabular

import (
	"math"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"belfry/internal/apperr"
)

// outsized is how many times larger than all numbers of a column a number is that does not belong there.
const outsized = 20

var endsInCents = regexp.MustCompile(`[.,]\d\d\D*$`)

// usual is what a column of a CSV file holds in the rows that have all their cells.
type usual struct {
	values, numbers, blanks int
	fractions               bool
	// largest is the size of its largest number.
	largest float64
}

// usualCells describes the columns that most rows have, which may leave out a last one for notes. It is nil if too few rows tell.
func usualCells(sample []row, width int) []usual {
	for width > 0 && 2*lo.CountBy(sample, func(r row) bool { return r.written >= width }) <= len(sample) {
		width--
	}
	whole := slices.DeleteFunc(slices.Clone(sample), func(r row) bool { return r.written < width })
	if len(whole) < 2 {
		return nil
	}
	columns := make([]usual, width)
	for _, r := range whole {
		if labelOf(r).isSummary() {
			continue
		}
		for at := range columns {
			columns[at].add(r.cell(at))
		}
	}
	return columns
}

func (u *usual) add(cell string) {
	if cell == "" {
		u.blanks++
		return
	}
	if isMissing(cell) {
		return
	}
	u.values++
	readings := parseNumbers(cell)
	n := readings[0]
	if !n.ok {
		n = readings[1]
	}
	if n.ok {
		u.numbers++
		u.fractions = u.fractions || !n.whole || endsInCents.MatchString(cell)
		u.largest = max(u.largest, math.Abs(n.value))
	}
}

func (u usual) hasKindOf(cell string) bool {
	if isNumber(cell) {
		return u.numbers > 0
	}
	return u.values > u.numbers
}

// isUnlike reports whether a cell differs from all that the column has.
func (u usual) isUnlike(cell string) bool {
	var own usual
	own.add(cell)
	switch {
	case u.values < 2 || own.values == 0:
		return false
	case own.numbers == 0:
		return u.numbers == u.values
	}
	return u.numbers == 0 || own.fractions && !u.fractions || own.largest > outsized*u.largest
}

// isShifted reports whether a short row may lack a cell in its middle, and not at its end.
// A total, a heading or a footer often has fewer cells than the rows, and is left alone.
func isShifted(r row, columns []usual) bool {
	if r.written >= len(columns) || !slices.ContainsFunc(r.cells, isNumber) {
		return false
	}
	name := labelOf(r).figure
	isOneShort := r.written == len(columns)-1 && r.written > 1
	hasAmount := slices.ContainsFunc(r.cells, func(cell string) bool { return isNumber(cell) && endsInCents.MatchString(cell) })
	if name != noFigure && !name.isExtreme() || !isOneShort && !hasAmount {
		return false
	}
	for at, cell := range r.cells {
		if columns[at].isUnlike(cell) && slices.ContainsFunc(columns[at+1:], func(later usual) bool { return later.hasKindOf(cell) }) {
			return true
		}
	}
	// A debit ends its row early, and stands in a column that is empty in the rows with a credit.
	own, last := columns[r.written-1], columns[len(columns)-1]
	isDebit := own.values < 2 && own.blanks > 0 && r.written == len(columns)-1 && own.blanks+own.values == last.values
	return !isDebit && last.numbers > 1 && last.blanks == 0 && isNumber(r.cell(r.written-1))
}

func (l *layout) checkShift(r row) error {
	if !isShifted(r, l.usual) {
		return nil
	}
	return apperr.Invalid("uploadId", "line %d has fewer values than the other rows, so its values may stand in the wrong columns; give the row all its separators", r.line)
}
