package alert

import (
	"context"

	"github.com/samber/lo"

	"belfry/ent"
	entalertroute "belfry/ent/alertroute"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// A route sends with its owner's rights, so it stops when that person is disabled, demoted or deleted.
// The functions in this file make sure that somebody is told when that happens.

func routeKey(routeID string) string { return "route:" + routeID }

// RouteEnds tells a user that a route sends nothing any more. With no user, it tells the admins.
func RouteEnds(ctx context.Context, tx *db.Tx, route *ent.AlertRoute, userID string, why i18n.Text) error {
	return Raise(ctx, tx, Alert{UserID: userID, Kind: RouteEnded, Key: routeKey(route.ID), Subject: route.Name, Detail: why})
}

func routesOf(ctx context.Context, tx *db.Tx, ownerID string) ([]*ent.AlertRoute, error) {
	return tx.AlertRoute.Query().Where(entalertroute.OwnerID(ownerID)).All(access.System(ctx))
}

// RouteOwnerChanged tells the admins of the routes that stop because an admin was disabled or demoted. Anyone else's
// routes carry only that person's own alerts, which go to the admins from then on.
func RouteOwnerChanged(ctx context.Context, tx *db.Tx, before, after *ent.User) error {
	wasAdmin := before.Admin && !before.Disabled
	isAdmin := after.Admin && !after.Disabled
	if wasAdmin == isAdmin {
		return nil
	}
	routes, err := routesOf(ctx, tx, after.ID)
	if err != nil {
		return err
	}
	if isAdmin {
		return resolveRoutes(ctx, tx, routes)
	}
	why := i18n.Say("%s, who owns it, is no admin any more, so it takes only their own alerts. Add a route of your own.", after.Name)
	if after.Disabled {
		why = i18n.Say("%s, who owns it, is disabled. Transfer what they own to an admin, or add a route of your own.", after.Name)
	}
	for _, route := range routes {
		if err := RouteEnds(ctx, tx, route, "", why); err != nil {
			return err
		}
	}
	return nil
}

// RouteOwnerDeleted removes a user's routes. If they carried everybody's alerts until now, the admins are told.
func RouteOwnerDeleted(ctx context.Context, tx *db.Tx, owner *ent.User) error {
	routes, err := routesOf(ctx, tx, owner.ID)
	if err != nil {
		return err
	}
	for _, route := range routes {
		if owner.Admin && !owner.Disabled {
			if err := RouteEnds(ctx, tx, route, "", i18n.Say("It was deleted with the account of %s.", owner.Name)); err != nil {
				return err
			}
		}
		if err := tx.AlertRoute.DeleteOne(route).Exec(access.System(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// HandOverRoutes gives one user's routes to another, and returns their number.
func HandOverRoutes(ctx context.Context, tx *db.Tx, fromID, toID string) (int, error) {
	ctx = access.System(ctx)
	routes, err := routesOf(ctx, tx, fromID)
	if err != nil || len(routes) == 0 {
		return 0, err
	}
	from, err := tx.User.Get(ctx, fromID)
	if err != nil {
		return 0, err
	}
	to, err := tx.User.Get(ctx, toID)
	if err != nil {
		return 0, err
	}
	// An admin's route carries everybody's alerts, and anyone else's only its owner's. Handing it from one kind
	// of user to the other would silently change what it sends.
	if from.Admin != to.Admin {
		return 0, nil
	}
	if err := tx.AlertRoute.Update().Where(entalertroute.OwnerID(fromID)).SetOwnerID(toID).Exec(ctx); err != nil {
		return 0, err
	}
	return len(routes), resolveRoutes(ctx, tx, routes)
}

func resolveRoutes(ctx context.Context, tx *db.Tx, routes []*ent.AlertRoute) error {
	return Resolve(ctx, tx, lo.Map(routes, func(route *ent.AlertRoute, _ int) string { return routeKey(route.ID) })...)
}
