package citation

import "regexp"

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
