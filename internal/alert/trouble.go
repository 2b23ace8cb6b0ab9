package alert

import (
	"context"
	"slices"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/internal/db"
)

// A trouble is one thing that is wrong, and so one incident on a channel that pages. Several alerts can be about it.

// ofBrokenSchedule are the kinds of alert that all say that a schedule does not work.
var ofBrokenSchedule = []entalert.Kind{RunFailed, DeadLetter, WatchAlarm}

// troubleOf names what an alert is about. A broken schedule goes by its id, as it does for its own notifications.
func troubleOf(a *ent.Alert) string {
	if slices.Contains(ofBrokenSchedule, a.Kind) {
		return a.ScheduleID
	}
	return a.Key
}

// hasIncident matches the alerts for which, or for whose schedule, an incident is open.
func hasIncident(q *sql.Selector) {
	q.Where(sql.ExprP("EXISTS (SELECT 1 FROM incidents WHERE trouble IN (" + q.C(entalert.FieldKey) + ", " + q.C(entalert.FieldScheduleID) + "))"))
}

// overWith returns the troubles of resolved alerts about which no other alert is open.
func overWith(ctx context.Context, tx *db.Tx, alerts []dueAlert) ([]string, error) {
	var troubles, keys, scheduleIDs []string
	for _, a := range alerts {
		if a.ResolvedAt != nil {
			troubles = append(troubles, troubleOf(a.Alert))
			keys = append(keys, a.Key)
			scheduleIDs = append(scheduleIDs, a.ScheduleID)
		}
	}
	if len(troubles) == 0 {
		return nil, nil
	}
	open, err := db.Collect(ctx, tx.Conn, func(a *ent.Alert) []any { return []any{&a.Kind, &a.Key, &a.ScheduleID} },
		"SELECT kind, key, schedule_id FROM alerts WHERE resolved_at IS NULL AND ("+tx.In("key", "$1")+" OR "+tx.In("schedule_id", "$2")+")",
		tx.List(keys), tx.List(scheduleIDs))
	goingOn := lo.Map(open, func(a ent.Alert, _ int) string { return troubleOf(&a) })
	return lo.Without(lo.Uniq(troubles), goingOn...), err
}
