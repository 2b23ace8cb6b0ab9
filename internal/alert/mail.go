package alert

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/markup"
)

// maxListed is the most alerts that one mail spells out.
const maxListed = 50

// MailDue queues one mail for each user who has alerts to hear of and is not in their quiet hours.
// It returns the number of mails.
func (s *Service) MailDue(ctx context.Context, now time.Time) (mails int, err error) {
	ctx = access.System(ctx)
	users, err := s.DB.Read.Alert.Query().Where(entalert.MailDue(true)).Unique(true).Select(entalert.FieldUserID).Strings(ctx)
	if err != nil {
		return 0, err
	}
	for _, userID := range users {
		settings, err := settingsOf(ctx, s.DB.Read, userID)
		if err != nil {
			return mails, err
		}
		if settings.Mail && quietUntil(settings.QuietHours, now).After(now) {
			continue
		}
		queued, err := db.Get(ctx, s.DB, func(tx *db.Tx) (bool, error) { return s.mail(ctx, tx, userID, settings.Mail) })
		if err != nil {
			return mails, err
		}
		if queued {
			mails++
		}
	}
	return mails, nil
}

// mail takes the user's due alerts even when no mail can go, so that a mail channel added later sends no old news.
func (s *Service) mail(ctx context.Context, tx *db.Tx, userID string, wanted bool) (bool, error) {
	due, err := tx.Alert.Query().Where(entalert.UserID(userID), entalert.MailDue(true)).All(ctx)
	if err != nil {
		return false, err
	}
	taken, err := take(ctx, tx, "mail_due", due)
	ids := lo.Map(taken, func(a dueAlert, _ int) string { return a.ID })
	if err != nil || len(ids) == 0 || !wanted {
		return false, err
	}
	alerts, err := tx.Alert.Query().Where(entalert.IDIn(ids[:min(len(ids), maxListed)]...)).Order(entalert.ByLastAt()).WithUser().All(ctx)
	if err != nil || alerts[0].Edges.User.Disabled {
		return false, err
	}
	subject := fmt.Sprintf("%d alerts", len(ids))
	if len(ids) == 1 {
		subject = headline(alerts[0])
	}
	var body strings.Builder
	for _, a := range alerts {
		fmt.Fprintf(&body, "- [%s](%s)\n  %s\n", markup.Escape(headline(a)), s.Config.PublicURL+path(a), markup.Escape(a.Detail))
	}
	if more := len(ids) - len(alerts); more > 0 {
		fmt.Fprintf(&body, "- and %d more\n", more)
	}
	fmt.Fprintf(&body, "\n[Open your inbox](%s/inbox)", s.Config.PublicURL)
	return s.Mailer.Mail(ctx, tx, alerts[0].Edges.User.Email, "[Belfry] "+subject, body.String())
}

func headline(a *ent.Alert) string {
	var text string
	switch a.Kind {
	case Missed:
		if text = a.Subject + " missed a tick"; a.Occurrences > 1 {
			text = fmt.Sprintf("%s missed %d ticks", a.Subject, a.Occurrences)
		}
	case ChannelGone:
		text = a.Subject + " lost a notification"
	case DeadLetter:
		text = a.Subject + " stopped after failed runs"
	case DeliveryFailed:
		if text = "A message of " + a.Subject + " was not delivered"; a.Occurrences > 1 {
			text = fmt.Sprintf("%d messages of %s were not delivered", a.Occurrences, a.Subject)
		}
	case Budget:
		text = "Budget nearly spent: " + a.Subject
	case Approval:
		text = a.Subject + " waits for your approval"
	case RunFailed:
		if text = a.Subject + " failed"; a.Occurrences > 1 {
			text = fmt.Sprintf("%s failed %d times", a.Subject, a.Occurrences)
		}
	case DeviceOffline:
		text = "The device " + a.Subject + " went offline"
	case FreeModels:
		text = "These models count as free: " + a.Subject
	case MessageHeld:
		text = "A message of " + a.Subject + " waits for you"
	case Unsubscribed:
		text = "Someone unsubscribed from " + a.Subject
	case WatchAlarm:
		text = a.Subject + " is in alarm"
	case SignInLapsed:
		text = "The sign-in for " + a.Subject + " has lapsed"
	case RouteEnded:
		text = "The alert route " + a.Subject + " sends no more"
	case WebhookEnded:
		text = "The webhook of " + a.Subject + " no longer works"
	case MailRefused:
		text = "A mail to " + a.Subject + " was not delivered"
	case UserGone:
		text = "The sign-on provider no longer knows " + a.Subject
	}
	if a.Recovered {
		return "Recovered: " + text
	}
	return text
}

func path(a *ent.Alert) string {
	switch {
	case a.RunID != "" && a.Kind != DeadLetter:
		return "/runs/" + a.RunID
	case a.ScheduleID != "":
		return "/scheduler?schedule=" + a.ScheduleID
	}
	return "/inbox"
}
