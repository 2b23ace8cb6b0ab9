package tabular

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// numberFormat is what a style's format says beyond the digits of a number.
type numberFormat struct {
	// plain is the format in which cells of the style are read. It is empty for an ordinary number.
	plain string
	// unit is the currency, or the side of an account, that the format shows.
	unit string
}

// pads reports whether the format writes leading zeros, as for a postal code. It would round a fraction away.
func (f numberFormat) pads() bool { return strings.HasPrefix(f.plain, "0") }

var (
	// formatLiterals are the parts of a number format that are shown as they stand, or not at all.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)
	// digitPlace is a digit of a number. A zero after the seconds of a time is none.
	digitPlace = regexp.MustCompile(`[#?]|(^|[^s.,0])0`)
	// formatNoise is how a format escapes a character, reserves room for one, and introduces a currency or a locale.
	formatNoise = regexp.MustCompile(`\\|_.|\[\$`)
	formatUnit  = regexp.MustCompile(`\p{Sc}|원|\b(` + currencyCodes + `|(?i:dr|cr))\b`)
)

func formatOf(style *excelize.Style) numberFormat {
	const dateFormat, timeFormat = "yyyy-mm-dd hh:mm:ss", "[hh]:mm:ss"
	if style.CustomNumFmt == nil {
		switch id := style.NumFmt; {
		case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
			return numberFormat{plain: timeFormat}
		case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
			return numberFormat{plain: dateFormat}
		}
		return numberFormat{}
	}
	code := formatLiterals.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), "")
	switch {
	case len(code) > 1 && strings.Trim(code, "0") == "":
		return numberFormat{plain: code}
	case digitPlace.MatchString(code):
		// Its letters are a unit that nobody put in quotes, as in 0.00 USD.
	case strings.ContainsAny(code, "yd"), strings.Contains(code, "mmm"):
		return numberFormat{plain: dateFormat}
	case strings.ContainsAny(code, "hs"):
		return numberFormat{plain: timeFormat}
	}
	return numberFormat{unit: unitOf(formatUnit.FindString(formatNoise.ReplaceAllString(*style.CustomNumFmt, "")))}
}

// plainFormats changes the open workbook's styles so that numbers are read with all their digits, and dates in one spelling.
// It returns what the format of each style said. The library's row reader gives a cell's text but not its style.
func plainFormats(book *excelize.File) ([]numberFormat, error) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil, nil
	}
	formats := make([]numberFormat, len(book.Styles.CellXfs.Xf))
	for i := range formats {
		style, err := book.GetStyle(i)
		if err != nil {
			return nil, err
		}
		formats[i] = formatOf(style)
	}
	ids := map[string]*int{"": new(0)}
	for _, format := range formats {
		if ids[format.plain] == nil {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format.plain})
			if err != nil {
				return nil, err
			}
			ids[format.plain] = book.Styles.CellXfs.Xf[style].NumFmtID
		}
	}
	for i, format := range formats {
		book.Styles.CellXfs.Xf[i].NumFmtID = ids[format.plain]
	}
	return formats, nil
}

// storedNumbers describes the cells of one column that the workbook stores as numbers, and whose text does not say all about them.
type storedNumbers struct {
	// cells have a fraction or a unit, and are in the order of their lines.
	cells []storedNumber
	// unrounded has, by line, the fractions that their format would round.
	unrounded map[int]string
	firstUnit string
	// mixedUnits says that the formats show more than one unit.
	mixedUnits bool
}

type storedNumber struct{ line, style int32 }

func (s *storedNumbers) add(cell storedNumber, format numberFormat, digits []byte) {
	hasFraction := slices.Contains(digits, '.')
	if !hasFraction && format.unit == "" || format.plain != "" && !format.pads() {
		return
	}
	s.cells = append(s.cells, cell)
	if format.pads() {
		if s.unrounded == nil {
			s.unrounded = map[int]string{}
		}
		s.unrounded[int(cell.line)] = string(digits)
	}
	s.firstUnit = cmp.Or(s.firstUnit, format.unit)
	s.mixedUnits = s.mixedUnits || format.unit != "" && format.unit != s.firstUnit
}

func (s *storedNumbers) find(line int) (storedNumber, bool) {
	at, found := slices.BinarySearchFunc(s.cells, line, func(cell storedNumber, line int) int { return int(cell.line) - line })
	if !found {
		return storedNumber{}, false
	}
	return s.cells[at], true
}

// restore gives a cell's text its fraction back. Where units differ, it adds the unit, so that they are asked about as in a CSV file.
func (s *storedNumbers) restore(line int, text string, formats []numberFormat) string {
	if whole, wasRounded := s.unrounded[line]; wasRounded {
		return whole
	}
	if !s.mixedUnits {
		return text
	}
	cell, found := s.find(line)
	if !found {
		return text
	}
	return strings.TrimSpace(text + " " + formatAt(formats, int(cell.style)).unit)
}

func formatAt(formats []numberFormat, style int) numberFormat {
	if style >= len(formats) {
		return numberFormat{}
	}
	return formats[style]
}

// hasPoint reports whether a cell is a workbook's own number with a fraction. Its point is a decimal point, however the column's texts are written.
func (r row) hasPoint(column int) bool {
	if column >= len(r.stored) || !strings.Contains(r.cell(column), ".") {
		return false
	}
	_, found := r.stored[column].find(r.line)
	return found
}
