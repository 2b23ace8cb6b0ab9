package queue

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/execution"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

var cancelledMessage = i18n.Say("Its run ended first.")

// lockExecution locks an execution and its run. It returns nil for one that is gone.
func lockExecution(ctx context.Context, tx *db.Tx, id string) (*ent.Execution, error) {
	if tx.Postgres() {
		_, err := tx.Exec(ctx, "SELECT 1 FROM runs WHERE id = (SELECT run_id FROM executions WHERE id = $1) FOR NO KEY UPDATE", id)
		if err != nil {
			return nil, err
		}
		if err := tx.Lock(ctx, execution.Table, id); err != nil {
			return nil, err
		}
	}
	return db.OrNil(tx.Execution.Get(ctx, id))
}

// finish ends a locked execution, frees its slot and wakes its run.
func (s *Service) finish(ctx context.Context, tx *db.Tx, e *ent.Execution, status execution.Status, code string, message i18n.Text) error {
	s.changes.Note(tx, e.DeviceID)
	tx.Publish(logChanged(e.ID))
	err := tx.Execution.Update().Where(execution.ID(e.ID)).
		SetStatus(status).SetReasonCode(code).SetReasonMessage(message).SetFinishedAt(time.Now()).Exec(ctx)
	if err != nil || e.RunID == nil {
		return err
	}
	return s.runs.Wake(ctx, tx, *e.RunID)
}

// show sets the status and reason that the run of a locked execution displays. A flow may be waiting for more
// than this script, so a flow's run is woken to work that out itself.
func (s *Service) show(ctx context.Context, tx *db.Tx, e *ent.Execution, status entrun.Status, reason *api.RunReason) error {
	switch {
	case e.RunID == nil:
		return nil
	case e.Step != "":
		return s.runs.Wake(ctx, tx, *e.RunID)
	}
	return s.runs.Show(ctx, tx, *e.RunID, status, reason)
}

// GiveUp fails the running executions that match, with their outcome unknown. why is a format that takes the device's name.
func (s *Service) GiveUp(ctx context.Context, tx *db.Tx, why string, match ...predicate) error {
	ids, err := tx.Execution.Query().Where(execution.StatusEQ(execution.StatusRUNNING)).Where(match...).
		Order(execution.ByRunID()).IDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		e, err := lockExecution(ctx, tx, id)
		if err != nil {
			return err
		}
		if e == nil || e.Status != execution.StatusRUNNING {
			continue
		}
		if err := tx.Execution.UpdateOneID(id).SetLost(true).Exec(ctx); err != nil {
			return err
		}
		if err := s.finish(ctx, tx, e, execution.StatusFAILED, reasonUnknown, i18n.Say(why, e.DeviceName)); err != nil {
			return err
		}
	}
	return nil
}

// The formats for GiveUp.
var (
	DeviceSilent    = i18n.Mark("The device %s stopped answering while the script ran, so the outcome is unknown.")
	DeviceRevoked   = i18n.Mark("The device %s had its token revoked while the script ran, so the outcome is unknown.")
	RunnerRestarted = i18n.Mark("The device %s had its runner restarted while the script ran, so the outcome is unknown.")
)

// RunsEnded implements run.Observer. It stops the scripts of the runs that ended.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var ids []string
	for _, e := range ended {
		if e.Run.Attempts > 0 {
			ids = append(ids, e.Run.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return s.stop(ctx, tx, tx.In("run_id", "$2"), tx.List(ids))
}

// stopOrphans stops the scripts of runs that were deleted with their schedule.
func (s *Service) stopOrphans(ctx context.Context) error {
	ids, err := s.db.Read.Execution.Query().
		Where(execution.StatusIn(unfinished...), execution.RunIDIsNil(), execution.Stopping(false), execution.Lost(false)).IDs(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error { return s.stop(ctx, tx, tx.In("id", "$2"), tx.List(ids)) })
}

// stop cancels the matching executions that have not started. One that has started is marked as stopping, and keeps
// its slot until its runner has ended it. One that was given up as lost is left to finish if its device comes back.
func (s *Service) stop(ctx context.Context, tx *db.Tx, condition string, list any) error {
	stopped, err := db.Collect(ctx, tx.Conn, func(e *ent.Execution) []any { return []any{&e.ID, &e.DeviceID} },
		`UPDATE executions SET stopping = true, reason_code = $3, reason_message = $4,
			finished_at = CASE WHEN status = 'RUNNING' THEN finished_at ELSE $1 END,
			status = CASE WHEN status = 'RUNNING' THEN status ELSE 'CANCELLED' END
		WHERE `+condition+` AND finished_at IS NULL AND NOT lost RETURNING id, device_id`,
		time.Now(), list, run.ReasonCancelled, cancelledMessage)
	for i := range stopped {
		s.changes.Note(tx, stopped[i].DeviceID)
		tx.Publish(logChanged(stopped[i].ID))
	}
	return err
}

// Purge deletes the ended executions of deleted runs, with their logs, and returns their number.
func (s *Service) Purge(ctx context.Context) (int, error) {
	ctx = access.System(ctx)
	total := 0
	for {
		ids, err := s.db.Read.Execution.Query().Where(execution.RunIDIsNil(), execution.FinishedAtNotNil()).Limit(placeBatch).IDs(ctx)
		if err != nil || len(ids) == 0 {
			return total, err
		}
		deleted, err := db.Get(ctx, s.db, func(tx *db.Tx) (int, error) {
			return tx.Execution.Delete().Where(execution.IDIn(ids...)).Exec(ctx)
		})
		if err != nil {
			return total, err
		}
		total += deleted
	}
}

func logChanged(id string) live.Change { return live.Change{Topic: topicLog, ID: id, Parent: id} }
