package after

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
)

func TestATickWaitsForTheRunsOfItsDayOrItsWindow(t *testing.T) {
	// On this day, Berlin's clocks go forward.
	tick := time.Date(2027, 3, 28, 8, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		schedule ent.Schedule
		from, to string
	}{
		"a day in UTC": {from: "2027-03-28T00:00:00Z", to: "2027-03-29T00:00:00Z"},
		"a short day": {
			schedule: ent.Schedule{Trigger: []byte(`{"timeZone":"Europe/Berlin"}`)},
			from:     "2027-03-27T23:00:00Z", to: "2027-03-28T22:00:00Z",
		},
		"a window": {schedule: ent.Schedule{AfterWindow: time.Hour}, from: "2027-03-28T07:00:00.001Z", to: "2027-03-28T09:00:00Z"},
	} {
		from, to := span(&c.schedule, tick)
		assert.Equal(t, c.from, from.UTC().Format(time.RFC3339Nano), name)
		assert.Equal(t, c.to, to.UTC().Format(time.RFC3339Nano), name)
	}
}
