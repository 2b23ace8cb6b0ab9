// Package axis divides a day, a week or a month into slots on the wall clock of a zone.
package axis

import (
	"slices"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/trigger"
	"belfry/internal/trigger/wallclock"
)

// The lengths of a window, as the API names them.
const (
	Day   = "DAY"
	Week  = "WEEK"
	Month = "MONTH"
)

// Window is a run of whole days.
type Window struct {
	zoom        string
	zone        *time.Location
	first, next time.Time
}

// NewWindow returns the day, week or month that holds date, or now when date is empty.
func NewWindow(zoom, date, timeZone string, now time.Time) (Window, error) {
	zone, err := trigger.Zone(timeZone)
	if err != nil {
		return Window{}, apperr.Under("timeZone", err)
	}
	day := wallclock.Date(now, zone)
	if date != "" {
		day, err = time.Parse(time.DateOnly, date)
		if err != nil || day.Year() < 1970 || day.Year() > 2999 {
			return Window{}, apperr.Invalid("date", "must be a day from 1970 to 2999, such as 2027-03-14")
		}
	}
	switch zoom {
	case Week:
		day = wallclock.Monday(day)
		return Window{zoom, zone, day, day.AddDate(0, 0, 7)}, nil
	case Month:
		day = wallclock.FirstOfMonth(day)
		return Window{zoom, zone, day, day.AddDate(0, 1, 0)}, nil
	default:
		return Window{Day, zone, day, day.AddDate(0, 0, 1)}, nil
	}
}

// Slots are the units of the Gantt view and the load strip.
func (w Window) Slots() Axis {
	return w.divide(map[string]int{Day: 15, Week: 2 * 60, Month: 6 * 60}[w.zoom])
}

// Cells are the units of the calendar: hours, or the days of a month.
func (w Window) Cells() Axis {
	if w.zoom == Month {
		return w.divide(0)
	}
	return w.divide(60)
}

// divide cuts at each day's start, and wherever the wall clock shows a multiple of minutes.
func (w Window) divide(minutes int) Axis {
	var edges Axis
	for day := w.first; day.Before(w.next); day = day.AddDate(0, 0, 1) {
		start, end := wallclock.Start(day, w.zone), wallclock.Start(day.AddDate(0, 0, 1), w.zone)
		for at := start; at.Before(end); at = at.Add(15 * time.Minute) {
			hour, minute, _ := at.In(w.zone).Clock()
			if at.Equal(start) || minutes > 0 && (hour*60+minute)%minutes == 0 {
				edges = append(edges, at)
			}
		}
	}
	return append(edges, wallclock.Start(w.next, w.zone))
}

// Axis holds the edges of its slots: slot i is [a[i], a[i+1]).
type Axis []time.Time

// Len is the number of slots.
func (a Axis) Len() int { return len(a) - 1 }

// Start is the first instant of the first slot.
func (a Axis) Start() time.Time { return a[0] }

// End is the first instant after the last slot.
func (a Axis) End() time.Time { return a[a.Len()] }

// Index returns the slot that holds an instant between Start and End.
func (a Axis) Index(instant time.Time) int {
	i, onEdge := slices.BinarySearchFunc(a, instant, time.Time.Compare)
	if onEdge {
		return i
	}
	return i - 1
}

// Due calls visit for each slot with a tick after the given time, with the first such tick,
// until visit returns false. It asks the trigger once for each such slot, however many ticks there are.
func (a Axis) Due(t *trigger.Trigger, after time.Time, visit func(slot int, first time.Time) bool) {
	if after.Before(a.Start()) {
		after = JustBefore(a.Start())
	}
	for {
		tick, ok := t.Next(after)
		if !ok || !tick.Before(a.End()) {
			return
		}
		slot := a.Index(tick)
		if !visit(slot, tick) {
			return
		}
		after = JustBefore(a[slot+1])
	}
}

// JustBefore is the last instant at which a tick can precede the given one.
func JustBefore(instant time.Time) time.Time { return instant.Add(-time.Millisecond) }
