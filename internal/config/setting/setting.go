// Package setting stores values that admins edit in the app, or that instances share.
// It checks no rights: the service that owns a key does.
package setting

import (
	"context"
	"encoding/json"

	"belfry/ent"
	entsetting "belfry/ent/setting"
	"belfry/internal/access"
	"belfry/internal/db"
)

// RecipientDomains is the key of the domains that results may be mailed to.
const RecipientDomains = "recipient domains"

// Get returns what is stored under key, laid over the defaults.
func Get[T any](ctx context.Context, c *ent.Client, key string, defaults T) (T, error) {
	row, err := c.Setting.Query().Where(entsetting.Key(key)).Only(access.System(ctx))
	if err != nil {
		return defaults, ent.MaskNotFound(err)
	}
	err = json.Unmarshal(row.Value, &defaults)
	return defaults, err
}

// Put stores value, as JSON, under key.
func Put(ctx context.Context, tx *db.Tx, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := tx.LockName(ctx, "setting "+key); err != nil {
		return err
	}
	ctx = access.System(ctx)
	if n, err := tx.Setting.Update().Where(entsetting.Key(key)).SetValue(encoded).Save(ctx); err != nil || n > 0 {
		return err
	}
	return tx.Setting.Create().SetKey(key).SetValue(encoded).Exec(ctx)
}
