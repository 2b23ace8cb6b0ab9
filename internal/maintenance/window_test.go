package maintenance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
)

func TestTheOpenWindowThatEndsLastCounts(t *testing.T) {
	at := func(hour, minute int) time.Time { return time.Date(2027, 1, 4, hour, minute, 0, 0, time.UTC) }
	windows := Set{
		{Name: "nightly", Cron: "0 2 * * *", TimeZone: "Europe/Berlin", Duration: time.Hour},
		{Name: "upgrade", StartAt: new(at(1, 30)), Duration: 2 * time.Hour, Tag: "billing"},
	}
	billing := &ent.Schedule{Tags: []string{"billing"}}
	for name, c := range map[string]struct {
		schedule *ent.Schedule
		moment   time.Time
		want     string
		until    time.Time
	}{
		"before any":            {billing, at(0, 59), "", time.Time{}},
		"at the start":          {billing, at(1, 0), "nightly", at(2, 0)},
		"in both":               {billing, at(1, 45), "upgrade", at(3, 30)},
		"at the end":            {billing, at(3, 30), "", time.Time{}},
		"without the tag":       {&ent.Schedule{}, at(1, 45), "nightly", at(2, 0)},
		"about no schedule":     {nil, at(2, 15), "", time.Time{}},
		"one of Belfry's own":   {&ent.Schedule{Source: entschedule.SourceSYSTEM}, at(1, 45), "", time.Time{}},
		"the next day's window": {billing, at(25, 45), "nightly", at(26, 0)},
	} {
		open, until := windows.At(c.schedule, c.moment)
		assert.Equal(t, c.until, until, name)
		if open != nil {
			assert.Equal(t, c.want, open.Name, name)
		}
	}
}
