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
	today       time.Time
	// mayBeFiscal says that its quarters need not be those of the calendar.
	mayBeFiscal bool
}

// clause is a part of a sentence, from a comma or a word such as "and" or "than" to the next.
type clause struct {
	// opener is the cue with which it begins: joins, adds or versus.
	opener    cue
	cues      cue
	hasFigure bool
}

func newSentence(c claim, today time.Time) *sentence {
	s := &sentence{claim: c, today: today, datesBefore: datesIn(c.before, today), cuesBefore: cuesIn(c.before)}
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
		case w.is("up") && last.is("make", "makes", "made", "making", "add", "adds", "added"):
			w.cues = 0
		case w.is("from") && last.is("range", "ranges", "ranged", "ranging"):
			w.cues = 0
		case w.is("from") && last.is("came", "come", "comes"):
			w.cues = locates
		case w.is("von") && leadsUp.MatchString(s.text[w.end:]):
			w.cues = versus
		case w.is("to") && last.is("up"):
			s.words[len(s.words)-1].cues = bounds
		default:
			w.cues |= s.rankInContext(last, w) | s.changeInContext(w)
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

// readingsOf returns the periods that a date may mean. There are two if its day and its month can change places.
func (s *sentence) readingsOf(m mention) []period {
	return lo.FilterMap(s.dates, func(other mention, _ int) (period, bool) { return other.period, other.span == m.span })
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
