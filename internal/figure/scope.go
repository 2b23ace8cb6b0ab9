package figure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// otherScope objects if the cells of a cited sum, change or rate are not those that the sentence names.
func (p *placing) otherScope(cited *proof) i18n.Text {
	cells := cited.cells
	switch {
	case p.cues.has(excludes):
		return ""
	case cited.isAggregate() && p.change == 0:
		return lo.CoalesceOrEmpty(p.otherPeriod(cells), p.otherList(cells), p.otherCount(cells), p.otherLength(cells), p.otherQuarter(cells))
	case len(cells) != 2:
		return ""
	case p.change != 0 || cited.isChange() && cells[0].column == cells[1].column:
		return p.otherBase(cells[0], cells[1])
	case cited.quotient != nil:
		return p.otherRowInRate(cells[0], cells[1])
	}
	return ""
}

func belongsTo(c *cell) i18n.Text { return i18n.Say("In the data, it belongs to %s.", nameOf(c)) }

func takesIn(c *cell) i18n.Text { return i18n.Say("It takes in %s too.", nameOf(c)) }

func leavesOut(name string) i18n.Text { return i18n.Say("It leaves out %s.", name) }

// wholeDates are the dates of the sentence, without those that are only the end of a period.
func (s *sentence) wholeDates() []mention {
	return lo.Reject(s.dates, func(m mention, _ int) bool {
		isPartOf := func(other mention) bool { return other.span != m.span && other.start <= m.start && m.end <= other.end }
		return m.isLoose || slices.ContainsFunc(s.dates, isPartOf)
	})
}

// otherPeriod objects if a sum "from one day to another" takes in a day outside those, or lacks the first or the last.
func (p *placing) otherPeriod(cells []*cell) i18n.Text {
	dates := p.wholeDates()
	compares := slices.ContainsFunc(p.words, func(w word) bool {
		return w.cues.has(earlier|rank) || w.cues.has(versus|versusAfter) && !w.is("from", "von", "bis", "until") && !hasSuffix(w.text, "부터", "에서")
	})
	if len(dates) != 1 || compares || !p.isNextTo(dates[0]) {
		return ""
	}
	said := dates[0].period
	if said.from == said.to || said.from.day == 0 && said.from.month == 0 {
		return ""
	}
	for _, c := range cells {
		if said.tells(c.row.when) && !said.meets(c.row.when) {
			return takesIn(c)
		}
	}
	for _, end := range []period{{said.from, said.from}, {said.to, said.to}} {
		isAtEnd := func(c *cell) bool { return c.column == cells[0].column && end.covers(c.row.when) }
		missing, exists := lo.Find(p.in.comparable(cells[0]), isAtEnd)
		if exists && !slices.ContainsFunc(cells, isAtEnd) {
			return leavesOut(nameOf(missing))
		}
	}
	return ""
}

// otherList objects if the sum in "North and South together made" is not over just those.
func (p *placing) otherList(cells []*cell) i18n.Text {
	isTogether := func(w word) bool {
		return w.is("together", "combined", "jointly", "zusammen", "gemeinsam") || strings.HasPrefix(w.text, "합")
	}
	isWider := func(w word) bool {
		return lo.HasKey(widening, w.text) && !isTogether(w) || strings.Contains(w.text, "포함")
	}
	list := p.listBefore()
	if len(list) < 2 || slices.ContainsFunc(p.words, isWider) {
		return ""
	}
	first, _ := p.wordsAt(list[0].span)
	_, last := p.wordsAt(list[len(list)-1].span)
	isSubject := p.word(last).clause == p.word(p.at).clause && (first == 0 || slices.ContainsFunc(p.words, isTogether))
	if !isSubject || cuesOfAll(p.between(first-3, first)).has(versus) || cuesOfAll(p.between(last, p.at)).has(rank|direction) {
		return ""
	}
	named := lo.Map(list, func(m mention, _ int) *label { return m.label })
	for _, c := range cells {
		if !lo.Some(c.row.labels, named) {
			return takesIn(c)
		}
	}
	for _, l := range named {
		if len(l.rows) > 0 && !slices.ContainsFunc(cells, func(c *cell) bool { return slices.Contains(c.row.labels, l) }) {
			return leavesOut(l.text)
		}
	}
	return ""
}

// listBefore returns the last names before the figure that stand in a row, and are of one column.
func (p *placing) listBefore() (list []mention) {
	for _, m := range p.in.mentions {
		if m.start > p.start || !p.isNextTo(m) {
			continue
		}
		if previous, follows := lo.Last(list); follows {
			_, end := p.wordsAt(previous.span)
			start, _ := p.wordsAt(m.span)
			if start-end > 2 || previous.label.column != m.label.column {
				list = nil
			}
		}
		list = append(list, m)
	}
	return list
}

// otherCount objects if a sum of "all stores" or "all four" lacks one of them.
func (p *placing) otherCount(cells []*cell) i18n.Text {
	for i, w := range p.words[:p.at] {
		if !w.is("all", "alle", "allen", "aller", "모든", "전체") || hasFigureWord(p.between(i+1, p.at)) {
			continue
		}
		said, _ := strconv.Atoi(p.word(i + 1).stem)
		said = max(said, smallNumbers[p.word(i+1).text])
		noun := p.word(i + lo.Ternary(said > 0, 2, 1))
		for _, own := range cells[0].row.labels {
			all := labelsIn(p.in.rows, own.column)
			taken := labelsIn(lo.Map(cells, func(c *cell, _ int) *row { return c.row }), own.column)
			isNamed := own.column != nil && slices.Contains(own.column.stems, noun.stem)
			isOfAll := said == len(all) || said == 0 && isNamed && len(p.in.mentions) == 0 && !p.isQualified(i+2)
			isOfMore := isNamed && said > len(taken)
			missing := lo.Without(all, taken...)
			if (isOfAll || isOfMore) && len(missing) > 0 {
				return leavesOut(missing[0].text)
			}
		}
	}
	return ""
}

