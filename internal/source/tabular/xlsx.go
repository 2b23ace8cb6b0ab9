package tabular

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

var (
	unnamedSheet = regexp.MustCompile(`^(sheet|tabelle|시트)_?1$`)
	// formatLiterals are the parts of a number format that are shown as they stand, or not at all.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)
)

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
	titles := book.GetSheetList()
	if len(titles) == 0 {
		err = i18n.Errorf("it has no sheets")
	} else {
		err = plainFormats(book)
	}
	if err != nil {
		closeBook()
		return nil, nil, brokenWorkbook(err)
	}
	parts, err := scanSheets(path, book)
	if err != nil {
		closeBook()
		return nil, nil, brokenWorkbook(err)
	}
	var sheets []sheet
	var hidden []string
	taken := map[string]bool{}
	for _, title := range titles {
		if visible, _ := book.GetSheetVisible(title); !visible && !withHidden {
			hidden = append(hidden, title)
			continue
		}
		table := Identifier(title, name)
		if unnamedSheet.MatchString(table) {
			table = name
		}
		rows := func(f func(int, []string) error) error { return sheetRows(book, title, parts[title].merges, f) }
		sheets = append(sheets, sheet{
			name: unique(taken, table), title: title, rows: rows, notes: parts[title].notes(),
			gapless: parts[title].gapless(), hiddenLines: parts[title].hiddenLines,
		})
	}
	if len(hidden) > 0 && len(sheets) > 0 {
		sheets[0].notes = append(sheets[0].notes, i18n.Say("Hidden sheets were left out: %s.", strings.Join(hidden, ", ")))
	}
	return sheets, closeBook, nil
}

// sheetRows repeats a label that is merged down several rows in each of them. An amount stays in the first, so that it counts once.
func sheetRows(book *excelize.File, title string, merges map[int][]merge, f func(int, []string) error) error {
	rows, err := book.Rows(title)
	if err != nil {
		return brokenWorkbook(err)
	}
	defer func() { _ = rows.Close() }()
	var open []merge
	for line := 1; rows.Next(); line++ {
		cells, err := rows.Columns()
		if err != nil {
			return brokenWorkbook(err)
		}
		open = slices.DeleteFunc(open, func(m merge) bool { return m.lastLine < line })
		for _, m := range open {
			if len(cells) > 0 {
				cells = append(cells, make([]string, max(m.column+1-len(cells), 0))...)
				cells[m.column] = m.text
			}
		}
		for _, m := range merges[line] {
			m.text = (row{cells: cells}).cell(m.column)
			if m.text != "" && (m.column == 0 || !isNumber(m.text) || year.MatchString(m.text)) {
				open = append(open, m)
			}
		}
		if err := f(line, cells); err != nil {
			return err
		}
	}
	if err := rows.Error(); err != nil {
		return brokenWorkbook(err)
	}
	return nil
}

// plainFormats changes the open workbook's styles so that numbers are read with all their digits,
// and dates in one spelling. The library's row reader gives a cell's text but not its style.
func plainFormats(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	formats := make([]string, len(book.Styles.CellXfs.Xf))
	for i := range formats {
		style, err := book.GetStyle(i)
		if err != nil {
			return err
		}
		formats[i] = plainFormat(style)
	}
	ids := map[string]*int{"": new(0)}
	for _, format := range formats {
		if ids[format] == nil {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			if err != nil {
				return err
			}
			ids[format] = book.Styles.CellXfs.Xf[style].NumFmtID
		}
	}
	for i, format := range formats {
		book.Styles.CellXfs.Xf[i].NumFmtID = ids[format]
	}
	return nil
}

// plainFormat is the format in which cells of a style are read; empty for a number.
func plainFormat(style *excelize.Style) string {
	const dateFormat, timeFormat = "yyyy-mm-dd hh:mm:ss", "[hh]:mm:ss"
	if style.CustomNumFmt != nil {
		switch code := formatLiterals.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), ""); {
		case strings.ContainsAny(code, "yd"), strings.Contains(code, "mmm"):
			return dateFormat
		case strings.ContainsAny(code, "hs"):
			return timeFormat
		case len(code) > 1 && strings.Trim(code, "0") == "":
			return code // Leading zeros, as of a postal code.
		}
		return ""
	}
	switch id := style.NumFmt; {
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return timeFormat
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return dateFormat
	}
	return ""
}
