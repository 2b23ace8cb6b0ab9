package tabular

import (
	"slices"
	"strings"

	"belfry/internal/apperr"
)

// shortRows finds the numbers of cells with which rows end at a number, before the table's width.
// It leaves out those where another row shows that the next column has values of its own beside that number.
func shortRows(sample []row, width int) (lengths []int) {
	for _, r := range sample {
		end := r.written
		if end >= width || slices.Contains(lengths, end) || !isNumber(r.cell(end-1)) {
			continue
		}
		hasBoth := func(other row) bool {
			return other.cell(end-1) != "" && isNumber(other.cell(end)) && !other.isCutAt(end)
		}
		if !slices.ContainsFunc(sample, hasBoth) {
			lengths = append(lengths, end)
		}
	}
	return lengths
}

// isCutAt reports whether a cell and the one before it would be one amount with the comma between them.
func (r row) isCutAt(at int) bool {
	joined := r.cell(at-1) + "," + r.cell(at)
	return r.cell(at) != "" && cutAmount.MatchString(joined) && isNumber(joined)
}

// checkSeparators refuses a row of a CSV file whose cells are not too many, but are divided in the wrong places.
func (l *layout) checkSeparators(separator rune, r row) error {
	for _, at := range l.shortRows {
		if separator == ',' && r.isCutAt(at) {
			return apperr.Invalid("uploadId", "line %d has more values than other rows, so %.40q may be one amount; put it in quotes, or give every row all its separators",
				r.line, r.cell(at-1)+","+r.cell(at))
		}
	}
	for _, other := range ",;\t|" {
		if other != separator && l.fitsSeparator(r, separator, other) {
			return apperr.Invalid("uploadId", "line %d separates its values with %q, and the other rows with %q; use one separator in the whole file", r.line, string(other), string(separator))
		}
	}
	return l.checkShift(r)
}

// fitsSeparator reports whether a row would have the table's cells, and a number among them, if another separator divided it.
func (l *layout) fitsSeparator(r row, separator, other rune) bool {
	// Only a decimal comma can have divided such a row.
	mayBeDivided := len(r.cells) == 1 || separator == ','
	if !mayBeDivided || len(l.labels) < 2 || !strings.ContainsRune(r.cells[0], other) || isValue(r.cells[0]) {
		return false
	}
	cells := strings.Split(strings.Join(r.cells, string(separator)), string(other))
	if len(cells) != len(l.labels) || !slices.ContainsFunc(cells[1:], isNumber) {
		return false
	}
	// The comma in a note such as "Rate: 1,5" or "As of May 3, 2026" separates nothing.
	endsInDigit := strings.TrimRight(cells[0], "0123456789") != cells[0]
	isProse := len(cells) == 2 && (year.MatchString(strings.TrimSpace(cells[1])) || endsInDigit && !isValue(cells[0]) && !strings.Contains(cells[1], "."))
	return other != ',' || !isProse
}
