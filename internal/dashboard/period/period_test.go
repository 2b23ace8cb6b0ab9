package period_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/dashboard/period"
	"belfry/internal/tmpl"
)

func TestRangesFollowTheTickInItsZone(t *testing.T) {
	seoul, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	tick := time.Date(2027, 3, 30, 23, 0, 0, 0, time.UTC) // Wednesday the 31st in Seoul
	for timeRange, want := range map[string]string{
		"TODAY":        "2027-03-31 (2027-03-30 2027-03-31)",
		"YESTERDAY":    "2027-03-30 (2027-03-29 2027-03-30)",
		"LAST_7_DAYS":  "2027-03-24 – 2027-03-30 (2027-03-17 2027-03-24)",
		"LAST_30_DAYS": "2027-03-01 – 2027-03-30 (2027-01-30 2027-03-01)",
		"LAST_90_DAYS": "2026-12-31 – 2027-03-30 (2026-10-02 2026-12-31)",
		"LAST_WEEK":    "2027-03-22 – 2027-03-28 (2027-03-15 2027-03-22)",
		"THIS_MONTH":   "2027-03-01 – 2027-03-31 (2027-02-01 2027-03-01)",
		"LAST_MONTH":   "2027-02-01 – 2027-02-28 (2027-01-01 2027-02-01)",
		"LAST_QUARTER": "2026-10-01 – 2026-12-31 (2026-07-01 2026-10-01)",
		"THIS_YEAR":    "2027-01-01 – 2027-03-31 (2026-01-01 2026-04-01)",
	} {
		vars := period.Of(timeRange, tick, seoul).Vars()
		assert.Equal(t, want, tmpl.Render("{{time_range}} ({{previous_from}} {{previous_to}})", vars), timeRange)
	}
}

func TestYesterdayMayHave23Hours(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	vars := period.Of("YESTERDAY", time.Date(2027, 3, 29, 0, 30, 0, 0, berlin), berlin).Vars()
	assert.Equal(t, "2027-03-28 2027-03-29, 2027-03-27 23:00:00, 2027-03-28 22:00:00",
		tmpl.Render("{{from}} {{to}}, {{from_utc}}, {{to_utc}}", vars))
}

func TestCheck(t *testing.T) {
	assert.NoError(t, period.Check("query", "{{from}} {{to_utc}} {{date}}"))
	assert.ErrorContains(t, period.Check("query", "{{start}}"), "unknown variable {{start}}; use one of from, to")
}
