package trigger

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/ar"
	austria "github.com/rickar/cal/v2/at"
	"github.com/rickar/cal/v2/au"
	"github.com/rickar/cal/v2/be"
	"github.com/rickar/cal/v2/bg"
	"github.com/rickar/cal/v2/bj"
	"github.com/rickar/cal/v2/br"
	"github.com/rickar/cal/v2/ca"
	"github.com/rickar/cal/v2/ch"
	"github.com/rickar/cal/v2/cy"
	"github.com/rickar/cal/v2/cz"
	"github.com/rickar/cal/v2/de"
	"github.com/rickar/cal/v2/dk"
	"github.com/rickar/cal/v2/ee"
	"github.com/rickar/cal/v2/es"
	"github.com/rickar/cal/v2/fi"
	"github.com/rickar/cal/v2/fr"
	"github.com/rickar/cal/v2/gb"
	"github.com/rickar/cal/v2/gr"
	"github.com/rickar/cal/v2/hr"
	"github.com/rickar/cal/v2/hu"
	"github.com/rickar/cal/v2/ie"
	"github.com/rickar/cal/v2/is"
	"github.com/rickar/cal/v2/it"
	"github.com/rickar/cal/v2/jp"
	"github.com/rickar/cal/v2/ke"
	"github.com/rickar/cal/v2/lt"
	"github.com/rickar/cal/v2/lu"
	"github.com/rickar/cal/v2/lv"
	"github.com/rickar/cal/v2/mt"
	"github.com/rickar/cal/v2/mw"
	"github.com/rickar/cal/v2/mx"
	"github.com/rickar/cal/v2/nc"
	"github.com/rickar/cal/v2/nl"
	"github.com/rickar/cal/v2/no"
	"github.com/rickar/cal/v2/nz"
	"github.com/rickar/cal/v2/pl"
	"github.com/rickar/cal/v2/pt"
	"github.com/rickar/cal/v2/ro"
	"github.com/rickar/cal/v2/rs"
	"github.com/rickar/cal/v2/ru"
	"github.com/rickar/cal/v2/se"
	"github.com/rickar/cal/v2/si"
	"github.com/rickar/cal/v2/sk"
	"github.com/rickar/cal/v2/th"
	"github.com/rickar/cal/v2/ua"
	"github.com/rickar/cal/v2/us"
	"github.com/rickar/cal/v2/za"
)

// holidays lists the public holidays of a whole country, by its ISO 3166-1 code.
var holidays = map[string][]*cal.Holiday{
	"AR": ar.Holidays, "AT": austria.Holidays, "BE": be.Holidays, "BG": bg.Holidays, "BJ": bj.Holidays, "BR": br.Holidays,
	"CA": ca.Holidays, "CH": ch.Holidays, "CY": cy.Holidays, "CZ": cz.Holidays, "DE": de.Holidays, "DK": dk.Holidays,
	"EE": ee.Holidays, "ES": es.Holidays, "FI": fi.Holidays, "FR": fr.Holidays, "GB": gb.Holidays, "GR": gr.Holidays,
	"HR": hr.Holidays, "HU": hu.Holidays, "IE": ie.Holidays, "IS": is.Holidays, "IT": it.Holidays, "JP": jp.Holidays,
	"KE": ke.Holidays, "LT": lt.Holidays, "LU": lu.Holidays, "LV": lv.Holidays, "MT": mt.Holidays, "MW": mw.Holidays,
	"MX": mx.Holidays, "NC": nc.Holidays, "NL": nl.Holidays, "NO": no.Holidays, "NZ": nz.Holidays, "PL": pl.Holidays,
	"PT": pt.Holidays, "RO": ro.Holidays, "RS": rs.Holidays, "RU": ru.Holidays, "SE": se.Holidays, "SI": si.Holidays,
	"SK": sk.Holidays, "TH": th.Holidays, "UA": ua.Holidays, "US": us.Holidays, "ZA": za.Holidays,
	// The library lists Australia by state; these are the days that all states keep.
	"AU": {au.NewYear, au.AustraliaDay, au.GoodFriday, au.EasterMonday, au.AnzacDay, au.ChristmasDay, au.BoxingDay},
}

// Countries returns the codes that Spec.HolidayCountry takes, in order.
func Countries() []string { return slices.Sorted(maps.Keys(holidays)) }

type countryYear struct {
	country string
	year    int
}

var (
	holidayDates = newCache[countryYear, []int64](1024)
	// Some of the library's holidays write to themselves while they are calculated.
	calculating sync.Mutex
)

// isHoliday reports whether a date is a public holiday, or the day off that stands in for one.
func isHoliday(country string, date int64) bool {
	key := countryYear{country, utc(date).Year()}
	dates, ok := holidayDates.Get(key)
	if !ok {
		dates = holidaysAround(key)
		holidayDates.Add(key, dates)
	}
	return slices.Contains(dates, date)
}

// holidaysAround takes in the years on both sides, since a day off can cross New Year.
func holidaysAround(key countryYear) []int64 {
	calculating.Lock()
	defer calculating.Unlock()
	cal.DefaultLoc = time.UTC // in the host's zone, a midnight may not exist
	var dates []int64
	for _, holiday := range holidays[key.country] {
		for year := key.year - 1; year <= key.year+1; year++ {
			actual, observed := holiday.Calc(year)
			for _, date := range []time.Time{actual, observed} {
				if y, m, d := date.Date(); y == key.year && !date.IsZero() {
					dates = append(dates, time.Date(y, m, d, 0, 0, 0, 0, time.UTC).UnixMilli())
				}
			}
		}
	}
	return dates
}