// isQualified reports whether a word begins a condition, as in "all stores with a loss".
func (s *sentence) isQualified(at int) bool {
	return s.word(at).is("with", "that", "which", "in", "above", "below", "over", "under", "mit", "die", "im", "über", "unter")
}

// labelsIn returns the different labels that some rows have in a column, without those of totals.
func labelsIn(rows []*row, c *column) []*label {
	return lo.Uniq(lo.FlatMap(rows, func(r *row, _ int) []*label {
		return lo.Filter(r.labels, func(l *label, _ int) bool { return l.column == c && !r.isTotal })
	}))
}

// otherRowInRate objects if a rate of one named row divides by another column of another row.
func (p *placing) otherRowInRate(a, b *cell) i18n.Text {
	if a.column == b.column || a.row == b.row || a.row.isTotal || b.row.isTotal || len(p.in.mentions)+len(p.wholeDates()) != 1 {
		return ""
	}
	isOther := func(c *cell) bool { return p.hasOtherLabel(c) || p.hasOtherDate(c) }
	if stranger, found := lo.Find([]*cell{a, b}, isOther); found {
		return takesIn(stranger)
	}
	return ""
}

// otherBase objects if a change is not taken from the date that the sentence compares with.
func (p *placing) otherBase(base, current *cell) i18n.Text {
	if current.isBefore(base) {
		base, current = current, base
	}
	if !base.isBefore(current) {
		return ""
	}
	objection := i18n.Say("It is the change from %s.", nameOf(base))
	for _, m := range p.wholeDates() {
		fits := func(said period) bool {
			return !said.tells(base.when()) || said.meets(base.when()) || said.meets(current.when())
		}
		if p.comparesWith(m) && !slices.ContainsFunc(p.readingsOf(m), fits) {
			return objection
		}
	}
	if p.hasOtherGap(base, current) {
		return objection
	}
	return ""
}

func (p *placing) hasRowBetween(base, current *cell) bool {
	return slices.ContainsFunc(p.in.rows, func(r *row) bool { return base.row.day < r.day && r.day < current.row.day })
}

// comparesWith reports whether a date is what the figure's change is from, as in "5% below Monday" and "down 5% from $80 on Monday".
func (st *statement) comparesWith(m mention) bool {
	first, last := st.wordsAt(m.span)
	if isKorean(st.word(last)) || isKorean(st.word(last+1)) {
		return first < st.at && st.isNextTo(m) && st.isCompared(m)
	}
	for i := first - 1; i >= 0 && !st.isPartedAt(i+1, ",;:"); i-- {
		w := st.word(i)
		switch {
		case i == st.at:
			return true
		case w.is("from", "than", "vs", "versus", "against", "compared", "gegenüber", "vergleich", "verglichen", "als") || w.cues.has(exceeds|trails):
			isOwn := !hasFigureWord(st.between(min(i, st.at), max(i, st.at)))
			return isOwn && (i > st.at || !hasFigureWord(st.words[:i]))
		case w.stem != "" && !w.isFigure && !w.is("with", "mit", "zum", "am"):
			return false
		}
	}
	return false
}

var (
	dayBefore  = regexp.MustCompile(`(?i)\b(?:day (?:before|earlier)|(?:previous|prior) day|day.o(?:ver|n).day|vortag|tag (?:zuvor|davor))|(?:전일|전날) ?(?:대비|보다)`)
	weekBefore = regexp.MustCompile(`(?i)\b(?:(?:the|a) week (?:before|earlier)|a week ago|eine woche (?:zuvor|früher)|(?:previous|prior) week|week.o(?:ver|n).week|vorwoche)|일주일 전|전주 ?(?:대비|보다|동요일|같은)`)
)

// says reports whether a phrase belongs to the figure. A Korean one stands before it, and another after it or at the sentence's start.
func (st *statement) says(phrase *regexp.Regexp) bool {
	return slices.ContainsFunc(phrase.FindAllStringIndex(st.text, -1), func(at []int) bool {
		m := mention{span: span{at[0], at[1]}}
		first, _ := st.wordsAt(m.span)
		switch {
		case !st.isNextTo(m):
			return false
		case isKorean(st.word(first)):
			return first < st.at
		case first < st.at:
			return !hasFigureWord(st.words[:first]) && !cuesOfAll(st.between(first, st.at)).has(joins)
		}
		return !cuesOfAll(st.between(st.at, first)).has(joins|rank) && !strings.ContainsAny(st.text[st.end:m.start], ",;") && !st.labelsNext(m)
	})
}

// labelsNext reports whether a phrase after the figure is the label of the next one, as in "5% (YoY: 9%)".
func (st *statement) labelsNext(m mention) bool {
	_, last := st.wordsAt(m.span)
	isParted := strings.ContainsAny(st.text[st.end:m.start], "(|/·•–—") || strings.HasPrefix(st.text[st.word(last).end:], ":")
	return isParted && hasFigureWord(st.between(last, last+3))
}
