package figure

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
)

// date is as much of a date as was written. A part that was not is zero. Monday is weekday 1.
type date struct{ year, month, day, weekday int }

func dateOf(t time.Time) date {
	return date{t.Year(), int(t.Month()), t.Day(), (int(t.Weekday())+6)%7 + 1}
}

// time is the date's first day.
func (d date) time() time.Time {
	return time.Date(d.year, time.Month(max(d.month, 1)), max(d.day, 1), 0, 0, 0, 0, time.UTC)
}

// or takes the parts that the date lacks from another.
func (d date) or(other date) date {
	return date{cmp.Or(d.year, other.year), cmp.Or(d.month, other.month), cmp.Or(d.day, other.day), cmp.Or(d.weekday, other.weekday)}
}

// compare orders two dates by the parts that both have.
func (d date) compare(other date) int {
	return cmp.Or(compareKnown(d.year, other.year), compareKnown(d.month, other.month), compareKnown(d.day, other.day))
}

func bothKnown(a, b int) bool { return a != 0 && b != 0 }

func compareKnown(a, b int) int {
	if !bothKnown(a, b) {
		return 0
	}
	return cmp.Compare(a, b)
}

// period is the time from one date to another, both included. Most are a single date.
type period struct{ from, to date }

func (p period) isZero() bool { return p == period{} }

// tells reports whether two periods have a part by which they can be told apart.
func (p period) tells(other period) bool {
	a, b := p.from, other.from
	return bothKnown(a.year, b.year) || bothKnown(a.month, b.month) || bothKnown(a.weekday, b.weekday)
}

// covers reports whether a period can be told from another, and may share a day with it.
func (p period) covers(other period) bool { return p.tells(other) && p.meets(other) }

// meets reports whether two periods may share a day.
func (p period) meets(other period) bool {
	// A date is surer than the weekday that a model gives it.
	areSingle := p.from == p.to && other.from == other.to
	if areSingle && !bothKnown(p.from.day, other.from.day) && compareKnown(p.from.weekday, other.from.weekday) != 0 {
		return false
	}
	switch {
	case p.lacksYear() && bothKnown(other.from.year, other.to.year):
		return p.meetsInSomeYear(other)
	case other.lacksYear() && bothKnown(p.from.year, p.to.year):
		return other.meetsInSomeYear(p)
	case other.isOverNewYear() && !p.isOverNewYear():
		return other.meets(p)
	}
	endsBefore, startsAfter := p.to.compare(other.from) < 0, p.from.compare(other.to) > 0
	if p.isOverNewYear() {
		return other.isOverNewYear() || !endsBefore || !startsAfter
	}
	return !endsBefore && !startsAfter
}

// lacksYear reports whether the period has months, but no year.
func (p period) lacksYear() bool {
	return p.from.year == 0 && p.to.year == 0 && bothKnown(p.from.month, p.to.month)
}

// isOverNewYear reports whether a period with no year ends in an earlier month than it begins.
func (p period) isOverNewYear() bool { return p.from.compare(p.to) > 0 }

// meetsInSomeYear tries a period that has no year in the years of another.
func (p period) meetsInSomeYear(dated period) bool {
	length := lo.Ternary(p.isOverNewYear(), 1, 0)
	for year := dated.from.year - length; year <= dated.to.year; year++ {
		p.from.year, p.to.year = year, year+length
		if p.to.compare(dated.from) >= 0 && p.from.compare(dated.to) <= 0 {
			return true
		}
	}
	return false
}

// through is the period between two dates. If only one has its year or its month, that goes for both.
func through(from, to date) period {
	from = from.or(date{month: lo.Ternary(from.day > 0, to.month, 0)})
	to = to.or(date{month: lo.Ternary(to.day > 0, from.month, 0)})
	if from.compare(to) <= 0 {
		from.year, to.year = cmp.Or(from.year, to.year), cmp.Or(to.year, from.year)
	} else if bothKnown(from.year, to.year) {
		from, to = to, from
	} else if from.month > to.month && from.year+to.year > 0 {
		from.year, to.year = cmp.Or(from.year, to.year-1), cmp.Or(to.year, from.year+1)
	}
	return period{from, to}
}

// mention is a place where a sentence names a period, or a label of the evidence.
type mention struct {
	span
	period period
	label  *label
	// relative marks words such as "today" and "yesterday", and slashed a date such as 12/29.
	relative, slashed bool
	// isLoose says that it may mean something else, and so binds no figure.
	isLoose bool
}

