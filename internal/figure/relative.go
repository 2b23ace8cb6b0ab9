package figure

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// This file compares the cells of a figure with a time that its sentence gives without a date, such as "the last 7 days".

// phrases returns the places where the sentence has a phrase.
func (s *sentence) phrases(phrase *regexp.Regexp) []mention {
	return lo.Map(phrase.FindAllStringIndex(s.text, -1), func(at []int, _ int) mention { return mention{span: span{at[0], at[1]}} })
}

// isOf reports whether a phrase says what the figure is of: it stands in the figure's clause, or opens the sentence.
func (st *statement) isOf(m mention) bool {
	first, last := st.wordsAt(m.span)
	place := st.word(first).clause
	if place < 0 || st.change != 0 || !st.isNextTo(m) || st.isCompared(m) {
		return false
	}
	// "Over the last 7 days" compares nothing.
	around := lo.Reject(st.between(min(first, st.at)-3, max(last, st.at)), func(w word, _ int) bool { return w.is("over", "über") })
	if cuesOfAll(around).has(direction|passes) || first < st.at && st.clauses[place].opener.has(versus) {
		return false
	}
	opens := first <= 3 && !hasFigureWord(st.words[:first]) && st.word(st.at).clause == place+1 && st.clause.opener == 0
	return place == st.word(st.at).clause || opens
}

const countForm = `(\d{1,3}|two|three|four|five|six|seven|ten|twelve|fourteen|thirty|zwei|drei|vier|fünf|sechs|sieben|zehn|zwölf|vierzehn)`

// lengthForm is a length of time, as in "the last 7 days" and "the two-week total".
var lengthForm = regexp.MustCompile(`(?i)\b(?:last|past|previous|prior|letzten|vergangenen) ` + countForm + ` (day|week|month|tag|woche|monat)|` +
	`\b` + countForm + `-(day|week|month|tag|woche|monat)|(?:최근|지난) ?(\d{1,3}) ?(일|주|개월)`)

// otherLength objects if a sum or a mean of so many days, weeks or months is over more or fewer of them.
func (p *placing) otherLength(cells []*cell) i18n.Text {
	said := lo.Filter(p.phrases(lengthForm), func(m mention, _ int) bool { return p.isOf(m) })
	if len(said) != 1 || slices.ContainsFunc(cells, func(c *cell) bool { return c.row.day == 0 }) {
		return ""
	}
	if p.isNameOfMeasure(said[0]) {
		return ""
	}
	phrase := p.text[said[0].start:said[0].end]
	parts := lo.Compact(lengthForm.FindStringSubmatch(phrase)[1:])
	parts = lo.Map(parts, func(part string, _ int) string { return strings.ToLower(part) })
	length, _ := strconv.Atoi(parts[0])
	length = cmp.Or(length, smallNumbers[parts[0]])
	inMonths := slices.Contains([]string{"month", "monat", "개월"}, parts[1])
	if slices.Contains([]string{"week", "woche", "주"}, parts[1]) {
		length *= 7
	}
	placeOf := func(c *cell) int { return lo.Ternary(inMonths, c.row.when.from.monthNumber(), c.row.day) }
	first, last := term{cells: cells}.firstCell(), term{cells: cells}.lastCell()
	if inMonths && first.row.when.from.day > 0 {
		// Three months of days may begin and end in the middle of a month.
		return ""
	}
	if len(lo.UniqBy(cells, placeOf)) > length {
		return takesIn(first)
	}
	if p.namesPartOf(said[0]) {
		return ""
	}
	endsNow := upToNow.MatchString(phrase) && len(p.dates) == 0 && !p.clause.cues.has(earlier|year)
	missing, isMissing := lo.Find(p.in.comparable(first), func(c *cell) bool {
		isLeftAtStart := c.row.day < first.row.day && placeOf(last)-placeOf(c) < length
		// The newest rows may be left out as not complete, but not a whole such period of them.
		isLeftAtEnd := endsNow && placeOf(c)-placeOf(last) >= max(length, 2) && c.row.when.from.time().Before(p.today)
		return c.row.day > 0 && (isLeftAtStart || isLeftAtEnd)
	})
	if isMissing {
		return leavesOut(nameOf(missing))
	}
	return ""
}

// upToNow begins a length of time that ends with the newest data.
var upToNow = regexp.MustCompile(`(?i)^(?:last|past|letzten|vergangenen|최근)`)

