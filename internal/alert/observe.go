package alert

import (
	"context"
	"slices"
	"time"

	entalert "belfry/ent/alert"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/run"
	"belfry/internal/target"
)

// RunsEnded implements run.Observer. It raises alerts for failed runs, missed ticks and dead letters.
// When a run completes, it resolves the earlier alerts of its schedule.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	if err := settle(ctx, tx, ended); err != nil {
		return err
	}
	var windows maintenance.Set
	if slices.ContainsFunc(ended, func(e run.Ended) bool { return e.Run.Status == entrun.StatusMISSED }) {
		var err error
		windows, err = maintenance.All(ctx, tx.Client)
		if err != nil {
			return err
		}
	}
	return Raise(ctx, tx, alertsFor(ended, windows)...)
}

// alertsFor returns the alerts that ended runs cause. It is no news that Belfry was down during maintenance.
func alertsFor(ended []run.Ended, windows maintenance.Set) []Alert {
	var alerts []Alert
	for _, e := range ended {
		raise := func(kind entalert.Kind, occurrences int, detail i18n.Text) {
			alerts = append(alerts, Alert{
				UserID: e.Schedule.OwnerID, Kind: kind, Key: ScheduleKey(kind, e.Schedule.ID),
				ScheduleID: e.Schedule.ID, RunID: e.Run.ID,
				Subject: e.Schedule.Name, Detail: detail, Occurrences: occurrences,
			})
		}
		switch {
		case run.LookedAside(e.Run):
		case e.Run.Status == entrun.StatusFAILED && run.Delivered(e.Run) && !run.Declined(e.Run):
			raise(RunFailed, 1, OfRow(e.Run, e.Run.ReasonMessage))
			if e.DeadLettered {
				raise(DeadLetter, 1, e.Run.ReasonMessage)
			}
		case e.Run.Status == entrun.StatusMISSED:
			if windows.OpenThroughout(e.Schedule, e.Run.ScheduledAt, api.Or(e.Run.MissedUntil, e.Run.ScheduledAt)) {
				continue
			}
			since := e.Run.ScheduledAt.In(target.Zone(e.Schedule)).Format(time.DateTime + " MST")
			raise(Missed, e.Run.MissedCount, i18n.Say("From %s. %s", since, e.Run.ReasonMessage))
		}
	}
	return alerts
}

// ScheduleKey groups the alerts of one kind about a schedule.
func ScheduleKey(kind entalert.Kind, scheduleID string) string {
	return string(kind) + ":" + scheduleID
}

// DeliveryKey groups the alerts about the failed deliveries of a notification, of an alert route, or to an address.
func DeliveryKey(subject string) string { return "delivery:" + subject }

// settle resolves the alerts that the ended runs make obsolete: requests for approval, and a schedule's earlier failures.
func settle(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	scheduleIDs := run.Distinct(ended, func(e run.Ended) string { return e.Run.ScheduleID })
	rows, err := db.Collect(ctx, tx.Conn, func(a *Alert) []any { return []any{&a.ScheduleID, &a.Kind} },
		"SELECT DISTINCT schedule_id, kind FROM alerts WHERE resolved_at IS NULL AND "+tx.In("schedule_id", "$1"),
		tx.List(scheduleIDs))
	if err != nil || len(rows) == 0 {
		return err
	}
	open := make(map[string]bool, len(rows))
	for _, a := range rows {
		open[ScheduleKey(a.Kind, a.ScheduleID)] = true
	}
	keys := map[ending][]string{}
	var decided []string
	for _, e := range ended {
		key := func(kind entalert.Kind) string { return ScheduleKey(kind, e.Run.ScheduleID) }
		if open[key(Approval)] {
			decided = append(decided, e.Run.ID)
		}
		succeeded := e.Run.Status == entrun.StatusCOMPLETED && e.Run.ReasonCode != run.ReasonPartsFailed
		if !succeeded || !run.Regular(e.Run) || run.LookedAside(e.Run) {
			continue
		}
		for _, kind := range []entalert.Kind{Missed, DeadLetter, RunFailed} {
			how := recovered
			if kind == RunFailed && open[key(DeadLetter)] {
				how = alsoRecovered
			}
			if open[key(kind)] {
				keys[how] = append(keys[how], key(kind))
			}
		}
	}
	for batch := range slices.Chunk(decided, batchSize) {
		if err := end(ctx, tx, closed, entalert.KindEQ(Approval), entalert.RunIDIn(batch...)); err != nil {
			return err
		}
	}
	for how, all := range keys {
		for batch := range slices.Chunk(all, batchSize) {
			if err := end(ctx, tx, how, entalert.KeyIn(batch...)); err != nil {
				return err
			}
		}
	}
	return nil
}
