package notify

import (
	"context"
	"log/slog"
	"strings"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	"belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/inbox"
	"belfry/internal/tmpl/words"
)

// tell shows a delivery's failure to those who watch its run, and its end to whoever must act. They also hear of one that holds up others.
func tell(ctx context.Context, tx *db.Tx, d *ent.Delivery, failure string, ended bool) error {
	var scheduleID string
	if d.RunID != "" {
		var err error
		scheduleID, err = tx.Run.Query().Where(run.ID(d.RunID)).Select(run.FieldScheduleID).String(ctx)
		if err != nil {
			return err
		}
		tx.Publish(live.Change{Topic: live.TopicRun, ID: d.RunID, Parent: scheduleID})
	}
	alert := inbox.Alert{Kind: inbox.DeliveryFailed, Key: failureKey(d), ScheduleID: scheduleID, RunID: d.RunID, Detail: d.Destination + ": " + failure}
	if ended {
		tx.AfterCommit(func() { slog.Warn("gave up a delivery", "delivery", d.ID, "to", d.Destination, "error", failure) })
	} else {
		untold, err := holdsUpUntold(ctx, tx, d)
		if err != nil || !untold {
			return err
		}
		alert.Detail = words.Say("It is tried again, and later messages wait for it. %s", alert.Detail)
	}
	switch {
	case d.RunID != "":
		return tellScheduleOwner(ctx, tx, d, alert)
	case d.NotificationID != "":
		return tellRouteOwner(ctx, tx, d, alert)
	}
	// A mail of Belfry's own, such as an invitation, is for the admins to look into.
	alert.Kind = inbox.MailRefused
	alert.Subject = strings.Join(d.Recipients, ", ")
	alert.Detail = "“" + d.Subject + "”, " + alert.Detail
	return inbox.Raise(ctx, tx, alert)
}

// stuckAfter is the number of failures, over about 40 seconds, from which a message that others wait for is worth an alert.
const stuckAfter = 5

func holdsUpUntold(ctx context.Context, tx *db.Tx, d *ent.Delivery) (bool, error) {
	if d.Failures < stuckAfter || d.Line == "" {
		return false, nil
	}
	others, err := tx.Delivery.Query().Where(delivery.DueAtNotNil(), delivery.Line(d.Line), delivery.IDGT(d.ID)).Exist(ctx)
	if err != nil || !others {
		return false, err
	}
	told, err := tx.Alert.Query().Where(entalert.Key(failureKey(d)), entalert.ResolvedAtIsNil()).Exist(ctx)
	return !told, err
}

func tellScheduleOwner(ctx context.Context, tx *db.Tx, d *ent.Delivery, alert inbox.Alert) error {
	// Nobody need hear that a message did not go where it is no longer wanted.
	wanted, err := tx.Notification.Query().Where(notification.ID(d.NotificationID)).Exist(ctx)
	if err != nil || !wanted {
		return err
	}
	schedule, err := tx.Schedule.Get(ctx, alert.ScheduleID)
	if err != nil {
		return err
	}
	alert.UserID, alert.Subject = schedule.OwnerID, schedule.Name
	return inbox.Raise(ctx, tx, alert)
}

func tellRouteOwner(ctx context.Context, tx *db.Tx, d *ent.Delivery, alert inbox.Alert) error {
	route, err := db.OrNil(tx.AlertRoute.Get(ctx, d.NotificationID))
	if route == nil {
		return err
	}
	alert.UserID, alert.Subject = route.OwnerID, route.Name
	return inbox.Raise(ctx, tx, alert)
}

// failureKey groups the alerts for the failed deliveries of one notification, of one route, or of Belfry's own mail to one address.
func failureKey(d *ent.Delivery) string {
	if d.NotificationID != "" {
		return inbox.DeliveryKey(d.NotificationID)
	}
	return inbox.DeliveryKey(strings.Join(d.Recipients, ","))
}
