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
	values, numbers, blanks int
	fractions               bool
	// largest is the size of its largest number.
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

// isShifted reports whether a row that is one cell short may lack that cell in its middle, and not at its end.
// A total or a heading often has fewer cells than the rows, and is left alone.
func isShifted(r row, columns []usual) bool {
	last := len(columns) - 1
	if r.written != last || last < 2 || !slices.ContainsFunc(r.cells, isNumber) || labelOf(r).figure != noFigure {
		return false
	}
	for at, cell := range r.cells {
		if columns[at].isUnlike(cell) && columns[at+1].hasKindOf(cell) {
			return true
		}
	}
	// Where no amount is ever left out, as one is of a debit and a credit, nothing shows which one this row lacks.
	hasGaps := slices.ContainsFunc(columns, func(u usual) bool { return u.numbers > 0 && u.blanks > 0 })
	return !hasGaps && columns[last].numbers > 1 && isNumber(r.cell(last-1))
}

func (l *layout) checkShift(r row) error {
	if !isShifted(r, l.usual) {
		return nil
	}
	return apperr.Invalid("uploadId", "line %d has one value fewer than the other rows, so its values may stand in the wrong columns; give the row all its separators", r.line)
}
