package tabular

import (
	"context"
	"errors"
	"regexp"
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
	if s.gapless || split != nil && !*split {
		return 0, nil
	}
	f := &splitter{names: l.names, nextLine: l.after + 1, numeric: map[int]bool{}}
	err := s.rows(func(line int, cells []string) error {
		cells = tidy(cells)
		if line <= l.after || len(cells) == 0 {
			return nil
		}
		if f.add(row{line: line, cells: cells}) {
			return errEnough
		}
		return ctx.Err()
	})
	if err != nil && !errors.Is(err, errEnough) {
		return 0, err
	}
	if err == nil && !f.startsTableOfText() {
		return 0, nil
	}
	if f.doubtful && split == nil {
		return 0, apperr.Invalid("split", "line %d may be a row of data, or the column names of another table; say which", f.lastHeading().line)
	}
	return f.heading[0].line, nil
}

// splitter goes down a table's rows, and looks for empty rows that are followed by names and then by values.
type splitter struct {
	names []string
	// numeric has the columns in which the table's first rows have numbers.
	numeric        map[int]bool
	rows, nextLine int
	// spacing is the least number of empty lines between two rows, since some files have one after each.
	spacing int
	// heading are the rows without values since the empty ones, of which there were gap more than usual.
	heading []row
	gap     int
	// doubtful says that the names which were found could as well be data.
	doubtful bool
}

// add reports whether heading has turned out to start another table.
func (f *splitter) add(r row) bool {
	gap := max(0, r.line-f.nextLine)
	f.nextLine = r.lastLine() + 1
	if f.rows == 0 || gap < f.spacing {
		f.spacing = gap
	}
	f.gap = max(f.gap, gap-f.spacing)
	switch {
	case f.gap == 0:
	case f.mayHead(r) && len(f.heading) < maxHeading:
		f.heading = append(f.heading, row{line: r.line, cells: slices.Clone(r.cells)})
		return false
	case f.startsTableAbove(r), f.startsTableOfText():
		return true
	}
	f.heading, f.gap = nil, 0
	f.rows++
	for i := 0; f.rows <= sampleRows && i < len(r.cells); i++ {
		f.numeric[i] = f.numeric[i] || isNumber(r.cells[i])
	}
	return false
}

func (f *splitter) lastHeading() row { return f.heading[len(f.heading)-1] }

// mayHead reports whether a row could be a title or names. A run of years may be names, and so may dates in place of numbers.
func (f *splitter) mayHead(r row) bool {
	if slices.Equal(r.cells, f.names) {
		return false
	}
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

func inRunOfYears(r row, i int) bool {
	follows := func(a, b string) bool { return year.MatchString(a) && year.MatchString(b) && atoi(b) == atoi(a)+1 }
	return follows(r.cells[i], r.cell(i+1)) || i > 0 && follows(r.cells[i-1], r.cells[i])
}

var anyDigit = regexp.MustCompile(`\d`)

// startsTableAbove reports whether the last row of heading names values of r.
func (f *splitter) startsTableAbove(r row) bool {
	if len(f.heading) == 0 || !isNames(f.lastHeading()) {
		return false
	}
	names := f.lastHeading()
	heads, sure := false, f.gap > 1 || len(names.cells) > len(f.names)
	for i, name := range names.cells {
		if name != "" && isValue(r.cell(i)) {
			heads = true
			sure = sure || !anyDigit.MatchString(name) && namesAmounts(Identifier(name, ""))
		}
	}
	f.doubtful = heads && !sure
	return heads
}

// startsTableOfText reports whether heading is itself the start of a table, whose words stand below this one's numbers.
func (f *splitter) startsTableOfText() bool {
	belowNumbers := 0
	for _, r := range f.heading {
		if isNames(r) && f.numeric[len(r.cells)-1] {
			belowNumbers++
		}
	}
	return f.gap > 1 && belowNumbers > 1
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
