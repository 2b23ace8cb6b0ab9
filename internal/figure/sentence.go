package figure

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/samber/lo"
)

// sentence is a claim, taken apart into words and clauses.
type sentence struct {
	claim
	words   []word
	clauses []clause
	dates   []mention
	cues    cue
	// said has the stems of its words, and recalled also those of its heading and of the sentence before.
	said, recalled map[string]bool
	// datesBefore and cuesBefore are those of the sentence before.
	datesBefore []mention
	cuesBefore  cue
}

// clause is a part of a sentence, from a comma or a word such as "and" or "than" to the next.
type clause struct {
	// opener is the cue with which it begins: joins, adds or versus.
	opener    cue
	cues      cue
	hasFigure bool
}

func newSentence(c claim, today time.Time) *sentence {
	s := &sentence{claim: c, datesBefore: datesIn(c.before, today), cuesBefore: cuesIn(c.before)}
	// A figure is no part of a date, as in "im Januar 29 Kunden".
	blanked := []byte(c.text)
	for _, n := range c.numbers {
		copy(blanked[n.start:n.end], strings.Repeat("#", n.end-n.start))
	}
	s.dates = datesIn(string(blanked), today)
	from := 0
	for _, n := range c.numbers {
		s.addWords(span{from, n.start})
		figure := word{span: n.span, isFigure: true}
		if n.bare {
			figure.stem = stemOf(c.text[n.start:n.end])
		}
		s.words = append(s.words, figure)
		from = n.end
	}
	s.addWords(span{from, len(c.text)})
	s.findClauses()

	names := lo.FilterMap(s.words, func(w word, _ int) (string, bool) { return w.stem, !w.isFigure })
	s.said = lo.SliceToMap(names, func(stem string) (string, bool) { return stem, true })
	s.recalled = lo.SliceToMap(slices.Concat(names, stemsOf(c.heading), stemsOf(c.before)), func(stem string) (string, bool) { return stem, true })
	return s
}

// leadsUp is what follows the "von" of "von 80 auf 86".
var leadsUp = regexp.MustCompile(`^(?:[^,;]|,\d){1,60} auf \W*(?:\pL+ )?\d`)

func (s *sentence) addWords(part span) {
	for _, w := range wordsOf(s.text[part.start:part.end]) {
		w.span = span{w.start + part.start, w.end + part.start}
		w.cues = cuesOf(w.text)
		last := lo.LastOrEmpty(s.words)
		switch {
		case w.is("up") && last.is("make", "makes", "made", "making", "add", "adds", "added"), w.is("from") && last.stem == "rangin", w.is("from") && last.stem == "range":
			w.cues = 0
		case w.is("von") && leadsUp.MatchString(s.text[w.end:]):
			w.cues = versus
		case w.is("to") && last.is("up"):
			s.words[len(s.words)-1].cues = bounds
		}
		s.words = append(s.words, w)
		s.cues |= w.cues
	}
}

func (s *sentence) findClauses() {
	s.clauses = []clause{{}}
	for i := range s.words {
		w, last := &s.words[i], s.word(i-1)
		gap := s.text[last.end:w.start]
		inDate := slices.ContainsFunc(s.dates, func(m mention) bool { return m.start < w.start && w.start < m.end })
		current := &s.clauses[len(s.clauses)-1]
		opener := w.cues & (joins | adds | versus)
		switch {
		case strings.Contains(gap, "(") && w.isFigure && (last.isFigure || current.opener.has(versus) && !current.hasFigure):
			opener = versus
		case last.is("compared", "verglichen", "vergleich"), w.is("before") && last.stem == "day":
			opener = 0
		case hasSuffix(last.text, "했고", "었고", "았고", "였고", "이고", "하고", "졌고", "렸고", "랐고", "며", "지만", "으나", "는데"):
			opener |= joins
		}
		leadsOn := w.is("to", "auf") && (current.hasFigure || current.opener.has(versus)) && !last.is("compared")
		if !inDate && (opener != 0 || leadsOn || strings.ContainsAny(gap, ",;()—→")) {
			s.clauses = append(s.clauses, clause{opener: opener})
			current = &s.clauses[len(s.clauses)-1]
		}
		w.clause = len(s.clauses) - 1
		current.cues |= w.cues
		current.hasFigure = current.hasFigure || w.isFigure
	}
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// word returns the word at an index, or an empty one.
func (s *sentence) word(i int) word {
	if i < 0 || i >= len(s.words) {
		return word{clause: -1}
	}
	return s.words[i]
}

// wordsAt returns the indexes of the first and the last word at a place.
func (s *sentence) wordsAt(at span) (first, last int) {
	first = sort.Search(len(s.words), func(i int) bool { return s.words[i].end > at.start })
	last = sort.Search(len(s.words), func(i int) bool { return s.words[i].start >= at.end }) - 1
	return first, last
}

// between returns the words after one index and before another.
func (s *sentence) between(after, before int) []word {
	return lo.Slice(s.words, after+1, max(before, 0))
}

func cuesOfAll(words []word) (cues cue) {
	for _, w := range words {
		cues |= w.cues
	}
	return cues
}

func hasFigureWord(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.isFigure })
}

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
	i := st.at - 1
	for st.word(i).cues.has(approximate) || st.word(i).is("a", "an", "just", "only", "another", "further", "nur") || strings.HasSuffix(st.word(i).text, "ly") {
		i--
	}
	return i
}

