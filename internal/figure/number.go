package figure

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
)

// reading is one value that a number's digits may stand for, with half the worth of its last digit.
type reading struct{ value, slack float64 }

// number is a number as someone wrote it.
type number struct {
	// Its place in the text takes in its sign, currency and scale.
	span
	// readings are without sign and scale. 1.234 has two.
	readings []reading
	// scale is 1 unless a word such as million follows.
	scale float64
	// sign is 1 or -1 if one is written.
	sign           int
	percent, money bool
	// bare says that it is whole, and has no sign, separator, scale or currency.
	bare bool
	// isCited says that a citation follows it, and onlyCited that it would be no figure without one, as in "27일".
	isCited, onlyCited bool
}

// span is a place in a text.
type span struct{ start, end int }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

// size is the number's value without its sign, by its first reading.
func (n number) size() float64 { return n.readings[0].value * n.scale }

// sizeAs is the size by the reading that gives a value, or else by the first.
func (n number) sizeAs(value float64) float64 {
	fitting, _ := lo.Find(n.readings, func(r reading) bool { return number{readings: []reading{r}, scale: n.scale}.equals(value) })
	return cmp.Or(fitting.value*n.scale, n.size())
}

// equals reports whether the number is a value, or that value rounded. It looks at no sign.
func (n number) equals(value float64) bool {
	value = math.Abs(value)
	for _, r := range n.readings {
		if math.Abs(value-r.value*n.scale) <= r.slack*n.scale*1.000001 {
			return true
		}
	}
	return false
}

// isExactly reports whether the number is a value digit for digit.
func (n number) isExactly(value float64) bool {
	return slices.ContainsFunc(n.readings, func(r reading) bool { return r.value*n.scale == math.Abs(value) })
}

// digits counts the digits from the first to the last that is not zero.
func (n number) digits() int {
	written := strconv.FormatFloat(n.readings[0].value, 'f', -1, 64)
	return len(strings.Trim(strings.Replace(written, ".", "", 1), "0"))
}

// isRound reports whether the number is one that people choose for a target or a bound.
func (n number) isRound() bool { return n.digits() <= 2 }

// loosened reads the zeros at the end of a whole number as rounding. Unless its sentence calls the number
// approximate, that takes two zeros after three other digits. "Nearly 70,000" may be further off than "70,000".
func (n number) loosened(approximate bool) number {
	n.readings = slices.Clone(n.readings)
	for i, r := range n.readings {
		step := 1.0
		for r.slack >= .5 && r.value >= 100*step && math.Mod(r.value, 10*step) == 0 {
			step *= 10
		}
		for !approximate && step > 1 && r.value < 100*step {
			step /= 10
		}
		if step >= 100 || approximate && step > 1 {
			n.readings[i].slack = lo.Ternary(approximate, min(step, max(step/2, r.value/50)), step/2)
		}
	}
	return n
}

var scales = map[string]float64{
	"k": 1e3, "thousand": 1e3, "thousands": 1e3, "tsd": 1e3, "tausend": 1e3, "teur": 1e3, "천": 1e3, "만": 1e4, "십만": 1e5,
	"m": 1e6, "mn": 1e6, "mm": 1e6, "million": 1e6, "millions": 1e6, "millionen": 1e6, "mio": 1e6, "백만": 1e6, "천만": 1e7, "억": 1e8,
	"b": 1e9, "bn": 1e9, "billion": 1e9, "billions": 1e9, "mrd": 1e9, "milliarde": 1e9, "milliarden": 1e9, "십억": 1e9, "백억": 1e10, "천억": 1e11,
	"trillion": 1e12, "tn": 1e12, "bio": 1e12, "billionen": 1e12, "조": 1e12,
}

const (
	digitsForm = `\d{1,3}(?:[\x{a0}\x{202f}\x{2009}'’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*`
	koreanForm = `[십백천]?[만억조]|천`
	// minus also has the dashes that typesetters use.
	minus = "-−–"
)

var (
	digits = regexp.MustCompile(digitsForm)
	// suffix is a scale or a percent sign. A single letter must touch its number.
	suffix = regexp.MustCompile(`^(?:(?i:([kmb]|mm)\b|[ \x{a0}]?(thousand|tausend|million(?:en|s)?|billion(?:en|s)?|trillion|milliarden?|bn|mn|tn|teur)\b|[ \x{a0}]?(tsd|mio|mrd|bio)\b\.?)| ?(` +
		koreanForm + `)|[ \x{a0}\x{202f}]?(%(?:p\b|포인트)?|(?i:percent(?:age points?)?|per cent|prozent(?:punkten?)?|pp\b)|퍼센트))`)
	// koreanRest continues a number such as 1억 2,000만 500.
	koreanRest = regexp.MustCompile(`^ ?(\d[\d,]{0,4})(` + koreanForm + `|( ?(?:[원명건개]|파운드|달러|유로)))`)
	currency   = regexp.MustCompile(`(?:[$€£¥₩]|USD|EUR|GBP|CHF|KRW) {0,3}$`)
	money      = regexp.MustCompile(`^[ \x{a0}]?(?:[$€£¥₩원]|파운드|달러|유로|(?:USD|EUR|GBP|CHF|KRW|Euro|Pfund|[Dd]ollars?|euros?)\b)`)
)

