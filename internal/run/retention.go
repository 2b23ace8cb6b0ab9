package run

import (
	"context"
	"time"

	"belfry/internal/db"
	"belfry/internal/target"
)

// Each transaction of the clean-up is short, since on SQLite a tick waits behind it.
const purgeBatch = 200

// hasNoParts keeps the run r for as long as one of its parts is kept, since they read its event and parameters.
const hasNoParts = `(r.parent_id <> '' OR NOT EXISTS (
	SELECT 1 FROM runs p WHERE p.schedule_id = r.schedule_id AND p.scheduled_at = r.scheduled_at AND p.parent_id = r.id))`

// Purge deletes the runs that ended longer ago than they are kept, and returns their number.
// Conversations stay, except the answers of routine kinds, which would otherwise pile up for ever.
// pause is called before each batch.
func (s *Service) Purge(ctx context.Context, kinds target.Kinds, keep, keepFailed time.Duration, pause func(context.Context)) (int, error) {
	total := 0
	routine := kinds.With(func(t target.Traits) bool { return t.Routine })
	for status, age := range map[string]time.Duration{
		"COMPLETED": keep, "SKIPPED": keep, "CANCELLED": keep, "FAILED": keepFailed, "MISSED": keepFailed,
	} {
		for {
			// A cancelled tick can end before its time, and must stay until that has passed too.
			ids, err := s.db.Strings(ctx,
				"SELECT id FROM runs r WHERE status = $1 AND scheduled_at < $2 AND finished_at < $2 AND "+hasNoParts+" LIMIT $3",
				status, time.Now().Add(-age), purgeBatch)
			if err != nil {
				return total, err
			}
			if len(ids) == 0 {
				break
			}
			pause(ctx)
			if err := s.db.Tx(ctx, func(tx *db.Tx) error { return purge(ctx, tx, ids, routine) }); err != nil {
				return total, err
			}
			total += len(ids)
		}
	}
	return total, nil
}

func purge(ctx context.Context, tx *db.Tx, ids, routine []string) error {
	_, err := tx.Exec(ctx, `DELETE FROM messages WHERE run_id IN (
		SELECT r.id FROM runs r JOIN schedules s ON s.id = r.schedule_id
		WHERE `+tx.In("r.id", "$1")+" AND "+tx.In("s.target_kind", "$2")+")", tx.List(ids), tx.List(routine))
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "DELETE FROM runs WHERE "+tx.In("id", "$1"), tx.List(ids))
	return err
}
