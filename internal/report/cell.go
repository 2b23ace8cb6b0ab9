package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/table"
)

// The limits of Excel. A cell's length is counted in UTF-16.
const (
	maxDigits     = 15
	maxCellLength = 32_767
)

// numberFormat is one of Excel's own formats, by its number, or else a pattern.
type numberFormat struct {
	builtIn int
	pattern string
}

// These show a day, a time with its day, and a time of day as the reader's own settings write them.
var (
	dayFormat    = numberFormat{builtIn: 14}
	momentFormat = numberFormat{builtIn: 22}
	clockFormat  = numberFormat{builtIn: 21}
)

// patternOf is a column's format in Excel's words. Excel shows it with the reader's own separators.
func patternOf(f table.Format) numberFormat {
	pattern := "#,##0"
	if f.Ungrouped {
		pattern = "0"
	}
	if f.Decimals > 0 {
		pattern += "." + strings.Repeat("0", f.Decimals)
	}
	if f.Percent {
		pattern += "%"
	}
	return numberFormat{pattern: pattern}
}

func (b *workbook) styled(value any, format numberFormat) excelize.Cell {
	if _, known := b.styles[format]; !known {
		style := &excelize.Style{NumFmt: format.builtIn}
		if format.pattern != "" {
			style.CustomNumFmt = &format.pattern
		}
		b.styles[format], _ = b.NewStyle(style) // these formats are valid
	}
	return excelize.Cell{StyleID: b.styles[format], Value: value}
}

// cell gives a value the type and the format that Excel should show. unseen says that its row had no part in choosing the format.
func (b *workbook) cell(column table.Column, value any, unseen bool) any {
	_, cameAsNumber := value.(json.Number)
	number, isNumber := table.Number(value)
	if isNumber && (cameAsNumber || column.ReadsText) {
		return b.number(column, value, number, unseen)
	}
	text, isText := value.(string)
	if !isText {
		return value
	}
	if moment, ok := column.Moment(text, b.in.Zone); ok && moment.Clock.Year() > 1900 {
		if moment.DayOnly {
			return b.styled(moment.Clock, dayFormat)
		}
		return b.styled(moment.Clock, momentFormat)
	}
	if share, ok := shareOfDay(text); ok {
		return b.styled(share, clockFormat)
	}
	return b.fitted(text)
}

func (b *workbook) number(column table.Column, value any, number float64, unseen bool) any {
	written := fmt.Sprint(value)
	whole, _, _ := strings.Cut(strings.TrimLeft(written, "+- "), ".")
	switch {
	case len(whole) > maxDigits && !strings.ContainsAny(written, "eE"):
		return written // Excel would round it
	case unseen && !column.ReadsText && table.Decimals(number) > column.Format.Decimals:
		return number // the column's format would hide some of its digits
	}
	return b.styled(number, patternOf(column.Format))
}

// shareOfDay reads a time of day, as Excel stores one.
func shareOfDay(text string) (float64, bool) {
	if len(text) < len(time.TimeOnly) || text[2] != ':' {
		return 0, false
	}
	clock, err := time.Parse(time.TimeOnly, text)
	return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Hours() / 24, err == nil
}

// fitted cuts a text that is too long for a cell, and says so at its end.
func (b *workbook) fitted(text string) string {
	if len(text) <= maxCellLength || markup.Units(text) <= maxCellLength {
		return text
	}
	units := utf16.Encode([]rune(text))
	note := "… " + i18n.Say("[This cell is cut. It has %d characters.]", len([]rune(text))).In(b.in.Language)
	start := string(utf16.Decode(units[:maxCellLength-markup.Units(note)]))
	return strings.TrimSuffix(start, "\ufffd") + note
}
