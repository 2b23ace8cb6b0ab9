package figure

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/figure/citation"
)

// claim is a sentence of an answer. For a cell of a table or a field of JSON, it is the names of that followed by its value.
type claim struct {
	text    string
	numbers []number
	// citations have their places in the text.
	citations []citation.Citation
	// heading is the nearest one above, and before is the sentence before.
	heading, before string
	// line is the line in which the claim stands. shift leads from a place in the text to that place in the line.
	line  string
	shift int
}

// lead is the text just before a figure.
func (c claim) lead(n number) string {
	const length = 24
	end := min(len(c.line), max(0, n.start+c.shift))
	return strings.ToValidUTF8(c.line[max(0, end-length):end], "")
}

// claimsOf yields the claims of an answer, which is Markdown or JSON, and may have citations.
func claimsOf(answer string) iter.Seq[claim] {
	return func(yield func(claim) bool) {
		value, isJSON := asJSON(answer)
		if !isJSON {
			value, isJSON = asJSON(citation.Strip(answer))
		}
		if isJSON {
			fieldClaims(value, "", yield)
		} else {
			proseClaims(answer, "", yield)
		}
	}
}

func asJSON(answer string) (gjson.Result, bool) {
	inner := strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(answer), "`"), "json"))
	value := gjson.Parse(inner)
	return value, value.Type == gjson.JSON && apperr.Nesting("", inner) == nil && gjson.Valid(inner)
}

// fieldClaims reports whether yield wants more. names are the keys that lead to the value, and the short texts beside it.
func fieldClaims(value gjson.Result, names string, yield func(claim) bool) bool {
	switch value.Type {
	case gjson.String:
		return proseClaims(value.Str, names, yield)
	case gjson.Number:
		text := strconv.FormatFloat(value.Num, 'f', -1, 64)
		c := line{text: text}.claim(span{0, len(text)}, names)
		for i := range c.numbers {
			c.numbers[i].readings = c.numbers[i].readings[:1]
		}
		return yield(c)
	case gjson.JSON:
		for _, member := range value.ForEach {
			isName := member.Type == gjson.String && len(member.Str) <= maxLabel && strings.Count(member.Str, " ") < 6
			if value.IsObject() && isName && len(names) < 4*maxLabel {
				names += " " + member.Str
			}
		}
		for key, member := range value.ForEach {
			if !fieldClaims(member, names+" "+firstLetters(key.Str, maxHeader), yield) {
				return false
			}
		}
	}
	return true
}

// line is a line of an answer, with its citations taken out.
type line struct {
	text      string
	citations []citation.Citation
}

// inPercent marks the name of a column or a field whose numbers are percentages.
var inPercent = regexp.MustCompile(`(?i)(?:%|percent|pct|prozent)\W*$`)

// claim makes a claim of a part of the line. names go before it.
func (l line) claim(part span, names string) claim {
	prefix := lo.Ternary(names == "", "", names+": ")
	c := claim{text: prefix + l.text[part.start:part.end], line: l.text, shift: part.start - len(prefix)}
	for _, n := range figuresIn(l.text[part.start:part.end]) {
		n.span = span{n.start + len(prefix), n.end + len(prefix)}
		if !n.money && inPercent.MatchString(names) {
			n.percent = true
			n.bare = false
		}
		c.numbers = append(c.numbers, n)
	}
	for _, cited := range l.citations {
		if cited.At > part.start && cited.At <= part.end {
			cited.At -= c.shift
			c.citations = append(c.citations, cited)
			if !cited.IsGap {
				c.noteCited(span{max(len(prefix), cited.At-nearCitation), cited.At})
			}
		}
	}
	return c
}

// nearCitation is how many bytes before a citation its number may begin.
const nearCitation = 24

