package tabular

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// missing are the ways to write that a number or a date is not known. In a column of text they stay text.
var missing = map[string]bool{
	"-": true, "–": true, "—": true, "?": true, "na": true, "n/a": true, "n.a.": true, "k.a.": true, "nan": true, "null": true, "none": true, `\n`: true,
	"inf": true, "-inf": true, "infinity": true, "-infinity": true,
	"#n/a": true, "#nv": true, "#div/0!": true, "#value!": true, "#wert!": true, "#ref!": true, "#name?": true, "#num!": true, "#null!": true,
}

func isMissing(cell string) bool { return len(cell) < 10 && missing[strings.ToLower(cell)] }

// number is a cell read as one.
type number struct {
	ok bool
	// code is set for digits that must stay text: a telephone number, an IP address.
	code bool
	// padded is set for a leading zero, which a code has, and an amount at times.
	padded  bool
	value   float64
	integer int64
	whole   bool
	unit    string
}

var (
	// decorated is a sign, a currency, a sign, digits, a trailing minus and a unit.
	decorated = regexp.MustCompile(`^([-+]?)(\p{Sc}|[A-Z]{3} )? ?(-?)([.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)(-?)( ?[\p{Sc}%원]| [\pL°][\pL/²³]{0,4})?$`)
	digitsBy  = map[DecimalMark]*regexp.Regexp{
		Point: regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?([eE][-+]?\d+)?$`),
		Comma: regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?([eE][-+]?\d+)?$`),
	}
	plainBy = map[DecimalMark]*strings.Replacer{
		Point: strings.NewReplacer(",", "", "'", "", " ", ""),
		Comma: strings.NewReplacer(".", "", "'", "", " ", "", ",", "."),
	}
	typography = strings.NewReplacer("−", "-", "–", "-", "’", "'")
	ipAddress  = regexp.MustCompile(`^([12]\d\d\.){3}[12]\d\d$`)
)

func parseNumber(cell string, mark DecimalMark) number {
	if len(cell) > 60 || !strings.ContainsFunc(cell, unicode.IsDigit) {
		return number{}
	}
	if digits := strings.TrimPrefix(cell, "-"); isPlain(digits, mark) {
		return newNumber(digits, len(digits) < len(cell), "")
	}
	cell = typography.Replace(norm.NFKC.String(cell))
	inner, bracketed := strings.CutPrefix(cell, "(")
	if bracketed {
		if cell, bracketed = strings.CutSuffix(inner, ")"); !bracketed {
			return number{}
		}
	}
	m := decorated.FindStringSubmatch(cell)
	if m == nil || !digitsBy[mark].MatchString(m[4]) {
		return number{}
	}
	digits := plainBy[mark].Replace(m[4])
	if ipAddress.MatchString(cell) || m[1] == "+" && len(digits) > 7 && !strings.Contains(digits, ".") {
		return number{code: true}
	}
	return newNumber(digits, bracketed || strings.Contains(m[1]+m[3]+m[5], "-"), strings.TrimSpace(m[2]+m[6]))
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
		if n.value, err = strconv.ParseFloat(digits, 64); err != nil {
			return number{}
		}
		n.integer, n.whole = int64(n.value), n.value == math.Trunc(n.value) && n.value < 1<<53
	} else {
		if n.integer, err = strconv.ParseInt(digits, 10, 64); err != nil {
			return number{code: true}
		}
		n.value, n.whole = float64(n.integer), true
	}
	if negative {
		n.value, n.integer = -n.value, -n.integer
	}
	return n
}
