package tmpl

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// counters give the day of a variable such as months_ago.2, from the tick's day and the number.
// They count on the calendar, not in hours, so that a day of 23 or 25 hours is still one day.
var counters = map[string]func(today time.Time, n int) time.Time{
	"days_ago":     func(today time.Time, n int) time.Time { return today.AddDate(0, 0, -n) },
	"weeks_ago":    func(today time.Time, n int) time.Time { return monday(today).AddDate(0, 0, -7*n) },
	"week_end":     func(today time.Time, n int) time.Time { return monday(today).AddDate(0, 0, 6-7*n) },
	"months_ago":   func(today time.Time, n int) time.Time { return firstOf(today, 1).AddDate(0, -n, 0) },
	"month_end":    func(today time.Time, n int) time.Time { return firstOf(today, 1).AddDate(0, 1-n, -1) },
	"quarters_ago": func(today time.Time, n int) time.Time { return firstOf(today, 3).AddDate(0, -3*n, 0) },
	"quarter_end":  func(today time.Time, n int) time.Time { return firstOf(today, 3).AddDate(0, 3-3*n, -1) },
	"years_ago":    func(today time.Time, n int) time.Time { return firstOf(today, 12).AddDate(-n, 0, 0) },
	"year_end":     func(today time.Time, n int) time.Time { return firstOf(today, 12).AddDate(1-n, 0, -1) },

	"business_days_ago": businessDaysAgo,
}

// periodStarts give the first day of the period that a day lies in, as in yesterday.month_start.
var periodStarts = map[string]func(day time.Time) time.Time{
	"week_start":    monday,
	"month_start":   func(day time.Time) time.Time { return firstOf(day, 1) },
	"quarter_start": func(day time.Time) time.Time { return firstOf(day, 3) },
	"year_start":    func(day time.Time) time.Time { return firstOf(day, 12) },
}

// businessDaysAgo counts only Monday to Friday. It knows no holidays.
func businessDaysAgo(day time.Time, n int) time.Time {
	step := -1
	if n < 0 {
		step, n = 1, -n
	}
	for n > 0 {
		day = day.AddDate(0, 0, step)
		if day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			n--
		}
	}
	return day
}

func monday(day time.Time) time.Time {
	sinceMonday := (int(day.Weekday()) + 6) % 7
	return day.AddDate(0, 0, -sinceMonday)
}

// firstOf is the first day of the month, quarter or year of a day. months is the length of that period.
func firstOf(day time.Time, months int) time.Time {
	monthsIntoPeriod := (int(day.Month()) - 1) % months
	return day.AddDate(0, -monthsIntoPeriod, 1-day.Day())
}

// countedDays lists the counters as a message names them.
func countedDays() []string {
	names := slices.Sorted(maps.Keys(counters))
	for i := range names {
		names[i] += ".N"
	}
	return names
}

// dayVariable is a day that is counted from the tick, or one part of that day.
type dayVariable struct {
	counter string
	n       int
	// start is a key of periodStarts, and empty for the day itself.
	start string
	// part is year, month or day, and empty for the whole date.
	part string
}

var (
	dayName     = regexp.MustCompile(`^(?:(date|yesterday)|([a-z_]+)\.(-?\d{1,4}))(?:\.((?:week|month|quarter|year)_start))?(?:\.(year|month|day))?$`)
	partLayouts = map[string]string{"year": "2006", "month": "01", "day": "02"}
)

func parseDay(name string) (dayVariable, bool) {
	match := dayName.FindStringSubmatch(name)
	if match == nil {
		return dayVariable{}, false
	}
	word := match[1]
	counter, number := match[2], match[3]
	start, part := match[4], match[5]
	switch word {
	case "date":
		return dayVariable{counter: "days_ago", start: start, part: part}, true
	case "yesterday":
		return dayVariable{counter: "days_ago", n: 1, start: start, part: part}, true
	}
	n, _ := strconv.Atoi(number) // the pattern has only digits
	return dayVariable{counter: counter, n: n, start: start, part: part}, counters[counter] != nil
}

func (d dayVariable) text(v *Vars) string {
	if v.ScheduledAt.IsZero() {
		return ""
	}
	day := counters[d.counter](v.Today(), d.n)
	if d.start != "" {
		day = periodStarts[d.start](day)
	}
	if d.part != "" {
		return day.Format(partLayouts[d.part])
	}
	return Date(day, v.Language)
}

// Today is the tick's date in the schedule's zone, as midnight in UTC.
func (v *Vars) Today() time.Time {
	year, month, day := v.ScheduledAt.In(cmp.Or(v.Location, time.UTC)).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