// noteCited marks the last number before a citation, and makes a figure of it if it is none yet.
func (c *claim) noteCited(before span) {
	last, at, follows := lo.FindLastIndexOf(c.numbers, func(n number) bool { return n.end <= before.end })
	if follows && !last.isCited {
		c.numbers[at].isCited = true
		return
	}
	n, found := lo.Last(numbers(c.text[before.start:before.end]))
	n.span = span{n.start + before.start, n.end + before.start}
	isWhole := n.start > before.start || before.start == 0
	if found && isWhole && !slices.ContainsFunc(c.numbers, func(other number) bool { return other.overlaps(n.span) }) {
		n.isCited, n.onlyCited = true, true
		c.numbers = append(c.numbers, n)
		slices.SortFunc(c.numbers, func(a, b number) int { return a.start - b.start })
	}
}

// heading is a line that says what those below it are about.
var heading = regexp.MustCompile(`^\s*(?:#+ .{1,80}|(?:[-*] )?\*\*[^*]{1,80}\*\*:?|.{1,80}:)\s*$`)

// proseClaims reports whether yield wants more.
func proseClaims(text, title string, yield func(claim) bool) bool {
	var header []string
	var before string
	for written := range strings.Lines(citation.OnOneLine(text)) {
		var l line
		l.text, l.citations = citation.Split(written)
		if heading.MatchString(l.text) {
			title = l.text
		}
		var claims []claim
		if cells := cellsOf(l.text); cells != nil {
			if header == nil {
				header = lo.Map(cells, func(at span, _ int) string { return firstLetters(l.text[at.start:at.end], maxHeader) })
			}
			claims = l.cellClaims(cells, header)
			before = ""
		} else {
			header = nil
			for _, sentence := range sentencesIn(l.text) {
				c := l.claim(sentence, "")
				c.before = before
				before = lo.CoalesceOrEmpty(strings.TrimSpace(c.text), before)
				claims = append(claims, c)
			}
		}
		for _, c := range claims {
			c.heading = title
			if !yield(c) {
				return false
			}
		}
	}
	return true
}

// rankHeader heads a column that only numbers the rows.
var rankHeader = regexp.MustCompile(`(?i)^\W*(?:#|no|nr|rank|rang|platz|순위|번호)\W*$`)

func (l line) cellClaims(cells []span, header []string) (claims []claim) {
	texts := lo.Map(cells, func(at span, _ int) string { return strings.Trim(l.text[at.start:at.end], "*") })
	labels := firstLetters(strings.Join(lo.Reject(texts, func(text string, _ int) bool { return isQuantity(text) }), " "), maxHeader)
	for i, at := range cells {
		name := lo.NthOrEmpty(header, i)
		if strings.ContainsAny(texts[i], "0123456789"+citation.Gap) && !rankHeader.MatchString(name) {
			claims = append(claims, l.claim(at, lo.Ternary(isQuantity(texts[i]), labels, texts[0])+" "+name))
		}
	}
	return claims
}

func sentencesIn(line string) (sentences []span) {
	from := 0
	for _, end := range sentenceEnd.FindAllStringIndex(line, -1) {
		// "1. West" and "30. Dezember" end no sentence.
		if line[end[0]] != '.' || !endsWithOrdinal(line[from:end[0]], line[end[0]+1:]) {
			sentences = append(sentences, span{from, end[0] + 1})
			from = end[0] + 1
		}
	}
	return append(sentences, span{from, len(line)})
}

var (
	shortNumber = regexp.MustCompile(`(?:^|[ –-])\d\d?$`)
	startsMonth = regexp.MustCompile(`^\s+` + monthForm)
	// abbreviation ends in a point that ends no sentence.
	abbreviation = regexp.MustCompile(`\b(?:vs|ca|ggü|bzw|inkl|Nr|No|Mio|Mrd|Tsd)$`)
)

func endsWithOrdinal(text, rest string) bool {
	end := text[max(0, len(text)-8):]
	isListNumber := strings.Trim(text, "0123456789 #*>-") == ""
	return abbreviation.MatchString(end) || shortNumber.MatchString(end) && (isListNumber || startsMonth.MatchString(firstLetters(rest, 16)))
}
