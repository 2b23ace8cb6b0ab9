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
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/run"
	"belfry/internal/tmpl"
)

// gather is how long the first alert waits for others, so that many failures at once are one message.
const gather = 10 * time.Second

// RouteDue sends each route one message for the alerts that were raised or resolved, and returns the number of messages.
func (s *Service) RouteDue(ctx context.Context, now time.Time) (int, error) {
	ctx = access.System(ctx)
	due, err := byRoute.due(ctx, s.DB.Read, now, entalert.RouteDue(true))
	if err != nil || !slices.ContainsFunc(due, func(a dueAlert) bool { return hasGathered(a.Alert, now) }) {
		return 0, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) { return s.announce(ctx, tx, due, now) })
}

// hasGathered reports whether an alert has waited long enough for others to join it.
func hasGathered(a *ent.Alert, now time.Time) bool {
	// An open alert that keeps repeating always has a recent LastAt, so its creation counts.
	return api.Or(a.ResolvedAt, a.CreatedAt).Before(now.Add(-gather))
}

func (s *Service) announce(ctx context.Context, tx *db.Tx, due []dueAlert, now time.Time) (int, error) {
	// A run that ends meanwhile opens or resolves the same incidents, so it has to wait its turn.
	if err := tx.Lock(ctx, entschedule.Table, run.Distinct(due, func(a dueAlert) string { return a.ScheduleID })...); err != nil {
		return 0, err
	}
	taken, err := byRoute.take(ctx, tx, due, now)
	if err != nil {
		return 0, err
	}
	over, err := overWith(ctx, tx, taken)
	if err != nil {
		return 0, err
	}
	if err := s.Mailer.ResolveIncidents(ctx, tx, over...); err != nil {
		return 0, err
	}
	taken = toSend(taken)
	routes, err := tx.AlertRoute.Query().All(ctx)
	if err != nil {
		return 0, err
	}
	ownerIDs := run.Distinct(routes, func(r *ent.AlertRoute) string { return r.OwnerID })
	owners, err := access.Viewers(ctx, tx.Client, ownerIDs...)
	if err != nil {
		return 0, err
	}
	runIDs := run.Distinct(taken, func(a dueAlert) string { return a.RunID })
	privateRunIDs, err := tx.Run.Query().Where(db.IDIn(runIDs), entrun.Private(true)).IDs(ctx)
	if err != nil {
		return 0, err
	}

	sent := 0
	for _, route := range routes {
		owner := owners[route.OwnerID]
		matching := lo.Filter(taken, func(a dueAlert, _ int) bool { return matches(route, owner, a) })
		if len(matching) == 0 {
			continue
		}
		m := s.announcement(matching, privateRunIDs, strings.ToLower(route.Language))
		m.Recipients = []string{owner.Email}
		if err := s.Mailer.Announce(ctx, tx, route, m); err != nil {
			return 0, err
		}
		sent++
	}
	return sent, nil
}

// matches reports whether a route carries an alert. The owner is nil when that user is disabled.
func matches(route *ent.AlertRoute, owner *access.Viewer, a dueAlert) bool {
	if owner == nil {
		return false
	}
	if !owner.Admin && owner.ID != a.UserID {
		return false
	}
	if len(route.Kinds) > 0 && !slices.Contains(route.Kinds, string(a.Kind)) {
		return false
	}
	if route.Tag == "" {
		return true
	}
	return a.schedule != nil && slices.Contains(a.schedule.Tags, route.Tag)
}

// announcement builds a route's message. Every alert is among its incidents, which on-call services read.
// The body leaves out the alerts that were closed without a recovery, so it may be empty.
// The reason why a private run failed is left out everywhere.
func (s *Service) announcement(alerts []dueAlert, privateRunIDs []string, language string) *channel.Message {
	m := &channel.Message{
		Outcome: channel.Completed,
		Link:    s.Config.PublicURL + "/inbox",
		Event:   channel.Event{Type: "alerts", Timestamp: time.Now().UTC()},
	}
	m.Language = language

	// Each admin has a copy of an alert with no owner, and the message needs only one.
	alerts = lo.UniqBy(alerts, func(a dueAlert) string { return fmt.Sprint(a.Key, a.ResolvedAt == nil) })
	var listed []channel.Incident
	for _, a := range alerts {
		incident := channel.Incident{
			Key:      a.Key,
			Trouble:  troubleOf(a.Alert),
			Summary:  m.Say(a.headline()),
			Link:     s.Config.PublicURL + path(a.Alert),
			Resolved: a.ResolvedAt != nil,
		}
		if !incident.Resolved {
			m.Outcome = channel.Failed
			if !slices.Contains(privateRunIDs, a.RunID) {
				incident.Detail = m.Say(a.Detail)
			}
		}
		m.Incidents = append(m.Incidents, incident)
		if !incident.Resolved || a.Recovered {
			listed = append(listed, incident)
		}
	}
	m.Title = announcementTitle(m, listed)
	m.Body = announcementBody(m, listed)
	m.Event.Data = channel.Object{"alerts": m.Incidents}
	return m
}

func announcementTitle(m *channel.Message, listed []channel.Incident) string {
	if len(listed) == 1 {
		return tmpl.OneLine(listed[0].Summary, 200)
	}
	count := i18n.Say("%d alerts", len(listed))
	if m.Outcome == channel.Completed {
		return m.Say(i18n.Say("Recovered: %s", count))
	}
	return m.Say(count)
}

// announcementBody lists incidents in Markdown, grouped by their cause.
func announcementBody(m *channel.Message, listed []channel.Incident) string {
	var body strings.Builder
	groups := lo.PartitionBy(lo.Slice(listed, 0, maxListed), func(i channel.Incident) string { return i.Detail })
	for _, group := range groups {
		body.WriteString(markup.Escape(group[0].Detail) + "\n\n")
		for _, incident := range group {
			fmt.Fprintf(&body, "- [%s](%s)\n", markup.Escape(incident.Summary), incident.Link)
		}
		body.WriteString("\n")
	}
	if len(listed) > maxListed {
		body.WriteString(m.Say(i18n.Say("And %d more.", len(listed)-maxListed)))
	}
	return body.String()
}
