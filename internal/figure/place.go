package figure

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// placing compares what a sentence says of a figure with the place in one table where it stands.
type placing struct {
	*statement
	in *naming
	// The figure must belong to one of the allowed dates if there is a binding one, and so with the labels of a column.
	bindingDates, allowedDates   []mention
	bindingLabels, allowedLabels []mention
}

func (st *statement) placing(n *naming) *placing {
	p := &placing{statement: st, in: n}
	p.bindingDates, p.allowedDates = st.subjects(lo.Reject(st.dates, func(m mention, _ int) bool { return m.isLoose }))
	labels := lo.Reject(n.mentions, func(m mention, _ int) bool {
		return totalName.MatchString(m.label.text) || lo.FirstOrEmpty(m.label.stems) == "other"
	})
	for _, ofColumn := range lo.PartitionBy(labels, func(m mention) *column { return m.label.column }) {
		binding, allowed := st.subjects(ofColumn)
		p.bindingLabels = append(p.bindingLabels, binding...)
		p.allowedLabels = append(p.allowedLabels, allowed...)
	}
	if len(n.mentions) == 0 && !st.isBaseline() {
		p.bindingLabels = lo.Map(st.carriedOver(n), func(l *label, _ int) mention { return mention{label: l} })
		p.allowedLabels = p.bindingLabels
	}
	return p
}

// strictly allows only what binds the figure, and not what it is compared with.
func (p *placing) strictly() *placing {
	p.allowedDates, p.allowedLabels = p.bindingDates, p.bindingLabels
	return p
}

