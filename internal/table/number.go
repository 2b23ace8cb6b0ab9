package table

import (
	"encoding/json"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxMagnitude keeps sums and the arithmetic of a chart's axis finite.
const maxMagnitude = 1e100

// Number reads a cell as a number. Text counts if it spells one.
func Number(cell any) (float64, bool) {
	var n float64
	switch v := cell.(type) {
	case float64:
		n = v
	case int64:
		n = float64(v)
	case int:
		n = float64(v)
	case json.Number:
		return Number(string(v))
	case string:
		parsed, err := strconv.ParseFloat(strings.TrimSpace(v), 64)
		if err != nil {
			return 0, false
		}
		n = parsed
	default:
		return 0, false
	}
	return n, math.Abs(n) <= maxMagnitude
}

// Settled returns v, or zero if v is only the error of binary arithmetic.
// Such an error, as 0.1 + 0.2 - 0.3 leaves, is a tiny number with few significant bits.
func Settled(v float64) float64 {
	if math.Abs(v) < 1e-6 && bits.TrailingZeros64(math.Float64bits(v)) >= 24 {
		return 0
	}
	return v
}

// maxDecimals is the most that a number is taken to have been written with. One with more comes from a division.
const maxDecimals = 6

// Decimals returns how many decimals show values as they are. Quotients get enough to tell them from each other.
func Decimals(values ...float64) int {
	decimals := 0
	for _, v := range values {
		decimals = max(decimals, decimalsOf(math.Abs(Settled(v))))
	}
	sorted := slices.Sorted(slices.Values(values))
	for i := 1; i < len(sorted); i++ {
		lookAlike := func(decimals int) bool { return digits(sorted[i], decimals) == digits(sorted[i-1], decimals) }
		for decimals < maxDecimals && lookAlike(decimals) && !lookAlike(maxDecimals) {
			decimals++
		}
	}
	return decimals
}

// decimalsOf is Decimals for one value that is not negative.
func decimalsOf(size float64) int {
	noise := min(size*5e-13+min(1e-10, size*1e-6), 1e-3)
	for decimals := 0; decimals <= maxDecimals; decimals++ {
		rounded := digits(size, decimals) / math.Pow10(decimals)
		if math.Abs(rounded-size) <= noise || math.IsNaN(rounded-size) {
			return decimals
		}
	}
	// A quotient gets four significant digits and at least two decimals, and more while it would look like a whole number.
	decimals := min(max(2, 3-int(math.Floor(math.Log10(size)))), 20)
	for decimals < maxDecimals && math.Mod(digits(size, decimals), math.Pow10(decimals)) == 0 {
		decimals++
	}
	return decimals
}

// digits rounds v and drops its point: 1.237 with two decimals gives 124.
func digits(v float64, decimals int) float64 { return math.Round(v * math.Pow10(decimals)) }

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	yearName  = regexp.MustCompile(`(^|\PL)(year|yr|fy)($|\PL)|jahr|연도|년도|^년$`)
	codeName  = regexp.MustCompile(`(^|\PL)(id|no|nr|zip|plz|sku|ean|isbn|phone|pin|ref)\.?$|\pL\PL(number|num)$|` +
		`^(order|invoice|account|ticket)$|(code|nummer|nr\.?|postleitzahl|번호|코드|#)$`)
)

// IsLabel reports whether a column's whole numbers name things, as years, postcodes and order numbers do, and count nothing.
func IsLabel(column string, rows [][]any, at int) bool {
	allYears := true
	for _, row := range rows {
		v, ok := Number(row[at])
		if !ok {
			continue
		}
		if v != math.Trunc(v) {
			return false
		}
		allYears = allYears && v >= 1800 && v <= 2200
	}
	name := strings.ToLower(wordStart.ReplaceAllString(column, "$1 $2"))
	return allYears && yearName.MatchString(name) || codeName.MatchString(name)
}
