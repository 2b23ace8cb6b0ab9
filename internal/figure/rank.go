package figure

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// rankWord returns the index of the word that calls the figure the highest or the lowest. It is -1 if there is none that can be checked.
func (p *placing) rankWord() int {
	at := p.findRank()
	w := p.word(at)
	around := cuesOfAll(p.between(min(at, p.at)-3, max(at+4, p.at+1))) | p.clause.cues | p.word(p.at+1).cues
	// "High" is a rank only in "a high of", and "top" not in "the top 5".
	following := p.word(at + 1)
	isLoose := w.isHighOrLow() && !following.is("of") || w.is("top", "상위") && startsWithDigit(following.stem)
	isLoose = isLoose || w.is("leads") && p.namesColumn(w)
	isOfChange := cuesOfAll(p.between(at, at+3)).has(rises | falls | changes)
	isOfPart := len(p.in.rows) > 7 && p.cues.has(week) || len(p.in.rows) > 31 && p.cues.has(month|year)
	// In a list of things, more than a noun after the word narrows it, as in "the largest ordinary return".
	isPlainWord := func(i int) bool {
		next := p.word(i)
		isName := slices.ContainsFunc(slices.Concat(p.in.mentions, p.dates), func(m mention) bool { return m.overlaps(next.span) })
		endsPhrase := next.stem == "" || next.is("war", "ist", "were", "are", "des", "lag", "came", "had", "made")
		return next.clause == w.clause && !endsPhrase && !next.isFigure && !isName
	}
	// A column's name is such a noun, and so is a German word with a capital letter.
	endsAtNoun := p.namesColumn(following) || strings.ToLower(p.text[following.start:following.end]) != p.text[following.start:following.end]
	isNarrowed := len(p.in.byStem) > 0 && at < p.at && !isKorean(w) && !endsAtNoun && isPlainWord(at+1) && isPlainWord(at+2)
	if !w.cues.has(rank) || isNarrowed || isLoose || isOfChange || isOfPart || p.isOfAnother(at) || around.has(narrows) || p.cues.has(excludes) || p.change != 0 {
		return -1
	}
	return at
}

// isOfAnother reports whether a word of rank goes with another name than the figure does, as in "West led, North made 5".
func (p *placing) isOfAnother(rankWord int) bool {
	w := p.word(rankWord)
	named := lo.Filter(p.in.mentions, func(m mention, _ int) bool {
		first, _ := p.wordsAt(m.span)
		return m.start < p.start && (m.start > w.start || p.word(first).clause == w.clause)
	})
	last, found := lo.Last(named)
	isRival := func(m mention) bool { return m.label != last.label && m.label.column == last.label.column }
	return found && last.start > w.start && slices.ContainsFunc(named, isRival)
}

func (p *placing) namesColumn(w word) bool {
	return slices.ContainsFunc(p.in.columns, func(c *column) bool { return slices.Contains(c.stems, w.stem) })
}

// afterLeading is what follows "led" where it means to be first, and not to cause something or to be ahead of one other.
var afterLeading = regexp.MustCompile(`^(?: (?:with|at|mit|the (?:week|day|month|way|field|list|ranking|stores|regions)|in|on|all|again|erneut)\b|[,:]| \()`)

// rankInContext gives the cue of a word that is a rank only beside certain others, as in "the most orders" and "North led with".
func (s *sentence) rankInContext(last, w word) cue {
	rest := s.text[w.end:]
	followsArticle := last.is("the", "die", "den", "das", "am") && !strings.HasPrefix(rest, " recent")
	switch {
	case w.is("most", "meisten", "meiste") && followsArticle, w.is("first") && last.is("ranked", "ranks", "came", "placed"):
		return highest
	case w.is("least") && followsArticle, w.is("last") && last.is("ranked", "ranks", "placed"):
		return lowest
	case w.isLead() && afterLeading.MatchString(rest), w.is("spitze") && last.is("der"):
		return highest
	}
	return 0
}

func (w word) isLead() bool { return w.is("led", "leads", "führt", "führte") }

func (w word) isHighOrLow() bool { return w.is("high", "low", "highs", "lows") }

// findRank finds a word of rank that follows the figure in its clause, as in "5로 가장 높았고" and "mit 5 den höchsten",
// or else the last before it that is no other figure's.
func (st *statement) findRank() int {
	if next := st.word(st.at + 1); isKorean(next) && hasSuffix(next.text, "로") && st.word(st.at+2).cues.has(rank) {
		return st.at + 2
	}
	if hasSuffix(st.word(st.at+1).text, "로") && strings.HasPrefix(st.word(st.at+3).text, "1위") {
		return st.at + 3
	}
	if after := st.word(st.at + 2); st.word(st.at+1).is("den", "die", "das") && after.cues.has(rank) && after.clause == st.word(st.at).clause {
		return st.at + 2
	}
	if at := st.rankAfter(); at >= 0 {
		return at
	}
	for at := st.at - 1; at >= 0; at-- {
		w := st.word(at)
		opener := st.clauses[st.word(at+1).clause].opener
		switch {
		case w.isFigure || w.clause != st.word(at+1).clause && opener.has(joins|versus):
			return -1
		case w.cues.has(rank):
			return lo.Ternary(w.clause != st.word(st.at).clause && st.clauses[w.clause].hasFigure, -1, at)
		}
	}
	return -1
}

