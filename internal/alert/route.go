package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	entalertroute "belfry/ent/alertroute"
	entchannel "belfry/ent/channel"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/maintenance"
	"belfry/internal/markup"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const (
	maxRoutes = 100
	// gather is how long the first alert waits for others, so that many failures at once are one message.
	gather = 10 * time.Second
)

// Routes returns the alert routes that the viewer may read, by name.
func (s *Service) Routes(ctx context.Context) ([]*ent.AlertRoute, error) {
	return s.DB.Read.AlertRoute.Query().Order(db.ByName).All(ctx)
}

// KindsOf returns the kinds of alert that a route takes; none stands for all.
func KindsOf(route *ent.AlertRoute) []entalert.Kind {
	return lo.Map(route.Kinds, func(kind string, _ int) entalert.Kind { return entalert.Kind(kind) })
}

// CreateRoute makes a route for the viewer.
func (s *Service) CreateRoute(ctx context.Context, in api.CreateAlertRouteInput) (*ent.AlertRoute, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.AlertRoute, error) {
		if n, err := tx.AlertRoute.Query().Where(entalertroute.OwnerID(v.ID)).Count(ctx); err != nil || n >= maxRoutes {
			return nil, cmp.Or(err, apperr.Limit("", "a user has at most %d alert routes", maxRoutes))
		}
		create, edit := tx.AlertRoute.Create().SetOwnerID(v.ID), api.UpdateAlertRouteInput{}
		api.Copy(&edit, &in)
		if err := applyRoute(ctx, tx, create.Mutation(), &ent.AlertRoute{}, edit); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// UpdateRoute edits a route.
func (s *Service) UpdateRoute(ctx context.Context, id string, in api.UpdateAlertRouteInput) (*ent.AlertRoute, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.AlertRoute, error) {
		old, err := access.ForWrite(ctx, "alert route", tx.AlertRoute.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.AlertRoute.UpdateOne(old)
		if err := applyRoute(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		return update.Save(ctx)
	})
}

func applyRoute(ctx context.Context, tx *db.Tx, m *ent.AlertRouteMutation, old *ent.AlertRoute, in api.UpdateAlertRouteInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	tag, channelID := strings.TrimSpace(api.Or(in.Tag, old.Tag)), db.Clean(api.Or(in.ChannelID, old.ChannelID))
	_, channelErr := target.BindID(ctx, "channelId", channelID, tx.Channel.Query().Where(entchannel.ID(channelID)).Exist)
	m.SetName(name)
	m.SetTag(tag)
	if in.Language != nil {
		m.SetLanguage(string(*in.Language))
	}
	if m.SetChannelID(channelID); in.Kinds != nil {
		m.SetKinds(lo.UniqMap(in.Kinds, func(kind entalert.Kind, _ int) string { return string(kind) }))
	}
	return cmp.Or(err, channelErr, apperr.Text("tag", tag, apperr.MaxName))
}

// DeleteRoute removes a route.
func (s *Service) DeleteRoute(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "alert route", tx.AlertRoute.Get, id); err != nil {
			return err
		}
		if err := Resolve(ctx, tx, routeKey(id), DeliveryKey(id)); err != nil {
			return err
		}
		return tx.AlertRoute.DeleteOneID(id).Exec(ctx)
	})
}

// dueAlert is an alert with its schedule, which may be nil.
type dueAlert struct {
	*ent.Alert
	schedule *ent.Schedule
}

// take clears a column of the alerts that no maintenance window silences, and returns them. One that is
// still open when the window ends is told then, and one that came and went within it never is.
func take(ctx context.Context, tx *db.Tx, column string, due []*ent.Alert) (taken []dueAlert, err error) {
	windows, err := maintenance.All(ctx, tx.Client)
	rows, findErr := tx.Schedule.Query().Where(db.IDIn(run.Distinct(due, func(a *ent.Alert) string { return a.ScheduleID }))).Select(entschedule.FieldTags, entschedule.FieldSource).All(ctx)
	if err := cmp.Or(err, findErr); err != nil {
		return nil, err
	}
	schedules := lo.KeyBy(rows, func(s *ent.Schedule) string { return s.ID })
	var ids []string
	for _, a := range due {
		open, _ := windows.At(schedules[a.ScheduleID], time.Now())
		within, _ := windows.At(schedules[a.ScheduleID], a.CreatedAt)
		if open == nil || a.ResolvedAt != nil {
			ids = append(ids, a.ID)
		}
		if open == nil || a.ResolvedAt != nil && within == nil {
			taken = append(taken, dueAlert{a, schedules[a.ScheduleID]})
		}
	}
	// Another instance may have taken them first.
	ids, err = tx.Strings(ctx, "UPDATE alerts SET "+column+" = false WHERE "+column+" AND "+tx.In("id", "$1")+" RETURNING id", tx.List(ids))
	mine := lo.Keyify(ids)
	return lo.Filter(taken, func(a dueAlert, _ int) bool { return lo.HasKey(mine, a.ID) }), err
}

