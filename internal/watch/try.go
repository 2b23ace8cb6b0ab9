package watch

import (
	"context"
	"errors"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// itemsInTrial is how many of the source's items a trial shows.
const itemsInTrial = 10

// Try reads a source as the viewer, and stores nothing. scheduleID, which may be empty, is the watch that is being edited.
// language is the viewer's.
func (s *Service) Try(ctx context.Context, in *api.WatchTargetInput, scheduleID, language string) (*api.WatchTrial, error) {
	viewer, err := access.Creator(ctx, ent.TypeSchedule)
	if err != nil {
		return nil, err
	}
	row, err := db.OrNil(s.DB.Read.Schedule.Get(ctx, db.Clean(scheduleID)))
	if err != nil {
		return nil, err
	}
	// Only its owner or an admin may try a source with the stored secrets.
	if row == nil || !access.Manages(ctx, row.OwnerID) || row.SteeredBy != "" {
		row = &ent.Schedule{}
	}
	w, sealed, err := s.prepare(ctx, s.DB.Read, in, target.RefOf(row))
	if err != nil {
		return nil, apperr.Under("target.watch", err)
	}
	if w.Source.Heartbeat != nil {
		return s.tryHeartbeat(ctx, row)
	}
	vars := &tmpl.Vars{Params: row.Parameters, Named: variable.Lookup(ctx, s.DB, viewer)}
	c := &check{Service: s, spec: w, name: row.Name, language: language, sealed: sealed, vars: target.Fill(vars, row, &ent.Run{ScheduledAt: time.Now()})}
	trial, err := c.try(ctx)
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		return nil, apperr.Conflict("%s", failure.Message)
	}
	return trial, err
}

func (c *check) try(ctx context.Context) (*api.WatchTrial, error) {
	read, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	items := read.items()
	trial := &api.WatchTrial{Count: len(items), Text: listFirst(items, itemsInTrial), Remark: api.NilIfZero(read.remark.In(c.language))}
	if c.Condition == "" {
		return trial, nil
	}
	verdict, err := c.judge(ctx, read)
	if err != nil {
		return nil, err
	}
	trial.Holds = &verdict.Holds
	trial.Values = verdict.Sentence.In(c.language)
	return trial, nil
}

// tryHeartbeat gives the time at which the job last reported.
func (s *Service) tryHeartbeat(ctx context.Context, of *ent.Schedule) (*api.WatchTrial, error) {
	remembered, err := s.recall(ctx, of)
	ended := remembered.state.Job.Ended
	if ended.IsZero() {
		return &api.WatchTrial{}, err
	}
	return &api.WatchTrial{Count: 1, Text: ended.UTC().Format(time.DateTime + " MST")}, err
}