// namesPartOf reports whether a shorter time stands between a length of time and the figure, as in "Over the last 7 days, the weekend brought".
func (st *statement) namesPartOf(m mention) bool {
	_, last := st.wordsAt(m.span)
	isShorter := func(w word) bool {
		isDate := slices.ContainsFunc(st.dates, func(d mention) bool { return d.overlaps(w.span) })
		return isDate || w.cues.has(week) || w.is("중") || strings.HasPrefix(w.text, "주말")
	}
	return slices.ContainsFunc(st.between(last, st.at), isShorter)
}

// isNameOfMeasure reports whether a length of time is a part of a name, as in "7-day retention", and not the time that is summed.
func (s *sentence) isNameOfMeasure(m mention) bool {
	_, last := s.wordsAt(m.span)
	next := s.word(last + 1)
	isSummed := next.cues.has(sums|averages) || welcome.MatchString(next.text) || next.is("period", "window", "moving", "rolling")
	return strings.Contains(s.text[m.start:m.end], "-") && !isSummed
}

// monthNumber counts the months from the year 0.
func (d date) monthNumber() int { return 12*d.year + d.month }

var (
	quarterForm = regexp.MustCompile(`\bQ([1-4])\b|\b([1-4])(?:\. Quartal|분기)|(?i:\b(first|second|third|fourth) quarter|\b(erst|zweit|dritt|viert)e[ns]? Quartal)`)
	// quarterStarts has the starts of the words for the four quarters.
	quarterStarts = [][]string{{"first", "erst"}, {"second", "zweit"}, {"third", "dritt"}, {"fourth", "viert"}}
	// fiscal is a sign that quarters may not be those of the calendar.
	fiscal = regexp.MustCompile(`(?i)fiscal|financial year|\bFY|geschäftsjahr|wirtschaftsjahr|회계`)
)

// otherQuarter objects if the figure of a quarter rests on a cell from outside it.
func (p *placing) otherQuarter(cells []*cell) i18n.Text {
	said := p.phrases(quarterForm)
	if len(said) != 1 || !p.isOf(said[0]) || p.mayBeFiscal || len(p.dates) > 0 && p.dates[0].period.from.month > 0 {
		return ""
	}
	first, _ := p.wordsAt(said[0].span)
	looksAhead := p.word(first-1).is("into", "toward", "towards", "entering", "ins") || p.cues.has(goal|advises)
	if looksAhead || p.isEndOfSum(said[0]) || p.namesTimeBeside(said[0]) {
		return ""
	}
	name := lo.Compact(quarterForm.FindStringSubmatch(p.text)[1:])[0]
	number := numberOf(strings.ToLower(name), quarterStarts)
	// Data that has its own quarters knows better than the calendar.
	namesQuarters := func(c *column) bool { return lo.Some(c.stems, stemsOf("quarter quartal qtr 분기 q1 q2 q3 q4")) }
	if slices.ContainsFunc(p.in.columns, namesQuarters) {
		return ""
	}
	quarter := period{date{month: 3*number - 2}, date{month: 3 * number}}
	stranger, found := lo.Find(cells, func(c *cell) bool { return quarter.tells(c.when()) && !quarter.meets(c.when()) })
	if !found {
		return ""
	}
	return belongsTo(stranger)
}

// namesTimeBeside reports whether a year or an earlier time stands between a quarter and the figure, as in "Q4 lifted the full-year total to".
func (st *statement) namesTimeBeside(quarter mention) bool {
	_, last := st.wordsAt(quarter.span)
	isYear := func(m mention) bool {
		first, _ := st.wordsAt(m.span)
		// The year in "Q4 2026" and in "Q4 of 2026" is the quarter's own.
		isOwn := first == last+1 || first == last+2 && st.word(last+1).is("of")
		return last < first && first < st.at && !isOwn
	}
	isOtherTime := func(w word) bool {
		return w.cues.has(year|earlier) || w.is("ytd", "연간") || strings.HasPrefix(w.text, "jahres")
	}
	return slices.ContainsFunc(st.dates, isYear) || slices.ContainsFunc(st.between(last, st.at), isOtherTime)
}

var (
	monthBefore = regexp.MustCompile(`(?i)\b(?:(?:the|a) month (?:before|earlier)|(?:previous|prior) month|month.o(?:ver|n).month|mom\b|vormonat)|전월 ?(?:대비|보다)`)
	yearBefore  = regexp.MustCompile(`(?i)\b(?:(?:the|a) year (?:before|earlier|ago)|year.o(?:ver|n).year|yoy\b|vorjahr)|(?:전년|작년) ?(?:대비|보다|동)|` +
		`\b(?:on|from|than|vs\.?|versus|against|compared (?:to|with)) (?:last|the previous|the prior) year(?:$|[^'’\pL])`)
)

