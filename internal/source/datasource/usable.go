package datasource

import (
	"context"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/target"
)

// Usable returns the Failure of a run that may not read a database.
func Usable(ctx context.Context, c *ent.Client, id string) error {
	_, err := c.Database.Query().Where(database.ID(id)).OnlyID(ctx)
	return target.Unusable(err, "A database is deleted, or not shared with the schedule's owner.")
}
