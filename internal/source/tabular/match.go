package tabular

import (
	"math"
	"strings"
	"unicode"
)

// entry is a row as the search for unnamed totals sees it.
type entry struct {
	row
	label   label
	balance balanceName
	// numbers leaves out the columns that identify a row.
	numbers numbersOfRow
	dated   bool
}

func (e entry) isNamedTotal() bool { return e.label.figure == totalFigure && e.label.text != "" }

func (e entry) hasAmount() bool {
	for _, cell := range e.numbers {
		if cell[0].value != 0 || cell[1].value != 0 {
			return true
		}
	}
	return false
}

// isRecordLike reports whether the row has a date or an ID, and all the cells of a row of data.
func (e entry) isRecordLike(data row) bool {
	return e.filled() >= data.filled() && (e.dated || areIDs(e.cell(0), data.cell(0)))
}

// isOnlyAName finds a row like any other of a list, with Total in one of its values, as an order of Colgate Total has.
// data is the row of data above it, which has no cells for the first row.
func (e entry) isOnlyAName(data row) bool {
	if !e.isNamedTotal() || e.label.bare || readLabel(e.cell(0)).figure != noFigure {
		return false
	}
	if !e.dated && e.cell(0) == data.cell(0) {
		// What two rows share is no ID, but a year or a group.
		return false
	}
	if len(data.cells) == 0 {
		return e.dated || isNumber(e.cell(0))
	}
	return e.isRecordLike(data)
}

// areIDs reports whether two cells differ as the IDs of one list do, such as #1003 and #1004.
func areIDs(a, b string) bool {
	if !hasDigit(a) || !hasDigit(b) {
		return false
	}
	if len(a) == len(b) && len(a) > 4 && !strings.Contains(a, " ") {
		return true
	}
	return withoutDigits(a) == withoutDigits(b)
}

func withoutDigits(cell string) string {
	return strings.Join(strings.FieldsFunc(cell, unicode.IsDigit), "")
}

// match says how well a row's numbers equal the sums of some other rows.
type match struct {
	// numbers counts the row's numbers, and hits those that equal their sum.
	numbers, hits int
	// parts is the most numbers that went into one of those sums.
	parts int
	// size is the largest of the hits, and column and way say where it stands.
	size        float64
	column, way int
	// volume is the sum of its parts without their signs.
	volume float64
}

// The share of a sum by which rounding may have moved a total.
const (
	noRounding      = 0
	unnamedRounding = 0.001
	namedRounding   = 0.01
)

// matchSums compares each of a row's numbers with the sum that partsOf gives for its column.
func matchSums(cells numbersOfRow, rounding float64, partsOf func(column, way int) series) (m match) {
	for column := range cells {
		cell := &cells[column]
		if cell[0].value == 0 && cell[1].value == 0 {
			continue
		}
		m.numbers++
		for way := range cell {
			parts := partsOf(column, way)
			if !isSumOf(&cell[way], parts, rounding) {
				continue
			}
			m.hits++
			m.parts = max(m.parts, parts.nonzero)
			size := math.Abs(cell[way].value)
			if size > m.size {
				m.size = size
				m.column = column
				m.way = way
				m.volume = parts.volume
			}
			break
		}
	}
	return m
}

func isSumOf(n *number, parts series, rounding float64) bool {
	if n.value == 0 || parts.nonzero == 0 {
		return false
	}
	off := math.Abs(n.value - parts.sum)
	size := math.Abs(n.value)
	if off <= size*1e-9+1e-6 {
		return true
	}
	step := 0.01
	if n.whole {
		step = 1
	} else if tenths := n.value * 10; math.Abs(tenths-math.Round(tenths)) < 1e-6 {
		step = 0.1
	}
	return parts.nonzero > 1 && off <= size*rounding && off <= step*float64(parts.nonzero)/2+1e-6
}

// holds reports whether enough of the numbers add up. Some, such as rates, never do. A hit with many digits is
// unlikely to be chance, so fewer hits are needed then.
func (m match) holds() bool {
	if m.hits == 0 {
		return false
	}
	return m.hits*2 >= m.numbers || m.hasManyDigits() && m.hits*4 >= m.numbers
}

func (m match) hasManyDigits() bool { return m.size != math.Trunc(m.size) || m.size > 100 }

// cancelsOut reports whether the sum is of many positive and negative numbers, and small beside them.
// Such a running sum often equals a row by chance.
func (m match) cancelsOut() bool { return m.parts > 5 && m.size*math.Sqrt(float64(m.parts)) < m.volume }

// isTrivial reports whether the match is as common by chance as 1, 2, 3.
func (m match) isTrivial() bool {
	return m.size < 10 && m.size == math.Trunc(m.size) && (m.hits == 1 || m.hits < m.numbers)
}

// isTelling reports whether a match with all other rows is unlikely enough to ask about.
func (m match) isTelling() bool {
	enoughParts := m.parts > 2 || m.parts == 2 && (m.hits > 1 || m.hasManyDigits())
	return m.holds() && enoughParts && !m.isTrivial() && !m.cancelsOut()
}
