package alert

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/db"
	"belfry/internal/maintenance"
	"belfry/internal/run"
)

// dueAlert is an alert with its schedule, which may be nil.
type dueAlert struct {
	*ent.Alert
	schedule *ent.Schedule
}

// take claims due alerts by clearing their flag in column, and returns those that are to be sent.
func take(ctx context.Context, tx *db.Tx, column string, due []*ent.Alert, now time.Time) ([]dueAlert, error) {
	windows, err := maintenance.All(ctx, tx.Client)
	if err != nil {
		return nil, err
	}
	scheduleIDs := run.Distinct(due, func(a *ent.Alert) string { return a.ScheduleID })
	rows, err := tx.Schedule.Query().Where(db.IDIn(scheduleIDs)).Select(entschedule.FieldTags, entschedule.FieldSource).All(ctx)
	if err != nil {
		return nil, err
	}
	schedules := lo.KeyBy(rows, func(s *ent.Schedule) string { return s.ID })

	var handled []string
	var toSend []dueAlert
	for _, a := range due {
		schedule := schedules[a.ScheduleID]
		inMaintenance := func(at time.Time) bool {
			window, _ := windows.At(schedule, at)
			return window != nil
		}
		switch fateOf(a, inMaintenance, now) {
		case send:
			handled = append(handled, a.ID)
			toSend = append(toSend, dueAlert{a, schedule})
		case drop:
			handled = append(handled, a.ID)
		}
	}

	// Another instance may have claimed some of them first.
	claimedIDs, err := tx.Strings(ctx,
		"UPDATE alerts SET "+column+" = false WHERE "+column+" AND "+tx.In("id", "$1")+" RETURNING id", tx.List(handled))
	if err != nil {
		return nil, err
	}
	claimed := lo.Keyify(claimedIDs)
	return lo.Filter(toSend, func(a dueAlert, _ int) bool { return lo.HasKey(claimed, a.ID) }), nil
}

// fate is what becomes of an alert that is due.
type fate string

const (
	send fate = "send"
	hold fate = "hold"
	drop fate = "drop"
)

// fateOf applies maintenance windows to an alert. An open alert is held until the window ends.
// One that was both raised and resolved during maintenance is never sent.
func fateOf(a *ent.Alert, inMaintenance func(at time.Time) bool, now time.Time) fate {
	switch {
	case !inMaintenance(now):
		return send
	case a.ResolvedAt == nil:
		return hold
	case inMaintenance(a.CreatedAt):
		return drop
	}
	return send
}