// asPart is the placing of a share's part. What follows the figure is the whole, as in "40% of March", and binds nothing.
func (p *placing) asPart() *placing {
	follows := func(m mention, _ int) bool { return m.start > p.start }
	p.bindingDates, p.bindingLabels = lo.Reject(p.bindingDates, follows), lo.Reject(p.bindingLabels, follows)
	return p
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

// findingAt is that of a figure which stands in a cell.
func (p *placing) findingAt(c *cell) *finding {
	f := &finding{cells: []*cell{c}, value: c.value, formula: p.in.source.Calculation, derived: p.in.source.Calculation != ""}
	if p.in.prose {
		return f
	}
	// A fall may be stored without its sign, unless the column has changes of both kinds.
	if c.value < 0 || c.column.isChange() || p.sign < 0 && !f.derived {
		f.rise = cmp.Compare(c.value, 0)
	}
	f.hasOtherDate = c.column.when.isZero() && p.hasOtherDate(c) && lo.EveryBy(p.bindingDates, func(m mention) bool { return m.start < p.numbers[0].start })
	f.objection = lo.CoalesceOrEmpty(p.otherSubject(f.cells), p.otherColumn(c), p.otherWhole(c), p.otherSign(c), p.otherRank(c), p.otherWay(f.rise), p.otherCourse(c))
	return f
}

// otherSubject objects if none of some cells has the date or the label that the sentence gives the figure.
func (p *placing) otherSubject(cells []*cell) i18n.Text {
	if len(cells) == 0 || !lo.EveryBy(cells, p.hasOtherDate) && !lo.EveryBy(cells, p.hasOtherLabel) {
		return ""
	}
	return i18n.Say("In the data, it belongs to %s.", nameOf(cells[0]))
}

func (p *placing) hasOtherDate(c *cell) bool {
	when := c.when()
	// In a list of things, a date is only one more fact about each, such as the day of its last sale.
	isThing := !c.row.when.isZero() && len(c.row.labels) > 0 && len(c.row.labels[0].rows) == 1 && c.row.labels[0].column == p.in.columns[0]
	// A date goes for later figures too only if they stand in a row with a date of its own.
	isBound := slices.ContainsFunc(p.bindingDates, func(m mention) bool {
		return m.period.tells(when) && (when != c.column.table.when && (!p.isWorkedOut || p.change != 0) || p.isNextTo(m))
	})
	return isBound && !isThing && !slices.ContainsFunc(p.allowedDates, func(m mention) bool {
		return m.period.meets(when) && m.period.tells(when) || m.period.meets(c.row.nextDoor) && m.period.tells(c.row.nextDoor)
	})
}

// isNextTo reports whether no other figure stands between the figure and a mention.
func (st *statement) isNextTo(m mention) bool {
	first, last := st.wordsAt(m.span)
	return !hasFigureWord(st.between(min(last, st.at), max(first, st.at)))
}

func (p *placing) hasOtherLabel(c *cell) bool {
	return !c.row.isTotal && slices.ContainsFunc(c.row.labels, func(own *label) bool {
		isBound := slices.ContainsFunc(p.bindingLabels, func(m mention) bool { return m.label.column == own.column && own.column != nil })
		isAllowed := slices.ContainsFunc(p.allowedLabels, func(m mention) bool { return m.label == own })
		return isBound && !isAllowed && !p.hintsAt(own)
	})
}

// hintsAt reports whether the figure's clause has a word of a label, other than as a part of a whole label.
func (p *placing) hintsAt(l *label) bool {
	return slices.ContainsFunc(p.words, func(w word) bool {
		isTaken := slices.ContainsFunc(p.in.mentions, func(m mention) bool { return m.overlaps(w.span) })
		return w.clause == p.word(p.at).clause && !isTaken && !w.isFigure && slices.Contains(l.stems, w.stem)
	})
}

// otherColumn objects if the word after a count is the whole name of another column, as in "79 payments".
func (p *placing) otherColumn(c *cell) i18n.Text {
	next := p.word(p.at + 1)
	isNext := func(other *column) bool { return other.measures && slices.Equal(other.stems, []string{next.stem}) }
	isSaid := slices.ContainsFunc(c.column.stems, func(stem string) bool { return p.said[stem] })
	if next.start != p.end+1 || isSaid || p.isBaseline() || p.change != 0 || p.percent || !slices.ContainsFunc(p.in.columns, isNext) {
		return ""
	}
	return i18n.Say("In the data, it belongs to %s.", nameOf(c))
}

// otherWhole objects if a sentence that begins with "Total", and names no row, gives the value of one row among several.
func (p *placing) otherWhole(c *cell) i18n.Text {
	isTotal := p.word(0).is("total", "overall", "gesamtumsatz", "insgesamt", "총", "전체") && p.numbers[0].span == p.span && !p.cues.has(rank)
	if !isTotal || len(p.in.labels)+len(p.dates) > 0 || c.row.isTotal || len(c.row.labels) == 0 || len(cellsIn(p.in.rows, c.column)) < 2 || p.in.byHand {
		return ""
	}
	return i18n.Say("In the data, it belongs to %s.", nameOf(c))
}

// gainName is that of a column whose numbers nobody writes with a minus for style, as some do with costs and refunds.
var gainName = regexp.MustCompile(`revenue|sales|profit|income|umsatz|gewinn|매출|이익`)

// otherSign objects to a minus before a gain.
func (p *placing) otherSign(c *cell) i18n.Text {
	if p.sign >= 0 || p.percent || c.value <= 0 || !gainName.MatchString(c.column.key()) || c.column.cues.has(falls) {
		return ""
	}
	return i18n.Say("In the data, it is above zero.")
}

// otherMember objects if a sum or a change of one named row, day or month takes in the cells of another, as when a filter was forgotten.
func (p *placing) otherMember(cells []*cell) i18n.Text {
	isWider := slices.ContainsFunc(p.words, func(w word) bool {
		return w.is("rest", "other", "others", "including", "all", "led", "übrigen", "alle", "einschließlich", "등") || strings.Contains(w.text, "포함")
	})
	isOwn := func(m mention, _ int) bool {
		first, _ := p.wordsAt(m.span)
		return p.isNextTo(m) && p.word(first).clause >= p.word(p.at).clause-lo.Ternary(m.label == nil, 1, 0) && m.end > 0
	}
	p.bindingLabels = lo.Filter(p.bindingLabels, isOwn)
	// A day may be only the start or the end of the time that is summed.
	p.bindingDates = lo.Filter(p.bindingDates, func(m mention, i int) bool {
		first, _ := p.wordsAt(m.span)
		isExact := p.word(first-1).is("on", "in", "am", "im") && !p.cues.has(week|year) && (m.period.from.day == 0 || !p.cues.has(month))
		return isOwn(m, i) && isExact && p.change == 0 && len(p.dates) == 1
	})
	stranger, found := lo.Find(cells, func(c *cell) bool { return p.hasOtherLabel(c) || p.hasOtherDate(c) })
	if !found || isWider {
		return ""
	}
	return i18n.Say("It takes in %s too.", nameOf(stranger))
}

// otherParts objects if a sentence names as many rows as its one figure adds up, but not the same.
func (p *placing) otherParts(cells []*cell) i18n.Text {
	named := lo.Uniq(lo.Map(p.in.mentions, func(m mention, _ int) *label { return m.label }))
	stranger, hasStranger := lo.Find(cells, func(c *cell) bool { return len(c.row.labels) > 0 && !c.row.isTotal && !lo.Some(c.row.labels, named) })
	isList := len(named) == len(cells) && lo.EveryBy(named, func(l *label) bool { return l.column == named[0].column && len(l.rows) == 1 })
	if !hasStranger || !isList || len(p.numbers) > 1 || p.cues.has(excludes) {
		return ""
	}
	return i18n.Say("In the data, it belongs to %s.", nameOf(stranger))
}

// otherWay objects if the sentence calls a rise a fall, or a fall a rise.
func (st *statement) otherWay(rise int) i18n.Text { return contradiction(st.change.sense(), rise) }

func contradiction(said, rise int) i18n.Text {
	switch {
	case said*rise >= 0:
		return ""
	case rise > 0:
		return i18n.Say("The data shows a rise, not a fall.")
	}
	return i18n.Say("The data shows a fall, not a rise.")
}

// course is the direction in "rose to 80" and in "80으로 증가". It is zero for a figure that is not the end of a rise or a fall.
func (st *statement) course() cue {
	next := st.word(st.at + 1)
	switch {
	case st.change != 0 || st.cues.has(denies):
		return 0
	case isKorean(next) && next.start == st.end && hasSuffix(next.text, "로"):
		// The size of the change may stand before the verb.
		verb := st.at + lo.Ternary(st.word(st.at+2).isFigure, 3, 2)
		isRank := hasSuffix(st.word(verb-1).text, "위에")
		return lo.Ternary(isRank, 0, oneWay(st.word(verb).cues&(rises|falls)))
	case st.word(st.wordBefore()).is("to", "auf"):
		return st.verb() & (rises | falls)
	}
	return 0
}

// otherCourse objects to "rose to 80" if every earlier value is above 80, and so with a fall.
func (p *placing) otherCourse(c *cell) i18n.Text {
	said := p.course().sense()
	if said == 0 || c.value < 0 {
		return ""
	}
	earlier := lo.Filter(p.in.comparable(c), func(other *cell, _ int) bool { return other.isBefore(c) })
	if len(earlier) == 0 || slices.ContainsFunc(earlier, func(other *cell) bool { return cmp.Compare(c.value, other.value) != -said }) {
		return ""
	}
	return contradiction(said, -said)
}

// otherStep objects to "rose from 90 to 80" and to "80, up from 90". The sentence contradicts itself, whatever the data says.
// The objection is to the second of the two figures.
func otherStep(first, second outcome) i18n.Text {
	if first.percent != second.percent || first.money != second.money || first.finding.value < 0 || second.finding.value < 0 {
		return ""
	}
	rise := cmp.Compare(second.sizeAs(second.finding.value), first.sizeAs(first.finding.value))
	before := second.wordBefore()
	startsStep := first.word(first.wordBefore()).is("from", "von") || hasSuffix(first.word(first.at+1).text, "에서")
	switch {
	case startsStep && second.at-first.at <= 6:
		return contradiction(second.course().sense(), rise)
	case second.word(before).is("from") && first.change == 0 && second.at-first.at <= 6:
		said := lo.CoalesceOrEmpty(second.word(before-1).cues&(rises|falls), first.course())
		return contradiction(said.sense(), -rise)
	}
	return ""
}

// comparable returns the cells of a cell's row, and those of its column that have the same labels.
func (t *table) comparable(c *cell) []*cell {
	cells := lo.Compact(c.row.cells)
	for _, r := range t.rows {
		if other := r.at(c.column); other != nil && slices.Equal(r.labels, c.row.labels) {
			cells = append(cells, other)
		}
	}
	return cells
}

// isBefore reports whether a cell has an earlier value of what another has.
func (c *cell) isBefore(other *cell) bool {
	if c.row == other.row {
		return c.column.precedes(other.column)
	}
	if c.row.day > 0 && other.row.day > 0 {
		return c.column.name == other.column.name && c.row.day < other.row.day
	}
	when, later := c.when(), other.when()
	return c.column.table != other.column.table && when.to.year*later.from.year > 0 && when.to.compare(later.from) < 0
}

// rankWord returns the index of the word that calls the figure the highest or the lowest. It is -1 if there is none that can be checked.
func (p *placing) rankWord() int {
	at := p.findRank()
	w := p.word(at)
	around := cuesOfAll(p.between(min(at, p.at)-3, max(at+4, p.at+1))) | p.clause.cues | p.word(p.at+1).cues
	// "High" is a rank only in "a high of", and "top" not in "the top 5".
	isLoose := w.is("high", "low", "highs", "lows") && !p.word(at+1).is("of") || w.is("top", "상위") && p.word(at+1).stem != "" && startsWithDigit(p.word(at+1).stem)
	isOfChange := cuesOfAll(p.between(at, at+3)).has(rises | falls | changes)
	isOfPart := len(p.in.rows) > 7 && p.cues.has(week) || len(p.in.rows) > 31 && p.cues.has(month|year)
	// In a list of things, more than a noun after the word narrows it, as in "the largest ordinary return".
	isPlainWord := func(i int) bool {
		next := p.word(i)
		isName := slices.ContainsFunc(slices.Concat(p.in.mentions, p.dates), func(m mention) bool { return m.overlaps(next.span) })
		return next.clause == w.clause && next.stem != "" && !next.isFigure && !isName && !next.is("war", "ist", "were", "are", "des", "lag", "came", "had", "made")
	}
	isNarrowed := len(p.in.byStem) > 0 && at < p.at && !isKorean(w) && isPlainWord(at+1) && isPlainWord(at+2)
	if !w.cues.has(rank) || isNarrowed || isLoose || isOfChange || isOfPart || around.has(narrows) || p.cues.has(excludes) || p.change != 0 {
		return -1
	}
	return at
}

// findRank finds a word of rank that follows the figure in its clause, as in "5로 가장 높았고" and "mit 5 den höchsten", or else the last before it that is no other figure's.
func (st *statement) findRank() int {
	if next := st.word(st.at + 1); isKorean(next) && hasSuffix(next.text, "로") && st.word(st.at+2).cues.has(rank) {
		return st.at + 2
	}
	if after := st.word(st.at + 2); st.word(st.at+1).is("den", "die", "das") && after.cues.has(rank) && after.clause == st.word(st.at).clause {
		return st.at + 2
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
	isOfColumn := p.word(at).clause == p.word(p.at).clause || slices.Contains(p.in.named, c.column)
	isBeside := p.at > at && p.at-at <= 2 || isOfColumn && !namesOther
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
				return ""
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
	isOfDay := p.word(rankWord).is("high", "low", "highs", "lows")
	for _, m := range slices.Concat(p.dates, p.datesBefore) {
		isWhen := slices.Contains(p.bindingDates, m) && m.start > p.start && !isOfDay
		rows := lo.Filter(p.in.rows, func(r *row, _ int) bool { return m.period.tells(r.when) && m.period.meets(r.when) })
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
	if !c.column.when.isZero() && !slices.ContainsFunc(lo.Compact(c.row.cells), func(other *cell) bool { return other.unit != identifier && cmp.Compare(other.value, c.value) == way }) {
		return true
	}
	// The largest of some losses is the one that is furthest from zero.
	allBelowZero := lo.EveryBy(others, func(other *cell) bool { return other.value <= 0 })
	isBeyond := func(other *cell) bool { return cmp.Compare(other.value, c.value) == way }
	isLarger := func(other *cell) bool { return cmp.Compare(math.Abs(other.value), math.Abs(c.value)) == way }
	return !slices.ContainsFunc(others, isBeyond) || allBelowZero && !slices.ContainsFunc(others, isLarger)
}

// cellsIn returns the numbers of some rows in a column. It leaves out totals, unless there is nothing else.
func cellsIn(rows []*row, c *column) []*cell {
	return lo.FilterMap(rows, func(r *row, _ int) (*cell, bool) { return r.at(c), r.at(c) != nil && (len(rows) == 1 || !r.isTotal) })
}