// readChange finds the direction in "+5%", "up 5%", "rose by 5", "a fall of 5%", "5 more orders" and "5% 증가".
func (st *statement) readChange() cue {
	before := st.word(st.wordBefore())
	switch {
	case st.sign > 0:
		return rises
	case st.sign < 0:
		return lo.Ternary(st.percent || st.cues.has(changes), falls, 0)
	case before.is("by", "um"):
		return st.verb()
	case before.is("of", "von") && !before.cues.has(versus) && st.word(st.wordBefore()-1).cues.has(rises|falls):
		return oneWay(st.word(st.wordBefore() - 1).cues)
	case before.cues.has(rises|falls) && before.clause == st.word(st.at).clause && !isKorean(before):
		return oneWay(before.cues)
	case before.is("to", "auf", "at") && !st.word(st.at+1).is("mehr", "weniger", "more", "less"):
		return 0
	}
	next := st.at + 1
	// A Korean figure is followed by its counter and its particle.
	if joined := st.word(next); joined.start == st.end && isKorean(joined) {
		if hasSuffix(joined.text, "로", "에서", "까지", "보다") {
			return 0
		}
		next += lo.Ternary(joined.cues.has(direction), 0, 1)
	}
	if st.word(next+1).is("mehr", "weniger", "more", "fewer", "less") && !st.word(next).cues.has(direction) && !st.percent && st.word(next+1).clause == st.word(st.at).clause {
		next++
	}
	after := st.word(next)
	mayCompare := st.percent || after.cues.has(exceeds|trails) || isKorean(after)
	isApart := after.clause != st.word(st.at).clause && !after.is("behind", "ahead", "hinter") || st.word(next+1).is("from")
	if !mayCompare || isApart || !st.percent && after.is("über", "unter") && before.is("mit") {
		return 0
	}
	return oneWay(after.cues)
}

// splitVerbs are German verbs of change, by their first part.
var splitVerbs = map[string]cue{"legte": rises, "legten": rises, "zog": rises, "zogen": rises, "gab": falls, "gaben": falls, "brach": falls, "brachen": falls}

// verb is the direction of the verb that goes with the figure: one after it before any comma,
// as in "ging um 5 % auf 80 zurück", or else the last before it that no "and" parts from it.
func (st *statement) verb() cue {
	for i := st.at + 1; i < len(st.words) && !st.isPartedAt(i, ",;:("); i++ {
		if st.word(i).is("oben", "unten") {
			return lo.Ternary(st.word(i).is("oben"), rises, falls)
		}
		isOwn := st.word(i).clause == st.word(st.at).clause && i <= st.at+2 && st.word(i).cues.has(direction)
		if isOwn && st.word(st.wordBefore()).is("um") || st.word(i).is("zurück", "gestiegen", "gesunken", "gefallen", "gewachsen", "zurückgegangen", "zugelegt", "eingebrochen") {
			return oneWay(st.word(i).cues)
		}
	}
	// A comma parts it only from a clause with a verb of its own, and not from "…, also um 5 %".
	marks := lo.Ternary(st.word(st.at-3).clause == st.word(st.at).clause, ",;:", ";:")
	for i := st.at - 1; i >= 0 && !st.isPartedAt(i+1, marks); i-- {
		if cues := st.word(i).cues&lo.Ternary(i >= st.at-3, direction, rises|falls) | splitVerbs[st.word(i).text]; cues != 0 {
			return oneWay(cues)
		}
	}
	return 0
}

// isPartedAt reports whether one of some marks stands before a word, or whether that begins a clause about something else.
func (s *sentence) isPartedAt(i int, marks string) bool {
	w, last := s.word(i), s.word(i-1)
	return strings.ContainsAny(s.text[last.end:w.start], marks) || w.clause != last.clause && s.clauses[w.clause].opener.has(joins)
}

func isKorean(w word) bool { return strings.ContainsFunc(w.text, isHangul) }

// oneWay keeps the cues of direction, unless they point both ways.
func oneWay(cues cue) cue { return lo.Ternary(cues.sense() == 0, 0, cues&direction) }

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

