package alert

import (
	"context"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	entalertroute "belfry/ent/alertroute"
	entchannel "belfry/ent/channel"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/target"
)

const maxRoutes = 100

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
		count, err := tx.AlertRoute.Query().Where(entalertroute.OwnerID(v.ID)).Count(ctx)
		if err != nil {
			return nil, err
		}
		if count >= maxRoutes {
			return nil, apperr.Limit("", "a user has at most %d alert routes", maxRoutes)
		}
		create := tx.AlertRoute.Create().SetOwnerID(v.ID)
		var edit api.UpdateAlertRouteInput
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
	if err != nil {
		return err
	}
	channelID := db.Clean(api.Or(in.ChannelID, old.ChannelID))
	if _, err := target.BindID(ctx, "channelId", channelID, tx.Channel.Query().Where(entchannel.ID(channelID)).Exist); err != nil {
		return err
	}
	tag := strings.TrimSpace(api.Or(in.Tag, old.Tag))
	if err := apperr.Text("tag", tag, apperr.MaxName); err != nil {
		return err
	}
	m.SetChannelID(channelID)
	m.SetName(name)
	m.SetTag(tag)
	if in.Language != nil {
		m.SetLanguage(string(*in.Language))
	}
	if in.Kinds != nil {
		m.SetKinds(lo.UniqMap(in.Kinds, func(kind entalert.Kind, _ int) string { return string(kind) }))
	}
	return nil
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
