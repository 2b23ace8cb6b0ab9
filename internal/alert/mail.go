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
		subject = headline(alerts[0]).String()
	}
	var body strings.Builder
	for _, a := range alerts {
		fmt.Fprintf(&body, "- [%s](%s)\n  %s\n", markup.Escape(headline(a).String()), s.Config.PublicURL+path(a), markup.Escape(a.Detail.String()))
	}
	if more := len(ids) - len(alerts); more > 0 {
		fmt.Fprintf(&body, "- and %d more\n", more)
	}
	fmt.Fprintf(&body, "\n[Open your inbox](%s/inbox)", s.Config.PublicURL)
	return s.Mailer.Mail(ctx, tx, alerts[0].Edges.User.Email, "[Belfry] "+subject, body.String())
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
