package figure

import (
	"regexp"
	"slices"
	"strings"
)

// statement is one figure with what its sentence says of it.
type statement struct {
	number
	*sentence
	// at is the index of its word.
	at     int
	clause clause
	// change has the direction of a figure that is a rise or a fall, and not a value.
	change cue
	// isWorkedOut says that its citation rests on several cells.
	isWorkedOut bool
}

func (s *sentence) statement(n number) *statement {
	at, _ := s.wordsAt(n.span)
	st := &statement{sentence: s, at: at, clause: s.clauses[s.words[at].clause]}
	st.number = n.loosened(cuesOfAll(s.between(at-3, at+2)).has(approximate) || strings.HasSuffix(s.text[:n.start], "~"))
	st.change = st.readChange()
	return st
}

// written is the figure as it stands in the answer.
func (st *statement) written() string { return strings.TrimSpace(st.text[st.start:st.end]) }

// wordBefore is the index of the word before the figure, past those such as "about" and "a".
func (st *statement) wordBefore() int {
	isAside := func(w word) bool {
		return w.cues.has(approximate) || w.is("a", "an", "just", "another", "further", "nur") || strings.HasSuffix(w.text, "ly")
	}
	i := st.at - 1
	for isAside(st.word(i)) {
		i--
	}
	return i
}

// isBaseline reports whether the figure is what another is compared with.
func (st *statement) isBaseline() bool {
	next := st.word(st.at + 1)
	isFollowed := next.start == st.end && next.cues.has(versusAfter) || strings.HasPrefix(strings.TrimSpace(st.text[st.end:]), "→")
	// In Korean, the time stands before the figure. One after it is that of the next.
	isEarlier := slices.ContainsFunc(st.words, func(w word) bool {
		return w.clause == st.word(st.at).clause && w.cues.has(earlier) && (w.start < st.start || !isKorean(w))
	})
	return isFollowed || st.clause.opener.has(versus) || isEarlier && st.change == 0
}

// looksBack reports whether the figure is said to be from an earlier report, or from an earlier time.
func (st *statement) looksBack() bool {
	namesReport := st.cues.has(report) && (st.cues.has(earlier|latest) || slices.ContainsFunc(st.dates, func(m mention) bool { return m.relative }))
	return namesReport || st.isBaseline() || cuesOfAll(st.between(st.at-4, st.at)).has(earlier)
}

// isWish reports whether the figure is a round one that is advised or aimed at, and so says nothing of the data.
func (st *statement) isWish() bool {
	isAimedAt := cuesOfAll(st.between(st.at-5, st.at+2)).has(goal) && st.clause.cues.has(goal)
	// A heading, or a label such as "Recommendation:", goes for all that follows it.
	label := firstLetters(st.line, 30)
	label = label[:strings.LastIndexByte(label, ':')+1]
	isAdvised := st.clause.cues.has(advises) || st.change == 0 && (cuesIn(st.heading)|cuesIn(label)).has(advises)
	isFact := st.word(st.wordBefore()).is("its", "their", "seine", "seinen", "ihre", "ihren")
	return st.isRound() && (isAimedAt || isAdvised && !isFact)
}

// bound is bounds or passes if the figure is given as a bound, as in "above $10,000", and else zero.
func (st *statement) bound() cue {
	before := st.wordBefore()
	if st.word(before).is("than", "als") {
		before--
	}
	cues := st.word(before).cues
	// One word may serve two figures, as in "over 50 in 1967 and 70 in 1999".
	if at := slices.IndexFunc(st.numbers, func(n number) bool { return n.span == st.span }); at > 0 && st.word(before).is("and", "und") {
		previous, _ := st.wordsAt(st.numbers[at-1].span)
		cues = st.word(previous - 1).cues
	}
	if next := st.between(st.at, st.at+3); slices.ContainsFunc(next, isKorean) {
		cues = cuesOfAll(next)
	}
	if strings.ContainsAny(st.text[max(0, st.start-4):st.start], "<>≤≥") && st.at > 0 {
		cues = bounds
	}
	return cues & (bounds | passes)
}

// isSmall reports whether the figure is a whole number below 10. People count such things, as in "3 regions", in ways that no check follows.
// The same goes for the length of a usual period, as in "the 30 days before".
func (st *statement) isSmall() bool {
	isPeriod := slices.Contains([]float64{12, 14, 24, 28, 30, 48, 52, 60, 90, 180, 365}, st.size()) && timeUnit.MatchString(st.word(st.at+1).text)
	return st.bare && (st.size() < 10 || isPeriod)
}

var timeUnit = regexp.MustCompile(`^(?:hour|day|week|month|stunde|tag|woche|monat)`)
