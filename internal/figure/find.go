package figure

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/i18n"
)

// finding is where a figure comes from.
type finding struct {
	// cells are those that it rests on, and value is what they give.
	cells []*cell
	value float64
	// source is set if there may be no cells, as for a count of rows.
	source *Source
	// formula is the arithmetic or the citation. It is empty for a figure that was found in a cell.
	formula string
	derived bool
	// isSum says that it adds up the cells of one column.
	isSum bool
	cited bool
	// rise is 1 if the value is a rise, and -1 if it is a fall. It is zero if it is neither, or if that is not known.
	rise int
	// objection says how the sentence differs from the data.
	objection i18n.Text
	// hasOtherDate says that it stands in a row of another date than one which the sentence gives all its figures.
	hasOtherDate bool
}

var hundred = regexp.MustCompile(`\b100\b`)

// states reports whether a figure is a value of some unit in a table, as it is or rounded.
func (n number) states(value float64, u unit, t *table) bool {
	// A calculation that has not multiplied its quotient by 100 gives a fraction.
	switch calculation := t.source.Calculation; {
	case n.percent && calculation != "" && hundred.MatchString(calculation):
		return n.equals(value)
	case n.percent && strings.Contains(calculation, "/") && math.Abs(value) < 1:
		return n.equals(value * 100)
	case n.equals(value):
		return u.allows(n)
	case n.percent:
		return n.equals(value*100) && u.allows(n) && !t.prose
	case len(t.scales) > 0:
		return u.allows(n) && slices.ContainsFunc(t.scales, func(scale float64) bool { return n.equals(value * scale) })
	}
	// A table for people may say elsewhere that it is in thousands or millions.
	return t.byHand && !t.source.Tabular && n.scale > 1 && n.equals(value*n.scale) && u.allows(n)
}

// findCell looks for a cell that holds the figure. It prefers one that is where the sentence says, then one in a row and
// a column that the sentence names, and then an exact one. It is nil if there is none.
func (st *statement) findCell(namings []*naming) *finding {
	var best *finding
	bestScore := -1
	for _, n := range namings {
		if n.source.Report && !n.source.Current && !st.looksBack() {
			continue
		}
		var place *placing
		for _, r := range n.rows {
			for _, c := range r.cells {
				if c == nil || !st.states(c.value, c.unit, n.table) || !st.mayBe(c, n) {
					continue
				}
				if place == nil {
					place = st.placing(n)
				}
				if score := st.scoreOf(c, n); bestScore < score+agrees {
					found := place.findingAt(c)
					score += boolScore(found.objection == "", agrees)
					if score > bestScore {
						best, bestScore = found, score
					}
				}
			}
		}
	}
	return best
}

// agrees is the score of a cell that is where the sentence says. It outweighs all else.
const agrees = 32

func (st *statement) scoreOf(c *cell, n *naming) int {
	return boolScore(!n.source.Report, 16) + boolScore(n.names(c.row), 8) + boolScore(slices.Contains(n.named, c.column), 4) +
		boolScore(st.isExactly(c.value), 2) + boolScore(!n.prose, 1)
}

func boolScore(holds bool, score int) int {
	if holds {
		return score
	}
	return 0
}

// mayBe rules out a cell that has the figure's digits by chance.
func (st *statement) mayBe(c *cell, n *naming) bool {
	isNamed := slices.Contains(n.named, c.column)
	switch {
	case n.prose || n.source.Calculation != "":
		return true
	case c.unit == identifier && !timeName.MatchString(c.column.key()) && !st.readsAsID(c):
		return false
	case st.isSmall():
		return slices.ContainsFunc(st.between(st.at-3, st.at+3), func(w word) bool { return slices.Contains(c.column.stems, w.stem) })
	case st.percent && c.column.whole && !st.equals(c.value):
		return false
	case st.sign < 0 && c.value > 0 && !st.money && !st.percent:
		return false
	case st.change == 0 || c.column.isChange() || n.byHand:
		return true
	}
	// A change is none of the values that have changed.
	isRate := st.percent && c.column.cues.has(divides) && c.unit != percentage
	isSubject := slices.ContainsFunc(st.words[:st.at], func(w word) bool { return isNamed && slices.Contains(c.column.stems, w.stem) })
	return !isSubject && !isRate && (isNamed || len(n.measures()) > 1) && c.unit != identifier
}

var (
	// beforeID is the end of a text that an ID may follow: a sign or a word for one, a capitalised word, or the start of a line or a cell.
	beforeID = regexp.MustCompile(`(?:#|\b(?i:id|no|nr|number|nummer|invoice|order|customer|store|product|item|ticket)[.:]? |(?:번호|고객|매장|주문|상품):? |\p{Lu}\pL+ |[|(] ?|^[^\pL]*)[*_]*$`)
	// afterID and afterCount are the starts of texts that follow an ID and a count.
	afterID    = regexp.MustCompile(`^[*_]*[번호]`)
	afterCount = regexp.MustCompile(`^[*_]*(?: ?[건개명곳]| (?i:invoices|orders|customers|rows|items|records|entries|rechnungen|bestellungen|kunden|zeilen)\b)`)
)

// readsAsID reports whether the figure is written as the ID of a row, and not as a count. A column of IDs has most small numbers.
func (st *statement) readsAsID(c *cell) bool {
	const longID = 10_000
	before, after := st.text[:st.start], st.text[st.end:]
	followsColumn := slices.ContainsFunc(st.between(st.at-2, st.at), func(w word) bool { return slices.Contains(c.column.stems, w.stem) })
	isYear := c.value >= 1900 && c.value <= 2100 && !strings.Contains(st.text[st.start:st.end], ",")
	return !afterCount.MatchString(after) && (followsColumn || isYear || c.value >= longID || beforeID.MatchString(before) || afterID.MatchString(after))
}

// isPassed reports whether a value that the sentence may mean is at least as large as the figure.
func (st *statement) isPassed(namings []*naming) bool {
	for _, n := range namings {
		place := st.placing(n)
		for _, r := range n.rows {
			for _, c := range r.cells {
				if c != nil && c.unit != identifier && st.isPassedBy(c.value, c.unit, n.table) && place.otherSubject([]*cell{c}) == "" {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(st.terms(namings, nil), func(t term) bool {
		return t.function == "sum" && (st.cues.has(sums) || t.column.table.source.Tabular) && st.isPassedBy(t.value, t.unit(), t.column.table)
	})
}

func (st *statement) isPassedBy(value float64, u unit, t *table) bool {
	if st.percent && value < 1 {
		value *= 100
	}
	return u.allows(st.number) && value*slices.Max(append([]float64{1}, t.scales...)) >= st.size()
}
