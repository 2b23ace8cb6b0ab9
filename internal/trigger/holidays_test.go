package trigger

import (
	"strings"
	"testing"
	"time"

	"github.com/rickar/cal/v2"
	austria "github.com/rickar/cal/v2/at"
	"github.com/rickar/cal/v2/be"
	"github.com/rickar/cal/v2/cy"
	"github.com/rickar/cal/v2/cz"
	"github.com/rickar/cal/v2/de"
	"github.com/rickar/cal/v2/ee"
	"github.com/rickar/cal/v2/es"
	"github.com/rickar/cal/v2/fi"
	"github.com/rickar/cal/v2/fr"
	"github.com/rickar/cal/v2/gb"
	"github.com/rickar/cal/v2/hr"
	"github.com/rickar/cal/v2/ie"
	"github.com/rickar/cal/v2/it"
	"github.com/rickar/cal/v2/lt"
	"github.com/rickar/cal/v2/mt"
	"github.com/rickar/cal/v2/nc"
	"github.com/rickar/cal/v2/no"
	"github.com/rickar/cal/v2/pl"
	"github.com/rickar/cal/v2/pt"
	"github.com/rickar/cal/v2/ro"
	"github.com/rickar/cal/v2/si"
	"github.com/rickar/cal/v2/us"
	"github.com/stretchr/testify/assert"
)

func TestKoreanDaysOff(t *testing.T) {
	t.Parallel()
	for year, want := range map[int]string{
		2027: "01-01 02-08 02-09 03-01 05-03 05-05 05-13 07-19 08-16 09-14 09-15 09-16 10-04 10-11 12-27",
		2028: "01-26 01-27 01-28 03-01 04-12 05-01 05-02 05-05 06-06 07-17 08-15 10-02 10-03 10-04 10-05 10-09 12-25",
	} {
		var got []string
		for date := midnight(year, 1, 1); date < midnight(year+1, 1, 1); date += day {
			if isHoliday("KR", date) && !isWeekend(date) {
				got = append(got, utc(date).Format("01-02"))
			}
		}
		assert.Equal(t, strings.Fields(want), got)
	}
}

func TestWorkingDaysAgreeWithAnotherCalendar(t *testing.T) {
	t.Parallel()
	for country, rules := range map[string][]*cal.Holiday{
		"AT": austria.Holidays, "BE": be.Holidays, "CY": cy.Holidays, "CZ": cz.Holidays, "DE": de.Holidays, "EE": ee.Holidays,
		"ES": es.Holidays, "FI": fi.Holidays, "FR": fr.Holidays, "HR": hr.Holidays, "IE": ie.Holidays, "IT": it.Holidays,
		"LT": lt.Holidays, "MT": mt.Holidays, "NC": nc.Holidays, "NO": no.Holidays, "PL": pl.Holidays, "PT": pt.Holidays,
		"RO": ro.Holidays, "SI": si.Holidays, "US": us.Holidays, "GB": gb.Holidays,
	} {
		off := map[int64]bool{}
		for year := 2025; year <= 2051; year++ {
			for _, rule := range rules {
				actual, observed := rule.Calc(year)
				off[midnight(actual.Date())], off[midnight(observed.Date())] = true, true
			}
		}
		for date := midnight(2026, 1, 1); date < midnight(2051, 1, 1); date += day {
			assert.True(t, isWeekend(date) || off[date] == isHoliday(country, date), "%s %s", country, utc(date))
		}
	}
}

func TestDaysThatMove(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]bool{
		"MX 2027-02-01": true, "MX 2027-02-05": false, "MX 2027-03-15": true, "AR 2027-03-26": true, "NZ 2027-06-25": true,
		"AU 2027-12-28": true, "GB 2027-08-30": true, "CH 2027-03-26": true, "BR 2027-02-09": true, "SE 2027-12-24": true,
		"DE 2200-10-03": true, "DE 2200-10-04": false,
	} {
		date, _ := time.Parse(time.DateOnly, written[3:])
		assert.Equal(t, want, isHoliday(written[:2], date.UnixMilli()), written)
	}
}

func midnight(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMilli()
}