// subjects sorts some mentions by what they are to the figure. It must belong to one of those that bind it, if there are any,
// or else to one of those that are allowed. A mention that belongs to another figure is in neither list.
func (st *statement) subjects(mentions []mention) (binding, allowed []mention) {
	if heads := lo.Filter(mentions, func(m mention, _ int) bool { return st.headedBy(m) == st.at }); len(heads) > 0 && st.change == 0 {
		return heads, heads
	}
	var leading, following []mention
	for _, m := range mentions {
		first, last := st.wordsAt(m.span)
		place := st.word(first).clause
		isOwn := place == st.word(st.at).clause && st.isNextTo(m)
		if st.headedBy(m) >= 0 && last > st.at {
			continue
		}
		switch {
		case isOwn && st.attaches(m):
			binding = append(binding, m)
		case st.isFollowedBy(m):
			following = append(following, m)
		case isOwn || place < 0 || !st.clauses[place].hasFigure:
			allowed = append(allowed, m)
		}
		if last < st.at && st.leads(m) {
			leading = append(lo.Filter(leading, func(other mention, _ int) bool { return other.overlaps(m.span) }), m)
		}
	}
	if len(binding) == 0 {
		binding = slices.Concat(leading, following)
	}
	return binding, slices.Concat(allowed, following, binding)
}

// headedBy is the index of the figure in the brackets right after a mention, as in "Germany (£500)", or -1.
func (s *sentence) headedBy(m mention) int {
	_, last := s.wordsAt(m.span)
	next := s.word(last + 1)
	return lo.Ternary(next.isFigure && strings.Trim(s.text[min(m.end, next.start):next.start], "* ") == "(", last+1, -1)
}

// isFollowedBy reports whether a mention is all of the next clause, as in "£500 (Germany)" and "£500, on Monday".
func (st *statement) isFollowedBy(m mention) bool {
	first, last := st.wordsAt(m.span)
	place := st.word(first).clause
	if place != st.word(st.at).clause+1 || st.word(last+1).clause == place || st.change != 0 || st.clauses[place].hasFigure || st.isCompared(m) {
		return false
	}
	return !slices.ContainsFunc(st.between(st.at, first), func(w word) bool {
		return w.isFigure || w.clause == place && (w.stem != "" && !w.is("auf") || w.cues.has(versus|joins))
	})
}

// isCompared reports whether a mention is left out, or whether a Korean word makes it the other side of a comparison.
func (st *statement) isCompared(m mention) bool {
	first, last := st.wordsAt(m.span)
	isOwn := st.word(last).cues.has(versusAfter) && !hasSuffix(st.word(last).text, "에서") || cuesOfAll(st.between(first-3, first)).has(excludes)
	return isOwn || slices.Contains([]string{"대비", "보다", "비해", "비교", "제외", "이어", "이후", "외", "외의", "외에"}, firstLetters(st.word(last+1).text, 2))
}

// attaches reports whether a mention in the figure's own clause says what the figure is of.
func (st *statement) attaches(m mention) bool {
	first, last := st.wordsAt(m.span)
	if st.isCompared(m) {
		return false
	}
	if first > st.at {
		link := st.word(first - lo.Ternary(st.word(first-1).is("the", "den", "dem", "der"), 2, 1))
		// The date after a change may be that of either value, so it binds only a change whose two values are known.
		return (st.change == 0 || st.isWorkedOut && m.label == nil) && link.cues.has(locates) && (m.label == nil || !link.is("of", "vom"))
	}
	if st.isBaseline() && (m.label == nil || st.clause.opener.has(versus)) {
		return st.at-last <= 2 && !cuesOfAll(st.between(last, st.at)).has(earlier|passes) && st.clause.opener.has(versus)
	}
	return m.label != nil || !cuesOfAll(st.between(last, st.at+4)).has(earlier|latest)
}

// leads reports whether a mention before the figure's clause, or before another figure, still goes for this figure.
func (st *statement) leads(m mention) bool {
	first, last := st.wordsAt(m.span)
	place := st.word(first).clause
	isPeriod := m.period.from != m.period.to
	// What something went "from" is still its own value.
	isOwnStart := m.label != nil && st.word(st.wordBefore()).is("from", "von")
	if place < 0 || st.isBaseline() && !isOwnStart || st.isCompared(m) || st.clauses[place].opener.has(versus) && !isPeriod {
		return false
	}
	for i := first - 1; st.word(i).clause == place; i-- {
		if st.word(i).isFigure {
			return false
		}
	}
	passed := st.between(last, st.at)
	cues := cuesOfAll(passed) | st.clause.cues
	if m.label != nil {
		return (!hasFigureWord(passed) || st.course() != 0) && !cues.has(joins|rank)
	}
	return !cues.has(earlier|latest) && (!hasFigureWord(passed) || !cues.has(rank|week|month|year))
}
