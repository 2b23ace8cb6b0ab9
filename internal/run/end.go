package run

import (
	"context"
	"log/slog"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
)

// As returns an ending for End to store: a copy of r with its last status and a reason.
func As(r *ent.Run, s *ent.Schedule, status entrun.Status, code string, message i18n.Text) Ended {
	ended := *r
	ended.Status = status
	ended.ReasonCode = code
	ended.ReasonMessage = message
	ended.FinishedAt = new(time.Now())
	return Ended{Run: &ended, Schedule: s}
}

// End stores the endings of runs whose schedules are locked, and all that follows from them.
// It leaves out those that have ended already, or whose epoch has moved on, and returns the others.
func (s *Service) End(ctx context.Context, tx *db.Tx, endings ...Ended) ([]Ended, error) {
	if len(endings) == 0 {
		return nil, nil
	}
	ctx = access.System(ctx)
	ended, err := storeEndings(ctx, tx, endings)
	if err != nil || len(ended) == 0 {
		return nil, err
	}
	if err := s.tell(ctx, tx, ended); err != nil {
		return nil, err
	}
	return ended, Promote(ctx, tx, Distinct(ended, func(e Ended) string { return e.Run.ScheduleID }))
}

func storeEndings(ctx context.Context, tx *db.Tx, endings []Ended) ([]Ended, error) {
	var rows db.Rows
	for _, e := range endings {
		r := e.Run
		r.Alarm = raisesAlarm(r)
		rows.Add(r.ID, r.Epoch, r.Status, r.FinishedAt, r.ReasonCode, r.ReasonMessage, r.Alarm,
			r.Result, r.Data, r.Meta, r.MissedCount, r.MissedUntil, r.Figures, r.FigureCount, r.FiguresTraced)
	}
	// The statement returns the columns that the attempt wrote while it ran, so that observers see the whole run.
	stored, err := db.Collect(ctx, tx.Conn,
		func(r *ent.Run) []any {
			return []any{&r.ID, &r.ConversationID, &r.Private, &r.InputTokens, &r.OutputTokens, &r.Cost}
		},
		`UPDATE runs SET status = v.status, finished_at = v.finished, reason_code = v.code, reason_message = v.message, alarm = v.alarm,
			result = v.result, data = v.data, meta = v.meta, missed_count = v.missed, missed_until = v.until,
			figures = v.figures, figure_count = v.stated, figures_traced = v.traced, lease_until = NULL, due_at = NULL
		FROM `+tx.Table("$1", "run text", "epoch bigint", "status text", "finished timestamptz", "code text", "message text", "alarm boolean",
			"result text", "data json", "meta json", "missed bigint", "until timestamptz", "figures json", "stated bigint", "traced bigint")+` v
		WHERE runs.id = v.run AND runs.epoch = v.epoch AND runs.finished_at IS NULL
		RETURNING id, conversation_id, private, input_tokens, output_tokens, cost`, rows)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*ent.Run, len(stored))
	for i := range stored {
		byID[stored[i].ID] = &stored[i]
	}
	ended := make([]Ended, 0, len(stored))
	for _, e := range endings {
		if row := byID[e.Run.ID]; row != nil {
			delete(byID, row.ID)
			r := *e.Run
			r.ConversationID = row.ConversationID
			r.Private = row.Private
			r.InputTokens = row.InputTokens
			r.OutputTokens = row.OutputTokens
			r.Cost = row.Cost
			ended = append(ended, Ended{Run: &r, Schedule: e.Schedule})
			tx.Publish(Changed(&r))
		}
	}
	return ended, nil
}

// tell calls the observers.
func (s *Service) tell(ctx context.Context, tx *db.Tx, ended []Ended) error {
	if len(ended) == 0 {
		return nil
	}
	for _, o := range s.observers {
		if err := tellObserver(ctx, tx, o, ended); err != nil {
			return err
		}
	}
	return nil
}

// tellObserver returns an observer's error for a batch, which the engine then repeats run by run. For a single run,
// it undoes the observer's writes and only logs the error, so that a faulty observer cannot keep a run from ending.
func tellObserver(ctx context.Context, tx *db.Tx, o Observer, ended []Ended) error {
	call := func() error { return o.RunsEnded(access.System(ctx), tx, ended) }
	if len(ended) > 1 {
		return call()
	}
	err := tx.Savepoint(ctx, call)
	if err == nil || db.Unavailable(err) || ctx.Err() != nil {
		return err
	}
	slog.Error("could not act on the end of a run", "run", ended[0].Run.ID, "error", err)
	return nil
}

// Cancel ends a run that has not finished, and stops its attempt on whichever instance has it.
func (s *Service) Cancel(ctx context.Context, runID string) (*ent.Run, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Run, error) {
		r, err := access.ForWrite(ctx, "run", tx.Run.Get, runID)
		if err != nil {
			return nil, err
		}
		message := i18n.Say("Cancelled.")
		if v := access.From(ctx); v != nil {
			message = i18n.Say("Cancelled by %s.", v.Name)
		}
		ended, err := s.Abort(ctx, tx, r.ScheduleID, ReasonCancelled, message, entrun.ID(runID))
		if err != nil {
			return nil, err
		}
		if len(ended) == 0 {
			return nil, apperr.Conflict("the run has ended already")
		}
		return tx.Run.Get(ctx, runID)
	})
}

// Abort cancels those unfinished runs of a schedule that match.
func (s *Service) Abort(ctx context.Context, tx *db.Tx, scheduleID, code string, message i18n.Text, match ...Predicate) ([]Ended, error) {
	ctx = access.System(ctx)
	if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
		return nil, err
	}
	runs, err := tx.Run.Query().Where(entrun.ScheduleID(scheduleID), entrun.FinishedAtIsNil()).Where(match...).
		WithSchedule().All(AsStored(ctx))
	if err != nil {
		return nil, err
	}
	endings := make([]Ended, len(runs))
	for i, r := range runs {
		endings[i] = As(r, r.Edges.Schedule, entrun.StatusCANCELLED, code, message)
		tx.Publish(live.Change{Topic: live.TopicCancel, ID: r.ID})
	}
	return s.End(ctx, tx, endings...)
}
