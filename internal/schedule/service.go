// Package schedule creates, edits and lists schedules, and turns their ticks into runs.
package schedule

import (
	"context"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Service is the schedules of one database.
type Service struct {
	db         *db.DB
	settings   config.Scheduler
	runs       *run.Service
	kinds      target.Kinds
	budgets    Budgets
	tables     uses.Tables
	extensions []Extension
}

// Budgets says whether the monthly budgets leave a schedule anything to spend.
type Budgets interface {
	Allows(ctx context.Context, s *ent.Schedule) (bool, error)
}

// New returns the service, which is to be the first observer of runs.
func New(d *db.DB, settings config.Scheduler, runs *run.Service, kinds target.Kinds, budgets Budgets, tables uses.Tables) *Service {
	return &Service{db: d, settings: settings, runs: runs, kinds: kinds, budgets: budgets, tables: tables}
}

// Edit is one schedule on its way into the database.
type Edit struct {
	// Schedule is the new state, with its id and the input's fields that are columns. Prepare may set others.
	Schedule *ent.Schedule
	// Old is nil for a new schedule.
	Old *ent.Schedule
	// Input is what was asked for. A creation's input is given in the same form.
	Input *api.UpdateScheduleInput
	// CopyOf is the original of a duplicate or a copy, whose files and direct URLs the new schedule may take over.
	CopyOf *ent.Schedule
	// Copied says that it is a duplicate or a copy, with or without those.
	Copied  bool
	origin  Origin
	checker *Checker
}

// TargetUses lists what the schedule's new target uses, at any depth. It is for an Extension's Prepare.
func (e Edit) TargetUses(ctx context.Context, tx *db.Tx) (uses.List, error) {
	list := e.checker.kinds[e.Schedule.TargetKind].Uses(target.RefOf(e.Schedule))
	return e.checker.survey.Expand(tx.Context(ctx), list)
}

// Uses is TargetUses for the whole schedule, with its templates and notifications.
func (e Edit) Uses(ctx context.Context, tx *db.Tx) (uses.List, error) {
	ctx = tx.Context(ctx)
	list, err := e.checker.usesOfEdit(ctx, e)
	if err != nil {
		return nil, err
	}
	return e.checker.survey.Expand(ctx, list)
}

// Extension lets another subject keep its part of a schedule. Each function may be nil, and runs
// in the schedule's transaction with the caller's rights.
type Extension struct {
	// Prepare checks its part of the input before the row is written. It is called for each of up
	// to 1,000 schedules, so it asks the database only when its part is there.
	Prepare func(ctx context.Context, tx *db.Tx, e Edit) error
	// Saved stores its own rows, after the schedules' are written.
	Saved func(ctx context.Context, tx *db.Tx, edits []Edit) error
	// Describe adds to definitions, by schedule, what is not a column of the same name and type. It gives no secrets.
	Describe func(ctx context.Context, c *ent.Client, rows []*ent.Schedule, into map[string]*api.CreateScheduleInput) error
	// Deleting removes what no foreign key does.
	Deleting func(ctx context.Context, tx *db.Tx, s *ent.Schedule) error
	// NewGate returns a Gate for one Checker, so the gate may cache what it reads.
	NewGate func() Gate
}

// Extend adds an extension, before the server starts.
func (s *Service) Extend(e Extension) { s.extensions = append(s.extensions, e) }

func (s *Service) saved(ctx context.Context, tx *db.Tx, edits ...Edit) error {
	for _, x := range s.extensions {
		if x.Saved != nil {
			if err := x.Saved(ctx, tx, edits); err != nil {
				return err
			}
		}
	}
	return nil
}
