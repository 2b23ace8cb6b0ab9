package tabular

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belfry/internal/apperr"
)

// maxHeading is the most rows of titles and names that are looked for above a further table.
const maxHeading = 5

// from is the rest of a sheet, from a line on.
func (s sheet) from(first int) sheet {
	all := s.rows
	s.notes, s.secondary = nil, true
	s.rows = func(f func(int, []string) error) error {
		return all(func(line int, cells []string) error {
			if line < first {
				return nil
			}
			return f(line, cells)
		})
	}
	return s
}

// before is the start of a sheet, up to the line above end.
func (s sheet) before(end int) sheet {
	all := s.rows
	reached := errors.New("the end of the table")
	s.rows = func(f func(int, []string) error) error {
		err := all(func(line int, cells []string) error {
			if line >= end {
				return reached
			}
			return f(line, cells)
		})
		if errors.Is(err, reached) {
			return nil
		}
		return err
	}
	return s
}

// nextTable returns the line at which another table starts below the one that l describes, or 0.
func nextTable(ctx context.Context, s sheet, l layout, split *bool) (int, error) {
	if split != nil && !*split {
		return 0, nil
	}
	top := max(l.after, l.units)
	f := &splitter{names: l.names, nextLine: top + 1, numeric: map[int]bool{}, years: map[int]bool{}}
	found := sameTable
	err := s.rows(func(line int, cells []string) error {
		cells = tidy(cells)
		if line <= top || len(cells) == 0 {
			return nil
		}
		found = f.add(row{line: line, cells: cells})
		if found != sameTable {
			return errEnough
		}
		return ctx.Err()
	})
	if err != nil && !errors.Is(err, errEnough) {
		return 0, err
	}
	if err == nil {
		found = f.judgeText()
	}
	if found == sameTable {
		return 0, nil
	}
	if found == newNames && split == nil {
		return 0, apperr.Invalid("split", "line %d looks like new column names, and may belong to the table above or start another; say which", f.start)
	}
	if found == mayBeAnother && split == nil {
		return 0, apperr.Invalid("split", "line %d follows empty rows, and may belong to the table above or start another; say which", f.start)
	}
	return f.start, nil
}

// boundary is what empty rows, or a row of words, turn out to be.
type boundary int

const (
	sameTable boundary = iota
	mayBeAnother
	anotherTable
	// newNames may start another table with no empty row above them.
	newNames
)

// splitter goes down a table's rows, and judges what follows each run of empty ones.
type splitter struct {
	names []string
	// numeric has the columns in which the table's first rows have numbers, and years those in which one could be a year.
	numeric, years map[int]bool
	rows, nextLine int
	// spacing is the least number of empty lines between two rows, since some files have one after each.
	spacing int
	// sectioned says that the table's first row is a title, so that it has a title above each section.
	sectioned bool
	// gap is how many more empty rows there were than usual, and start the line below them.
	gap, start int
	// heading are the rows without values from start on.
	heading []row
	// renamed is the line of the last row, if that looks like other column names.
	renamed int
}

func (f *splitter) add(r row) boundary {
	gap := max(0, r.line-f.nextLine)
	f.nextLine = r.lastLine() + 1
	if f.renamed > 0 && r.hasValues() {
		f.start = f.renamed
		return newNames
	}
	f.renamed = 0
	if f.rows == 0 {
		f.spacing = gap
		f.sectioned = len(r.cells) == 1
	}
	f.spacing = min(f.spacing, gap)
	if f.gap == 0 {
		f.start = r.line
	}
	f.gap = max(f.gap, gap-f.spacing)
	if f.gap > 0 && f.mayHead(r) && len(f.heading) < maxHeading {
		f.heading = append(f.heading, row{line: r.line, cells: slices.Clone(r.cells)})
		return sameTable
	}
	if f.gap > 0 {
		found := f.judge(r)
		if found != sameTable {
			return found
		}
	}
	if f.gap == 0 && f.renames(r) {
		f.renamed = r.line
	}
	f.heading, f.gap = nil, 0
	f.rows++
	for i := 0; f.rows <= sampleRows && i < len(r.cells); i++ {
		f.numeric[i] = f.numeric[i] || isNumber(r.cells[i])
		f.years[i] = f.years[i] || year.MatchString(r.cells[i])
	}
	return sameTable
}

// mayHead reports whether a row could be a title or names. A run of years may be names, and so may dates in place of numbers.
func (f *splitter) mayHead(r row) bool {
	for i, cell := range r.cells {
		switch {
		case f.numeric[i] && (isMissing(cell) || isPlaceholder(cell)):
			return false
		case isDate(cell) && !f.numeric[i]:
			return false
		case isNumber(cell) && !inRunOfYears(r, i):
			return false
		}
	}
	return true
}

