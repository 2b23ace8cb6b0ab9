// Package decide says when a watch speaks. It reads nothing, stores nothing and has no clock.
//
// Next takes a watch's state and what was observed, and returns the next state. Whatever the watch has to say joins the
// state's queue of untold news, and stays there until State.Told takes it out. So news that was found is told exactly once,
// whatever fails in between. There are three kinds of watch:
//
//   - One without a condition tells which items are new or changed. See items.go for lists, and page.go for pages.
//   - One with a condition speaks when that starts to hold, at each reminder, and when it stops holding. See alarm.go.
//   - A heartbeat is a condition that holds when the job's ping is missing or reports a failure. See pings.go.
package decide

import "time"

// Rules are the settings of a watch that bear on its decisions.
type Rules struct {
	// Source changes with every setting that makes the remembered items worthless.
	Source string
	// Origin changes when the watch turns to a source that other people may read, such as another database.
	Origin string
	// Checks is how many checks in a row a condition must hold before the alarm. 0 counts as 1.
	Checks int
	// RemindEvery is how often an alarm is repeated while it lasts. 0 means never.
	RemindEvery time.Duration
	// NewOnly tells an item once, and says nothing when it changes, goes or returns.
	NewOnly bool
	// TellExisting makes news of what the first check finds.
	TellExisting bool
	// Paused says that the watch is paused. A ping can then end its alarm, but nothing can raise one.
	Paused bool
	// Since is when the watch was last resumed. No ping is owed for an earlier tick.
	Since time.Time
}

// Observation is what one check has found, or one ping.
type Observation struct {
	// Readings has one reading for each part of the source.
	Readings []Reading
	// Verdict is set if a condition has judged the readings.
	Verdict *Verdict
	// Doubted is set in place of a verdict, for readings that State.Doubts.
	Doubted bool
	// Tick is set for a tick of a heartbeat, and Ping for a call of its address.
	Tick *Tick
	Ping *Ping
}

// Next returns the state that follows an observation. It leaves previous as it is.
func Next(rules Rules, previous State, seen Observation, now time.Time) State {
	s := previous.Under(rules).clone()
	switch {
	case seen.Ping != nil:
		s.takePing(rules, *seen.Ping, now)
	case seen.Tick != nil:
		s.takeTick(rules, *seen.Tick, now)
	case seen.Doubted:
		s.noteBlanks(seen.Readings)
	case seen.Verdict != nil:
		s.noteBlanks(seen.Readings)
		s.noteArrivals(seen.Readings)
		s.takeVerdict(rules, *seen.Verdict, now)
	case !s.queueIsFull():
		s.takeReadings(rules, seen.Readings)
	}
	return s
}
