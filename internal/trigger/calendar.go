package trigger

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/apperr"
)

// MaxSkipDates is the most dates that one trigger may skip.
const MaxSkipDates = 1000

// maxBusinessDays is the most that any month has.
const maxBusinessDays = 23

// calendar holds the days on which a trigger does not fire. A day is given as its midnight on the wall clock.
type calendar struct {
	dates   []int64
	country string
}

func newCalendar(spec Spec) (calendar, error) {
	c := calendar{country: strings.ToUpper(spec.HolidayCountry)}
	if _, ok := holidays()[c.country]; !ok && c.country != "" {
		return c, apperr.Invalid("calendar.holidayCountry", "no holidays are known for %.20q; list them as skip dates, or use one of %s",
			spec.HolidayCountry, strings.Join(Countries(), ", "))
	}
	if len(spec.SkipDates) > MaxSkipDates {
		return c, apperr.Limit("calendar.skipDates", "has %d dates; the limit is %d", len(spec.SkipDates), MaxSkipDates)
	}
	for i, text := range spec.SkipDates {
		date, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return c, apperr.Invalid(fmt.Sprintf("calendar.skipDates.%d", i), "%.40q is not a date such as 2027-01-31", text)
		}
		c.dates = append(c.dates, date.UnixMilli())
	}
	slices.Sort(c.dates)
	return c, nil
}

func (c calendar) closed(date int64) bool {
	_, listed := slices.BinarySearch(c.dates, date)
	return listed || c.country != "" && isHoliday(c.country, date)
}

// skip returns ticks without those that fall on a closed day.
func (c calendar) skip(ticks series, location *time.Location) series {
	if len(c.dates) == 0 && c.country == "" {
		return ticks
	}
	return openDays{ticks, c, location}
}

type openDays struct {
	ticks    series
	calendar calendar
	location *time.Location
}

// dayOf reports whether an instant's day may have ticks. The answer holds until the day ends or the clocks change.
func (o openDays) dayOf(at int64) (open bool, until int64) {
	p := periodAt(at, o.location)
	date := floorTo(at+p.offset, day)
	return !o.calendar.closed(date), min(date+day-p.offset, p.end)
}

func (o openDays) first(from int64) (int64, bool) {
	for limit := from + horizon; from < limit; {
		tick, ok := o.ticks.first(from)
		if !ok {
			break
		}
		open, until := o.dayOf(tick)
		if open {
			return tick, true
		}
		from = until
	}
	return 0, false
}

func (o openDays) count(from, to int64) int {
	n := 0
	for tick, ok := o.first(from); ok && tick < to; {
		_, until := o.dayOf(tick)
		n += o.ticks.count(tick, min(until, to))
		tick, ok = o.first(until)
	}
	return n
}

// businessDays is one wall-clock time in each month. A month with fewer than nth business days
// takes the nearest one, so that no month goes without its tick.
type businessDays struct {
	nth       int
	timeOfDay int64
	calendar  calendar
}

func newBusinessDays(spec Spec, closed calendar) (businessDays, error) {
	if spec.Nth == 0 || spec.Nth < -maxBusinessDays || spec.Nth > maxBusinessDays {
		return businessDays{}, apperr.Invalid("trigger.businessDay.nth",
			"must be 1 to %d from the start of the month, or -1 to -%d from its end", maxBusinessDays, maxBusinessDays)
	}
	timeOfDay, ok := parseTimeOfDay(spec.TimeOfDay)
	if !ok {
		return businessDays{}, apperr.Invalid("trigger.businessDay.time", "%.20q is not a time of day such as 09:00", spec.TimeOfDay)
	}
	return businessDays{spec.Nth, timeOfDay, closed}, nil
}

func parseTimeOfDay(text string) (int64, bool) {
	at, err := time.Parse("15:04", text)
	return int64(at.Hour())*hour + int64(at.Minute())*minute, err == nil
}

func (b businessDays) first(from int64) (int64, bool) {
	year, month, _ := utc(from).Date()
	for start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC); start.UnixMilli() < from+horizon; start = start.AddDate(0, 1, 0) {
		if date, ok := b.inMonth(start); ok && date+b.timeOfDay >= from {
			return date + b.timeOfDay, true
		}
	}
	return 0, false
}

func (b businessDays) inMonth(start time.Time) (int64, bool) {
	open := make([]int64, 0, maxBusinessDays)
	for date, end := start.UnixMilli(), start.AddDate(0, 1, 0).UnixMilli(); date < end; date += day {
		if !isWeekend(date) && !b.calendar.closed(date) {
			open = append(open, date)
		}
	}
	switch {
	case len(open) == 0:
		return 0, false
	case b.nth > 0:
		return open[min(b.nth, len(open))-1], true
	default:
		return open[max(len(open)+b.nth, 0)], true
	}
}

func (b businessDays) count(from, to int64) int { return countByWalking(b, from, to) }

func isWeekend(date int64) bool { return weekend.has(int(utc(date).Weekday())) }
