package figure

import (
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const monthNames = `jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?|sep(?:t(?:ember)?)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?`

var (
	// notFigures are addresses, dates, times, versions, list numbers, places in a ranking or a document, and spans of time.
	notFigures = regexp.MustCompile(`(?im)https?://\S+|\]\([^)\s]*\)|\b\d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)?\b|\b\d{1,4}/\d\d?/\d{1,4}\b|\b(?:0?[1-9]|1[0-2])/(?:[0-3]?\d|\d{4})\b|\b[0-3]?\d/(?:0?[1-9]|1[0-2])\b` +
		`|\b(?:[qh]\d|fy ?\d+|20\d\d)/\d\d\b|['’]\d\d\b|(?:^|[^\d$€£.,])(?:\d\d?\.? ?[–-] ?)?[0-3]?\d\.(?:0[1-9]|1[0-2])\.(?:\d{4}\b|$|[^\d])|\b\d\d? ?[~–-] ?\d\d? ?[일시월]|^#+ \d+(?:\.\d+)+` +
		`|\b(?:mon|tue|wed|thu|fri|sat|sun|mo|di|mi|do|fr|sa|so)(?:\pL*(?:day|tag|woch))?\.?,? [0-3]?\d\.?\W*$|\b(?:mon|tue|wed|thu|fri|sat|sun) [0-3]?\d(?:[^\d.,%]|$)|\d+['’]s\b|\b[0-3]?\d\.(?:0?[1-9]|1[0-2])\.[:,)]` +
		`|\b(?:in|within|the|every|kommenden|binnen|innerhalb von|alle) \d+ (?:hour|day|week|month|year|stunde|tag|woche|monat|jahr)` +
		`|\b(?:0?[1-9]|[12]\d|3[01])\.(?:0?[1-9]|1[0-2])\.(?:\d{4}\b|\d\d\b| ?[–-]| bis)|\b(?:am|vom|bis|zum|ab|seit) \d\d?\.(?:\d\d?\.)?|\b\d{4}\. ?\d\d?\. ?\d\d?\b` +
		`|\b(?:` + monthNames + `)\.? (?:[0-2]?\d|3[01])(?:st|nd|rd|th)?(?: ?(?:[–-]|to|and|through) ?\d\d?)?(?:$|[^\d.,%]|[.,](?:\D|$))` +
		`|(?:^|[^\d.,])(?:\d\d?\.? ?(?:[–-]|to|bis) ?)?\d\d?(?:\.|st|nd|rd|th)?,?[ -](?:of )?(?:` + monthNames + `)\b` +
		`|\b\d\d?:\d\d(?::\d\d)?|\b\d\d?(?:\.\d\d)? ?(?:[ap]\.?m\b|uhr\b)|\b\d{1,4} ?(?:년|개월|월|일|시간|시|분기|분|주차|주|위|번째|쪽)|\b\d+(?:st|nd|rd|th)\b` +
		`|\b(?:v|version |버전 )\d+(?:\.\d+)*|^[\s>#*|]*\d{1,3}[.)](?:\s|\*)|#\d+|\[\d{1,3}\]` +
		`|(?:\b(?:top|bottom|page|seite|step|schritt|week|kw|no\.|nr\.|id|rank|platz)|상위|하위) ?\d+(?:/\d+)?\b` +
		`|\b(?:last|past|next|previous|prior|preceding|letzten|nächsten|vergangenen) \d{1,3}[- ](?:\w+ )?(?:day|week|month|year|hour|minute|quarter|tage|woche|monat|jahr|stunde)|\b\d+[- ](?:day|week|month|year|hour|tage|wochen)[- ]`)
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
		// Such as "30-minute" and "24-pack".
		joined, isJoined := strings.CutPrefix(text[n.end:], "-")
		next, _ := utf8.DecodeRuneInString(joined)
		inName = inName || n.bare && isJoined && unicode.IsLetter(next)
		if !inName && (!n.isYear() || n.isCountOf(text[n.end:])) && (len(skipped) == 0 || skipped[0][0] > first) {
			figures = append(figures, n)
		}
	}
	return figures
}

func (n number) isYear() bool {
	return n.bare && n.readings[0].value >= 1950 && n.readings[0].value <= 2080
}

var plural, counter = regexp.MustCompile(`^ \p{L}{3,}(?:s|en)\b`), regexp.MustCompile(`^ ?[건명개]`)

// isCountOf reports whether a number counts the thing that follows it. A year near ours does not, as in "2026 sales".
func (n number) isCountOf(after string) bool {
	after = after[:min(len(after), 40)]
	return counter.MatchString(after) || plural.MatchString(after) && math.Abs(n.readings[0].value-2025) > 10
}
