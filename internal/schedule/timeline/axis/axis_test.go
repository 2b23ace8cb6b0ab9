package axis_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/schedule/timeline/axis"
	"belfry/internal/trigger"
)

func window(t *testing.T, zoom, date, zone string) axis.Window {
	t.Helper()
	w, err := axis.NewWindow(zoom, date, zone, time.Date(2027, 1, 31, 20, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	return w
}

func TestDaysOnWhichTheClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone, date, start string
		hours             int
	}{
		{"America/New_York", "2027-03-14", "2027-03-14T05:00:00Z", 23},
		{"America/New_York", "2027-11-07", "2027-11-07T04:00:00Z", 25},
		{"Europe/Berlin", "2027-10-31", "2027-10-30T22:00:00Z", 25},
		{"America/Santiago", "2024-09-08", "2024-09-08T04:00:00Z", 23}, // no midnight
		{"America/Havana", "2024-11-03", "2024-11-03T04:00:00Z", 25},   // two midnights
		{"Asia/Kathmandu", "2027-03-14", "2027-03-13T18:15:00Z", 24},
		{"Asia/Seoul", "", "2027-01-31T15:00:00Z", 24},
	} {
		w := window(t, axis.Day, c.date, c.zone)
		assert.Equal(t, c.start, w.Cells().Start().Format(time.RFC3339), c)
		assert.Equal(t, c.hours, w.Cells().Len(), c)
		assert.Equal(t, 4*c.hours, w.Slots().Len(), c)
	}
}

func TestWeeksAndMonths(t *testing.T) {
	week := window(t, axis.Week, "2027-03-14", "America/New_York").Cells()
	assert.Equal(t, "2027-03-08T05:00:00Z", week.Start().Format(time.RFC3339))
	assert.Equal(t, 7*24-1, week.Len())

	month := window(t, axis.Month, "2027-03-31", "America/New_York").Cells()
	assert.Equal(t, 31, month.Len())
	assert.Equal(t, 23*time.Hour, month[14].Sub(month[13]))
}

func TestBadWindowsNameTheirField(t *testing.T) {
	_, err := axis.NewWindow(axis.Day, "14.03.2027", "UTC", time.Now())
	assert.ErrorContains(t, err, "date: must be a day")
	_, err = axis.NewWindow(axis.Day, "", "Mars/Olympus", time.Now())
	assert.ErrorContains(t, err, "timeZone: ")
}

func TestDueVisitsEachSlotOnce(t *testing.T) {
	cells := window(t, axis.Day, "2027-11-07", "America/New_York").Cells()
	due := func(expression string) (slots []int) {
		tr, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: expression, TimeZone: "America/New_York"}, trigger.Bounds{})
		require.NoError(t, err)
		cells.Due(tr, time.Time{}, func(slot int, _ time.Time) bool { slots = append(slots, slot); return true })
		return slots
	}
	assert.Equal(t, []int{0}, due("0 0 * * *"))
	assert.Equal(t, []int{1}, due("30 1 * * *"))
	assert.Equal(t, []int{10}, due("0 9 * * *"))
	assert.Len(t, due("* * * * * *"), 25)
}