// RouteDue sends each route one message for the alerts that have come or gone, and returns the number of messages.
func (s *Service) RouteDue(ctx context.Context, now time.Time) (int, error) {
	ctx = access.System(ctx)
	if ripe, err := s.DB.Read.Alert.Query().Where(entalert.RouteDue(true), entalert.LastAtLT(now.Add(-gather))).Exist(ctx); err != nil {
		return 0, err
	} else if !ripe {
		// One that keeps repeating is never old.
		if ripe, err = s.DB.Read.Alert.Query().Where(entalert.RouteDue(true), entalert.ResolvedAtIsNil(), entalert.CreatedAtLT(now.Add(-gather))).Exist(ctx); !ripe {
			return 0, err
		}
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (sent int, err error) {
		due, err := tx.Alert.Query().Where(entalert.RouteDue(true)).Order(entalert.ByID()).All(ctx)
		if err != nil {
			return 0, err
		}
		taken, err := take(ctx, tx, "route_due", due)
		routes, routesErr := tx.AlertRoute.Query().All(ctx)
		owners, ownersErr := access.Viewers(ctx, tx.Client, run.Distinct(routes, func(r *ent.AlertRoute) string { return r.OwnerID })...)
		private, privateErr := tx.Run.Query().Where(db.IDIn(run.Distinct(due, func(a *ent.Alert) string { return a.RunID })), entrun.Private(true)).IDs(ctx)
		if err := cmp.Or(err, routesErr, ownersErr, privateErr); err != nil {
			return 0, err
		}
		for _, route := range routes {
			if own := lo.Filter(taken, func(a dueAlert, _ int) bool { return takes(route, owners[route.OwnerID], a) }); len(own) > 0 {
				m := s.announcement(own, private, strings.ToLower(route.Language))
				m.Recipients = []string{owners[route.OwnerID].Email}
				sent, err = sent+1, cmp.Or(err, s.Mailer.Announce(ctx, tx, route, m))
			}
		}
		return sent, err
	})
}

func takes(route *ent.AlertRoute, owner *access.Viewer, a dueAlert) bool {
	return owner != nil && (owner.Admin || owner.ID == a.UserID) && (len(route.Kinds) == 0 || slices.Contains(route.Kinds, string(a.Kind))) &&
		(route.Tag == "" || a.schedule != nil && slices.Contains(a.schedule.Tags, route.Tag))
}

// announcement groups alerts by their cause. A channel is not told why a private run failed. Alerts that were
// closed without a recovery are only incidents, and a message of nothing else has no body.
func (s *Service) announcement(alerts []dueAlert, private []string, language string) *channel.Message {
	m := &channel.Message{Outcome: channel.Completed, Link: s.Config.PublicURL + "/inbox", Event: channel.Event{Type: "alerts", Timestamp: time.Now().UTC()}}
	m.Language = language
	var told []channel.Incident
	// Each admin has a copy of an alert with no owner.
	for _, a := range lo.UniqBy(alerts, func(a dueAlert) string { return fmt.Sprint(a.Key, a.ResolvedAt == nil) }) {
		incident := channel.Incident{Key: a.Key, Summary: m.Say(headline(a.Alert)), Link: s.Config.PublicURL + path(a.Alert), Resolved: a.ResolvedAt != nil}
		if !incident.Resolved {
			m.Outcome, incident.Detail = channel.Failed, lo.Ternary(slices.Contains(private, a.RunID), "", m.Say(a.Detail))
		}
		if m.Incidents = append(m.Incidents, incident); !incident.Resolved || a.Recovered {
			told = append(told, incident)
		}
	}
	for _, group := range lo.PartitionBy(lo.Slice(told, 0, maxListed), func(i channel.Incident) string { return i.Detail }) {
		m.Body += markup.Escape(group[0].Detail) + "\n\n"
		for _, incident := range group {
			m.Body += fmt.Sprintf("- [%s](%s)\n", markup.Escape(incident.Summary), incident.Link)
		}
		m.Body += "\n"
	}
	count := i18n.Say("%d alerts", len(told))
	switch {
	case len(told) == 1:
		m.Title = tmpl.OneLine(told[0].Summary, 200)
	case m.Outcome == channel.Completed:
		m.Title = m.Say(i18n.Say("Recovered: %s", count))
	default:
		m.Title = m.Say(count)
	}
	if len(told) > maxListed {
		m.Body += m.Say(i18n.Say("And %d more.", len(told)-maxListed))
	}
	m.Event.Data = channel.Object{"alerts": m.Incidents}
	return m
}
