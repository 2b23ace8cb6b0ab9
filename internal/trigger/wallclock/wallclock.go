// Package wallclock converts between calendar dates and instants.
// A date is a time.Time at midnight in UTC, so that adding days to it never meets a clock change.
package wallclock

import "time"

// Date returns the day that an instant falls on in a zone.
func Date(instant time.Time, zone *time.Location) time.Time {
	year, month, day := instant.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// Monday returns the first day of a date's week.
func Monday(date time.Time) time.Time { return date.AddDate(0, 0, -(int(date.Weekday())+6)%7) }

// FirstOfMonth returns the first day of a date's month.
func FirstOfMonth(date time.Time) time.Time { return date.AddDate(0, 0, 1-date.Day()) }

// Start returns the first instant of a date in a zone, in UTC. That is not always what
// time.Date gives: some zones skip midnight, and some have it twice.
func Start(date time.Time, zone *time.Location) time.Time {
	const step = 15 * time.Minute
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	for Date(start, zone).Before(date) {
		start = start.Add(step)
	}
	for !Date(start.Add(-step), zone).Before(date) {
		start = start.Add(-step)
	}
	return start.UTC()
}
