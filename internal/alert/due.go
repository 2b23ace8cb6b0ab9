package alert

import (
	"context"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/ent/predicate"
	entschedule "belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// way is how alerts leave the inbox: by mail, or through routes.
type way struct {
	// dueColumn says that an alert has yet to go this way, and toldColumn when it last did.
	dueColumn, toldColumn string
	told                  func(*ent.Alert) bool
}

var (
	byMail  = way{entalert.FieldMailDue, entalert.FieldMailedAt, func(a *ent.Alert) bool { return a.MailedAt != nil }}
	byRoute = way{entalert.FieldRouteDue, entalert.FieldRoutedAt, func(a *ent.Alert) bool { return a.RoutedAt != nil }}
)

// dueAlert is an alert that has yet to go some way.
type dueAlert struct {
	*ent.Alert
	// schedule may be nil.
	schedule *ent.Schedule
	// told says that it has gone this way before.
	told bool
	fate fate
}

// due returns the alerts that match and that no maintenance window holds.
func (w way) due(ctx context.Context, c *ent.Client, now time.Time, match ...predicate.Alert) ([]dueAlert, error) {
	rows, err := c.Alert.Query().Where(match...).Order(entalert.ByID()).All(ctx)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	windows, err := maintenance.All(ctx, c)
	if err != nil {
		return nil, err
	}
	schedules, err := schedulesByID(ctx, c, run.Distinct(rows, func(a *ent.Alert) string { return a.ScheduleID }))
	if err != nil {
		return nil, err
	}
	var due []dueAlert
	for _, row := range rows {
		a := dueAlert{Alert: row, schedule: schedules[row.ScheduleID], told: w.told(row)}
		a.fate = fateOf(a, windows.Open(a.schedule, now))
		if a.fate != hold {
			due = append(due, a)
		}
	}
	return due, nil
}

// take claims those of some alerts that are still due, and returns them as they are now.
// The lock keeps other instances from taking them too, and keeps them from being resolved unnoticed meanwhile.
func (w way) take(ctx context.Context, tx *db.Tx, alerts []dueAlert, now time.Time) ([]dueAlert, error) {
	if err := tx.Lock(ctx, entalert.Table, idsOf(alerts)...); err != nil {
		return nil, err
	}
	taken, err := w.due(ctx, tx.Client, now, db.IDIn(idsOf(alerts)), sql.FieldEQ(w.dueColumn, true))
	if err != nil || len(taken) == 0 {
		return nil, err
	}
	_, err = tx.Exec(ctx, "UPDATE alerts SET "+w.dueColumn+" = false, "+w.toldColumn+" = $2 WHERE "+tx.In("id", "$1"),
		tx.List(idsOf(taken)), time.Now())
	return taken, err
}

func idsOf(alerts []dueAlert) []string {
	return lo.Map(alerts, func(a dueAlert, _ int) string { return a.ID })
}

func toSend(alerts []dueAlert) []dueAlert {
	return lo.Filter(alerts, func(a dueAlert, _ int) bool { return a.fate == send })
}

// schedulesByID reads as much of schedules as routes and maintenance windows need.
func schedulesByID(ctx context.Context, c *ent.Client, ids []string) (map[string]*ent.Schedule, error) {
	rows, err := c.Schedule.Query().Where(db.IDIn(ids)).Select(entschedule.FieldTags, entschedule.FieldSource, entschedule.FieldState).All(ctx)
	return lo.KeyBy(rows, func(s *ent.Schedule) string { return s.ID }), err
}

// fate is what becomes of an alert that is due.
type fate string

const (
	send fate = "send"
	hold fate = "hold"
	drop fate = "drop"
)

// fateOf applies maintenance to an alert. An open alert is held until the window ends. The recovery of one that was
// told goes out at once. If maintenance kept an alert from being told at all, its recovery is no news either.
func fateOf(a dueAlert, windowIsOpen bool) fate {
	switch {
	case a.ResolvedAt == nil && windowIsOpen:
		return hold
	case a.ResolvedAt != nil && !a.told && (a.InMaintenance || windowIsOpen):
		return drop
	}
	return send
}
