package device

import (
	"context"

	"belfry/ent"
	"belfry/ent/pool"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

// Pools returns the pools that the viewer owns or consumes, by name.
func (s *Service) Pools(ctx context.Context) ([]*ent.Pool, error) {
	return s.db.Read.Pool.Query().Order(db.ByName, pool.ByID()).All(ctx)
}

// Pool returns nil for a pool that the viewer cannot see, and for an empty id.
func (s *Service) Pool(ctx context.Context, id string) (*ent.Pool, error) {
	return loader.Row(ctx, "pools", id, func(p *ent.Pool) string { return p.ID },
		func(ctx context.Context, ids []string) ([]*ent.Pool, error) {
			return s.db.Read.Pool.Query().Where(pool.IDIn(ids...)).All(ctx)
		})
}

// CreatePool is for admins and the owners of a pool.
func (s *Service) CreatePool(ctx context.Context, in api.CreatePoolInput) (*ent.Pool, error) {
	viewer, err := fleet.PoolAdmin(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	name, err := fleet.CheckLabels(in.Name, api.Or(in.Description, ""))
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Pool, error) {
		create := tx.Pool.Create().SetOwnerID(viewer.ID).SetName(name).SetNillableDescription(in.Description)
		return fleet.UniquelyNamed(create.Save(access.System(ctx)))
	})
}

// UpdatePool is for its owners.
func (s *Service) UpdatePool(ctx context.Context, id string, in api.UpdatePoolInput) (*ent.Pool, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Pool, error) {
		old, err := access.ForWrite(ctx, "pool", tx.Pool.Get, id)
		if err != nil {
			return nil, err
		}
		name, err := fleet.CheckLabels(api.Or(in.Name, old.Name), api.Or(in.Description, ""))
		if err != nil {
			return nil, err
		}
		return fleet.UniquelyNamed(tx.Pool.UpdateOne(old).SetName(name).SetNillableDescription(in.Description).Save(ctx))
	})
}

// DeletePool leaves its devices in no pool.
func (s *Service) DeletePool(ctx context.Context, id string) (string, error) {
	return id, s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "pool", tx.Pool.Get, id); err != nil {
			return err
		}
		if err := tx.Pool.DeleteOneID(id).Exec(ctx); err != nil {
			return err
		}
		return s.changes.Forget(ctx, tx, id)
	})
}

// CanEditPool reports whether the viewer owns a pool, or is an admin. The id is empty for a device in none.
func (s *Service) CanEditPool(ctx context.Context, id string) (bool, error) {
	if viewer := access.From(ctx); viewer != nil && viewer.Admin {
		return true, nil
	}
	return loader.Has(ctx, "writable pools", id, func(ctx context.Context, ids []string) ([]string, error) {
		return s.db.Read.Pool.Query().Where(pool.IDIn(ids...)).IDs(access.Writable(ctx))
	})
}
