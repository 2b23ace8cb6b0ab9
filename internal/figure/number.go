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
)

// reading is one value that a number's digits may stand for, with half the worth of its last digit.
type reading struct{ value, slack float64 }

// number is a number as someone wrote it.
type number struct {
	// start and end are its place in the text, with its sign, currency and scale.
	start, end int
	// readings are without sign and scale. 1.234 has two.
	readings []reading
	// scale is 1 unless a word such as million follows.
	scale             float64
	negative, percent bool
	// bare says that it is whole, and has no sign, separator, scale or currency.
	bare bool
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
		koreanForm + `)|[ \x{a0}\x{202f}]?(%|(?i:percent|per cent|prozent|pp\b)|퍼센트))`)
	// koreanRest continues a number such as 1억 2,000만 500.
	koreanRest = regexp.MustCompile(`^ ?(\d[\d,]{0,4})(` + koreanForm + `|( ?[원명건개]))`)
	currency   = regexp.MustCompile(`(?:[$€£¥₩]|USD|EUR|KRW) {0,3}$`)
	money      = regexp.MustCompile(`^[ \x{a0}]?(?:[$€£¥₩원]|USD|EUR|KRW)`)
)

// numbers finds the numbers of a text, dates and the like among them.
func numbers(text string) (found []number) {
	done := 0
	for _, at := range digits.FindAllStringIndex(text, -1) {
		n := number{start: at[0], end: at[1], scale: 1, readings: readings(text[at[0]:at[1]])}
		if at[0] < done || n.readings == nil {
			continue
		}
		n.bare = strings.Trim(text[n.start:n.end], "0123456789") == ""
		n.readSuffix(text)
		n.readPrefix(text, done)
		found, done = append(found, n), n.end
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
	if unit := money.FindString(ahead()); unit != "" {
		n.end += len(unit)
		n.bare = false
	}
}

// readPrefix looks back as far as limit.
func (n *number) readPrefix(text string, limit int) {
	behind := func() string { return text[max(limit, n.start-8):n.start] }
	sign := func() {
		last, size := utf8.DecodeLastRuneInString(behind())
		before, _ := utf8.DecodeLastRuneInString(text[:n.start-size])
		if strings.ContainsRune(minus+"+", last) && !isWordy(before) && before != '%' {
			n.start -= size
			n.negative = last != '+'
			n.bare = false
		}
	}
	sign()
	if unit := currency.FindString(behind()); unit != "" {
		n.start -= len(unit)
		n.bare = false
		sign()
	}
}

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

const monthNames = `jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?|sep(?:t(?:ember)?)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?`

var (
	// notFigures are addresses, dates, times, versions, list numbers, places in a ranking or a document, and spans of time.
	notFigures = regexp.MustCompile(`(?im)https?://\S+|\]\([^)\s]*\)|\b\d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)?\b|\b\d{1,4}/\d\d?/\d{1,4}\b|\b(?:0?[1-9]|1[0-2])/(?:[0-3]?\d|\d{4})\b|\b[0-3]?\d/(?:0?[1-9]|1[0-2])\b` +
		`|\b(?:[qh]\d|fy ?\d+|20\d\d)/\d\d\b|['’]\d\d\b|(?:^|[^\d$€£.,])(?:\d\d?\.? ?[–-] ?)?[0-3]?\d\.(?:0[1-9]|1[0-2])\.(?:\d{4}\b|$|[^\d])|\b\d\d? ?[~–-] ?\d\d? ?[일시월]|^#+ \d+(?:\.\d+)+` +
		`|\b(?:in|within|the|every|kommenden|binnen|innerhalb von|alle) \d+ (?:hour|day|week|month|year|stunde|tag|woche|monat|jahr)` +
		`|\b(?:0?[1-9]|[12]\d|3[01])\.(?:0?[1-9]|1[0-2])\.(?:\d{4}\b|\d\d\b| ?[–-]| bis)|\b(?:am|vom|bis|zum|ab|seit) \d\d?\.(?:\d\d?\.)?|\b\d{4}\. ?\d\d?\. ?\d\d?\b` +
		`|\b(?:` + monthNames + `)\.? (?:[0-2]?\d|3[01])(?:st|nd|rd|th)?(?: ?(?:[–-]|to|and|through) ?\d\d?)?(?:$|[^\d.,%]|[.,](?:\D|$))` +
		`|(?:^|[^\d.,])(?:\d\d?\.? ?(?:[–-]|to|bis) ?)?\d\d?(?:\.|st|nd|rd|th)?,?[ -](?:of )?(?:` + monthNames + `)\b` +
		`|\b\d\d?:\d\d(?::\d\d)?|\b\d\d?(?:\.\d\d)? ?(?:[ap]\.?m\b|uhr\b)|\b\d{1,4} ?(?:년|개월|월|일|시간|시|분기|분|주차|주|위|번째|쪽)|\b\d+(?:st|nd|rd|th)\b` +
		`|\b(?:v|version |버전 )\d+(?:\.\d+)*|^[\s>#*|]*\d{1,3}[.)](?:\s|\*)|#\d+|\[\d{1,3}\]` +
		`|(?:\b(?:top|bottom|page|seite|step|schritt|week|kw|no\.|nr\.|id|rank|platz)|상위|하위) ?\d+(?:/\d+)?\b` +
		`|\b(?:last|past|next|previous|prior|letzten|nächsten|vergangenen) \d+\b|\b\d+[- ](?:day|week|month|year|hour|tage|wochen)[- ]`)
	threshold = regexp.MustCompile(`(?i)(?:over|above|under|below|than|least|most|über|unter|als|mindestens|[<>≤≥])\s*$`)
)

// figuresIn finds the numbers of a text that state a quantity.
func figuresIn(text string) (figures []number) {
	all := numbers(text)
	if len(all) == 0 {
		return nil
	}
	skipped := notFigures.FindAllStringIndex(text, -1)
	for _, n := range all {
		first := n.start + strings.IndexAny(text[n.start:n.end], "0123456789")
		for len(skipped) > 0 && skipped[0][1] <= first {
			skipped = skipped[1:]
		}
		before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[:n.start], "-_"))
		after, _ := utf8.DecodeRuneInString(text[n.end:])
		// Such as Q4, A-17 and 3D. Korean has no blank between a number and its words.
		inName := isWordy(before) && before <= unicode.MaxASCII && n.start == first && (unicode.IsLetter(before) || n.bare) || n.bare && after != 'x' && after <= unicode.MaxASCII && unicode.IsLetter(after)
		if !inName && (!n.isYear() || n.counts(text[n.end:])) && (len(skipped) == 0 || skipped[0][0] > first) {
			figures = append(figures, n)
		}
	}
	return figures
}

