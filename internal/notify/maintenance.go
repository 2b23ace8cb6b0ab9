package notify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/maintenance"
	"belfry/internal/run"
	"belfry/internal/target"
)

// During a maintenance window the message of a failure is stored as suppressed. When the window ends, the open alerts
// say what is still broken, and each notification gets one new message about that.

// isFailure reports whether a run's message says that something is broken.
func isFailure(r *ent.Run) bool { return r.Status == entrun.StatusFAILED || target.MetaOf(r).Alarm }

// silenced reports whether maintenance keeps a run's message from a notification. It does so with a failure,
// and with the recovery from an alarm that it has kept from the notification.
func silenced(ctx context.Context, tx *db.Tx, windows maintenance.Set, n *ent.Notification, e run.Ended) (bool, error) {
	if isFailure(e.Run) {
		return windows.Open(e.Schedule, time.Now()), nil
	}
	if !e.Schedule.Alarm || run.LookedAside(e.Run) {
		return false, nil
	}
	return alarmWentUntold(ctx, tx, n, e.Run)
}

// alarmWentUntold reports whether maintenance suppressed all of a notification's messages about the alarm that a run ends.
func alarmWentUntold(ctx context.Context, tx *db.Tx, n *ent.Notification, recovery *ent.Run) (bool, error) {
	latest, err := latestAlarm(ctx, tx, recovery.ScheduleID)
	if err != nil || latest == nil {
		return false, err
	}
	ofNotification := tx.Delivery.Query().Where(delivery.NotificationID(n.ID))
	held, err := ofNotification.Clone().Where(delivery.RunID(latest.ID), delivery.ReasonCode(run.ReasonMaintenance)).Exist(ctx)
	if err != nil || !held {
		return false, err
	}
	// The latest may have been a reminder. The alarm's messages are all those since the recovery before it.
	ofThisAlarm := []run.Predicate{entrun.ScheduleID(recovery.ScheduleID), run.Alarming()}
	recoveryBefore, err := db.OrNil(tx.Run.Query().
		Where(entrun.ScheduleID(recovery.ScheduleID), entrun.ScheduledAtLT(latest.ScheduledAt), entrun.OriginNotIn(run.Irregular...)).
		Where(entrun.StatusEQ(entrun.StatusCOMPLETED), entrun.Alarm(false), entrun.ReasonCodeNEQ(target.Quiet), run.NotAside()).
		Order(ent.Desc(entrun.FieldScheduledAt)).First(ctx))
	if err != nil {
		return false, err
	}
	if recoveryBefore != nil {
		ofThisAlarm = append(ofThisAlarm, entrun.ScheduledAtGT(recoveryBefore.ScheduledAt))
	}
	told, err := ofNotification.Where(delivery.StatusNEQ(delivery.StatusSUPPRESSED), delivery.HasRunWith(ofThisAlarm...)).Exist(ctx)
	return !told, err
}

// latestAlarm returns the run that last raised a watch's alarm or reminded of it, or nil.
func latestAlarm(ctx context.Context, tx *db.Tx, scheduleID string) (*ent.Run, error) {
	return db.OrNil(tx.Run.Query().
		Where(entrun.ScheduleID(scheduleID), run.Alarming(), entrun.OriginNotIn(run.Irregular...)).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).First(ctx))
}

// AfterMaintenance tells what is still broken at the end of maintenance, whether it broke during the window or before.
func (s *Service) AfterMaintenance(ctx context.Context, tx *db.Tx, ending maintenance.Ending) error {
	open, err := alert.StillOpen(ctx, tx, ending)
	if err != nil {
		return err
	}
	// Each admin has a copy of an alert with no owner.
	for _, a := range lo.UniqBy(open, func(a *ent.Alert) string { return a.Key }) {
		if a.Kind != alert.RunFailed && a.Kind != alert.WatchAlarm {
			continue
		}
		if err := s.remind(ctx, tx, a, ending.At); err != nil {
			return err
		}
	}
	return nil
}

// remind has a schedule's notifications tell of the runs behind an open alert.
func (s *Service) remind(ctx context.Context, tx *db.Tx, a *ent.Alert, endedAt time.Time) error {
	notifications, err := notificationsOf(ctx, tx.Client, a.ScheduleID)
	if err != nil || len(notifications) == 0 {
		return err
	}
	of, err := tx.Schedule.Get(ctx, a.ScheduleID)
	if err != nil {
		return err
	}
	runs, err := runsBehind(ctx, tx, a)
	if err != nil {
		return err
	}
	var deliveries []*ent.DeliveryCreate
	for _, r := range runs {
		earlier, err := tx.Delivery.Query().Where(delivery.RunID(r.ID)).Order(delivery.ByID()).All(ctx)
		if err != nil {
			return err
		}
		for _, n := range notifications {
			own := lo.Filter(earlier, func(d *ent.Delivery, _ int) bool { return d.NotificationID == n.ID })
			if len(own) == 0 || !isOwed(own[len(own)-1], of, endedAt) {
				continue
			}
			d, err := s.newDelivery(ctx, tx, r, of, n, false)
			if err != nil {
				return err
			}
			if _, hasReason := d.Mutation().ReasonCode(); !hasReason {
				d.SetReasonCode(reasonStillOpen)
			}
			// The message needs an id of its own, or its receiver would take it for a duplicate.
			deliveries = append(deliveries, d.SetResends(own[len(own)-1].Resends+1))
		}
	}
	return s.create(ctx, tx, deliveries...)
}

// isOwed reports whether a failure's latest delivery is to be followed by another at the end of maintenance.
func isOwed(latest *ent.Delivery, of *ent.Schedule, endedAt time.Time) bool {
	switch latest.Status {
	case delivery.StatusPENDING:
		return false
	case delivery.StatusSUPPRESSED:
		if latest.ReasonCode != reasonInDigest {
			return latest.ReasonCode == run.ReasonMaintenance
		}
	}
	return latest.QueuedAt.Before(endedAt) && of.State != entschedule.StatePAUSED
}

// runsBehind returns the latest runs that say what an open alert says. For an audience they are its failed parts.
func runsBehind(ctx context.Context, tx *db.Tx, a *ent.Alert) ([]*ent.Run, error) {
	if a.Kind == alert.WatchAlarm {
		latest, err := latestAlarm(ctx, tx, a.ScheduleID)
		return lo.Compact([]*ent.Run{latest}), err
	}
	r, err := db.OrNil(tx.Run.Get(ctx, a.RunID))
	if err != nil || r == nil {
		return nil, err
	}
	parts, err := tx.Run.Query().
		Where(run.PartsOf(r.ScheduleID, r.ScheduledAt, cmp.Or(r.ParentID, r.ID)), entrun.StatusEQ(entrun.StatusFAILED)).
		Order(entrun.ByID()).All(ctx)
	if r.ParentID != "" {
		return parts, err
	}
	return slices.Concat(parts, []*ent.Run{r}), err
}
