package figure

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/figure/citation"
)

// This file tells a citation that comes a few words after its figure from one that stands in place of a figure.

// Strip returns an answer without its citations, and with a gap just where Trace reports one.
func (l *Ledger) Strip(ctx context.Context, answer string, cited ...*Source) string {
	if citation.HasDetached(answer) {
		l.tracing(ctx, cited, func(t *tracer) { answer = citation.Settle(answer, t.roleOf) })
	}
	return citation.Strip(answer)
}

// justUnit is what may stand between a figure and its own citation: emphasis, and one word for what is counted.
var justUnit = regexp.MustCompile(`^[*_]*\pL*[*_]*(?:[ \x{a0}]\pL+)?[*_\x{a0}]*$`)

// roleOf goes by a citation's value. It belongs to an earlier figure of its sentence only if it works out to that.
func (t *tracer) roleOf(before, expression string) citation.Role {
	text := lastSentence(before)
	found := numbers(text)
	if len(found) == 0 {
		return citation.Unknown
	}
	// Within JSON, the quotes of an expression are escaped.
	p := t.prove(strings.ReplaceAll(expression, `\"`, `"`))
	if p == nil {
		return citation.Unknown
	}
	s := newSentence(claim{text: text, numbers: found}, t.today)
	isGiven := func(n number) bool {
		st := s.statement(n)
		return p.gives(st.number) || p.passes(st)
	}
	isSpelled := func(w word) bool { return p.value > 0 && float64(smallNumbers[w.text]) == p.value }
	if slices.ContainsFunc(found, isGiven) || slices.ContainsFunc(s.words, isSpelled) {
		return citation.OfEarlierFigure
	}
	// Right after a figure, a citation with another value shows that figure to be wrong.
	if last, hasFigure := lo.Last(figuresIn(text)); hasFigure {
		rest := text[last.end:]
		if rest == "" || justUnit.MatchString(rest) && !citation.AwaitsValue(rest) {
			return citation.OfEarlierFigure
		}
	}
	return citation.InPlaceOfFigure
}

// lastSentence is the sentence in which a text ends, or which has just ended.
func lastSentence(text string) string {
	const longSentence = 400
	text = strings.ToValidUTF8(text[max(0, len(text)-longSentence):], "")
	text = text[strings.LastIndexByte(text, '\n')+1:]
	last, _, _ := lo.FindLastIndexOf(sentencesIn(text), func(at span) bool { return at.end > at.start })
	return text[last.start:]
}
