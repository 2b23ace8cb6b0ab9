package tabular

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	iso4217 "golang.org/x/text/currency"
	"golang.org/x/text/unicode/norm"
)

// missing are the ways to write that a number or a date is not known. In a column of text they stay text.
var missing = map[string]bool{
	"-": true, "--": true, "---": true, "…": true, "...": true, "–": true, "—": true, "?": true,
	"na": true, "n/a": true, "n.a.": true, "k.a.": true, "k. a.": true, "nan": true, "null": true, "none": true, `\n`: true,
	"inf": true, "-inf": true, "infinity": true, "-infinity": true,
	"#n/a": true, "#nv": true, "#div/0!": true, "#value!": true, "#wert!": true, "#ref!": true, "#name?": true, "#num!": true, "#null!": true,
}

func isMissing(cell string) bool { return len(cell) < 10 && missing[strings.ToLower(cell)] }

// number is a cell read as one.
type number struct {
	ok bool
	// code is set for digits that stay text except among amounts: a telephone number, an IP address.
	code bool
	// padded is set for a leading zero, which a code has, and an amount at times.
	padded  bool
	value   float64
	integer int64
	whole   bool
	unit    string
	// formatted says that the unit is that of a workbook's number format.
	formatted bool
}

const (
	currencyCodes = `USD|EUR|GBP|CHF|JPY|KRW|CAD|AUD|CNY|INR`
	// currencySign may have its country before it, as US$ and R$ have.
	currencySign = `[A-Z]{0,3}\p{Sc}|` + currencyCodes
)

