package inbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"belfry/ent/alert"
	entrun "belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
)

// RunsEnded implements run.Observer. It tells of missed ticks and dead letters, and that both
// are over once a run completes.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var alerts []Alert
	for _, e := range ended {
		a := Alert{UserID: e.Schedule.OwnerID, ScheduleID: e.Schedule.ID, RunID: e.Run.ID, Subject: e.Schedule.Name}
		switch {
		case e.DeadLettered:
			a.Kind, a.Detail = DeadLetter, e.Run.ReasonMessage
		case e.Run.Status == entrun.StatusMISSED:
			since := e.Run.ScheduledAt.In(target.Zone(e.Schedule)).Format(time.DateTime + " MST")
			a.Kind, a.Occurrences, a.Detail = Missed, e.Run.MissedCount, fmt.Sprintf("From %s. %s", since, e.Run.ReasonMessage)
		default:
			continue
		}
		a.Key = scheduleKey(a.Kind, a.ScheduleID)
		alerts = append(alerts, a)
	}
	if err := settle(ctx, tx, ended); err != nil {
		return err
	}
	return Raise(ctx, tx, alerts...)
}

func scheduleKey(kind alert.Kind, scheduleID string) string { return string(kind) + ":" + scheduleID }

// settle closes the alerts that the ended runs put an end to.
func settle(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	scheduleIDs := run.Distinct(ended, func(e run.Ended) string { return e.Run.ScheduleID })
	alerted, err := tx.Strings(ctx, "SELECT DISTINCT schedule_id FROM alerts WHERE resolved_at IS NULL AND "+tx.In("schedule_id", "$1"), tx.List(scheduleIDs))
	if err != nil || len(alerted) == 0 {
		return err
	}
	slices.Sort(alerted)
	var recovered, runIDs []string
	for _, e := range ended {
		if _, found := slices.BinarySearch(alerted, e.Run.ScheduleID); !found {
			continue
		}
		if runIDs = append(runIDs, e.Run.ID); e.Run.Status == entrun.StatusCOMPLETED && run.Regular(e.Run) {
			recovered = append(recovered, scheduleKey(Missed, e.Run.ScheduleID), scheduleKey(DeadLetter, e.Run.ScheduleID))
		}
	}
	for batch := range slices.Chunk(runIDs, batchSize) {
		if err := end(ctx, tx, false, alert.KindEQ(Approval), alert.RunIDIn(batch...)); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(recovered, batchSize) {
		if err := Recover(ctx, tx, batch...); err != nil {
			return err
		}
	}
	return nil
}
