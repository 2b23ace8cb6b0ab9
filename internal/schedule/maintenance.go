package schedule

import (
	"context"

	"belfry/internal/db"
	"belfry/internal/maintenance"
)

// InMaintenance takes a schedule out of an open maintenance window when it loses the window's tag.
func InMaintenance(windows *maintenance.Service) Extension {
	return Extension{Saved: func(ctx context.Context, tx *db.Tx, edits []Edit) error {
		for _, e := range edits {
			if err := windows.Retagged(ctx, tx, e.Old, e.Schedule); err != nil {
				return err
			}
		}
		return nil
	}}
}
