package figure

import (
	"math"
	"regexp"
	"slices"
	"strconv"
)

var (
	// conditions only choose among rows, so their numbers come into no result.
	conditions     = regexp.MustCompile(`(?is)(\bfrom\b[^()]*?)\b(?:where|having)\b.*?(\bselect\b|\bvalues\b|$)`)
	selects, reads = regexp.MustCompile(`(?i)\bselect\b`), regexp.MustCompile(`(?i)\bfrom\b`)
	literal        = regexp.MustCompile(`\d+(?:\.\d+)?`)
	calendarDate   = regexp.MustCompile(`(?i)\d{4}-\d\d(-\d\d)?([ T][\d:]+)?|\b(limit|order by|group by) [\d, ]+`)
)

// onlyNumbers finds the name of a column that a query works out from numbers alone.
var onlyNumbers = regexp.MustCompile(`(?i)(?:\bselect\b|,)\s*(?:[\d\s.+*/-]|\([\d\s.+*/-]+\))+\bas\s+["\x60]?([\pL\d_]+)`)

// dropConstants takes out the numbers that only repeat what the model wrote into its query.
// A small one goes only if its whole column is such, since a true count may equal it by chance.
func (t *table) dropConstants() {
	query := t.source.Query
	written := writtenConstants(query)
	invented := t.source.Tabular && selects.MatchString(query) && !reads.MatchString(query)
	for _, c := range t.columns {
		isRead := func(r *row) bool { return r.at(c) != nil && !written[math.Abs(r.at(c).value)] }
		isConstant := invented || c.isMadeBy(onlyNumbers) || !slices.ContainsFunc(t.rows, isRead)
		for _, r := range t.rows {
			if r.at(c) != nil && (isConstant || t.source.Tabular && !isRead(r) && !isPlain(math.Abs(r.at(c).value))) {
				r.cells[c.place] = nil
			}
		}
	}
}

// writtenConstants are the numbers of a query that may come into its result.
func writtenConstants(query string) map[float64]bool {
	return constants(conditions.ReplaceAllString(query, "$1$2"))
}

// constants leaves out 0 and 1, which stand in most queries and are also true counts.
func constants(query string) map[float64]bool {
	written := map[float64]bool{}
	for _, text := range literal.FindAllString(calendarDate.ReplaceAllString(query, ""), -1) {
		value, _ := strconv.ParseFloat(text, 64)
		written[value] = value > 1 || value != math.Trunc(value)
	}
	return written
}

// isPlain reports whether a number is one that arithmetic needs no source for, such as the 7 days of a week or the 100 of a percentage.
func isPlain(value float64) bool {
	return value == math.Trunc(value) && (value >= 1 && value <= 31 || slices.Contains([]float64{52, 60, 100, 365, 1e3, 1e4, 1e6, 1e8, 1e9}, value))
}
