package notify

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/alertroute"
	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/oauth"
)

// AlertRouteNames names those alert routes of a channel that the viewer may read.
func (s *Service) AlertRouteNames(ctx context.Context, channelID string) ([]string, error) {
	channelOf := func(route *ent.AlertRoute) string { return route.ChannelID }
	routes, err := loader.Many(ctx, "channel routes", channelID, channelOf, func(ctx context.Context, ids []string) ([]*ent.AlertRoute, error) {
		return s.DB.Read.AlertRoute.Query().Where(alertroute.ChannelIDIn(ids...)).Order(db.ByName).All(ctx)
	})
	return namesOf(routes), err
}

func namesOf(routes []*ent.AlertRoute) []string {
	return lo.Map(routes, func(route *ent.AlertRoute, _ int) string { return route.Name })
}

// DeleteChannel deletes a channel. One that is in use goes only together with its notifications and alert routes, whose owners are told.
func (s *Service) DeleteChannel(ctx context.Context, id string, withUses bool) error {
	admin, err := access.Admin(ctx)
	if err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		row, err := access.ForWrite(ctx, "channel", tx.Channel.Get, id)
		if err != nil {
			return err
		}
		notifications, err := tx.Notification.Query().Where(notification.ChannelID(id)).WithSchedule().All(ctx)
		if err != nil {
			return err
		}
		routes, err := tx.AlertRoute.Query().Where(alertroute.ChannelID(id)).Order(db.ByName).All(ctx)
		if err != nil {
			return err
		}
		if !withUses {
			if err := refuseInUse(notifications, routes); err != nil {
				return err
			}
		}
		for _, n := range lo.UniqBy(notifications, scheduleOf) {
			if err := s.dropNotifications(ctx, tx, n.Edges.Schedule, row); err != nil {
				return err
			}
		}
		for _, route := range routes {
			if route.OwnerID == admin.ID {
				continue
			}
			why := i18n.Say("%s deleted the channel “%s”, and with it this route.", admin.Name, row.Name)
			if err := alert.RouteEnds(ctx, tx, route, route.OwnerID, why); err != nil {
				return err
			}
		}
		if err := oauth.Forget(ctx, tx, id); err != nil {
			return err
		}
		return tx.Channel.DeleteOneID(id).Exec(ctx)
	})
}

func refuseInUse(notifications []*ent.Notification, routes []*ent.AlertRoute) error {
	names := strings.Join(namesOf(routes), ", ")
	switch {
	case len(notifications) > 0 && len(routes) > 0:
		return apperr.Conflict("notifications (%d) and alert routes (%s) still use this channel; change them first, or delete them with it", len(notifications), names)
	case len(notifications) > 0:
		return apperr.Conflict("notifications still use this channel (%d); change them first, or delete them with it", len(notifications))
	case len(routes) > 0:
		return apperr.Conflict("alert routes still use this channel (%s); change them first, or delete them with it", names)
	}
	return nil
}

// dropNotifications saves a schedule without its notifications on a channel, as a version in the admin's name, and tells its owner.
func (s *Service) dropNotifications(ctx context.Context, tx *db.Tx, of *ent.Schedule, deleted *ent.Channel) error {
	in, err := s.Schedules.Definition(ctx, tx.Client, of)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(in.Notifications, func(n *api.NotificationInput) bool { return api.Or(n.ChannelID, "") == deleted.ID })
	if _, err := s.Schedules.Update(tx.Context(ctx), of.ID, &api.UpdateScheduleInput{Notifications: kept}); err != nil {
		return err
	}
	admin := access.From(ctx)
	if of.OwnerID == admin.ID {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		UserID: of.OwnerID, Kind: alert.ChannelGone, Key: alert.ScheduleKey(alert.ChannelGone, of.ID), ScheduleID: of.ID, Subject: of.Name,
		Detail: i18n.Say("%s deleted the channel “%s”, and with it this schedule's notification.", admin.Name, deleted.Name),
	})
}
