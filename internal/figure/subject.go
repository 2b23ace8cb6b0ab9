package figure

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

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
		// A rank in the label's own clause is said of that label, as in "North led with 5".
		later := lo.Reject(passed, func(w word, _ int) bool { return w.clause == place })
		isOfAnother := cues.has(joins) || (cuesOfAll(later) | st.clause.cues).has(rank)
		return (!hasFigureWord(passed) || st.course() != 0) && !isOfAnother
	}
	return !cues.has(earlier|latest) && (!hasFigureWord(passed) || !cues.has(rank|week|month|year))
}

// isNextTo reports whether no other figure stands between the figure and a mention.
func (st *statement) isNextTo(m mention) bool {
	first, last := st.wordsAt(m.span)
	return !hasFigureWord(st.between(min(last, st.at), max(first, st.at)))
}

// carriedOver returns the labels that a sentence with none of its own is about: that of its heading,
// or those of the sentence before if it begins with a word such as "they".
func (st *statement) carriedOver(n *naming) []*label {
	if st.word(0).is("it", "its", "they", "their", "er", "sie") && st.before != "" && st.word(st.at).clause == st.word(0).clause {
		return lo.Map(n.naming(newSentence(claim{text: st.before}, time.Time{})).mentions, func(m mention, _ int) *label { return m.label })
	}
	title := stemsOf(st.heading)
	return lo.Filter(n.labels, func(l *label, _ int) bool { return slices.Equal(l.stems, title) && !st.cues.has(rank) })
}
