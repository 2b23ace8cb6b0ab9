package tabular

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
)

// quoting reads the rows of a CSV file that does not quote by the rules, and finds the quotation marks that swallow rows.
type quoting struct {
	separator string
	// quoted is a cell in proper quotes, with the separator after it. tight is a separator with no blank after it.
	quoted, tight *regexp.Regexp
	// widest is the most cells in any row so far.
	widest int
}

func newQuoting(separator rune) *quoting {
	pattern := regexp.QuoteMeta(string(separator))
	return &quoting{
		separator: string(separator),
		quoted:    regexp.MustCompile(`^ *"((?:[^"]|"")*)" *(` + pattern + `|$)`),
		tight:     regexp.MustCompile(pattern + `\S`),
	}
}

// splitLoosely splits a row in which quotation marks are part of the text, as in 5" disk or "Best Dad" Mug.
func (q *quoting) splitLoosely(line int, text string) ([]string, error) {
	text = strings.TrimPrefix(text, byteOrderMark)
	var cells []string
	startsWithQuote := false
	for more := true; more; {
		if m := q.quoted.FindStringSubmatch(text); m != nil {
			cells = append(cells, strings.ReplaceAll(m[1], `""`, `"`))
			text = text[len(m[0]):]
			more = m[2] != ""
			continue
		}
		var cell string
		cell, text, more = strings.Cut(text, q.separator)
		opens := strings.HasPrefix(strings.TrimSpace(cell), `"`)
		if opens && strings.Count(cell, `"`)%2 == 1 || strings.Contains(cell, "\n") {
			return nil, openQuote(line)
		}
		startsWithQuote = startsWithQuote || opens
		cells = append(cells, cell)
	}
	// The quotes of "5" disk, blue" were meant to hold a separator.
	if startsWithQuote && q.widest > 1 && len(cells) > q.widest {
		return nil, openQuote(line)
	}
	return cells, nil
}

func openQuote(line int) error {
	return apperr.Invalid("uploadId", `line %d has a quotation mark that is not closed, or one inside quotes that is not written as ""`, line)
}

// groupedAmount is an amount within a text, whose commas separate no cells.
var groupedAmount = regexp.MustCompile(`[ \p{Sc}]\d{1,3}(,\d{3})+\b|\d{1,3}(,\d{3})+[원円]`)

// check refuses a row in which two stray quotation marks have made one cell of several cells or rows. It must see every row.
func (q *quoting) check(line int, cells []string, written []byte) error {
	q.widest = max(q.widest, len(cells))
	breaks := bytes.Count(written, []byte("\n"))
	if breaks == 0 && len(cells) < q.widest && slices.ContainsFunc(cells, q.liesBetweenDittos) {
		return apperr.Invalid("uploadId", "line %d has quotation marks in place of values; write the values out", line)
	}
	if q.widest < 2 || breaks == 0 {
		return nil
	}
	for i, cell := range cells {
		cell = groupedAmount.ReplaceAllString(cell, "0")
		isProse := !q.tight.MatchString(cell) && q.tight.Match(written)
		joinsDittos := strings.Contains(cell, "\n") && q.liesBetweenDittos(cell)
		if joinsDittos || !isProse && q.holdsRows(cell, i, len(cells)-1-i) {
			return apperr.Invalid("uploadId", "a quotation mark on line %d makes one cell of the rows up to line %d; remove it, or save the file as XLSX if the cell is meant so",
				line, line+breaks)
		}
	}
	return nil
}

// liesBetweenDittos reports whether each of the quotation marks around a cell would be a whole cell by itself.
func (q *quoting) liesBetweenDittos(cell string) bool {
	cell = strings.Trim(cell, " ")
	return strings.HasPrefix(cell, q.separator) && strings.HasSuffix(cell, q.separator)
}

// holdsRows reports whether most lines of a cell would be rows of the table, with the cells before and after it.
// A row may omit its empty cells at the end.
func (q *quoting) holdsRows(cell string, before, after int) bool {
	text := strings.Repeat(q.separator, before) + cell + strings.Repeat(q.separator, after)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	whole := 0
	for _, line := range lines {
		separators := strings.Count(line, q.separator)
		if separators >= max(before+after, 1) && separators < q.widest {
			whole++
		}
	}
	return whole > 1 && whole*2 > len(lines)
}
