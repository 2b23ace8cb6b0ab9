package trigger

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
)

//go:embed holidays.txt
var holidayTable string

// countryHolidays lists a country's days off, each as month and day, such as "1225".
type countryHolidays struct {
	byYear map[string][]string
	// everyYear are those that never move. They serve for the years past the table.
	everyYear []string
}

// holidays is by ISO 3166-1 code. A line of the table is a country, a year and its days.
var holidays = sync.OnceValue(func() map[string]*countryHolidays {
	countries := map[string]*countryHolidays{}
	for line := range strings.Lines(holidayTable) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Fields(line)
		code, year := fields[0], fields[1]
		days := fields[2:]
		if countries[code] == nil {
			countries[code] = &countryHolidays{byYear: map[string][]string{}, everyYear: days}
		}
		country := countries[code]
		country.byYear[year] = days
		country.everyYear = lo.Intersect(country.everyYear, days)
	}
	return countries
})

// Countries returns the codes that Spec.HolidayCountry takes, in order.
func Countries() []string { return slices.Sorted(maps.Keys(holidays())) }

// isHoliday reports whether a date is a public holiday, or the day off that stands in for one.
func isHoliday(country string, date int64) bool {
	known := holidays()[country]
	days, listed := known.byYear[utc(date).Format("2006")]
	if !listed {
		days = known.everyYear
	}
	return slices.Contains(days, utc(date).Format("0102"))
}
