package notify

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/schedule"
)

// Extension keeps a schedule's notifications as the schedule is saved, copied and deleted.
func (s *Service) Extension() schedule.Extension {
	return schedule.Extension{
		Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
			_, _, err := s.planEdit(ctx, tx, e)
			return err
		},
		Saved: func(ctx context.Context, tx *db.Tx, edits []schedule.Edit) error {
			var stored, rows []*ent.Notification
			for _, e := range edits {
				old, planned, err := s.planEdit(ctx, tx, e)
				if err != nil {
					return err
				}
				stored = append(stored, old...)
				rows = append(rows, planned...)
			}
			return replace(ctx, tx, stored, rows)
		},
		Describe: describeNotifications,
		Deleting: func(ctx context.Context, tx *db.Tx, row *ent.Schedule) error {
			if err := s.ResolveIncidents(ctx, tx, row.ID); err != nil {
				return err
			}
			return alert.ResolveSchedule(ctx, tx, row.ID)
		},
	}
}

// planEdit returns the notifications that an edit replaces, and those that take their place.
func (s *Service) planEdit(ctx context.Context, tx *db.Tx, e schedule.Edit) (stored, rows []*ent.Notification, err error) {
	inputs := e.Input.Notifications
	if inputs == nil || len(inputs) == 0 && e.Old == nil {
		return nil, nil, nil
	}
	if err := checkCount(inputs); err != nil {
		return nil, nil, err
	}
	switch {
	case e.Old != nil:
		stored, err = notificationsOf(access.System(ctx), tx.Client, e.Old.ID)
	case e.CopyOf != nil:
		stored, err = notificationsOf(access.System(ctx), tx.Client, e.CopyOf.ID)
	default:
		inputs, err = withoutOthersAddresses(ctx, tx, inputs)
	}
	if err != nil {
		return nil, nil, err
	}
	channels, err := channelsNamed(ctx, tx, inputs)
	if err != nil {
		return nil, nil, err
	}
	rows, err = s.plan(ctx, tx.Client, e.Schedule.ID, inputs, stored, channels)
	if e.Old != nil {
		return stored, rows, err
	}
	for _, n := range rows {
		n.ID = id.New("ntf")
		n.LastSeen = ""
	}
	return nil, rows, err
}

// withoutOthersAddresses drops the inputs that name the direct address of an existing notification.
// Someone who may only read a schedule can duplicate it, but must not get its addresses that way.
func withoutOthersAddresses(ctx context.Context, tx *db.Tx, inputs []*api.NotificationInput) ([]*api.NotificationInput, error) {
	var kept []*api.NotificationInput
	for _, in := range inputs {
		if in.ID != nil && in.ChannelID == nil && in.URL == nil {
			if readable, err := tx.Notification.Query().Where(notification.ID(*in.ID)).Exist(ctx); err != nil {
				return nil, err
			} else if readable {
				continue
			}
		}
		kept = append(kept, in)
	}
	return kept, nil
}

func channelsNamed(ctx context.Context, tx *db.Tx, inputs []*api.NotificationInput) (map[string]*ent.Channel, error) {
	var ids []string
	for _, in := range inputs {
		if in.ChannelID != nil && !slices.Contains(ids, *in.ChannelID) {
			ids = append(ids, db.Clean(*in.ChannelID))
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := tx.Channel.Query().Where(entchannel.IDIn(ids...)).Select(entchannel.FieldKind).All(access.System(ctx))
	channels := map[string]*ent.Channel{}
	for _, row := range rows {
		channels[row.ID] = row
	}
	return channels, err
}

// describeNotifications gives no secret away: a direct address is named by the id of its notification.
func describeNotifications(ctx context.Context, c *ent.Client, _ []*ent.Schedule, into map[string]*api.CreateScheduleInput) error {
	rows, err := c.Notification.Query().Where(notification.ScheduleIDIn(lo.Keys(into)...)).
		Order(notification.ByPosition()).All(access.System(ctx))
	for _, definition := range into {
		definition.Notifications = []*api.NotificationInput{}
	}
	for _, n := range rows {
		in := &api.NotificationInput{
			ID: &n.ID, ChannelID: api.NilIfZero(n.ChannelID), When: n.SendWhen, ChangeField: api.NilIfZero(n.ChangeField),
			RespectQuietHours: api.NilIfZero(n.RespectQuietHours), Recipients: n.Recipients, Attach: lo.Ternary(len(n.Attach) > 0, Formats(n), nil),
			Subject: api.NilIfZero(n.Subject), Message: api.NilIfZero(n.Message),
		}
		if n.ChannelID == "" {
			in.Kind = new(entchannel.Kind(n.Kind))
		}
		into[n.ScheduleID].Notifications = append(into[n.ScheduleID].Notifications, in)
	}
	return err
}
