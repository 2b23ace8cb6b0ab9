package run

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/target"
)

// lockLive locks a run and returns the columns that parking and waking need. It returns nil if the run has ended or is gone.
func lockLive(ctx context.Context, tx *db.Tx, runID string) (*ent.Run, error) {
	if err := tx.Lock(ctx, entrun.Table, runID); err != nil {
		return nil, err
	}
	r, err := tx.Run.Query().Where(entrun.ID(runID), entrun.FinishedAtIsNil()).Select(entrun.FieldScheduleID, entrun.FieldEpoch,
		entrun.FieldLeaseUntil, entrun.FieldDueAt, entrun.FieldJobID, entrun.FieldResuming, entrun.FieldWoken).Only(ctx)
	return r, ent.MaskNotFound(err)
}

// Park gives up an attempt's lease until the run is woken. It does nothing when the attempt has lost the run.
func Park(ctx context.Context, tx *db.Tx, held *ent.Run, w *target.Waiting) error {
	ctx = access.System(ctx)
	r, err := lockLive(ctx, tx, held.ID)
	if err != nil || r == nil || r.Epoch != held.Epoch {
		return err
	}
	r.DueAt = api.NilIfZero(w.Until)
	if r.Woken {
		r.DueAt = new(time.Now())
	}
	status := entrun.StatusWAITING
	if w.Running {
		status = entrun.StatusRUNNING
	}
	if err := enqueue(ctx, tx, Queue, []*ent.Run{r}); err != nil {
		return err
	}
	tx.Publish(Changed(r))
	_, err = tx.Exec(ctx, `UPDATE runs SET status = $2, reason_code = $3, reason_message = $4, due_at = $5, job_id = $6,
		lease_until = NULL, resuming = true, woken = false WHERE id = $1`, r.ID, string(status), w.Code, w.Message, r.DueAt, r.JobID)
	return err
}

// Wake makes the engine call the target of a parked run again. When the run has not parked yet,
// it is woken as soon as it does. A run that has ended, or is gone, is left alone.
func (s *Service) Wake(ctx context.Context, tx *db.Tx, runID string) error {
	ctx = access.System(ctx)
	r, err := lockLive(ctx, tx, runID)
	if err != nil || r == nil {
		return err
	}
	return wake(ctx, tx, r)
}

// CallBack is Wake in a transaction of its own. It reports false for a run that has ended, or is gone.
func (s *Service) CallBack(ctx context.Context, runID string) (bool, error) {
	ctx = access.System(ctx)
	return db.Get(ctx, s.db, func(tx *db.Tx) (bool, error) {
		r, err := lockLive(ctx, tx, runID)
		if err != nil || r == nil {
			return false, err
		}
		return true, wake(ctx, tx, r)
	})
}

// wake is Wake for a run that lockLive has returned.
func wake(ctx context.Context, tx *db.Tx, r *ent.Run) error {
	now := time.Now()
	if r.LeaseUntil != nil {
		_, err := tx.Exec(ctx, "UPDATE runs SET woken = true WHERE id = $1", r.ID)
		return err
	}
	alreadyDue := r.DueAt != nil && !r.DueAt.After(now)
	if !r.Resuming || alreadyDue {
		return nil
	}
	r.DueAt = &now
	if err := enqueue(ctx, tx, Queue, []*ent.Run{r}); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "UPDATE runs SET due_at = $2, job_id = $3 WHERE id = $1", r.ID, now, r.JobID)
	return err
}

// WakeParked is Wake for many runs. It leaves alone those that are not parked.
func WakeParked(ctx context.Context, tx *db.Tx, runIDs []string) error {
	if err := tx.Lock(ctx, entrun.Table, runIDs...); err != nil {
		return err
	}
	now := time.Now()
	woken, err := db.Collect(ctx, tx.Conn, func(r *ent.Run) []any { return []any{&r.ID, &r.JobID} },
		"UPDATE runs SET due_at = $2 WHERE "+tx.In("id", "$1")+` AND resuming AND finished_at IS NULL
		AND (due_at IS NULL OR due_at > $2) RETURNING id, job_id`, tx.List(runIDs), now)
	if err != nil {
		return err
	}
	runs := make([]*ent.Run, len(woken))
	for i := range woken {
		woken[i].DueAt = &now
		runs[i] = &woken[i]
	}
	return Rearm(ctx, tx, Queue, runs...)
}

// Show changes the status, WAITING or RUNNING, and the reason of a parked run; reason may be nil.
// A run that has not parked yet is woken when it does, so that its target can say it afresh.
func (s *Service) Show(ctx context.Context, tx *db.Tx, runID string, status entrun.Status, reason *api.RunReason) error {
	ctx = access.System(ctx)
	r, err := lockLive(ctx, tx, runID)
	switch {
	case err != nil || r == nil:
		return err
	case r.LeaseUntil != nil:
		return s.Wake(ctx, tx, runID)
	case !r.Resuming:
		return nil
	}
	shown := api.Or(reason, api.RunReason{})
	tx.Publish(Changed(r))
	_, err = tx.Exec(ctx, "UPDATE runs SET status = $2, reason_code = $3, reason_message = $4 WHERE id = $1",
		runID, string(status), shown.Code, shown.Message)
	return err
}