func (n number) isYear() bool {
	return n.bare && n.readings[0].value >= 1950 && n.readings[0].value <= 2080
}

var plural, counter = regexp.MustCompile(`^ \p{L}{3,}(?:s|en)\b`), regexp.MustCompile(`^ ?[건명개]`)

// counts reports whether what looks like a year counts the thing that follows. "2026 sales" is a year's.
func (n number) counts(after string) bool {
	after = after[:min(len(after), 40)]
	return counter.MatchString(after) || plural.MatchString(after) && math.Abs(n.readings[0].value-2025) > 10
}

// words are the stems of a text's words, so that "Regionen" finds "region" and "서울은" finds "서울".
func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordy(r) })
	for i, word := range all {
		switch letters := []rune(word); {
		case unicode.IsDigit(letters[0]):
			all[i] = strings.TrimLeft(strings.TrimRightFunc(word, unicode.IsLetter), "0")
		case unicode.Is(unicode.Hangul, letters[0]):
			all[i] = string(letters[:min(len(letters), 2)])
		case !strings.ContainsAny(word, "0123456789"):
			all[i] = strings.TrimSuffix(string(letters[:min(len(letters), 6)]), "s")
		}
	}
	return slices.DeleteFunc(all, func(word string) bool {
		return strings.Contains(" the of and in to for a wa i on by at from der die da und im von  ", " "+word+" ")
	})
}
