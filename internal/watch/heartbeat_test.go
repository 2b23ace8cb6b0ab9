package watch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/internal/run"
	"belfry/internal/trigger"
)

func TestDowntimeExtendsTheGrace(t *testing.T) {
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }
	for name, c := range map[string]struct{ from, until, closes int }{
		"before the tick":        {-9, -5, 30},
		"within the grace":       {10, 15, 35},
		"over the end":           {20, 50, 60},
		"over the whole grace":   {-60, 120, 150},
		"a moment, near the end": {29, 29, 30},
		"after the grace":        {31, 40, 30},
	} {
		tick := heartbeat{Grace: 30 * time.Minute}.tickAt(noon, 0, run.Outage{From: minute(c.from), Until: minute(c.until)})
		assert.Equal(t, minute(c.closes), tick.Closes, name)
		assert.Equal(t, c.until > 0 && c.from < 30, tick.Interrupted, name)
	}
}

func TestACrontabLineHasTheSchedulesTimes(t *testing.T) {
	const command = "your-job; curl -fsS -m 10 --retry 5 -o /dev/null https://belfry.example/hooks/a/b/$?"
	for want, timing := range map[string]trigger.Spec{
		"0 3 * * 1-5 ":  {Expression: "0 3 * * 1-5"},
		"*/15 * * * * ": {Every: 15 * time.Minute},
		"0 */6 * * * ":  {Every: 6 * time.Hour},
		"":              {Every: 7 * time.Minute},
	} {
		assert.Equal(t, want+command, crontabLine(timing, "https://belfry.example/hooks/a/b"))
	}
}
