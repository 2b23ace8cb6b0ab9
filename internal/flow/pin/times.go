package pin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl/words"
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
	notationOf(time.DateOnly), notationOf("2006/01/02"), notationOf("20060102"), notationOf("02.01.2006"), notationOf("01/02/2006"), notationOf("02/01/2006"),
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

const monthNames = `Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|May|Mai|Jun[ei]?|Jul[yi]?|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?`

var (
	writtenYear = regexp.MustCompile(`\b20\d\d\b`)
	// timeOfDay follows a date. The two ends of a day leave it a whole day.
	timeOfDay = regexp.MustCompile(`^[ T]\d\d:\d\d`)
	endsOfDay = regexp.MustCompile(`^[ T](00:00|23:59|24:00)`)
	// spokenTime is a time in words, which no variable writes, with the numbers around it.
	spokenTime = regexp.MustCompile(`(?:(?:\d{1,4}(?:st|nd|rd|th|년|\.)?[ –-]+)*(?:\b(?:` + monthNames +
		`|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:Mon|Diens|Donners|Frei|Sams|Sonn)tag|Mittwoch|Q[1-4]|(?:[Ww]eek|KW|CW|W) ?\d\d?)\b|\d\d?월|\d분기|[월화수목금토일]요일)` +
		`(?:[.,]?[ –-]*\d{1,4}(?:st|nd|rd|th|일)?)*)(?:,? (?:` + monthNames + `)\b(?:,? \d{1,4})*)*|\b\d\d?/\d\d?/20\d\d\b|\b\d\d?\.\d\d?\.(?:20\d\d)?`)
)

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// timeParts finds the times in a literal.
func (d *drafter) timeParts(text string, l literal) []spot {
	// One day is hardly meant as the edge of a week, unless its column is one of weeks.
	withWeeks := !l.isEquated() || strings.Contains(l.Subject, "week")
	parts := slices.Concat(d.writtenTimes(text, withWeeks), d.tickTimes(text))
	if !l.isCompared() {
		return parts
	}
	core := l.core()
	value := text[core.Start:core.End]
	if value != "" && spokenTime.FindString(value) == value && len(parts) == 0 || d.isUnixTime(value) {
		parts = append(parts, spot{Span: core, doubted: true})
	}
	return append(parts, d.calendarNumber(l, value)...)
}

// writtenTimes finds the days, months and years that a text has in digits.
func (d *drafter) writtenTimes(text string, withWeeks bool) []spot {
	var parts []spot
	var taken []sqltmpl.Span
	for _, n := range notations {
		for _, at := range n.pattern.FindAllStringIndex(text, -1) {
			span, rest := sqltmpl.Span{Start: at[0], End: at[1]}, text[at[1]:]
			date, err := time.Parse(n.layout, text[span.Start:span.End])
			withinLonger := slices.ContainsFunc(taken, func(other sqltmpl.Span) bool { return other != span && other.Overlaps(span) })
			if err != nil || withinLonger || isWordEnd(text[:span.Start]) || isWordStart(rest) && !timeOfDay.MatchString(rest) {
				continue
			}
			taken = append(taken, span)
			s := spot{Span: span, readings: d.timeReadings(n, date, withWeeks)}
			// A time of day may be counted in hours, and a month that the task names may be meant for good.
			s.doubted = timeOfDay.MatchString(rest) && !endsOfDay.MatchString(rest) || mentions(d.task, date.Month().String())
			if len(s.readings) > 0 && !d.isFixedByTask(text[span.Start:span.End], date) {
				parts = append(parts, s)
			}
		}
	}
	return parts
}

// isFixedByTask reports whether a date is one that the task itself writes, and that lies too far back to be counted from the tick as well.
func (d *drafter) isFixedByTask(written string, date time.Time) bool {
	return mentions(d.task, written) && d.distanceOf(date).months > 1 && len(written) > len("2006")
}

func (d *drafter) timeReadings(n notation, date time.Time, withWeeks bool) []reading {
	switch {
	case strings.Contains(n.layout, "02"):
		return append(n.readings(d.daysFor(date, withWeeks)), d.sameDay(n, date)...)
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
		return []reading{templateReading(month+"+date", words.Say("The tick's day in %s", monthName(months)), n.template(month, "date"), false)}
	case date.Day() == d.Vars.Today().Day()-1:
		return []reading{templateReading(month+"+yesterday", words.Say("The day before the tick's in %s", monthName(months)), n.template(month, "yesterday"), false)}
	}
	return nil
}

// tickTimes finds the very time of the tick.
func (d *drafter) tickTimes(text string) []spot {
	var parts []spot
	for _, r := range []reading{
		variableReading("scheduled_at", words.Say("The time of the tick, in the schedule's time zone"), true),
		variableReading("scheduled_at_utc", words.Say("The time of the tick, in UTC"), true),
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

// isUnixTime reports whether a value is a moment near the tick, in seconds or milliseconds since 1970.
func (d *drafter) isUnixTime(value string) bool {
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil || len(value) != 10 && len(value) != 13 {
		return false
	}
	if len(value) == 13 {
		number /= 1000
	}
	return !d.distanceOf(time.Unix(number, 0).UTC()).isTooFar()
}

var (
	monthSubject = regexp.MustCompile(`(^|[^a-z])(month|monat|mm)([^a-z]|$)|'%[mc]'`)
	daySubject   = regexp.MustCompile(`(^|[^a-z])(day|dayofmonth|dd)([^a-z]|$)|'%[de]'`)
	weekSubject  = regexp.MustCompile(`(^|[^a-z])(week|weekofyear|quarter|doy|dayofyear)([^a-z]|$)|'%[jvu]'`)
)

// calendarNumber reads a small number that is compared with a month, a day or a week, as in EXTRACT(MONTH FROM day) = 12.
func (d *drafter) calendarNumber(l literal, value string) []spot {
	number, err := strconv.Atoi(value)
	if err != nil || number < 1 || number > 366 {
		return nil
	}
	var days []day
	part := notation{layout: "01"}
	switch today := d.Vars.Today(); {
	case monthSubject.MatchString(l.Subject) && number <= 12:
		monthsBack := (int(today.Month()) - number + 12) % 12
		days = d.monthsFor(today.AddDate(0, -monthsBack, 1-today.Day()))
	case daySubject.MatchString(l.Subject) && number == today.Day():
		days, part.layout = []day{daysAgo(0, false)}, "02"
	case daySubject.MatchString(l.Subject) && number == d.yesterday().Day():
		days, part.layout = []day{daysAgo(1, false)}, "02"
	case !weekSubject.MatchString(l.Subject):
		return nil
	}
	if l.IsString && len(value) != 2 {
		// The parts of a date have two digits, so they would not be the same text.
		days = nil
	}
	return []spot{{Span: l.core(), readings: part.readings(days), doubted: true}}
}
