package pin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// notation is a way of writing a day, a month or a year in digits.
type notation struct {
	pattern *regexp.Regexp
	// layout is package time's.
	layout string
}

func notationOf(layout string) notation {
	digits := strings.NewReplacer("2006", `20\d\d`, "01", `\d\d`, "02", `\d\d`, ".", `\.`)
	return notation{regexp.MustCompile(digits.Replace(layout)), layout}
}

var notations = []notation{
	notationOf(time.DateOnly), notationOf("2006/01/02"), notationOf("20060102"),
	notationOf("02.01.2006"), notationOf("01/02/2006"), notationOf("02/01/2006"),
	notationOf("2006-01"), notationOf("2006/01"), notationOf("200601"), notationOf("2006"),
}

// template writes a variable's day in the notation. The day of the month may be another variable's.
func (n notation) template(variable, dayVariable string) string {
	if n.layout == time.DateOnly && variable == dayVariable {
		return braces(variable)
	}
	parts := strings.NewReplacer("2006", braces(variable+".year"), "01", braces(variable+".month"), "02", braces(dayVariable+".day"))
	return parts.Replace(n.layout)
}

func (n notation) readings(days []day) []reading {
	var readings []reading
	for _, day := range days {
		readings = append(readings, templateReading(day.variable, day.meaning, n.template(day.variable, day.variable), day.likely))
	}
	return readings
}

const (
	monthNames = `Jan(?:uary?)?|Jänner|Feb(?:ruary?)?|Mar(?:ch)?|März?|Mrz|Apr(?:il)?|May|Mai|` +
		`Jun[ei]?|Jul[yi]?|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?`
	weekdayNames = `(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun|` +
		`(?:Mon|Diens|Donners|Frei|Sams|Sonn)tags?|Mittwochs?|Sonnabend`
)

var (
	// timeOfDay follows a date.
	timeOfDay = regexp.MustCompile(`^[ T]\d\d:\d\d`)
	// spokenTime is a time in words, which no variable writes, with the numbers around it.
	spokenTime = regexp.MustCompile(`(?i)(?:\d{1,4}(?:st|nd|rd|th|년|\.)?[ –-]+)*(?:\b(?:` + monthNames + `|` + weekdayNames +
		`|Q[1-4]|(?:Week|Woche|KW|CW|W|FY|GJ) ?\d\d?)\b|\d\d?월|\d분기|\d\d?주차|[월화수목금토일]요일)` +
		`(?:[.,]?[ –-]*\d{1,4}(?:st|nd|rd|th|일)?)*(?:,? (?:` + monthNames + `)\b(?:,? \d{1,4})*)*|^(?:(?:Mo|Di|Mi|Do|Fr|Sa|So)\.?|[월화수목금토일])$`)
)

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// timeParts finds the times in a literal that a variable can give.
func (d *drafter) timeParts(text string, l literal) []spot {
	parts := slices.Concat(d.writtenTimes(text, &l), d.tickTimes(text), d.calendarNumber(l))
	if weekSubject.MatchString(l.Subject) {
		// 2026-11 is a week here, and no month.
		parts = slices.DeleteFunc(parts, func(s spot) bool { return s.End-s.Start == len("2006-01") })
	}
	if !l.isCompared() && !d.isStructural(l) && !mentions(d.task, l.inner) {
		// A label may be written in another way, as long as it says the same.
		parts = append(parts, d.spokenTimes(text)...)
	}
	return parts
}

