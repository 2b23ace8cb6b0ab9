package notify

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

// tell shows a failed attempt to those who are looking at its run. It raises an alert when the delivery has been
// given up (ended), or keeps later messages waiting.
func tell(ctx context.Context, tx *db.Tx, p *parcel, failure i18n.Text, ended bool) error {
	d := p.Delivery
	failed := alert.Alert{Kind: alert.DeliveryFailed, Key: failureKey(d), RunID: d.RunID, Detail: i18n.Say("%s: %s", d.Destination, failure)}
	if p.report != nil {
		r := p.report.Run
		failed.ScheduleID = r.ScheduleID
		failed.Detail = alert.OfRow(r, failed.Detail)
		tx.Publish(run.Changed(r))
	}
	if ended {
		tx.AfterCommit(func() {
			slog.Warn("gave up a delivery", "delivery", d.ID, "to", d.Destination, "error", failure.String())
		})
	} else {
		untold, err := holdsUpUntold(ctx, tx, p)
		if err != nil || !untold {
			return err
		}
		failed.Detail = i18n.Say("It is tried again, and later messages wait for it. %s", failed.Detail)
	}
	switch {
	case d.RunID != "":
		return tellScheduleOwner(ctx, tx, p, failed)
	case d.NotificationID != "":
		return tellRouteOwner(ctx, tx, d, failed)
	case pages(d.Kind):
		// It was to resolve incidents, which the admins now have to do by hand.
		failed.Subject = d.Destination
		return alert.Raise(ctx, tx, failed)
	}
	// A mail of Belfry's own, such as an invitation, is for the admins to look into.
	failed.Kind = alert.MailRefused
	failed.Subject = strings.Join(d.Recipients, ", ")
	failed.Detail = i18n.Say("“%s”, %s", d.Subject, failed.Detail)
	return alert.Raise(ctx, tx, failed)
}

// stuckAfter is the number of failures, over about 40 seconds, from which a message that others wait for is worth an alert.
const stuckAfter = 5

// holdsUpUntold reports whether later messages wait for a delivery that keeps failing, and no alert says so yet.
func holdsUpUntold(ctx context.Context, tx *db.Tx, d *parcel) (bool, error) {
	if d.Failures < stuckAfter || d.Line == "" {
		return false, nil
	}
	others, err := tx.Delivery.Query().Where(delivery.DueAtNotNil(), delivery.Line(d.Line), delivery.IDGT(d.ID)).Exist(ctx)
	if err != nil || !others {
		return false, err
	}
	told, err := tx.Alert.Query().Where(entalert.KeyIn(d.failureKeys()...), entalert.ResolvedAtIsNil()).Exist(ctx)
	return !told, err
}

func tellScheduleOwner(ctx context.Context, tx *db.Tx, d *parcel, failed alert.Alert) error {
	// Nobody need hear that a message did not go where it is no longer wanted.
	wanted, err := tx.Notification.Query().Where(notification.ID(d.NotificationID)).Exist(ctx)
	if err != nil || !wanted {
		return err
	}
	schedule, err := tx.Schedule.Get(ctx, failed.ScheduleID)
	if err != nil {
		return err
	}
	failed.UserID = schedule.OwnerID
	failed.Subject = schedule.Name
	return alert.RaiseForRow(ctx, tx, failed, run.RowKey(d.report.Run))
}

func tellRouteOwner(ctx context.Context, tx *db.Tx, d *ent.Delivery, failed alert.Alert) error {
	route, err := db.OrNil(tx.AlertRoute.Get(ctx, d.NotificationID))
	if route == nil {
		return err
	}
	failed.UserID = route.OwnerID
	failed.Subject = route.Name
	return alert.Raise(ctx, tx, failed)
}

// failureKey groups the alerts for the failed deliveries of one notification, of one route,
// or of Belfry's own messages to one address or channel.
func failureKey(d *ent.Delivery) string {
	if d.NotificationID != "" {
		return alert.DeliveryKey(d.NotificationID)
	}
	return alert.DeliveryKey(cmp.Or(strings.Join(d.Recipients, ","), d.ChannelID))
}

// failureKeys are those of the alerts that a message resolves by arriving. A part's message resolves no other row's alert.
func (p *parcel) failureKeys() []string {
	key := failureKey(p.Delivery)
	if p.report == nil || p.report.Run.ParentID == "" {
		return []string{key}
	}
	return []string{key, alert.RowKey(key, run.RowKey(p.report.Run))}
}
