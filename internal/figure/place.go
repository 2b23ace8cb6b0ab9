package figure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
	beginsWithDate := lo.EveryBy(p.bindingDates, func(m mention) bool { return m.start < p.numbers[0].start })
	f.hasOtherDate = beginsWithDate && c.column.when.isZero() && p.hasOtherDate(c)
	f.objection = lo.CoalesceOrEmpty(
		p.otherSubject(f.cells), p.otherColumn(c), p.otherWhole(c), p.otherSign(c), p.otherRank(c), p.otherWay(f.rise), p.otherCourse(c),
		p.otherGroup(c), p.otherPeriodColumn(c), p.otherQuarter(f.cells),
	)
	return f
}

// otherSubject objects if none of some cells has the date or the label that the sentence gives the figure.
func (p *placing) otherSubject(cells []*cell) i18n.Text {
	if len(cells) == 0 || !lo.EveryBy(cells, p.hasOtherDate) && !lo.EveryBy(cells, p.hasOtherLabel) {
		return ""
	}
	return belongsTo(cells[0])
}

func (p *placing) hasOtherDate(c *cell) bool {
	when := c.when()
	// In a list of things, a date is only one more fact about each, such as the day of its last sale.
	isThing := !c.row.when.isZero() && len(c.row.labels) > 0 && len(c.row.labels[0].rows) == 1 && c.row.labels[0].column == p.in.columns[0]
	isAsked := when == c.column.table.when || when == c.column.about
	// A date goes for later figures too only if they stand in a row with a date of its own.
	isBound := slices.ContainsFunc(p.bindingDates, func(m mention) bool {
		return m.period.tells(when) && (!isAsked && (!p.isWorkedOut || p.change != 0) || p.isNextTo(m))
	})
	return isBound && !isThing && !slices.ContainsFunc(p.allowedDates, func(m mention) bool {
		// "As of January 1" may be said of the time before that day.
		isJustAfter := isAsked && !p.isAllOf(m) && m.period.from.day > 0 && m.period.covers(when.dayAfter())
		return isJustAfter || m.period.covers(when) || m.period.covers(c.row.nextDoor)
	})
}

func (p *placing) hasOtherLabel(c *cell) bool {
	return slices.ContainsFunc(c.row.labels, func(own *label) bool {
		if c.row.isTotal && !own.isAsked {
			return false
		}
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
	return belongsTo(c)
}

// otherWhole objects if a sentence that begins with "Total", and names no row, gives the value of one row among several.
func (p *placing) otherWhole(c *cell) i18n.Text {
	isTotal := p.word(0).is("total", "overall", "gesamtumsatz", "insgesamt", "총", "전체") && p.numbers[0].span == p.span && !p.cues.has(rank)
	namesRow := len(p.in.labels) > 0 || len(p.dates) > 0
	if !isTotal || namesRow || p.in.byHand {
		return ""
	}
	if c.row.isTotal || len(c.row.labels) == 0 || len(cellsIn(p.in.rows, c.column)) < 2 {
		return ""
	}
	return belongsTo(c)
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

// widening are the words by which a sum is said to be of more than the row that is named.
var widening = lo.Keyify(strings.Fields("rest other others including all together combined übrigen alle einschließlich zusammen gemeinsam 등"))

// otherMember objects if a sum or a change of one named row, day or month takes in the cells of another, as when a filter was forgotten.
func (p *placing) otherMember(cells []*cell) i18n.Text {
	isWider := slices.ContainsFunc(p.words, func(w word) bool {
		return lo.HasKey(widening, w.text) || strings.Contains(w.text, "포함") || strings.HasPrefix(w.text, "합")
	})
	p.bindingLabels = lo.Filter(p.bindingLabels, func(m mention, _ int) bool {
		first, _ := p.wordsAt(m.span)
		clausesApart := p.word(p.at).clause - p.word(first).clause
		// "Led by Coffee" names a cause, and not what the sum is of.
		setsScene := cuesOfAll(p.between(first-3, first)).has(locates) && !p.word(first-1).is("by")
		isOwn := clausesApart <= 0 || clausesApart == 1 && (p.clause.opener.has(adds) || setsScene)
		return isOwn && !isWider && m.end > 0 && p.isNextTo(m)
	})
	p.bindingDates = lo.Filter(p.bindingDates, func(m mention, _ int) bool {
		return len(p.dates) == 1 && p.change == 0 && p.isNextTo(m) && p.isAllOf(m)
	})
	stranger, found := lo.Find(cells, func(c *cell) bool { return p.hasOtherLabel(c) || p.hasOtherDate(c) })
	if !found {
		return ""
	}
	return takesIn(stranger)
}

// isAllOf reports whether a date is all the time that a sum is over. It may be only its start or its end, as in "by 31 December".
func (st *statement) isAllOf(m mention) bool {
	isDay := m.period.from.day > 0 || m.period.from.weekday > 0
	namesLonger := st.cues.has(week|year|latest) || isDay && st.cues.has(month) || lengthForm.MatchString(st.text)
	namesQuarter := slices.ContainsFunc(st.words, func(w word) bool { return w.is("quarter", "quartal") })
	return !st.isEndOfSum(m) && !namesLonger && !namesQuarter
}

// isEndOfSum reports whether a time is only where a running sum begins or ends.
func (st *statement) isEndOfSum(m mention) bool {
	first, last := st.wordsAt(m.span)
	isEnd := slices.ContainsFunc(st.between(first-3, first), func(w word) bool {
		return w.is("by", "to", "through", "until", "before", "including", "einschließlich", "ending", "ended", "as", "starting", "bis", "zum", "stand", "ab", "seit")
	})
	isOpen := hasSuffix(st.word(last).text, "까지", "부터") || st.word(last+1).is("기준", "현재")
	isRunning := st.said["far"] || st.said["bisher"] || st.said["누적"]
	return isEnd || isOpen || isRunning
}

// otherParts objects if a sentence names as many rows as its one figure adds up, but not the same.
func (p *placing) otherParts(cells []*cell) i18n.Text {
	named := lo.Uniq(lo.Map(p.in.mentions, func(m mention, _ int) *label { return m.label }))
	stranger, hasStranger := lo.Find(cells, func(c *cell) bool { return len(c.row.labels) > 0 && !c.row.isTotal && !lo.Some(c.row.labels, named) })
	isList := len(named) == len(cells) && lo.EveryBy(named, func(l *label) bool { return l.column == named[0].column && len(l.rows) == 1 })
	if !hasStranger || !isList || len(p.numbers) > 1 || p.cues.has(excludes) {
		return ""
	}
	return belongsTo(stranger)
}