const (
	yearForm    = `(?P<year>(?:19|20)\d\d)`
	dayForm     = `(?P<day>\d\d?)`
	firstDay    = `(?:(?P<first>\d\d?)(?:\.|st|nd|rd|th)? ?(?:[–~-]|to|bis) ?)?`
	monthForm   = `(?P<month>Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Jun[ei]?|Jul[yi]?|Aug(?:ust)?|Sep(?:t(?:ember)?)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b`
	weekdayForm = `(?P<weekday>(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:Mon|Diens|Donners|Frei|Sams|Sonn)tag|Mittwoch|[월화수목금토일]요일|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b)`
	ordinal     = `(?:st|nd|rd|th)?\b`
)

// dateForm has the ways to write a date, the longer ones first.
var dateForm = regexp.MustCompile(strings.Join([]string{
	`\b` + yearForm + `(?:[-/]|\. ?)(?P<month>\d\d?)(?:[-/]|\. ?)` + dayForm,
	`\b` + yearForm + `-(?P<month>0[1-9]|1[0-2])\b`,
	`\b(?P<left>\d\d?)/(?P<right>\d\d?)(?:/(?P<year>(?:19|20)?\d\d))?\b`,
	`(?:` + yearForm + `년 ?)?(?P<month>\d\d?)월(?: ?` + firstDay + dayForm + `일)?`,
	`\b` + firstDay + dayForm + `\.(?P<month>\d\d?)\.` + yearForm + `?`,
	`\b` + firstDay + dayForm + `(?:\.|st|nd|rd|th)?[ -](?:of )?` + monthForm + `(?:[.,]?[ -]` + yearForm + `\b)?`,
	`\b` + monthForm + `\.? ` + firstDay + dayForm + ordinal + `(?:,? ` + yearForm + `\b)?`,
	`\b` + monthForm + `(?:[.,]? (?:of )?` + yearForm + `\b)?`,
	`\b(?:FY ?)?` + yearForm + `\b|\bFY? ?(?P<year>\d\d)\b`,
	weekdayForm,
	`(?P<relative>\b(?:[Dd]ay before yesterday|[Yy]esterday|[Tt]oday|[Gg]estern|[Gg]estrige[mnrs]?|[Vv]orgestern|[Hh]eute|[Hh]eutige[mnrs]?)\b|어제|그저께|오늘)`,
}, "|"))

var (
	monthStarts = [][]string{
		{"Jan"}, {"Feb"}, {"Mar", "Mär"}, {"Apr"}, {"May", "Mai"}, {"Jun"}, {"Jul"}, {"Aug"}, {"Sep"}, {"Oct", "Okt"}, {"Nov"}, {"Dec", "Dez"},
	}
	weekdayStarts = [][]string{{"Mo", "월"}, {"Tu", "Di", "화"}, {"We", "Mi", "수"}, {"Th", "Do", "목"}, {"Fr", "금"}, {"Sa", "토"}, {"Su", "So", "일"}}
	// daysAgo has the starts of the words for today, yesterday and the day before.
	daysAgo = [][]string{{"today", "heut", "오늘"}, {"yesterday", "gest", "어제"}, {"day before", "vorgestern", "그저께"}}
	// noSlashedDate is the start of a text that has a fraction or a score, and no date.
	noSlashedDate = regexp.MustCompile(`^(?:24/7\b[^/]|\d+/\d+ (?:of|der|des|aller|von|stars|Sterne\w*)\b)`)
	// untilForm is what stands between the two ends of a period.
	untilForm = regexp.MustCompile(`^ ?(?:[–~-]|to|through|until|bis(?: zum)?|부터) ?$`)
	// besideForm is what stands between a weekday and its date.
	besideForm = regexp.MustCompile(`^,? ?\(?(?:the |den |dem |der )?$`)
)

// numberOf reads a part of a date, which is digits or begins like one of some names.
func numberOf(text string, names [][]string) int {
	if value, err := strconv.Atoi(text); err == nil {
		return value
	}
	return 1 + slices.IndexFunc(names, func(starts []string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
	})
}