// rankAfter finds the word of rank in "$5, the highest of all" and "With $5, South had the highest", or returns -1.
func (st *statement) rankAfter() int {
	if hasFigureWord(st.words[st.at+1:]) {
		return -1
	}
	for at := st.at + 1; at < len(st.words); at++ {
		if st.word(at).cues.has(versus|adds) || st.isPartedAt(at, ";:") && !st.word(at).is("which") {
			return -1
		}
		isSaid := st.word(at-2).is("was", "is", "had", "has") || at-2 == st.at
		if st.word(at).cues.has(rank) && st.word(at-1).is("the") && isSaid {
			return at
		}
	}
	return -1
}

// otherRank objects if the sentence calls the figure the highest or the lowest, and it is not.
func (p *placing) otherRank(c *cell) i18n.Text {
	at := p.rankWord()
	if at < 0 || c.unit == identifier || c.row.isTotal || c.column.cues.has(rank) && len(p.in.rows) == 1 {
		return ""
	}
	// Unless the word stands by the figure, the row may be first by another of its numbers.
	namesOther := slices.ContainsFunc(p.in.named, func(other *column) bool {
		return slices.ContainsFunc(other.stems, func(stem string) bool { return p.said[stem] && !slices.Contains(c.column.stems, stem) })
	})
	isOfColumn := at > p.at || p.word(at).clause == p.word(p.at).clause || slices.Contains(p.in.named, c.column)
	isBeside := p.at > at && p.at-at <= 2 || isOfColumn && !namesOther
	if p.word(at).isLead() && len(p.numbers) > 1 && !p.money {
		isBeside = false
	}
	cells := lo.Ternary(isBeside, []*cell{c}, lo.Compact(c.row.cells))
	cues := p.word(at).cues
	// 가장 is "most", and the next word says of what.
	if sense := p.word(at + 1).cues.sense(); p.word(at).is("가장") && sense != 0 {
		cues = lo.Ternary(sense > 0, highest, lowest)
	}
	ways := lo.Ternary(cues.has(best), []int{1, -1}, []int{lo.Ternary(cues.has(highest), 1, -1)})
	fields := p.fieldsOf(c, at)
	for _, own := range cells {
		for _, field := range fields {
			if own.unit != identifier && slices.ContainsFunc(ways, func(way int) bool { return own.isEnd(field, way) }) {
				return lo.Ternary(len(ways) == 1 && own == c, p.otherEnd(c, ways[0]), "")
			}
		}
	}
	end := lo.MaxBy(cellsIn(fields[0], c.column), func(a, b *cell) bool { return cmp.Compare(a.value, b.value) == ways[0] })
	if ways[0] > 0 {
		return i18n.Say("It is not the highest: that is %s, of %s.", plain(end.value), nameOf(end))
	}
	return i18n.Say("It is not the lowest: that is %s, of %s.", plain(end.value), nameOf(end))
}

// fieldsOf returns the sets of rows among which a cell may be said to be first, the whole table first.
func (p *placing) fieldsOf(c *cell, rankWord int) [][]*row {
	fields := [][]*row{p.in.rows}
	for _, l := range lo.Intersect(p.in.labels, c.row.labels) {
		if len(l.rows) > 1 {
			fields = append(fields, l.rows)
		}
	}
	// A date after "peaked at 5" says when that was. A day's "high of 5" is that of the day.
	isOfDay := p.word(rankWord).isHighOrLow()
	for _, m := range slices.Concat(p.dates, p.datesBefore) {
		isWhen := slices.Contains(p.bindingDates, m) && m.start > p.start && !isOfDay
		rows := lo.Filter(p.in.rows, func(r *row, _ int) bool { return m.period.covers(r.when) })
		if !isWhen && slices.Contains(rows, c.row) && (len(rows) > 1 || isOfDay && m.period.from.day+m.period.from.weekday > 0 && m.start < p.start) {
			fields = append(fields, rows)
		}
	}
	// Among the regions of several days, a region may be first on its own day.
	sameDay := lo.Filter(p.in.rows, func(r *row, _ int) bool { return r.day == c.row.day })
	speaksOfDay := isOfDay && (len(p.dates) > 0 || p.said["day"]) && (len(sameDay) > 1 || !c.row.nextDoor.isZero())
	if speaksOfDay || len(c.row.labels) > 0 && len(sameDay) > 1 {
		fields = append(fields, sameDay)
	}
	return fields
}

// isEnd reports whether no cell of some rows lies beyond this one. way is 1 for the highest, and -1 for the lowest.
func (c *cell) isEnd(field []*row, way int) bool {
	others := cellsIn(field, c.column)
	isBeyond := func(other *cell) bool { return other.unit != identifier && cmp.Compare(other.value, c.value) == way }
	// With a column for each year, a value may be first among those of its row.
	if !c.column.when.isZero() && !slices.ContainsFunc(lo.Compact(c.row.cells), isBeyond) {
		return true
	}
	// The largest of some losses is the one that is furthest from zero.
	allBelowZero := lo.EveryBy(others, func(other *cell) bool { return other.value <= 0 })
	isLarger := func(other *cell) bool { return cmp.Compare(math.Abs(other.value), math.Abs(c.value)) == way }
	return !slices.ContainsFunc(others, isBeyond) || allBelowZero && !slices.ContainsFunc(others, isLarger)
}
