package schedule

import (
	"context"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/live"
)

// announceDeletion removes a schedule's grants, and names in the change who could read it:
// once the row is gone, nothing else says who may hear of that.
func announceDeletion(ctx context.Context, tx *db.Tx, row *ent.Schedule) error {
	readers, err := tx.Strings(ctx, "DELETE FROM grants WHERE resource_id = $1 RETURNING principal_id", row.ID)
	tx.Publish(live.Change{Topic: live.TopicSchedule, ID: row.ID, Data: strings.Join(append(readers, row.OwnerID), " ")})
	return err
}

// DeletedFor reports whether a change is the deletion of a schedule that the viewer could read.
func DeletedFor(v *access.Viewer, c live.Change) bool {
	return c.Data != "" && (v.Admin || slices.ContainsFunc(strings.Fields(c.Data), func(reader string) bool {
		return slices.Contains(v.Principals, reader)
	}))
}
