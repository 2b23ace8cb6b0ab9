package citation

import (
	"regexp"
	"strings"
)

// Role is what a citation that stands apart is to its text.
type Role int

// The roles. Where it is Unknown, the words before the citation decide.
const (
	Unknown Role = iota
	// OfEarlierFigure is that of a citation which only comes a few words late.
	OfEarlierFigure
	// InPlaceOfFigure is that of a citation which leaves a gap.
	InPlaceOfFigure
)

// Settle rewrites each citation that stands apart, so that Split sees the role which roleOf gives it.
// roleOf is given the text since the last citation.
func Settle(text string, roleOf func(before, expression string) Role) string {
	var settled strings.Builder
	done := 0
	for _, at := range form.FindAllStringSubmatchIndex(text, -1) {
		expression := firstGroup(text, at)
		if !content.MatchString(expression) {
			continue
		}
		before, written := text[done:at[0]], text[at[0]:at[1]]
		done = at[1]
		role := Unknown
		if before != "" && standsApart(before, written) {
			role = roleOf(before, strings.TrimSpace(expression))
		}
		bare := strings.TrimLeft(written, " \t")
		switch role {
		case OfEarlierFigure:
			written = bare
		case InPlaceOfFigure:
			written = strings.TrimSuffix(written, bare) + Gap + bare
		}
		settled.WriteString(before + written)
	}
	return settled.String() + text[done:]
}

// HasDetached reports whether Settle has anything to ask about a text.
func HasDetached(text string) bool {
	found := false
	Settle(text, func(_, _ string) Role {
		found = true
		return Unknown
	})
	return found
}

// standsApart reports whether a citation is not joined to the text before it.
func standsApart(before, written string) bool {
	return written[0] == ' ' || strings.TrimRight(before, "$€£₩(|\n") != before
}

// AwaitsValue reports whether a text ends in a sign or a word that a value must follow.
func AwaitsValue(text string) bool { return awaitsValue.MatchString(text) }

// These match the end of the text before a citation.
var (
	// endsInFigure has a number just before its end, and hasFigure one anywhere in its last sentence.
	endsInFigure = regexp.MustCompile(`\d(?:[^.!?\n]|\. ?[^\p{Lu}\s]){0,24}\.?$`)
	hasFigure    = regexp.MustCompile(`\d(?:[^.!?\n|]|\. ?[^\p{Lu}\s])*$`)
	// endsInNumberWord has a number in words, and perhaps what that counts.
	endsInNumberWord = regexp.MustCompile(`(?i)(?:^|\PL)(?:no|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|both|twice|` +
		`keine|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|elf|zwölf|beide|두|세|네|다섯|여섯|일곱|여덟|아홉|열)(?: \pL+){0,2}$`)
	// awaitsValue ends in a sign or a word that a value must follow.
	awaitsValue = regexp.MustCompile(`(?i)(?:^|[:=|(,\p{Sc}\n은는이가]|\b(?:is|are|was|were|of|to|at|by|from|with|and|about|up|down|had|has|sold|made|took|rose|fell|grew|\pL{3,}ed|` +
		`ist|sind|war|waren|betrug|beträgt|hatte|erzielte|bei|auf|um|von|mit|und|rund))[ *_]*$`)
)

// readsName is an expression that gives a name or a date, and no number.
var readsName = regexp.MustCompile(`(?i)[._](?:name|title|label|region|country|city|store|product|category|channel|customer|status|day|date|month)\s*$`)

// hasSubject reports whether the text before a citation has what that stands for, so that nothing is missing without it.
func hasSubject(before, expression string) bool {
	const longSentence = 240
	before = before[max(0, len(before)-longSentence):]
	if endsInFigure.MatchString(before) {
		return true
	}
	if awaitsValue.MatchString(before) {
		return false
	}
	return hasFigure.MatchString(before) || endsInNumberWord.MatchString(before) || readsName.MatchString(expression)
}
