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

func clock(hour, minute int) time.Time { return time.Date(2027, 1, 4, hour, minute, 0, 0, time.UTC) }

func TestAWindowThatWasEndedEarlyOpensAgainOnlyAtItsNextStart(t *testing.T) {
	nightly := &ent.MaintenanceWindow{Cron: "0 2 * * *", TimeZone: "UTC", Duration: 2 * time.Hour, EndedAt: new(clock(2, 30))}
	assert.Equal(t, Period{clock(2, 0), clock(2, 30)}, Span(nightly, clock(2, 10)))
	assert.Equal(t, Period{clock(26, 0), clock(28, 0)}, Span(nightly, clock(2, 30)))
	assert.Equal(t, Period{clock(-22, 0), clock(-20, 0)}, Span(nightly, clock(-21, 0)))

	once := &ent.MaintenanceWindow{StartAt: new(clock(2, 0)), Duration: 2 * time.Hour, EndedAt: new(clock(2, 30))}
	assert.Equal(t, Period{clock(2, 0), clock(2, 30)}, Span(once, clock(2, 10)))
	assert.Zero(t, Span(once, clock(3, 0)))
}

func TestEachEndOfAWindowIsSettledOnce(t *testing.T) {
	nightly := &ent.MaintenanceWindow{Cron: "0 2 * * *", TimeZone: "UTC", Duration: time.Hour, SettledAt: new(clock(1, 0))}
	_, ok := unsettledEnd(nightly, clock(2, 59))
	assert.False(t, ok)
	end, ok := unsettledEnd(nightly, clock(9, 0))
	assert.True(t, ok)
	assert.Equal(t, clock(3, 0), end)
	nightly.SettledAt = &end
	_, ok = unsettledEnd(nightly, clock(9, 0))
	assert.False(t, ok)
}

func TestWindowsThatOverlap(t *testing.T) {
	windows := Set{
		{Name: "holds", StartAt: new(clock(1, 0)), Duration: time.Hour, Hold: true},
		{Name: "skips", StartAt: new(clock(1, 30)), Duration: time.Hour},
		{Name: "later", StartAt: new(clock(3, 0)), Duration: time.Hour},
	}
	schedule := &ent.Schedule{}
	assert.Equal(t, "holds", windows.OfTick(schedule, clock(1, 45)).Name)
	assert.Equal(t, "skips", windows.OfTick(schedule, clock(2, 0)).Name)
	assert.Nil(t, windows.OfTick(schedule, clock(2, 30)))
	assert.True(t, windows.OpenThroughout(schedule, clock(1, 0), clock(2, 29)))
	assert.False(t, windows.OpenThroughout(schedule, clock(1, 0), clock(3, 10)))
}
