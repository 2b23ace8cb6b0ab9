package trigger

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed holidays.txt
var holidayTable string

// holidays has, by ISO 3166-1 code and year, the days off as month and day: "0101 1225".
// The empty year holds the dates that never move, for the years past the table.
var holidays = sync.OnceValue(func() map[string]map[string]string {
	countries := map[string]map[string]string{}
	for line := range strings.Lines(holidayTable) {
		if line[0] == '#' {
			continue
		}
		country, year, days := line[:2], line[3:7], line[7:]
		if countries[country] == nil {
			countries[country] = map[string]string{"": days}
		}
		years := countries[country]
		years[year] = days
		years[""] = strings.Join(slices.DeleteFunc(strings.Fields(years[""]), func(day string) bool { return !strings.Contains(days, day) }), " ")
	}
	return countries
})

// Countries returns the codes that Spec.HolidayCountry takes, in order.
func Countries() []string { return slices.Sorted(maps.Keys(holidays())) }

// isHoliday reports whether a date is a public holiday, or the day off that stands in for one.
func isHoliday(country string, date int64) bool {
	written, years := utc(date).Format("20060102"), holidays()[country]
	days, listed := years[written[:len(written)-4]]
	if !listed {
		days = years[""]
	}
	return strings.Contains(days, written[len(written)-4:])
}

func midnight(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMilli()
}
