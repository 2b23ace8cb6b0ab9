package notify

import (
	"context"
	"log/slog"
	"strings"

	"belfry/ent"
	"belfry/ent/notification"
	"belfry/ent/run"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/inbox"
)

// tell shows a delivery's failure to those who watch its run, and its end to whoever must act.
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
	if !ended {
		return nil
	}
	tx.AfterCommit(func() { slog.Warn("gave up a delivery", "delivery", d.ID, "to", d.Destination, "error", failure) })

	alert := inbox.Alert{Kind: inbox.DeliveryFailed, Key: failureKey(d), ScheduleID: scheduleID, RunID: d.RunID, Detail: d.Destination + ": " + failure}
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
