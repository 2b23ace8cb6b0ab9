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

// As returns the ending of r with a status and a reason. It leaves r as it is.
func As(r *ent.Run, s *ent.Schedule, status entrun.Status, code string, message i18n.Text) Ended {
	ended := *r
	ended.Status, ended.ReasonCode, ended.ReasonMessage, ended.FinishedAt = status, code, message, new(time.Now())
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
		rows.Add(r.ID, r.Epoch, r.Status, r.FinishedAt, r.ReasonCode, r.ReasonMessage, r.Result, r.Data, r.Meta, r.MissedCount, r.MissedUntil, r.Figures, r.FigureCount, r.FiguresTraced)
	}
	// What the attempt wrote on the way comes back, so that observers see the whole run.
	stored, err := db.Collect(ctx, tx.Conn,
		func(r *ent.Run) []any {
			return []any{&r.ID, &r.ConversationID, &r.Private, &r.InputTokens, &r.OutputTokens, &r.Cost}
		},
		`UPDATE runs SET status = v.status, finished_at = v.finished, reason_code = v.code, reason_message = v.message,
			result = v.result, data = v.data, meta = v.meta, missed_count = v.missed, missed_until = v.until,
			figures = v.figures, figure_count = v.stated, figures_traced = v.traced, lease_until = NULL, due_at = NULL
		FROM `+tx.Table("$1", "run text", "epoch bigint", "status text", "finished timestamptz", "code text", "message text",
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
			r.ConversationID, r.Private = row.ConversationID, row.Private
			r.InputTokens, r.OutputTokens, r.Cost = row.InputTokens, row.OutputTokens, row.Cost
			ended = append(ended, Ended{Run: &r, Schedule: e.Schedule})
			tx.Publish(Changed(&r))
		}
	}
	return ended, nil
}

// tell calls the observers. The engine repeats a batch that failed run by run; for one run alone,
// an observer's fault is undone and logged, so that it cannot keep the run from ending.
func (s *Service) tell(ctx context.Context, tx *db.Tx, ended []Ended) error {
	for _, o := range s.observers {
		call := func() error { return o.RunsEnded(access.System(ctx), tx, ended) }
		var err error
		if len(ended) > 1 {
			err = call()
		} else if len(ended) == 1 {
			if err = tx.Savepoint(ctx, call); err != nil && !db.Unavailable(err) && ctx.Err() == nil {
				slog.Error("could not act on the end of a run", "run", ended[0].Run.ID, "error", err)
				err = nil
			}
		}
		if err != nil {
			return err
		}
	}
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
	runs, err := tx.Run.Query().Where(entrun.ScheduleID(scheduleID), entrun.FinishedAtIsNil()).Where(match...).WithSchedule().All(AsStored(ctx))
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
