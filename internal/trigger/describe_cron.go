package trigger

import (
	"fmt"
	"strings"
	"time"
)

// maxListedTimes is the most times of day that are spelled out.
const maxListedTimes = 6

const (
	onlyZero       set = 1
	mondayToFriday set = 0b0111110
	weekend        set = 0b1000001
)

// cron describes e, and reports whether its zone matters.
func (w *words) cron(e *expression) (text string, local bool) {
	days, daily := w.days(e)
	perDay := e.timesBefore(day)
	hasRhythm := e.hours.step(24) > 0
	if perDay <= 2 || perDay <= maxListedTimes && !hasRhythm {
		var times []string
		for _, timeOfDay := range e.times() {
			times = append(times, clock(timeOfDay))
		}
		return fmt.Sprintf(w.daysAt, days, w.list(times)), true
	}
	if daily {
		return w.rhythm(e), e.hours.size() < 24
	}
	return fmt.Sprintf(w.daysRhythm, days, w.rhythm(e)), true
}

// rhythm describes times of day that are too many to list.
func (w *words) rhythm(e *expression) string {
	var pace time.Duration
	switch {
	case e.minutes.size() == 60 && e.seconds.step(60) > 0:
		pace = time.Duration(e.seconds.step(60)) * time.Second
	case e.seconds != onlyZero:
		return w.fields(e)
	case e.minutes.step(60) > 0:
		pace = time.Duration(e.minutes.step(60)) * time.Minute
	case e.minutes.size() > 1:
		return w.fields(e)
	case e.hours.step(24) > 0:
		text := w.every(time.Duration(e.hours.step(24)) * time.Hour)
		if e.minutes == onlyZero {
			return text
		}
		return fmt.Sprintf(w.pastHour, text, e.minutes.values()[0])
	default:
		pace = time.Hour
	}
	hours := e.hours.values()
	switch {
	case len(hours) == 24:
		return w.every(pace)
	case hours[len(hours)-1]-hours[0] == len(hours)-1:
		last := func(s set) int64 { return int64(s.values()[s.size()-1]) }
		from := int64(hours[0])*hour + int64(e.minutes.values()[0])*minute
		to := last(e.hours)*hour + last(e.minutes)*minute + last(e.seconds)*second
		return fmt.Sprintf(w.between, w.every(pace), clock(from), clock(to))
	default:
		return w.fields(e)
	}
}

// fields reads the time fields out one by one, for shapes that have no name.
func (w *words) fields(e *expression) string {
	describe := func(values set, all int, some, whole string) string {
		if values.size() == all {
			return whole
		}
		return fmt.Sprintf(some, w.numbers(values))
	}
	var parts []string
	if e.seconds != onlyZero {
		parts = append(parts, describe(e.seconds, 60, w.field.second, w.wholeField.second))
	}
	parts = append(parts, describe(e.minutes, 60, w.field.minute, w.wholeField.minute))
	parts = append(parts, describe(e.hours, 24, w.field.hour, w.wholeField.hour))
	return w.joinFields(parts)
}

// days describes the dates of e, and reports whether that is all of them.
func (w *words) days(e *expression) (text string, daily bool) {
	dates := setOf(e.spec.Dom)
	weekdays := setOf(e.spec.Dow) & (mondayToFriday | weekend)
	months := setOf(e.spec.Month)
	var monthly, parts []string
	listsAllDates := !e.anyDay && dates.size() == 31
	listsAllWeekdays := !e.anyWeekday && weekdays.size() == 7
	daily = e.anyDay && e.anyWeekday || listsAllDates || listsAllWeekdays
	if daily {
		parts = append(parts, w.everyUnit[0])
	}
	if !daily && !e.anyDay {
		monthly = w.ranges(dates.values(), w.dayOfMonth)
		if len(e.spec.DomConstraints) > 0 {
			monthly = append(monthly, w.lastDay)
		}
	}
	if !daily && !e.anyWeekday {
		for _, c := range e.spec.DowConstraints {
			monthly = append(monthly, w.nth[max(c.N, 0)]+" "+w.weekday[c.Weekday%7])
		}
		if weekdays != 0 {
			parts = append(parts, w.weekly(weekdays))
		}
	}
	if months.size() == 12 {
		if len(monthly) > 0 {
			parts = append(parts, fmt.Sprintf(w.ofEveryMonth, w.list(monthly)))
		}
		return w.list(parts), daily
	}
	names := w.list(w.ranges(months.values(), func(m int) string { return w.months[m-1] }))
	if len(parts) > 0 {
		parts[0] = fmt.Sprintf(w.inMonths, parts[0], names)
	}
	if len(monthly) > 0 {
		parts = append(parts, fmt.Sprintf(w.ofMonths, w.list(monthly), names))
	}
	return w.list(parts), false
}

func (w *words) weekly(weekdays set) string {
	switch weekdays {
	case mondayToFriday:
		return w.weekdays
	case weekend:
		return w.weekends
	}
	// The week starts on Monday, so Sunday moves from 0 to 7.
	fromMonday := weekdays&^1 | weekdays&1<<7
	return fmt.Sprintf(w.onWeekdays, w.list(w.ranges(fromMonday.values(), func(d int) string {
		return w.recurring(w.weekday[d%7])
	})))
}

// step returns n if the set is 0, n, 2n and so on, evenly around a cycle, and otherwise 0.
func (s set) step(cycle int) int {
	values := s.values()
	if len(values) < 2 || cycle%len(values) != 0 {
		return 0
	}
	step := cycle / len(values)
	for i, value := range values {
		if value != i*step {
			return 0
		}
	}
	return step
}

func joinWith(prefix, separator string) func([]string) string {
	return func(parts []string) string { return prefix + strings.Join(parts, separator) }
}