// numbers finds the numbers of a text, dates and the like among them.
func numbers(text string) (found []number) {
	done := 0
	for _, at := range digits.FindAllStringIndex(text, -1) {
		n := number{span: span{at[0], at[1]}, scale: 1, readings: readings(text[at[0]:at[1]])}
		if at[0] < done || n.readings == nil {
			continue
		}
		n.bare = strings.Trim(text[n.start:n.end], "0123456789") == ""
		n.readSuffix(text)
		n.readPrefix(text, done)
		// Without a currency, m and mm may be metres and millimetres.
		if unit := text[at[1]:n.end]; !n.money && (unit == "m" || unit == "mm") {
			n.readings = append(n.readings, reading{n.readings[0].value / n.scale, n.readings[0].slack / n.scale})
		}
		found = append(found, n)
		done = n.end
	}
	return found
}

func (n *number) readSuffix(text string) {
	ahead := func() string { return text[n.end:min(len(text), n.end+24)] }
	if m := suffix.FindStringSubmatch(ahead()); m != nil {
		n.end += len(m[0])
		n.bare = false
		n.percent = m[5] != ""
		n.scale = cmp.Or(scales[strings.ToLower(m[1]+m[2]+m[3]+m[4])], 1)
		for korean := m[4] != ""; korean; {
			rest := koreanRest.FindStringSubmatch(ahead())
			if rest == nil {
				break
			}
			unit, more := cmp.Or(scales[rest[2]], 1), readings(rest[1])
			if more == nil || unit*more[0].value >= n.scale {
				break
			}
			n.readings = []reading{{n.readings[0].value*n.scale/unit + more[0].value, .5}}
			n.end += len(rest[0]) - len(rest[3])
			n.scale = unit
			korean = unit > 1
		}
	}
	// A currency before another number belongs to that.
	if unit := money.FindString(ahead()); unit != "" && !startsWithDigit(text[n.end+len(unit):]) {
		n.end += len(unit)
		n.money = true
		n.bare = false
	}
}

// readPrefix looks back as far as limit.
func (n *number) readPrefix(text string, limit int) {
	behind := func() string { return text[max(limit, n.start-8):n.start] }
	sign := func() {
		last, size := utf8.DecodeLastRuneInString(behind())
		before, _ := utf8.DecodeLastRuneInString(text[:n.start-size])
		if strings.ContainsRune(minus+"+▲▼↑↓", last) && !isWordy(before) && before != '%' {
			n.start -= size
			n.sign = lo.Ternary(last == '+' || last == '▲' || last == '↑', 1, -1)
			n.bare = false
		}
	}
	if arrow := strings.TrimSuffix(behind(), " "); hasSuffix(arrow, "▲", "▼", "↑", "↓") && len(arrow) < len(behind()) {
		n.start--
	}
	sign()
	if unit := currency.FindString(behind()); unit != "" {
		n.start -= len(unit)
		n.money = true
		n.bare = false
		// $400,103K is English throughout, so its comma is no decimal mark.
		if strings.Contains(unit, "$") && hasSuffix(text[:n.end], "K", "M", "B") {
			n.readings = n.readings[:1]
		}
		sign()
	}
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// readings gives what digits mean with a point and with a comma as the decimal mark, as far as their groups allow.
func readings(written string) (all []reading) {
	written = strings.Map(func(r rune) rune {
		if r == '\'' || r > unicode.MaxASCII {
			return -1
		}
		return r
	}, written)
	for _, marks := range []struct{ decimal, group string }{{".", ","}, {",", "."}} {
		whole, fraction, _ := strings.Cut(written, marks.decimal)
		groups := strings.Split(whole, marks.group)
		isOdd := func(group string) bool { return len(group) != 3 }
		uneven := len(groups) > 1 && (len(groups[0]) > 3 || groups[0][0] == '0' || slices.ContainsFunc(groups[1:], isOdd))
		value, err := strconv.ParseFloat(strings.Join(groups, "")+"."+fraction, 64)
		r := reading{value, .5 * math.Pow10(-len(fraction))}
		if err == nil && !uneven && !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	return all
}
