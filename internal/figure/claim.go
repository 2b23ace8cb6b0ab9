package figure

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

// claim is a sentence, a cell or a field of an answer, with the words around it that say what its numbers are about.
type claim struct {
	text, context string
	numbers       []number
}

// said is the set of a claim's words. A figure's own digits are not among them, since they name no row.
func (c claim) said() map[string]bool {
	around := []byte(c.text)
	for _, n := range c.numbers {
		copy(around[n.start:n.end], strings.Repeat(" ", n.end-n.start))
	}
	said := map[string]bool{}
	for _, word := range words(c.context + " " + string(around)) {
		said[word] = true
	}
	return said
}

// claimsOf yields the claims one at a time, since each has a copy of its context.
func claimsOf(answer string) iter.Seq[claim] {
	inner := strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(answer), "`"), "json"))
	value := gjson.Parse(inner)
	isJSON := value.Type == gjson.JSON && apperr.Nesting("", inner) == nil && gjson.Valid(inner)
	return func(yield func(claim) bool) {
		if isJSON {
			fieldClaims(value, "", yield)
		} else {
			proseClaims(answer, "", yield)
		}
	}
}

// fieldClaims reports whether yield wants more.
func fieldClaims(value gjson.Result, context string, yield func(claim) bool) bool {
	switch value.Type {
	case gjson.String:
		return proseClaims(value.Str, context, yield)
	case gjson.Number:
		text := strconv.FormatFloat(value.Num, 'f', -1, 64)
		found := figuresIn(text)
		for i := range found {
			found[i].readings = found[i].readings[:1]
		}
		return yield(claim{text, context, found})
	case gjson.JSON:
		for _, member := range value.ForEach {
			if value.IsObject() && member.Type == gjson.String && len(member.Str) <= maxLabel && len(context) < 4*maxLabel {
				context += " " + member.Str
			}
		}
		for key, member := range value.ForEach {
			if !fieldClaims(member, context+" "+tmpl.Shorten(key.Str, maxHeader), yield) {
				return false
			}
		}
	}
	return true
}

// heading is a line that says what those below it are about.
var heading = regexp.MustCompile(`^\s*(?:#+ .{1,80}|(?:[-*] )?\*\*[^*]{1,80}\*\*:?|.{1,80}:)\s*$`)

// proseClaims reports whether yield wants more.
func proseClaims(text, outer string, yield func(claim) bool) bool {
	var header []string
	context := outer
	for line := range strings.Lines(text) {
		if heading.MatchString(line) {
			context = outer + " " + line
		}
		cells := cellsOf(line)
		if cells == nil {
			header = nil
			if !sentenceClaims(line, context, yield) {
				return false
			}
			continue
		}
		if header == nil {
			header = cells
		}
		labels := strings.Join(lo.Filter(cells, func(cell string, _ int) bool { return !isQuantity(cell) }), " ")
		labels = tmpl.Shorten(labels, maxHeader)
		for i, cell := range cells {
			if !yield(claim{cell, context + " " + labels + " " + lo.NthOrEmpty(header, i), figuresIn(cell)}) {
				return false
			}
		}
	}
	return true
}

func sentenceClaims(line, context string, yield func(claim) bool) bool {
	from := 0
	for _, end := range append(sentenceEnd.FindAllStringIndex(line, -1), []int{len(line) - 1}) {
		// "1. West" and "30. Dezember" end no sentence.
		if end[0] < len(line)-1 && line[end[0]] == '.' && endsWithOrdinal(line[:end[0]]) {
			continue
		}
		sentence := line[from : end[0]+1]
		if !yield(claim{sentence, context, figuresIn(sentence)}) {
			return false
		}
		from = end[0] + 1
	}
	return true
}

func endsWithOrdinal(text string) bool {
	rest := strings.TrimRight(text, "0123456789")
	return len(text)-len(rest) <= 2 && rest != text && (rest == "" || strings.HasSuffix(rest, " "))
}
