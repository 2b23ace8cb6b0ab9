package run

import (
	"context"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
)

// Restart starts a run for the same moment as a failed or cancelled one, with its completed steps and its files.
func (s *Service) Restart(ctx context.Context, runID string) (*ent.Run, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Run, error) {
		if _, err := access.ForWrite(ctx, "run", tx.Run.Get, runID); err != nil {
			return nil, err
		}
		system := access.System(ctx)
		old, err := tx.Run.Get(system, runID)
		if err != nil {
			return nil, err
		}
		if (old.Status != entrun.StatusFAILED && old.Status != entrun.StatusCANCELLED) || !Regular(old) {
			return nil, apperr.Conflict("only a failed or cancelled run of the schedule itself can be restarted")
		}
		schedule, err := Runnable(ctx, tx, old.ScheduleID)
		if err != nil {
			return nil, err
		}
		runs, err := s.Start(ctx, tx, Request{
			ScheduleID: old.ScheduleID, Origin: entrun.OriginRESTART, At: old.ScheduledAt,
			Event: old.Event, EventChain: old.EventChain, Private: old.Private,
		})
		if err != nil {
			return nil, err
		}
		// The steps of another version answered another question.
		if schedule.Version == old.ScheduleVersion {
			err = inherit(system, tx, old.ID, runs[0].ID)
		}
		return runs[0], err
	})
}

// inherit copies a run's journal and files, except a step whose key ends in the run's own id.
func inherit(ctx context.Context, tx *db.Tx, from, to string) error {
	for table, copied := range map[string]struct{ prefix, columns, where string }{
		"steps":       {"stp", `"key", kind, name, status, attempt, started_at, finished_at, error, output`, ` AND status = 'COMPLETED' AND "key" NOT LIKE '%' || run_id`},
		"attachments": {"att", "kind, name, title, media_type, size, content", ""},
	} {
		sources, err := tx.Strings(ctx, "SELECT id FROM "+table+" WHERE run_id = $1"+copied.where+" ORDER BY id", from)
		if err != nil {
			return err
		}
		for _, source := range sources {
			_, err := tx.Exec(ctx, "INSERT INTO "+table+" (id, run_id, created_at, "+copied.columns+") SELECT $1, $2, created_at, "+
				copied.columns+" FROM "+table+" WHERE id = $3", id.New(copied.prefix), to, source)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
