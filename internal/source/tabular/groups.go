package tabular

import (
	"strings"

	"belfry/internal/apperr"
)

// groupMarks notes what stands before groups of three digits. Among whole amounts such as 12,000, one 8.000 is more likely a slip than 8.
type groupMarks struct {
	// withPoint and withComma are the first numbers that may be whole, and have only that mark.
	withPoint, withComma example
	// doubtful is the first of them that may be a fraction too, and fractions counts the numbers that surely are.
	doubtful  example
	fractions int
}

func (g *groupMarks) observe(line int, cell string, numbers [len(marks)]number) {
	a, b := numbers[0], numbers[1]
	if !a.ok && !b.ok {
		return
	}
	hasTwoReadings := a.ok && b.ok && a.value != b.value
	isFraction := a.ok && !a.whole || b.ok && !b.whole || hasCents(cell)
	switch {
	case hasTwoReadings:
		g.doubtful.keep(line, cell)
	case isFraction:
		g.fractions++
		return
	case a.ok == b.ok || g.fractions > 0 || !thousands.MatchString(cell):
		return
	}
	if pointInDigits.MatchString(cell) {
		g.withPoint.keep(line, cell)
	} else {
		g.withComma.keep(line, cell)
	}
}

// mix reports whether the numbers may all be whole, with two marks for their thousands.
func (g *groupMarks) mix() bool {
	return g.fractions == 0 && g.doubtful.line > 0 && g.withPoint.line > 0 && g.withComma.line > 0
}

// settleGroups asks about a column whose thousands have two marks, and takes the answer. A decimal mark that was given settles it too.
func (c *column) settleGroups(given DecimalMark) error {
	if given != "" || !c.isNumbers() || !c.groups.mix() {
		return nil
	}
	if c.readAs.isNumeric() {
		c.onlyThousands = true
		return nil
	}
	first, odd := c.groups.withPoint, c.groups.withComma
	if odd.line < first.line {
		first, odd = odd, first
	}
	return columnError{apperr.Invalid("columns", "line %d, column %s: %.40q has another thousands mark than %.40q; correct the file, or say whether to read the column as whole numbers, or as text",
		odd.line, c.Name, odd.text, first.text), c.Name}
}

// markOf is the decimal mark with which a cell is read.
func (c *column) markOf(cell string) DecimalMark {
	switch {
	case !c.onlyThousands:
		return c.mark
	case strings.Contains(cell, ","):
		return Point
	}
	return Comma
}
