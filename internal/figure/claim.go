package figure

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
)

// claim is a sentence, a cell or a field of an answer, with the words around it that say what its numbers are about.
type claim struct {
	text, context string
	numbers       []number
}

func claimsOf(answer string) (claims []claim) {
	inner := strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(answer), "`"), "json"))
	if value := gjson.Parse(inner); value.Type == gjson.JSON && apperr.Nesting("", inner) == nil && gjson.Valid(inner) {
		return fieldClaims(value, "")
	}
	return proseClaims(answer, "")
}

func fieldClaims(value gjson.Result, context string) (claims []claim) {
	switch value.Type {
	case gjson.String:
		return proseClaims(value.Str, context)
	case gjson.Number:
		text := strconv.FormatFloat(value.Num, 'f', -1, 64)
		found := figuresIn(text)
		for i := range found {
			found[i].readings = found[i].readings[:1]
		}
		return []claim{{text, context, found}}
	case gjson.JSON:
		for _, member := range value.ForEach {
			if value.IsObject() && member.Type == gjson.String && len(member.Str) <= maxLabel && len(context) < 4*maxLabel {
				context += " " + member.Str
			}
		}
		for key, member := range value.ForEach {
			claims = append(claims, fieldClaims(member, context+" "+key.Str)...)
		}
	}
	return claims
}

// heading is a line that says what those below it are about.
var heading = regexp.MustCompile(`^\s*(?:#+ .{1,80}|(?:[-*] )?\*\*[^*]{1,80}\*\*:?|.{1,80}:)\s*$`)

func proseClaims(text, outer string) (claims []claim) {
	var header []string
	context := outer
	for line := range strings.Lines(text) {
		cells := cellsOf(line)
		if heading.MatchString(line) {
			context = outer + " " + line
		}
		if cells == nil {
			header = nil
			from := 0
			for _, end := range append(sentenceEnd.FindAllStringIndex(line, -1), []int{len(line) - 1}) {
				// "1. West" and "30. Dezember" end no sentence.
				if end[0] == len(line)-1 || line[end[0]] != '.' || !endsWithOrdinal(line[:end[0]]) {
					claims, from = append(claims, claim{line[from : end[0]+1], context, figuresIn(line[from : end[0]+1])}), end[0]+1
				}
			}
			continue
		}
		if header == nil {
			header = cells
		}
		labels := strings.Join(lo.Filter(cells, func(cell string, _ int) bool { return !isQuantity(cell) }), " ")
		for i, cell := range cells {
			claims = append(claims, claim{cell, context + " " + labels + " " + lo.NthOrEmpty(header, i), figuresIn(cell)})
		}
	}
	return claims
}

func endsWithOrdinal(text string) bool {
	rest := strings.TrimRight(text, "0123456789")
	return len(text)-len(rest) <= 2 && rest != text && (rest == "" || strings.HasSuffix(rest, " "))
}
