package alert

import (
	"context"
	"time"

	"belfry/ent"
	entalert "belfry/ent/alert"
	entschedule "belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// lasting are the kinds of alert that say that something is broken, and not only that something has happened.
var lasting = []entalert.Kind{RunFailed, DeadLetter, WatchAlarm, DeviceOffline, SignInLapsed}

// StillOpen has mail and routes tell again what is still broken at the end of maintenance, and returns those alerts.
// It repeats nothing that has been told since the end, and nothing about a schedule that someone has paused.
func StillOpen(ctx context.Context, tx *db.Tx, ending maintenance.Ending) ([]*ent.Alert, error) {
	open, err := tx.Alert.Query().Where(entalert.ResolvedAtIsNil(), entalert.KindIn(lasting...)).Order(entalert.ByID()).All(ctx)
	if err != nil {
		return nil, err
	}
	schedules, err := schedulesByID(ctx, tx.Client, run.Distinct(open, func(a *ent.Alert) string { return a.ScheduleID }))
	if err != nil {
		return nil, err
	}
	var freed []*ent.Alert
	var repeated []string
	for _, a := range open {
		schedule := schedules[a.ScheduleID]
		if !ending.Frees(schedule) {
			continue
		}
		freed = append(freed, a)
		if schedule == nil || schedule.State != entschedule.StatePAUSED {
			repeated = append(repeated, a.ID)
		}
	}
	for _, w := range []way{byMail, byRoute} {
		_, err := tx.Exec(ctx, "UPDATE alerts SET "+w.dueColumn+" = true WHERE "+tx.In("id", "$1")+
			" AND resolved_at IS NULL AND "+w.toldColumn+" < $2", tx.List(repeated), ending.At)
		if err != nil {
			return nil, err
		}
	}
	return freed, nil
}

// inMaintenance returns the keys of those alerts for which a window is open now.
func inMaintenance(ctx context.Context, tx *db.Tx, alerts []Alert) (map[string]bool, error) {
	windows, err := maintenance.Pinned(ctx, tx)
	if err != nil || len(windows) == 0 {
		return nil, err
	}
	schedules, err := schedulesByID(ctx, tx.Client, run.Distinct(alerts, func(a Alert) string { return a.ScheduleID }))
	keys := map[string]bool{}
	for _, a := range alerts {
		keys[a.Key] = windows.Open(schedules[a.ScheduleID], time.Now())
	}
	return keys, err
}
