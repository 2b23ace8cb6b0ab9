package chart

import (
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"
)

// Settled is v, or zero for what is left when amounts cancel in binary: a tiny number with few bits, as 0.1 + 0.2 - 0.3 gives.
func Settled(v float64) float64 {
	if math.Abs(v) < 1e-6 && bits.TrailingZeros64(math.Float64bits(v)) >= 24 {
		return 0
	}
	return v
}

var german = strings.NewReplacer(",", ".", ".", ",", "M", " Mio.", "B", " Mrd.", "G", " Mrd.", "T", " Bio.")

// Localised rewrites a number from the English way to that of a language.
func Localised(language, number string) string {
	if language == "de" {
		return german.Replace(number)
	}
	return number
}

// maxDecimals is the most that a number is taken to have been written with. One with more comes from a division.
const maxDecimals = 6

// Decimals is how many decimals show values as they are. Quotients get enough to tell them apart, and from whole numbers.
func Decimals(values ...float64) (decimals int) {
	round := func(v float64, decimals int) float64 { return math.Round(v * math.Pow10(decimals)) }
	for _, v := range values {
		size, own := math.Abs(Settled(v)), 0
		noise := min(size*5e-13+min(1e-10, size*1e-6), 1e-3)
		for own <= maxDecimals && math.Abs(round(size, own)/math.Pow10(own)-size) > noise {
			own++
		}
		if own > maxDecimals {
			own = min(max(2, 3-int(math.Floor(math.Log10(size)))), 20)
			for own < maxDecimals && math.Mod(round(size, own), math.Pow10(own)) == 0 {
				own++
			}
		}
		decimals = max(decimals, own)
	}
	sorted := slices.Sorted(slices.Values(values))
	for i := 1; i < len(sorted); i++ {
		for decimals < maxDecimals && round(sorted[i], decimals) == round(sorted[i-1], decimals) && round(sorted[i], maxDecimals) != round(sorted[i-1], maxDecimals) {
			decimals++
		}
	}
	return decimals
}

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	yearName  = regexp.MustCompile(`(^|\PL)(year|yr|fy)($|\PL)|jahr|연도|년도|^년$`)
	codeName  = regexp.MustCompile(`(^|\PL)(id|no|nr|zip|plz|sku|ean|isbn|phone|pin|ref)\.?$|\pL\PL(number|num)$|^(order|invoice|account|ticket)$|` +
		`(code|nummer|nr\.?|postleitzahl|번호|코드|#)$`)
)

// IsLabel reports whether a column's whole numbers name things, as years, postcodes and order numbers do, and count nothing.
func IsLabel(column string, rows [][]any, at int) bool {
	years := true
	for _, row := range rows {
		if v, ok := Number(row[at]); ok && v != math.Trunc(v) {
			return false
		} else if ok {
			years = years && v >= 1800 && v <= 2200
		}
	}
	name := strings.ToLower(wordStart.ReplaceAllString(column, "$1 $2"))
	return years && yearName.MatchString(name) || codeName.MatchString(name)
}
