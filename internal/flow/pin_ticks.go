package flow

import (
	"time"

	"belfry/ent"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/trigger"
)

// pastTicks is what a schedule's trigger says of the days before a run's. It is zero for a trigger without ticks.
type pastTicks struct {
	// previous is the last tick of an earlier day, and previousDay its date as midnight in UTC.
	previous, previousDay time.Time
	// skipsDays says that a day of the month before had no tick.
	skipsDays bool
}

// ticksBefore leaves out the schedule's start date, so that its first run has a previous tick too.
func ticksBefore(row *ent.Schedule, r *ent.Run) pastTicks {
	ticks, err := trigger.Compile(schedule.SpecOf(row), trigger.Bounds{Seed: row.ID, ActivatedAt: row.ActivatedAt})
	if err != nil {
		return pastTicks{}
	}
	zone := target.Zone(row)
	year, month, day := target.Dated(r).In(zone).Date()
	endOfDay := func(daysAgo int) time.Time {
		return time.Date(year, month, day-daysAgo+1, 0, 0, 0, 0, zone).Add(-time.Millisecond)
	}
	count, previous := ticks.Span(endOfDay(367), endOfDay(1))
	if count == 0 {
		return pastTicks{}
	}
	local := previous.In(zone)
	past := pastTicks{previous: previous, previousDay: time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)}
	for daysAgo := 1; daysAgo <= 31 && !past.skipsDays; daysAgo++ {
		past.skipsDays = ticks.Count(endOfDay(daysAgo+1), endOfDay(daysAgo)) == 0
	}
	return past
}
