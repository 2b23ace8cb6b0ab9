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
var holidays = map[string]func(year int) []int64{
	"AR": byRule(ar.Holidays), "AT": byRule(austria.Holidays), "BE": byRule(be.Holidays), "BG": byRule(bg.Holidays), "BJ": byRule(bj.Holidays), "BR": byRule(br.Holidays),
	"CA": byRule(ca.Holidays), "CH": byRule(ch.Holidays), "CY": byRule(cy.Holidays), "CZ": byRule(cz.Holidays), "DE": byRule(de.Holidays), "DK": byRule(dk.Holidays),
	"EE": byRule(ee.Holidays), "ES": byRule(es.Holidays), "FI": byRule(fi.Holidays), "FR": byRule(fr.Holidays), "GB": byRule(gb.Holidays), "GR": byRule(gr.Holidays),
	"HR": byRule(hr.Holidays), "HU": byRule(hu.Holidays), "IE": byRule(ie.Holidays), "IS": byRule(is.Holidays), "IT": byRule(it.Holidays), "JP": byRule(jp.Holidays),
	"KE": byRule(ke.Holidays), "LT": byRule(lt.Holidays), "LU": byRule(lu.Holidays), "LV": byRule(lv.Holidays), "MT": byRule(mt.Holidays), "MW": byRule(mw.Holidays),
	"MX": byRule(mx.Holidays), "NC": byRule(nc.Holidays), "NL": byRule(nl.Holidays), "NO": byRule(no.Holidays), "NZ": byRule(nz.Holidays), "PL": byRule(pl.Holidays),
	"PT": byRule(pt.Holidays), "RO": byRule(ro.Holidays), "RS": byRule(rs.Holidays), "RU": byRule(ru.Holidays), "SE": byRule(se.Holidays), "SI": byRule(si.Holidays),
	"SK": byRule(sk.Holidays), "TH": byRule(th.Holidays), "UA": byRule(ua.Holidays), "US": byRule(us.Holidays), "ZA": byRule(za.Holidays),
	// The library lists Australia by state; these are the days that all states keep.
	"AU": byRule([]*cal.Holiday{au.NewYear, au.AustraliaDay, au.GoodFriday, au.EasterMonday, au.AnzacDay, au.ChristmasDay, au.BoxingDay}),
	"KR": koreanHolidays,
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
		dates = holidays[country](key.year)
		holidayDates.Add(key, dates)
	}
	return slices.Contains(dates, date)
}

func byRule(rules []*cal.Holiday) func(year int) []int64 {
	return func(year int) []int64 {
		calculating.Lock()
		defer calculating.Unlock()
		cal.DefaultLoc = time.UTC // in the host's zone, a midnight may not exist
		var dates []int64
		for _, rule := range rules {
			// A day off can cross New Year.
			for near := year - 1; near <= year+1; near++ {
				actual, observed := rule.Calc(near)
				for _, date := range []time.Time{actual, observed} {
					if y, m, d := date.Date(); y == year && !date.IsZero() {
						dates = append(dates, midnight(y, m, d))
					}
				}
			}
		}
		return dates
	}
}

func midnight(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMilli()
}
