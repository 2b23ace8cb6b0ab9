package tabular

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

var unnamedSheet = regexp.MustCompile(`^(sheet|tabelle|시트)_?1$`)

func brokenWorkbook(err error) error {
	return apperr.Invalid("uploadId", "the file cannot be read as an XLSX workbook: %v", err)
}

// openWorkbook returns the visible sheets, or all of them. One that nobody named takes the file's name.
func openWorkbook(path, name string, withHidden bool) ([]sheet, func(), error) {
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxUnpacked})
	if err != nil {
		return nil, nil, brokenWorkbook(err)
	}
	closeBook := func() { _ = book.Close() }
	parts, err := prepareSheets(path, book)
	if err != nil {
		closeBook()
		return nil, nil, brokenWorkbook(err)
	}
	var sheets []sheet
	var hidden []string
	taken := map[string]bool{}
	for _, title := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(title); !visible && !withHidden {
			hidden = append(hidden, title)
			continue
		}
		table := Identifier(title, name)
		if unnamedSheet.MatchString(table) {
			table = name
		}
		rows := func(f func(int, []string) error) error { return sheetRows(book, title, parts[title], f) }
		sheets = append(sheets, sheet{
			name: unique(taken, table), title: title, rows: rows, notes: parts[title].notes(),
			hiddenLines: parts[title].hiddenLines, stored: parts[title].stored,
		})
	}
	if len(hidden) > 0 && len(sheets) > 0 {
		sheets[0].notes = append(sheets[0].notes, i18n.Say("Hidden sheets were left out: %s.", strings.Join(hidden, ", ")))
	}
	return sheets, closeBook, nil
}

// prepareSheets makes a workbook ready for reading, and returns what is known of each sheet.
func prepareSheets(path string, book *excelize.File) (map[string]sheetPart, error) {
	if len(book.GetSheetList()) == 0 {
		return nil, i18n.Errorf("it has no sheets")
	}
	formats, err := plainFormats(book)
	if err != nil {
		return nil, err
	}
	return scanSheets(path, book, formats)
}

func sheetRows(book *excelize.File, title string, part sheetPart, f func(int, []string) error) error {
	rows, err := book.Rows(title)
	if err != nil {
		return brokenWorkbook(err)
	}
	defer func() { _ = rows.Close() }()
	merged := mergedLabels{byLine: part.merges, headings: map[int]string{}}
	for line := 1; rows.Next(); line++ {
		cells, err := rows.Columns()
		if err != nil {
			return brokenWorkbook(err)
		}
		for i := range min(len(cells), len(part.stored)) {
			cells[i] = part.stored[i].restore(line, cells[i])
		}
		if err := f(line, merged.repeat(line, cells)); err != nil {
			return err
		}
	}
	if err := rows.Error(); err != nil {
		return brokenWorkbook(err)
	}
	return nil
}

// mergedLabels repeats a label that is merged down several rows in each of them. An amount stays in the first, so that it counts once.
type mergedLabels struct {
	byLine map[int][]merge
	open   []merge
	// headings has, by column, the last text above its first value. belowHeading marks the columns that have had that value.
	headings     map[int]string
	belowHeading []bool
}

func (l *mergedLabels) repeat(line int, cells []string) []string {
	if len(l.byLine) == 0 {
		return cells
	}
	l.noteHeadings(cells)
	l.open = slices.DeleteFunc(l.open, func(m merge) bool { return m.lastLine < line })
	for _, m := range l.open {
		if len(cells) > 0 {
			cells = append(cells, make([]string, max(m.column+1-len(cells), 0))...)
			cells[m.column] = m.text
		}
	}
	for _, m := range l.byLine[line] {
		m.text = (row{cells: cells}).cell(m.column)
		if m.text != "" && !l.isAmount(m) {
			l.open = append(l.open, m)
		}
	}
	return cells
}

func (l *mergedLabels) noteHeadings(cells []string) {
	l.belowHeading = append(l.belowHeading, make([]bool, max(len(cells)-len(l.belowHeading), 0))...)
	for i, cell := range cells {
		switch {
		case cell == "" || l.belowHeading[i]:
		case isNumber(cell) || isKoreanAmount(cell):
			l.belowHeading[i] = true
		default:
			l.headings[i] = cell
		}
	}
}

// isAmount takes a year, and a whole number in the first column, for a label, unless the column is named for amounts.
func (l *mergedLabels) isAmount(m merge) bool {
	switch {
	case !hasDigit(m.text):
		return false
	case isKoreanAmount(m.text), currency.MatchString(m.text) && almostNumber.MatchString(m.text):
		return true
	case namesAmounts(Identifier(l.headings[m.column], "")):
		return almostNumber.MatchString(m.text)
	case m.column == 0:
		return isNumber(m.text) && strings.ContainsAny(m.text, ".,")
	}
	return isNumber(m.text) && !year.MatchString(m.text)
}
