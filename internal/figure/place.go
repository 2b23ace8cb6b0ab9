package figure

import (
	"cmp"
	"math"
	"slices"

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
	// "Yesterday" may be the data's last day, and so counts only if the table has a row for it.
	dates := lo.Filter(st.dates, func(m mention, _ int) bool {
		return !m.relative || slices.ContainsFunc(n.rows, func(r *row) bool { return r.day > 0 && m.period.meets(r.when) })
	})
	p.bindingDates, p.allowedDates = st.subjects(dates)
	labels := lo.Reject(n.mentions, func(m mention, _ int) bool { return m.label.rows[0].isTotal || m.label.stems[0] == "other" })
	p.bindingLabels, p.allowedLabels = st.subjects(labels)
	if len(n.mentions) == 0 && !st.isBaseline() && !st.cues.has(rank) {
		title := stemsOf(st.heading)
		if l, isTitle := lo.Find(n.labels, func(l *label) bool { return slices.Equal(l.stems, title) }); isTitle {
			p.bindingLabels = []mention{{label: l}}
			p.allowedLabels = p.bindingLabels
		}
	}
	return p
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
	f.objection = lo.CoalesceOrEmpty(p.otherSubject(f.cells), p.otherColumn(c), p.otherRank(c), p.otherWay(f.rise), p.otherCourse(c))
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
	isThing := c.column.when.isZero() && len(c.row.labels) > 0 && len(c.row.labels[0].rows) == 1 && c.row.labels[0].column == p.in.columns[0]
	isBound := slices.ContainsFunc(p.bindingDates, func(m mention) bool { return m.period.tells(when) })
	return isBound && !isThing && !slices.ContainsFunc(p.allowedDates, func(m mention) bool {
		return m.period.meets(when) && m.period.tells(when) || m.period.meets(c.row.nextDoor) && m.period.tells(c.row.nextDoor)
	})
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

// otherCourse objects to "rose to 80" if every earlier value is above 80, and so with a fall.
func (p *placing) otherCourse(c *cell) i18n.Text {
	to := p.wordBefore()
	next := p.word(p.at + 1)
	said := oneWay(cuesOfAll(p.between(to-3, to)) & (rises | falls))
	switch {
	case isKorean(next) && next.start == p.end && hasSuffix(next.text, "로"):
		said = oneWay(p.word(p.at+2).cues & (rises | falls))
	case p.word(to).is("to", "auf") && p.word(to-1).isFigure && p.word(to-2).is("from", "von"):
		said = oneWay(cuesOfAll(p.between(to-6, to)) & (rises | falls))
	case !p.word(to).is("to", "auf"):
		return ""
	}
	if said == 0 || c.value < 0 || p.cues.has(denies) {
		return ""
	}
	earlier := lo.Filter(p.in.comparable(c), func(other *cell, _ int) bool { return other.isBefore(c) })
	if len(earlier) == 0 || slices.ContainsFunc(earlier, func(other *cell) bool { return cmp.Compare(c.value, other.value) != -said.sense() }) {
		return ""
	}
	return contradiction(said.sense(), -said.sense())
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
	return c.column.name == other.column.name && c.row.day > 0 && c.row.day < other.row.day
}

// rankWord returns the index of the word that calls the figure the highest or the lowest. It is -1 if there is none that can be checked.
func (p *placing) rankWord() int {
	at := p.at - 1
	for at >= 0 && !p.word(at).cues.has(rank) && !p.word(at).isFigure && !p.word(at).cues.has(joins|versus) {
		at--
	}
	w := p.word(at)
	around := cuesOfAll(p.between(at-3, p.at+1)) | p.clause.cues | p.word(p.at+1).cues
	// "High" is a rank only in "a high of", and "top" not in "the top 5".
	isLoose := w.is("high", "low", "highs", "lows") && !p.word(at+1).is("of") || w.is("top", "상위") && p.word(at+1).stem != "" && startsWithDigit(p.word(at+1).stem)
	isOfChange := cuesOfAll(p.between(at, at+3)).has(rises | falls | changes)
	isOfPart := len(p.in.rows) > 7 && p.cues.has(week) || len(p.in.rows) > 31 && p.cues.has(month|year)
	if !w.cues.has(rank) || isLoose || isOfChange || isOfPart || around.has(narrows) || p.change != 0 {
		return -1
	}
	return at
}

// otherRank objects if the sentence calls the figure the highest or the lowest, and it is not.
func (p *placing) otherRank(c *cell) i18n.Text {
	at := p.rankWord()
	if at < 0 || c.row.isTotal || c.column.cues.has(rank) && len(p.in.rows) == 1 {
		return ""
	}
	// Unless the word stands by the figure, the row may be first by another of its numbers.
	cells := lo.Ternary(p.at-at <= 2, []*cell{c}, lo.Compact(c.row.cells))
	cues := p.word(at).cues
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