var (
	// decorated is a sign, a currency, a sign, digits, a trailing minus and a unit.
	decorated = regexp.MustCompile(`^([-+]?) ?(` + currencySign + `|[A-Z]{3} |S?Fr\.|Rs\.|kr\.?)? ?(-?) ?([.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)(-?)` +
		`( ?(?:` + currencySign + `|[%원円元])| [\pL°][\pL/²³]{0,4})?$`)
	// bracketed is a negative amount as accountants write it, with the currency inside the brackets or outside.
	bracketed = regexp.MustCompile(`^([^\d()-]*)\(([^()]*\d[^()]*)\)([^\d()]*)$`)
	// dashedZero is zero in a spreadsheet's accounting format, and dashedCents a price with no cents.
	dashedZero  = regexp.MustCompile(`^(?:(` + currencySign + `) ?-|- ?(` + currencySign + `))$`)
	dashedCents = regexp.MustCompile(`(\d[.,])--?( |\p{Sc}|$)`)
	// trailingPlus follows the cents in some banks' statements. After a whole number it may mean "or more".
	trailingPlus = regexp.MustCompile(`(\d[.,]\d\d) ?\+( ?\D*)$`)
	// spacedCountry stands apart from its dollar sign, as in US $4.00.
	spacedCountry = regexp.MustCompile(`\b([A-Z]{1,2}) \$`)
	// sameUnit gives one spelling to a currency that has two.
	sameUnit = map[string]string{"EUR": "€", "GBP": "£", "US$": "USD", "Euro": "€", "EURO": "€", "KRW": "₩", "원": "₩"}
	// digitsBy allows groups of digits, or an exponent, but not both.
	digitsBy = map[DecimalMark]*regexp.Regexp{
		Point: regexp.MustCompile(`^\d*(\.\d+)?([eE][-+]?\d+)?$|^([1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$`),
		Comma: regexp.MustCompile(`^\d*(,\d+)?([eE][-+]?\d+)?$|^[1-9]\d{0,2}([.' ]\d{3})+(,\d+)?$`),
	}
	plainBy = map[DecimalMark]*strings.Replacer{
		Point: strings.NewReplacer(",", "", "'", "", " ", ""),
		Comma: strings.NewReplacer(".", "", "'", "", " ", "", ",", "."),
	}
	// guarded is a number that an export keeps a spreadsheet from converting: '-100.50 or ="100.50".
	guarded = regexp.MustCompile(`^(?:'([^']+)|="([^"]+)")$`)
	// A Korean code page has the sign of the won where others have the backslash.
	typography = strings.NewReplacer("−", "-", "–", "-", "—", "-", "’", "'", `\`, "₩")
	ipAddress  = regexp.MustCompile(`^([12]\d\d\.){3}[12]\d\d$`)
)

func parseNumber(cell string, mark DecimalMark) number {
	if len(cell) > 60 {
		return number{}
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		return parseDash(cell)
	}
	if digits := strings.TrimPrefix(cell, "-"); isPlain(digits, mark) {
		return newNumber(digits, len(digits) < len(cell), "")
	}
	if startsWithWord(cell) {
		return number{}
	}
	n, common := parseCommon(cell, mark)
	if common {
		return n
	}
	if cell[0] == '\'' || cell[0] == '=' {
		return parseGuarded(cell, mark)
	}
	return parseDecorated(cell, mark)
}

// startsWithWord finds four letters, which is more than any currency has.
func startsWithWord(cell string) bool {
	return len(cell) > 4 && !strings.ContainsFunc(cell[:4], func(r rune) bool { return r > 'z' || !unicode.IsLetter(r) })
}

// parseCommon reads the usual forms, such as -$1,200.50 and 1.200,50 €, without the patterns, which take many times as long.
// It reports whether the cell has such a form. If so, it may still be no number with this mark.
func parseCommon(cell string, mark DecimalMark) (_ number, common bool) {
	digits, negative := strings.CutPrefix(cell, "-")
	digits, unit := cutCommonUnit(digits)
	if digits == "" || !isDigit(digits[0]) || !isDigit(digits[len(digits)-1]) || strings.Trim(digits, "0123456789.,") != "" {
		return number{}, false
	}
	point, comma := ".", ","
	if mark == Comma {
		point, comma = comma, point
	}
	whole, fraction, hasFraction := strings.Cut(digits, point)
	if strings.ContainsAny(fraction, ".,") {
		return number{}, true
	}
	if strings.Contains(whole, comma) && (!isInThrees(whole, comma[0]) || strings.Count(whole, ".") == 3) {
		// Only Indian groups and IP addresses are left for the patterns to tell.
		return number{}, strings.Count(whole, comma) < 2
	}
	digits = strings.ReplaceAll(whole, comma, "")
	if hasFraction {
		digits += "." + fraction
	}
	return newNumber(digits, negative, unit), true
}

func cutCommonUnit(cell string) (rest, unit string) {
	for _, sign := range [...]string{"$", "€", "£", "₩"} {
		if strings.HasPrefix(cell, sign) {
			return cell[len(sign):], sign
		}
	}
	for _, sign := range [...]string{"€", "%", "원"} {
		if strings.HasSuffix(cell, sign) {
			return strings.TrimSuffix(cell[:len(cell)-len(sign)], " "), unitOf(sign)
		}
	}
	return cell, ""
}

// isInThrees reports whether a separator stands before every three digits, and nowhere else.
func isInThrees(whole string, separator byte) bool {
	for i := range len(whole) {
		if (whole[i] == separator) != ((len(whole)-i)%4 == 0) {
			return false
		}
	}
	return whole[0] != '0'
}

// parseGuarded takes bare digits for a code, since those are what such a guard is mostly for.
func parseGuarded(cell string, mark DecimalMark) number {
	m := guarded.FindStringSubmatch(cell)
	if m == nil {
		return number{}
	}
	inner := m[1] + m[2]
	n := parseNumber(inner, mark)
	n.code = n.code || n.ok && !strings.ContainsAny(inner, "-.,")
	return n
}

// isCurrency reports whether what stands before a number makes it an amount. Three capitals may be a word, as in VAT 20%.
func isCurrency(before, after string) bool {
	code, spaced := strings.CutSuffix(before, " ")
	if !spaced {
		return true
	}
	_, err := iso4217.ParseISO(code)
	// The library lacks RMB, which is no official code, and the newest ones.
	known := err == nil || slices.Contains([]string{"RMB", "NTD", "NIS", "VES", "MRU", "SLE", "ZWG"}, code)
	return known && !strings.Contains(after, "%")
}

func parseDecorated(cell string, mark DecimalMark) number {
	cell, negative := withoutBrackets(plainSigns(cell))
	if strings.Contains(cell, "-") {
		cell = dashedCents.ReplaceAllString(cell, "${1}00$2")
	}
	if strings.Contains(cell, "+") {
		cell = trailingPlus.ReplaceAllString(cell, "$1$2")
	}
	if strings.Contains(cell, " $") {
		cell = spacedCountry.ReplaceAllString(cell, "$1$$")
	}
	m := decorated.FindStringSubmatch(cell)
	if m == nil || !digitsBy[mark].MatchString(m[4]) || !isCurrency(m[2], m[6]) {
		return number{}
	}
	digits := plainBy[mark].Replace(m[4])
	n := newNumber(digits, negative || strings.Contains(m[1]+m[3]+m[5], "-"), unitOf(m[2]+m[6]))
	telephone := m[1] == "+" && len(digits) > 7 && n.unit == "" && !strings.Contains(digits, ".") && !strings.ContainsAny(m[4], ",'")
	n.code = n.code || telephone || ipAddress.MatchString(cell)
	return n
}

// plainSigns gives a cell ordinary digits, dashes and single blanks.
func plainSigns(cell string) string {
	cell = typography.Replace(norm.NFKC.String(cell))
	if strings.Contains(cell, "  ") {
		return strings.Join(strings.Fields(cell), " ")
	}
	return cell
}

func withoutBrackets(cell string) (_ string, had bool) {
	if !strings.Contains(cell, "(") {
		return cell, false
	}
	m := bracketed.FindStringSubmatch(cell)
	if m == nil {
		return cell, false
	}
	return m[1] + strings.TrimSpace(m[2]) + m[3], true
}

// parseDash reads a cell with no digits, which is a number only as a currency with a dash.
func parseDash(cell string) number {
	if !strings.ContainsAny(cell, "-–—−") {
		return number{}
	}
	m := dashedZero.FindStringSubmatch(plainSigns(cell))
	if m == nil {
		return number{}
	}
	return newNumber("0", false, unitOf(m[1]+m[2]))
}

func unitOf(written string) string {
	written = strings.TrimSpace(written)
	return cmp.Or(sameUnit[written], written)
}

// isPlain reports whether s is digits with at most a decimal point, as most numbers are.
func isPlain(s string, mark DecimalMark) bool {
	points := 0
	for i := range len(s) {
		if s[i] == '.' && mark == Point && i < len(s)-1 {
			points++
		} else if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return points < 2
}

func newNumber(digits string, negative bool, unit string) number {
	n := number{ok: true, unit: unit, padded: len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9'}
	var err error
	if strings.ContainsAny(digits, ".eE") {
		n.value, err = strconv.ParseFloat(digits, 64)
		if err != nil {
			return number{}
		}
		n.integer = int64(n.value)
		n.whole = n.value == math.Trunc(n.value) && n.value < 1<<53
	} else {
		n.integer, err = strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return number{code: true}
		}
		n.value = float64(n.integer)
		n.whole = true
	}
	if negative {
		n.value = -n.value
		n.integer = -n.integer
	}
	return n
}
