package doctext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const currency = `(?:\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD)`

var (
	centsClass = regexp.MustCompile(`(?i)fraction|decimal|\bcents?\b|_cents?\b`)
	// thousands would continue a number across a blank.
	thousands = regexp.MustCompile(`^\d{3}(\D|$)`)
	// raisedPair is a number with two raised digits, and any currency before and after it.
	raisedPair  = regexp.MustCompile(`(` + currency + ` ?)?(\d[\d.,']*)\^(\d\d)\b( ?` + currency + `)?`)
	wholeNumber = regexp.MustCompile(`^\d+([.,']\d{3})*$`)
)

// raises reports whether an element is one that shops put cents in.
func raises(t html.Token) bool {
	namesCents := func(a html.Attribute) bool { return a.Key == "class" && centsClass.MatchString(a.Val) }
	return t.DataAtom == atom.Sup || slices.ContainsFunc(t.Attr, namesCents)
}

// gapBefore keeps the digits of two elements from reading as one number in bare text.
func (w *htmlWriter) gapBefore(words string) string {
	last, _ := utf8.DecodeLastRuneInString(w.out.String())
	first, _ := utf8.DecodeRuneInString(words)
	meet := w.bare && w.parted && unicode.IsDigit(last) && unicode.IsDigit(first)
	blank := w.gap == "" || w.gap == " " || w.oneValue && strings.TrimSpace(w.gap) == ""
	switch {
	case !meet || !blank:
	case w.raised:
		return "^"
	case w.gap == "" || thousands.MatchString(words):
		return " | "
	}
	return w.gap
}

// withCents writes $19^99 as $19.99. With no currency, the raised digits may be a power or a footnote.
func withCents(text string) string {
	if !strings.Contains(text, "^") {
		return text
	}
	return raisedPair.ReplaceAllStringFunc(text, func(price string) string {
		parts := raisedPair.FindStringSubmatch(price)
		before, whole, after := parts[1], parts[2], parts[4]
		if before+after == "" || !wholeNumber.MatchString(whole) {
			return price
		}
		return strings.Replace(price, "^", lo.Ternary(strings.Contains(whole, "."), ",", "."), 1)
	})
}