// writtenTimes finds the days, months and years that a text has in digits. l is nil for a title.
func (d *drafter) writtenTimes(text string, l *literal) []spot {
	var parts []spot
	var taken []sqltmpl.Span
	for _, n := range notations {
		for _, at := range n.pattern.FindAllStringIndex(text, -1) {
			span := sqltmpl.Span{Start: at[0], End: at[1]}
			rest := text[at[1]:]
			date, err := time.Parse(n.layout, text[span.Start:span.End])
			withinLonger := slices.ContainsFunc(taken, func(other sqltmpl.Span) bool { return other != span && other.Overlaps(span) })
			if err != nil || withinLonger || isWordEnd(text[:span.Start]) || isWordStart(rest) && !timeOfDay.MatchString(rest) {
				continue
			}
			taken = append(taken, span)
			s := spot{Span: span, readings: d.timeReadings(n, date)}
			// A month that the task names may be meant for good.
			s.doubted = mentions(d.task, date.Month().String()) || d.mayMeanAnotherDay(date)
			s.doubted = s.doubted || d.toldItsPeriod
			if d.toldItsPeriod && l != nil {
				given := d.givenDates(n, date, *l)
				s.readings = append(given, s.readings...)
				s.ofGivenPeriod = len(given) == 0
			}
			if len(s.readings) > 0 && !d.isFixedByTask(text[span.Start:span.End], date) {
				parts = append(parts, s)
			}
		}
	}
	return parts
}

// isFixedByTask reports whether the task itself contains a date. A recent one does not count,
// since the model may also have worked it out from the tick.
func (d *drafter) isFixedByTask(written string, date time.Time) bool {
	return mentions(d.task, written) && d.distanceOf(date).months > 1 && len(written) > len("2006")
}

func (d *drafter) timeReadings(n notation, date time.Time) []reading {
	switch {
	case strings.Contains(n.layout, "02"):
		return append(n.readings(d.daysFor(date)), d.sameDay(n, date)...)
	case strings.Contains(n.layout, "01"):
		return n.readings(d.monthsFor(date))
	}
	return n.readings(d.yearsFor(date))
}

// sameDay reads a date as the tick's day, or the day before it, in an earlier month: the end of "last month so far".
func (d *drafter) sameDay(n notation, date time.Time) []reading {
	months := d.distanceOf(date).months
	if months != 1 && months != 12 {
		return nil
	}
	month := fmt.Sprint("months_ago.", months)
	switch {
	case date.Day() == d.Vars.Today().Day() && date.Day() > 1:
		meaning := i18n.Say("The tick's day in %s", monthName(months))
		return []reading{templateReading(month+"+date", meaning, n.template(month, "date"), false)}
	case date.Day() == d.Vars.Today().Day()-1:
		meaning := i18n.Say("The day before the tick's in %s", monthName(months))
		return []reading{templateReading(month+"+yesterday", meaning, n.template(month, "yesterday"), false)}
	}
	return nil
}

// tickTimes finds the very time of the tick.
func (d *drafter) tickTimes(text string) []spot {
	var parts []spot
	for _, r := range []reading{
		variableReading("scheduled_at", i18n.Say("The time of the tick, in the schedule's time zone"), true),
		variableReading("scheduled_at_utc", i18n.Say("The time of the tick, in UTC"), true),
	} {
		value := d.Vars.Lookup(r.Key).Text
		// Midnight is rather the start of a day, and a schedule in UTC has only one time.
		if strings.HasSuffix(value, "00:00:00") || r.Key == "scheduled_at_utc" && value == d.Vars.Lookup("scheduled_at").Text {
			continue
		}
		for _, span := range occurrences(text, value) {
			parts = append(parts, spot{Span: span, readings: []reading{r}})
		}
	}
	return parts
}

var (
	monthSubject = regexp.MustCompile(`(^|[^a-z])(month|monat|mm)([^a-z]|$)|'%[mc]'`)
	daySubject   = regexp.MustCompile(`(^|[^a-z])(day|dayofmonth|dd)([^a-z]|$)|'%[de]'`)
	// weekSubject is a part of a date that no variable gives.
	weekSubject = regexp.MustCompile(`(^|[^a-z])(\w*week\w*|woche|kw|[iw]w|(iso)?dow|quarter|doy|dayofyear)([^a-z]|$)|%[jvuw]|'(i?d|q)'`)
)

