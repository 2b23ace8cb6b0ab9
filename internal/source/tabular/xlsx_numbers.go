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
	// unit is the currency, the side of an account or the other text that the format shows.
	unit string
}

// pads reports whether the format writes leading zeros, as for a postal code. It would round a fraction away.
func (f numberFormat) pads() bool { return strings.HasPrefix(f.plain, "0") }

var (
	// formatLiterals are the parts of a number format that are shown as they stand, or not at all.
	formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)
	// digitPlace is a digit of a number. A zero after the seconds of a time is none.
	digitPlace = regexp.MustCompile(`[#?]|(^|[^s.,0])0`)
	// formatSection is the part of a format that is for numbers above zero.
	formatSection = regexp.MustCompile(`^("[^"]*"|\\.|[^;])*`)
	// formatText is a part of a format that shows text: a currency in brackets, text in quotes, or a single character.
	// Its other alternatives are there to pass over colours, room that is reserved, and the keyword General.
	formatText = regexp.MustCompile(`\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|(?i:general|e[-+])|([\pL\p{Sc}])`)
	// showsThousands is a format that divides the number, so that its word for thousands says nothing about the value.
	showsThousands = regexp.MustCompile(`[0#?],+([^0#?,]|$)`)
	unitLetters    = regexp.MustCompile(`[\pL\p{Sc}][\pL\p{Sc}./²³]{0,15}`)
)

// formatUnit is the text that a format shows beside the digits, such as SEK, HK$ or 만원.
func formatUnit(format string) string {
	section := formatSection.FindString(format)
	shown := ""
	for _, m := range formatText.FindAllStringSubmatch(section, -1) {
		shown += m[1] + m[2] + m[3] + m[4]
	}
	unit := unitLetters.FindString(strings.ReplaceAll(shown, " ", ""))
	if showsThousands.MatchString(formatLiterals.ReplaceAllString(section, "")) {
		unit = plainCurrency.FindString(unit)
	}
	return unitOf(unit)
}

var plainCurrency = regexp.MustCompile(`\p{Sc}|원|` + currencyCodes)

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
	return numberFormat{unit: formatUnit(*style.CustomNumFmt)}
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
	// formats are the workbook's, by style.
	formats []numberFormat
	// unrounded has, by line, the fractions that their format would round.
	unrounded map[int]string
	firstUnit string
	// mixedUnits says that the formats show more than one unit.
	mixedUnits bool
}

type storedNumber struct{ line, style int32 }

func (s *storedNumbers) add(cell storedNumber, digits []byte) {
	format := s.formatOf(cell)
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

// restore gives a cell's text its fraction back. Where units differ, it adds the unit, so that a question can quote it, and text keeps it.
func (s *storedNumbers) restore(line int, text string) string {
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
	return strings.TrimSpace(text + " " + s.formatOf(cell).unit)
}

func (s *storedNumbers) formatOf(cell storedNumber) numberFormat {
	if int(cell.style) >= len(s.formats) {
		return numberFormat{}
	}
	return s.formats[cell.style]
}

// storedUnit reports whether a cell is a workbook's own number with a fraction or a unit, and gives the unit.
func (r row) storedUnit(column int) (unit string, isStored bool) {
	if column >= len(r.stored) {
		return "", false
	}
	cell, found := r.stored[column].find(r.line)
	if !found {
		return "", false
	}
	return r.stored[column].formatOf(cell).unit, true
}
