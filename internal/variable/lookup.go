package variable

import (
	"context"
	"sync"

	"github.com/samber/lo"

	"belfry/ent"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/db"
)

// Lookup returns what finds, by name, the plain variables that someone may read. It reads them when first asked.
// One that cannot be read is missing.
func Lookup(ctx context.Context, d *db.DB, v *access.Viewer) func(name string) (string, bool) {
	all := sync.OnceValue(func() map[string]string {
		if v == nil {
			return nil
		}
		ctx := access.As(ctx, v)
		values, _ := db.Once(ctx, d, "variables "+access.Rights(ctx), func(ctx context.Context) (map[string]string, error) {
			rows, err := d.Read.Variable.Query().Where(entvariable.Secret(false)).All(ctx)
			return lo.Associate(rows, func(row *ent.Variable) (string, string) { return row.Name, row.Plain }), err
		})
		return values
	})
	return func(name string) (string, bool) {
		value, ok := all()[name]
		return value, ok
	}
}

// OfOwner is Lookup for the owner of a schedule.
func OfOwner(ctx context.Context, d *db.DB, s *ent.Schedule) func(name string) (string, bool) {
	return func(name string) (string, bool) {
		owners, _ := access.Viewers(ctx, d.Read, s.OwnerID)
		return Lookup(ctx, d, owners[s.OwnerID])(name)
	}
}