// calendarNumber reads a small number that is a part of a date, as in EXTRACT(MONTH FROM day) = 12 or make_date(2026, 12, 1).
func (d *drafter) calendarNumber(l literal) []spot {
	number, err := strconv.Atoi(l.inner)
	subject := l.Subject
	switch {
	case err != nil || number > 366 || l.isCounted() || d.isStructural(l):
		return nil
	case strings.HasPrefix(l.Call, "MAKE_DATE") || strings.HasPrefix(l.Call, "MAKE_TIMESTAMP"):
		subject = lo.NthOrEmpty([]string{"year", "month", "day"}, l.Argument)
	case isNeutral(l.inner) && !l.isEquated():
		return nil
	}

	var days []day
	part := notation{layout: "02"}
	switch today := d.Vars.Today(); {
	case weekSubject.MatchString(subject):
	case monthSubject.MatchString(subject) && number >= 1 && number <= 12:
		monthsBack := (int(today.Month()) - number + 12) % 12
		days = d.monthsFor(today.AddDate(0, -monthsBack, 1-today.Day()))
		part.layout = "01"
	case daySubject.MatchString(subject) && number == today.Day():
		days = []day{daysAgo(0, false)}
	case daySubject.MatchString(subject) && number == d.yesterday().Day():
		days = []day{daysAgo(1, false)}
	default:
		return nil
	}
	if l.IsString && len(l.inner) != 2 {
		// The parts of a date have two digits, so they would not be the same text.
		days = nil
	}
	return []spot{{Span: l.core(), readings: part.readings(days), doubted: true, ofGivenPeriod: d.toldItsPeriod}}
}

// countReadings lists the parts of the tick's dates that equal a number in a calculation, such as the days of last month.
func (d *drafter) countReadings(l literal) []reading {
	if l.IsString {
		return nil
	}
	var readings []reading
	for _, count := range []day{
		{variable: "yesterday.day", meaning: i18n.Say("The number of %s", i18n.Say("the day before the tick"))},
		{variable: "date.day", meaning: i18n.Say("The number of %s", i18n.Say("the day of the tick"))},
		{variable: "month_end.0.day", meaning: i18n.Say("The number of days in %s", monthName(0))},
		{variable: "month_end.1.day", meaning: i18n.Say("The number of days in %s", monthName(1))},
		{variable: "date.month", meaning: i18n.Say("The number of %s", monthName(0))},
		{variable: "months_ago.1.month", meaning: i18n.Say("The number of %s", monthName(1))},
	} {
		if !sameNumber(l.inner, strings.TrimPrefix(d.Vars.Lookup(count.variable).Text, "0")) {
			continue
		}
		text := asInteger(l.query.database.Engine, braces(count.variable))
		if strings.Contains(l.inner, ".") {
			// A division by 30.0 keeps its fraction, and one by 30 may not.
			text = "(" + text + " * 1.0)"
		}
		readings = append(readings, reading{Choice: Choice{Key: count.variable, Meaning: count.meaning, Text: text}})
	}
	return readings
}

// withoutCalendarTable leaves out a CASE that names all weekdays or all months, as in WHEN 1 THEN 'Monday'. It holds on any day.
func withoutCalendarTable(q *query, literals []literal) []literal {
	text := strings.ToLower(tmpl.Blank(q.written))
	if !weekSubject.MatchString(text) && !monthSubject.MatchString(text) {
		return literals
	}
	var table []literal
	for i := 1; i < len(literals); i++ {
		number := literals[i-1]
		name := literals[i]
		if number.After == "THEN" && name.Before == "THEN" && plainNumber.MatchString(number.inner) && spokenTime.MatchString(name.inner) {
			table = append(table, number, name)
			if i+1 < len(literals) && literals[i+1].Before == "ELSE" {
				table = append(table, literals[i+1])
			}
		}
	}
	named := lo.CountBy(table, func(l literal) bool { return spokenTime.MatchString(l.inner) })
	if named != 7 && named != 12 {
		return literals
	}
	return lo.Without(literals, table...)
}
