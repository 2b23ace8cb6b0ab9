package tabular

import (
	"regexp"
	"strings"
)

var (
	// quantity is a number with a currency, an arrow, a word for its size, or a unit.
	quantity = regexp.MustCompile(`\p{Sc}|\b(` + currencyCodes + `)\b|\d ?([조억만천백]* ?원|[円元%])|^[▲▼△▽↑↓±] ?\d|` +
		`(?i:\d ?(tsd|mio|mrd|thousand|million|billion)\b)|` +
		`^\D{0,4}\d[\d.,]* ?(개|명|건|회|장|권|병|대|벌|매|박스|세트|시간|분|개월|톤|평|(?i:kg|km|ml|pcs|ea|stk|min|hrs?|std)\.?$|[ghx]($| \d))|` +
		`^\d[\d.,]* \pL{2,12}\.?(/\pL+)?$`)
	// timeOrDay has the form of a number with a unit, and is none.
	timeOrDay = regexp.MustCompile(`(?i)^\d+\.? (am|pm|uhr|(jan|feb|mar|mär|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\pL*\.?)$`)
	// durationName is that of a column of times that people add up.
	durationName = regexp.MustCompile(`(^|_)(hours|hrs|minutes|duration|overtime)($|_)|stunden|minuten|dauer|arbeitszeit|(근무|근로|소요|작업)_?시간`)
	addressName  = regexp.MustCompile(`address|street|adresse|anschrift|stra(ß|ss)e|주소`)
)

// quantities counts, among a column's first cells that have digits and are no numbers, those that state a quantity.
type quantities struct {
	seen, found int
	first       example
}

func (q *quantities) observe(line int, cell string) {
	if q.seen == sampleRows {
		return
	}
	q.seen++
	q.first.keep(line, cell)
	if len(strings.Fields(cell)) <= 5 && quantity.MatchString(cell) && !timeOrDay.MatchString(cell) {
		q.found++
	}
}

// holdsQuantities reports whether someone might expect a sum of a column whose values cannot be read as numbers.
func (c *column) holdsQuantities() bool {
	q := c.signs.quantities
	if q.seen == 0 || c.signs.numeric*2 < c.values {
		return false
	}
	if c.namedCode || addressName.MatchString(c.Name) {
		return false
	}
	return q.found*2 >= q.seen || c.namedAmounts || durationName.MatchString(c.Name)
}
