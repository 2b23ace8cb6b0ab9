package alert

import (
	"context"
	"fmt"
	"slices"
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
		due, err := byMail.due(ctx, s.DB.Read, now, entalert.UserID(userID), entalert.MailDue(true))
		if err != nil {
			return mails, err
		}
		if len(due) == 0 {
			continue
		}
		queued, err := db.Get(ctx, s.DB, func(tx *db.Tx) (bool, error) {
			return s.mail(ctx, tx, due, settings.Mail, now)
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
func (s *Service) mail(ctx context.Context, tx *db.Tx, due []dueAlert, wanted bool, now time.Time) (bool, error) {
	taken, err := byMail.take(ctx, tx, due, now)
	if err != nil {
		return false, err
	}
	taken = toSend(taken)
	if len(taken) == 0 || !wanted {
		return false, nil
	}
	recipient, err := tx.User.Get(ctx, taken[0].UserID)
	if err != nil || recipient.Disabled {
		return false, err
	}
	listed := lo.Slice(taken, 0, maxListed)
	slices.SortStableFunc(listed, func(a, b dueAlert) int { return a.LastAt.Compare(b.LastAt) })
	subject := fmt.Sprintf("%d alerts", len(taken))
	if len(taken) == 1 {
		subject = taken[0].headline().String()
	}
	return s.Mailer.Mail(ctx, tx, recipient.Email, "[Belfry] "+subject, s.mailBody(listed, len(taken)))
}

// mailBody lists alerts in Markdown. The total also counts the alerts that are not listed.
func (s *Service) mailBody(listed []dueAlert, total int) string {
	var body strings.Builder
	for _, a := range listed {
		title := markup.Escape(a.headline().String())
		detail := markup.Escape(a.Detail.String())
		fmt.Fprintf(&body, "- [%s](%s)\n  %s\n", title, s.Config.PublicURL+path(a.Alert), detail)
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
