package tabular

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// scaled is an amount, a word for thousands or more, and what may follow that: $1.2M, 3 Mio. €, 3만원.
	scaled = regexp.MustCompile(`^(.*\d) ?((?i:k|mm?|mn|bn?|thousand|million|billion|(?:tsd|mio|mrd)\.?)|천|만|백만|천만|억|조)( ?(?:` + currencySign + `|원))?(\)?)$`)
	// zeros is how many zeros each such word stands for.
	zeros = map[string]int{
		"k": 3, "thousand": 3, "tsd": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "mio": 6, "b": 9, "bn": 9, "billion": 9, "mrd": 9,
		"천": 3, "만": 4, "백만": 6, "천만": 7, "억": 8, "조": 12,
	}
	// sided is an amount with the side of its account, in English or German.
	sided = regexp.MustCompile(`^(.*[^\pL ]) ?(?:(?i:(dr\.?|s)|(cr\.?|h)))$`)
	// lettered is an amount after a currency that is written in letters, as a code might be too.
	lettered = regexp.MustCompile(`^(-?)(R|Rp\.?|RM|Rs|Ksh|KSh|Ft|Kč|zł) ?(-?\d[\d.,' ]*)$`)
	// withUnit is a number and any short unit, with or without a blank between them.
	withUnit = regexp.MustCompile(`^(.*\d) ?(\pL{1,8}\.?)$`)
	// remark follows an amount: 1,200*, 50+ or 500 (est.).
	remark = regexp.MustCompile(`^(.*\d.*?) ?(?:[*†‡+]+|\(\pL[\pL .]{3,}\))$`)
	// shortForms has the triangles of Korean accounts, and the thousands of German ones.
	shortForms = strings.NewReplacer("△", "-", "▽", "-", "▼", "-", "▲", "", "TEUR", "k €", "T€", "k €", "US$", "$", "US $", "$", "USD", "$")
	// bareKoreanSize stands for one of it, as 만원 does.
	bareKoreanSize = regexp.MustCompile(`^[조억만천백]+ ?원$`)
	amongWords     = regexp.MustCompile(`^[^\d(-]{0,12}?(-?\p{Sc}?\d[\d.,']*\d|\d)[^\d)-]{0,14}$`)
)

// isNumeric reports whether the person said that the column holds numbers.
func (r Reading) isNumeric() bool { return r != "" && r != AsText }

// parse reads a cell as a number. What is too doubtful to read unasked, such as 1.2M, is read once the person has answered.
func (r Reading) parse(cell string, mark DecimalMark) number {
	if !r.isNumeric() {
		return parseNumber(cell, mark)
	}
	cell = withoutRemarks(cell)
	if r == WithoutUnits {
		return parseAmongWords(cell, mark)
	}
	m := sided.FindStringSubmatch(cell)
	if m == nil || r == AsNumbers {
		return parseScaled(cell, mark)
	}
	n := parseScaled(m[1], mark)
	isDebit := m[2] != ""
	// Some exports write a minus as well as the side, so the side sets the sign and does not turn it.
	if isDebit == (r == DebitsNegative) != (n.value < 0) {
		n.value = -n.value
		n.integer = -n.integer
	}
	return n
}

// withoutRemarks drops a footnote's mark or a word in brackets, and spells out signs and scales that have a short form.
func withoutRemarks(cell string) string {
	if isPlain(cell, Point) {
		return cell
	}
	cell = shortForms.Replace(remark.ReplaceAllString(cell, "$1"))
	if bareKoreanSize.MatchString(cell) {
		return "1" + cell
	}
	return cell
}

// parseAmongWords reads the only number of a cell, whatever stands around it.
func parseAmongWords(cell string, mark DecimalMark) number {
	n := parseWithAnyUnit(cell, mark)
	m := amongWords.FindStringSubmatch(cell)
	if n.ok || m == nil {
		return n
	}
	return parseWithAnyUnit(m[1], mark)
}

func parseScaled(cell string, mark DecimalMark) number {
	if isKoreanAmount(cell) {
		return parseKorean(cell)
	}
	m := scaled.FindStringSubmatch(cell)
	if m == nil {
		return parseWithAnyUnit(cell, mark)
	}
	n := parseLettered(m[1]+m[3]+m[4], mark)
	if !n.ok {
		return n
	}
	// An exponent is exact where a multiplication would round.
	exponent := zeros[strings.ToLower(strings.TrimSuffix(m[2], "."))]
	digits, negative := strings.CutPrefix(strconv.FormatFloat(n.value, 'f', -1, 64), "-")
	return newNumber(digits+"e"+strconv.Itoa(exponent), negative, n.unit)
}

func parseWithAnyUnit(cell string, mark DecimalMark) number {
	n := parseLettered(cell, mark)
	m := withUnit.FindStringSubmatch(cell)
	if n.ok || m == nil {
		return n
	}
	n = parseLettered(m[1], mark)
	if n.ok {
		n.unit += m[2]
	}
	return n
}

func parseLettered(cell string, mark DecimalMark) number {
	m := lettered.FindStringSubmatch(cell)
	if m == nil {
		return parseNumber(cell, mark)
	}
	n := parseNumber(m[1]+m[3], mark)
	if n.ok {
		n.unit = m[2]
	}
	return n
}

// parseCell reads one of a row's cells. A workbook's own number has a decimal point, however the column's texts are written, and the unit of its format.
func (r Reading) parseCell(in row, column int, mark DecimalMark) number {
	cell := in.cells[column]
	unit, isStored := in.storedUnit(column)
	if !isStored {
		return r.parse(cell, mark)
	}
	digits, _, _ := strings.Cut(cell, " ")
	if r.isNumeric() && unit != "" {
		if n := r.parse(digits+" "+unit, Point); n.ok {
			return n
		}
	}
	n := parseNumber(digits, Point)
	n.unit, n.formatted = unit, unit != ""
	return n
}

// parseAll reads one of a row's cells with each of the marks.
func (r Reading) parseAll(in row, column int) (numbers [len(marks)]number) {
	numbers[0] = r.parseCell(in, column, Point)
	numbers[1] = numbers[0]
	if strings.ContainsAny(in.cells[column], ".,．，") {
		numbers[1] = r.parseCell(in, column, Comma)
	}
	return numbers
}
