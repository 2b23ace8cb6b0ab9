package tmpl

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDaysAreCountedOnTheSchedulesCalendar(t *testing.T) {
	// A Wednesday in Seoul, while it is still Tuesday in UTC.
	vars := &Vars{ScheduledAt: time.Date(2027, 3, 30, 23, 0, 0, 0, time.UTC), Location: time.FixedZone("Seoul", 9*3600)}
	for name, want := range map[string]string{
		"date": "2027-03-31", "days_ago.-1": "2027-04-01", "scheduled_at_utc": "2027-03-30 23:00:00",
		"weeks_ago.0": "2027-03-29", "week_end.1": "2027-03-28",
		"months_ago.1": "2027-02-01", "month_end.1": "2027-02-28",
		"quarters_ago.1": "2026-10-01", "quarter_end.0": "2027-03-31",
		"years_ago.1": "2026-01-01", "year_end.1": "2026-12-31",
		"business_days_ago.1": "2027-03-30", "business_days_ago.3": "2027-03-26", "business_days_ago.-3": "2027-04-05",
		"yesterday.month_start": "2027-03-01", "days_ago.3.week_start": "2027-03-22", "date.quarter_start.month": "01", "months_ago.3.year_start": "2026-01-01",
		"yesterday.day": "30", "months_ago.3.year": "2026", "date.month": "03",
	} {
		assert.NoError(t, Check("prompt", "{{"+name+"}}"))
		assert.Equal(t, want, vars.Lookup(name).Text, name)
	}
}

func FuzzAModelNamesOnlyTheRunsOwnValues(f *testing.F) {
	for _, seed := range []string{"{{vars.key}} {{secrets.KEY}} {{prompt}}", "{{{vars.key}}}", `{{"{{"}}vars.key}}`, "{{params.store}}{{params.none}}", "{{vars[key]}}"} {
		f.Add(seed)
	}
	vars := &Vars{Params: json.RawMessage(`{"store": 101}`), Named: func(string) (string, bool) { return "hidden", true }}
	f.Fuzz(func(t *testing.T, text string) {
		template := vars.FromModel(text)
		require.Len(t, Blank(template), len(template))
		for _, name := range Names(template) {
			require.NotRegexp(t, `^(vars|secrets|prompt|params\.none)`, name)
		}
	})
}