// datesIn finds the dates of a text. The two ends of a period are followed by that period. today may be zero.
// A date such as 1/2 is there twice, once for each order of day and month.
func datesIn(text string, today time.Time) []mention {
	found := datesInOrder(text, today, false)
	if !slices.ContainsFunc(found, func(m mention) bool { return m.slashed }) {
		return found
	}
	found = lo.Uniq(append(found, datesInOrder(text, today, true)...))
	slices.SortStableFunc(found, func(a, b mention) int { return cmp.Or(a.end-b.end, b.start-a.start) })
	return found
}

func datesInOrder(text string, today time.Time, dayFirst bool) (found []mention) {
	for _, match := range dateForm.FindAllStringSubmatchIndex(text, -1) {
		m, isDate := readDate(text, match, today, dayFirst)
		if !isDate {
			continue
		}
		last, follows := lo.Last(found)
		between := text[last.end:m.start]
		whole := span{last.start, m.end}
		isWeekday := func(m mention) bool { return m.relative || m.period.from.month+m.period.from.year == 0 }
		switch {
		case follows && besideForm.MatchString(between) && isWeekday(last) != isWeekday(m):
			found[len(found)-1] = mention{span: whole, period: lo.Ternary(isWeekday(m), last.period, m.period), slashed: last.slashed || m.slashed}
		case follows && (untilForm.MatchString(between) || between == " and " && strings.HasSuffix(strings.ToLower(text[:last.start]), "between ")):
			found = append(found, m, mention{span: whole, period: through(last.period.from, m.period.to)})
		default:
			found = append(found, m)
		}
	}
	return found
}

func readDate(text string, match []int, today time.Time, dayFirst bool) (mention, bool) {
	parts := map[string]string{}
	for i, name := range dateForm.SubexpNames() {
		if match[2*i] >= 0 {
			parts[name] = text[match[2*i]:match[2*i+1]]
		}
	}
	m := mention{span: span{match[0], match[1]}, relative: parts["relative"] != ""}
	d := date{
		year:    numberOf(parts["year"], nil),
		month:   numberOf(parts["month"], monthStarts),
		day:     numberOf(parts["day"], nil),
		weekday: numberOf(parts["weekday"], weekdayStarts),
	}
	if parts["left"] != "" {
		m.slashed = true
		d.month, d.day = numberOf(parts["left"], nil), numberOf(parts["right"], nil)
		if d.month > 12 || dayFirst && d.day <= 12 {
			d.month, d.day = d.day, d.month
		}
	}
	switch {
	case m.slashed && (!bothKnown(d.month, d.day) || noSlashedDate.MatchString(text[m.start:])):
		return m, false
	case d.month > 12 || d.day > 31 || m.relative && today.IsZero():
		return m, false
	case m.relative:
		d = dateOf(today.AddDate(0, 0, 1-numberOf(strings.ToLower(parts["relative"]), daysAgo)))
	case len(parts["year"]) == 2:
		d.year += 2000
	case bothKnown(d.year, d.day):
		d = dateOf(d.time())
	}
	m.period = period{d, d}
	if first := numberOf(parts["first"], nil); first > 0 && first < d.day {
		m.period.from = date{year: d.year, month: d.month, day: first}
	}
	return m, true
}

// asDate reads a cell that is a date, with or without a time.
func asDate(text string) (date, bool) {
	if day, err := time.Parse(time.DateOnly, firstLetters(text, len(time.DateOnly))); err == nil {
		return dateOf(day), true
	}
	first, _, _ := strings.Cut(text, " ")
	mayBeDate := startsWithDigit(text) || numberOf(first, monthStarts)+numberOf(first, weekdayStarts) > 0
	if !mayBeDate || len(text) > 40 {
		return date{}, false
	}
	dates := datesIn(text, time.Time{})
	if len(dates) != 1 || dates[0].slashed || dates[0].start > 0 || strings.Trim(text[dates[0].end:], "0123456789:.,()년 ") != "" {
		return date{}, false
	}
	return dates[0].period.from, true
}

// dayNextTo is the other day within four hours of a time such as 2026-12-30 23:15. It is zero if there is none, and for midnight, which is just a date.
func dayNextTo(text string) period {
	const form = "2006-01-02 15:04"
	if len(text) < len(form) {
		return period{}
	}
	at, err := time.Parse(form, strings.Replace(text[:len(form)], "T", " ", 1))
	for _, near := range []time.Time{at.Add(-4 * time.Hour), at.Add(4 * time.Hour)} {
		if err == nil && near.Day() != at.Day() && at.Hour()+at.Minute() > 0 {
			return period{dateOf(near), dateOf(near)}
		}
	}
	return period{}
}