// hasOtherGap reports whether two cells are not as far apart as a phrase such as "a week earlier" says.
func (p *placing) hasOtherGap(base, current *cell) bool {
	from, to := base.when().from, current.when().from
	if !bothKnown(from.year, to.year) {
		return false
	}
	gap := daysBetween(from, to)
	if p.says(yearBefore) && (gap < 350 || gap > 380) && from.year == to.year {
		return true
	}
	hasDatedRows := base.row.day > 0 && base.row != current.row
	if !hasDatedRows && !areAsLong(base.when(), current.when()) {
		return false
	}
	const monday, weekend = 1, 2
	if hasDatedRows && current.row.day > 0 {
		gap = current.row.day - base.row.day
	}
	isOverWeekend := gap == 1+weekend && to.weekday == monday && !p.hasRowBetween(base, current)
	switch {
	case p.says(dayBefore):
		return gap != 1 && !isOverWeekend
	case p.says(weekBefore):
		return gap != 7
	case p.says(yearBefore):
		return gap < 350 || gap > 380
	}
	isMonthLong := gap >= 28 && gap <= 31
	return p.says(monthBefore) && from.month > 0 && to.monthNumber()-from.monthNumber() != 1 && !isMonthLong
}

// areAsLong reports whether two periods are known to the day and about as long as each other, as two months are.
func areAsLong(a, b period) bool {
	if !bothKnown(a.from.day, b.from.day) || !bothKnown(a.to.year, b.to.year) {
		return false
	}
	longer := daysBetween(a.from, a.to) - daysBetween(b.from, b.to)
	return longer >= -3 && longer <= 3
}

func daysBetween(from, to date) int { return int(to.time().Sub(from.time()).Hours() / 24) }

// otherEarlier objects to the $80 in "$90, against $80 a week earlier" if its row is not that long before the row of the $90.
func otherEarlier(before []outcome, o outcome, namings []*naming) i18n.Text {
	if len(o.finding.cells) != 1 || o.change != 0 || o.cues.has(rank) {
		return ""
	}
	base := o.finding.cells[0]
	// A date is surer than such a phrase.
	isItsDate := func(m mention) bool {
		return o.isNextTo(m) && m.period.covers(base.when()) && !m.period.covers(base.when().dayAfter())
	}
	if slices.ContainsFunc(o.dates, isItsDate) {
		return ""
	}
	var later []*cell
	for _, other := range before {
		if other.isSettled() && len(other.finding.cells) == 1 && other.finding.cells[0].column.name == base.column.name {
			later = append(later, other.finding.cells[0])
		}
	}
	n, _ := lo.Find(namings, func(n *naming) bool { return n.table == base.column.table })
	fits := func(current *cell) bool { return !base.isBefore(current) || !o.placing(n).hasOtherGap(base, current) }
	if len(later) == 0 || slices.ContainsFunc(later, fits) {
		return ""
	}
	return belongsTo(base)
}

var (
	thisPeriod = regexp.MustCompile(`(?i)\b(?:this|current|diese[mnrs]?|aktuelle[mnrs]?|laufende[mnrs]?) (?:week|month|year|woche|monat|jahr)|이번 ?[주달]|올해`)
	lastPeriod = regexp.MustCompile(`(?i)\b(?:last|prev|previous|prior|letzte[mnrs]?|vorige[mnrs]?) (?:week|month|year|woche|monat|jahr)|\bvor(?:woche|monat|jahr)|지난 ?[주달]|전[주월년]|작년`)
)

// otherPeriodColumn objects if "this month" is said of a column such as last_month, or the other way round.
func (p *placing) otherPeriodColumn(c *cell) i18n.Text {
	isNamed := func(c *column, phrase *regexp.Regexp) bool {
		return !c.isChange() && phrase.MatchString(strings.ReplaceAll(c.key(), "_", " "))
	}
	own, other := thisPeriod, lastPeriod
	if isNamed(c.column, lastPeriod) {
		own, other = other, own
	}
	hasRival := func(rival *column) bool { return rival != c.column && isNamed(rival, other) }
	if !isNamed(c.column, own) || !slices.ContainsFunc(p.in.columns, hasRival) {
		return ""
	}
	if !slices.ContainsFunc(p.phrases(other), p.isOf) || slices.ContainsFunc(p.phrases(own), p.isOf) {
		return ""
	}
	// A query may call the month that has just ended this_month, and its report rightly "last month".
	hasEnded := c.column.about.to.year > 0 && c.column.about.to.time().Before(p.today.AddDate(0, 0, -1))
	if own == thisPeriod && hasEnded && len(p.phrases(own)) == 0 {
		return ""
	}
	return belongsTo(c)
}
