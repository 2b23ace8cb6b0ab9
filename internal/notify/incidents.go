package notify

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/incident"
	"belfry/internal/access"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/run"
)

// Each incident that Belfry opens at a channel that pages is noted until it is resolved there. So it is resolved
// even if the notification or the route that opened it is gone by then. A schedule's notifications and the routes
// give its incident the same key, and all messages to such a channel form one line, so no event overtakes another.

func pages(kind string) bool { return kinds[entchannel.Kind(kind)].Pages }

// pagerLine is the line of all messages to a channel that pages.
func pagerLine(channelID string) string { return lineOf(channelID) }

// incidentKey names the incident that a run opens or resolves. Each row of an audience has its own.
func incidentKey(r *ent.Run) string { return r.ScheduleID + run.RowKey(r) }

func incidentIsOpen(ctx context.Context, tx *db.Tx, channelID string, r *ent.Run) (bool, error) {
	return tx.Incident.Query().Where(incident.ChannelID(channelID), incident.Key(incidentKey(r))).Exist(ctx)
}

func noteOpen(ctx context.Context, tx *db.Tx, channelID, key, trouble string) error {
	_, err := tx.Exec(ctx, "INSERT INTO incidents (id, created_at, channel_id, key, trouble) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
		id.New("inc"), time.Now(), channelID, key, trouble)
	return err
}

// noteIncident notes what a run's message does at a notification's channel. A resolve that has to wait leaves
// the incident noted, so that the end of the schedule's alert resolves it without waiting.
func noteIncident(ctx context.Context, tx *db.Tx, n *ent.Notification, r *ent.Run, waits bool) error {
	switch {
	case !pages(n.Kind):
		return nil
	case isFailure(r):
		return noteOpen(ctx, tx, n.ChannelID, incidentKey(r), r.ScheduleID)
	case waits:
		return nil
	}
	_, err := tx.Incident.Delete().Where(incident.ChannelID(n.ChannelID), incident.Key(incidentKey(r))).Exec(ctx)
	return err
}

// page queues a route's message to a channel that pages. It only opens incidents; ResolveIncidents ends them.
func (s *Service) page(ctx context.Context, tx *db.Tx, route *ent.AlertRoute, through *ent.Channel, m *channel.Message) error {
	open := lo.Filter(m.Incidents, func(i channel.Incident, _ int) bool { return !i.Resolved })
	m.Incidents = nil
	for _, i := range lo.UniqBy(open, func(i channel.Incident) string { return i.Trouble }) {
		i.Key = i.Trouble
		// The rows of an audience may have opened incidents of their own.
		hasOthers, err := tx.Incident.Query().
			Where(incident.ChannelID(through.ID), incident.Trouble(i.Trouble), incident.KeyNEQ(i.Key)).Exist(ctx)
		if err != nil {
			return err
		}
		if hasOthers {
			continue
		}
		if err := noteOpen(ctx, tx, through.ID, i.Key, i.Trouble); err != nil {
			return err
		}
		m.Incidents = append(m.Incidents, i)
	}
	if len(m.Incidents) == 0 {
		return nil
	}
	return s.create(ctx, tx, s.ownMessage(tx, through, m).SetNotificationID(route.ID).SetLine(pagerLine(through.ID)))
}

// ResolveIncidents implements alert.Mailer. It needs no rights.
func (s *Service) ResolveIncidents(ctx context.Context, tx *db.Tx, troubles ...string) error {
	if len(troubles) == 0 {
		return nil
	}
	ctx = access.System(ctx)
	resolved, err := db.Collect(ctx, tx.Conn, func(i *ent.Incident) []any { return []any{&i.ChannelID, &i.Key} },
		"DELETE FROM incidents WHERE "+tx.In("trouble", "$1")+" RETURNING channel_id, key", tx.List(troubles))
	if err != nil {
		return err
	}
	for channelID, incidents := range lo.GroupBy(resolved, func(i ent.Incident) string { return i.ChannelID }) {
		through, err := tx.Channel.Get(ctx, channelID)
		if err != nil {
			return err
		}
		m := &channel.Message{Outcome: channel.Completed}
		for _, i := range incidents {
			m.Incidents = append(m.Incidents, channel.Incident{Key: i.Key, Resolved: true})
		}
		if err := s.create(ctx, tx, s.ownMessage(tx, through, m).SetLine(pagerLine(channelID))); err != nil {
			return err
		}
	}
	return nil
}
