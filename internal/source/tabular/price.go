package tabular

import (
	"regexp"
	"slices"
	"strings"

	iso4217 "golang.org/x/text/currency"
)

var (
	// money is the unit of an amount, or none. Any other unit may scale its number, as in 1.2 M.
	money = regexp.MustCompile(`^(` + currencySign + `|[円元]|S?Fr\.|Rs\.|kr\.?|zł|Kč)?$`)
	// inThousands is an amount whose currency says that its one mark is no decimal mark.
	inThousands = regexp.MustCompile(`^-?[$£] ?\d+,|[₩￦원¥￥円]|KRW|JPY|^(USD|GBP) ?\d+,`)
	// outerCode may be a currency's code, before or after an amount.
	outerCode = regexp.MustCompile(`^[A-Z]{3} ?| ?[A-Z]{3}$`)
	// signedPrice is an amount with a currency's sign before or after it.
	signedPrice = regexp.MustCompile(`^(\p{Sc} ?[\d.,]+|[\d.,]+ ?\p{Sc})`)
)

// Amount reads a number or a sum of money that stands alone. With no column to tell its decimal mark, it must have only one reading.
func Amount(text string) (float64, bool) {
	text = barePrice(tidyText.Replace(text))
	if !hasDigit(text) || strings.ContainsAny(text, "(¢") {
		return 0, false
	}
	numbers := parseNumbers(text)
	readings := slices.DeleteFunc(numbers[:], func(n number) bool { return !n.ok || n.code || !money.MatchString(n.unit) })
	switch {
	case len(readings) == 0:
		return 0, false
	case len(readings) == 1 || readings[0].value == readings[1].value:
		return readings[0].value, true
	case !inThousands.MatchString(text):
		return 0, false
	case strings.Contains(text, ","):
		return readings[0].value, true
	}
	return readings[1].value, true
}

// barePrice drops what a shop adds to a price: a footnote's mark, a code beside the currency's sign, and a copy for screen readers.
func barePrice(text string) string {
	text = strings.TrimRight(text, "*†‡ ")
	first := signedPrice.FindString(text)
	if strings.ReplaceAll(text, " ", "") == strings.ReplaceAll(first+first, " ", "") {
		return first
	}
	code := outerCode.FindString(text)
	_, err := iso4217.ParseISO(strings.TrimSpace(code))
	if err != nil || !strings.ContainsAny(text, "$€£¥₩₹") {
		return text
	}
	return strings.TrimRight(strings.Replace(text, code, "", 1), "*†‡ ")
}
