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

// MailDue queues one mail for each user who has new alerts and is not in their quiet hours.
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
		queued, err := db.Get(ctx, s.DB, func(tx *db.Tx) (bool, error) {
			return s.mail(ctx, tx, userID, settings.Mail, now)
		})
		if err != nil {
			return mails, err
		}
		if queued {
			mails++
		}
	}
	return mails, nil
}

// mail queues the mail of one user, and reports whether it did. It marks the alerts as handled even when
// no mail can be sent, so that a mail channel that is added later does not send old news.
func (s *Service) mail(ctx context.Context, tx *db.Tx, userID string, wanted bool, now time.Time) (bool, error) {
	due, err := tx.Alert.Query().Where(entalert.UserID(userID), entalert.MailDue(true)).All(ctx)
	if err != nil {
		return false, err
	}
	taken, err := take(ctx, tx, entalert.FieldMailDue, due, now)
	if err != nil {
		return false, err
	}
	if len(taken) == 0 || !wanted {
		return false, nil
	}
	ids := lo.Map(lo.Slice(taken, 0, maxListed), func(a dueAlert, _ int) string { return a.ID })
	listed, err := tx.Alert.Query().Where(entalert.IDIn(ids...)).Order(entalert.ByLastAt()).WithUser().All(ctx)
	if err != nil {
		return false, err
	}
	recipient := listed[0].Edges.User
	if recipient.Disabled {
		return false, nil
	}
	subject := fmt.Sprintf("%d alerts", len(taken))
	if len(taken) == 1 {
		subject = headline(listed[0]).String()
	}
	return s.Mailer.Mail(ctx, tx, recipient.Email, "[Belfry] "+subject, s.mailBody(listed, len(taken)))
}

// mailBody lists alerts in Markdown. The total also counts the alerts that are not listed.
func (s *Service) mailBody(listed []*ent.Alert, total int) string {
	var body strings.Builder
	for _, a := range listed {
		title := markup.Escape(headline(a).String())
		detail := markup.Escape(a.Detail.String())
		fmt.Fprintf(&body, "- [%s](%s)\n  %s\n", title, s.Config.PublicURL+path(a), detail)
	}
	if more := total - len(listed); more > 0 {
		fmt.Fprintf(&body, "- and %d more\n", more)
	}
	fmt.Fprintf(&body, "\n[Open your inbox](%s/inbox)", s.Config.PublicURL)
	return body.String()
}

// path returns the page of the app that an alert links to.
func path(a *ent.Alert) string {
	switch {
	case a.RunID != "" && a.Kind != DeadLetter:
		return "/runs/" + a.RunID
	case a.ScheduleID != "":
		return "/scheduler?schedule=" + a.ScheduleID
	}
	return "/inbox"
}