// renames reports whether a row has words where the numbers stand, and among its cells a column's name or one such as Costs.
// A row that only repeats the names starts the next page of the same table.
func (f *splitter) renames(r row) bool {
	if !f.mayHead(r) || !isNames(r) || slices.Equal(r.cells, f.names) {
		return false
	}
	replacesNumbers, hasName := false, false
	for i, cell := range r.cells {
		if cell == "" {
			continue
		}
		replacesNumbers = replacesNumbers || f.numeric[i]
		isKnown := slices.ContainsFunc(f.names, func(name string) bool { return strings.EqualFold(name, cell) })
		hasName = hasName || isKnown || f.numeric[i] && !hasDigit(cell) && !strings.Contains(cell, " ") && saysAmounts(cell)
	}
	return replacesNumbers && hasName
}

func inRunOfYears(r row, i int) bool {
	follows := func(a, b string) bool { return year.MatchString(a) && year.MatchString(b) && atoi(b) == atoi(a)+1 }
	return follows(r.cells[i], r.cell(i+1)) || i > 0 && follows(r.cells[i-1], r.cells[i])
}

// judge decides on the empty rows and the heading, once r is the first row below them that is no heading.
func (f *splitter) judge(r row) boundary {
	if len(f.heading) == 0 {
		return f.judgeUnheaded(r)
	}
	last := f.heading[len(f.heading)-1]
	switch {
	case slices.Equal(last.cells, f.names):
		// The next page of one list has the same names, and so have the targets below the sales.
		return mayBeAnother
	case isNames(last) && f.provesNames(last, r):
		return anotherTable
	case !slices.ContainsFunc(f.heading, isNames) && !r.hasValues() && !isNames(r):
		// Many lines of notes.
		return sameTable
	case isNames(last) && headsValuesOf(last, r) && !awaitsValues(last, r), f.gap > 1:
		return mayBeAnother
	case len(f.heading[0].cells) == 1 && !f.sectioned && slices.ContainsFunc(r.cells, isNumber) && !labelOf(r).isSummary():
		return mayBeAnother
	}
	return sameTable
}

// judgeUnheaded decides on a row with values right below the empty rows. One empty row is a common way to group rows.
func (f *splitter) judgeUnheaded(r row) boundary {
	if labelOf(r).isSummary() || noteStart.MatchString(r.cells[0]) {
		return sameTable
	}
	if f.gap > 1 {
		return mayBeAnother
	}
	for i, cell := range r.cells {
		if year.MatchString(cell) && !f.years[i] && mayName(r) {
			return mayBeAnother
		}
	}
	return sameTable
}

// headsValuesOf reports whether names has text above a value of r.
func headsValuesOf(names, r row) bool {
	for i, name := range names.cells {
		if name != "" && isValue(r.cell(i)) {
			return true
		}
	}
	return false
}

// provesNames reports whether a row above the values of r cannot be data of this table:
// it is wider, or has a word such as Units or a run of years above a number.
func (f *splitter) provesNames(names, r row) bool {
	for i, name := range names.cells {
		if name == "" || !isValue(r.cell(i)) {
			continue
		}
		word := Identifier(name, "")
		if i >= len(f.names) || inRunOfYears(names, i) && !f.years[i] || namesAmounts(word) && !strings.Contains(word, "_") {
			return true
		}
	}
	return false
}

// judgeText decides on a heading that ends the sheet. It may be a table of text, if its words stand below this one's numbers.
func (f *splitter) judgeText() boundary {
	belowNumbers := 0
	for _, r := range f.heading {
		if isNames(r) && f.numeric[len(r.cells)-1] {
			belowNumbers++
		}
	}
	if f.gap > 1 && belowNumbers > 1 {
		return mayBeAnother
	}
	return sameTable
}

func isNames(r row) bool { return r.filled() > 1 && !noteStart.MatchString(r.cells[0]) }

// lastLine differs from line for a row of a CSV file with a line break in a cell.
func (r row) lastLine() int {
	last := r.line
	for _, cell := range r.cells {
		last += strings.Count(cell, "\n")
	}
	return last
}

// firstTable cuts a sample at the empty rows below a block that is clearly a table, and no list of export details.
// A wider table further down could otherwise be taken for the sheet's own.
func firstTable(sample []row) []row {
	for i := 3; i < len(sample); i++ {
		if sample[i].line > sample[i-1].lastLine()+1 && mayName(sample[i]) && holdsTable(sample[:i]) {
			return sample[:i]
		}
	}
	return sample
}

// holdsTable looks for names above two rows of numbers: three names or more, or one that says amounts.
func holdsTable(block []row) bool {
	for at, names := range block[:len(block)-2] {
		if names.hasValues() || !isNames(names) {
			continue
		}
		for i, name := range names.cells {
			if isNumber(block[at+1].cell(i)) && isNumber(block[at+2].cell(i)) && (names.filled() > 2 || namesAmounts(Identifier(name, ""))) {
				return true
			}
		}
	}
	return false
}
