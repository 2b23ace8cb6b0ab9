// Package testrun starts test runs, and forecasts from a run what its schedule will use.
package testrun

import (
	"context"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

const forecastSpan = 30 * 24 * time.Hour

// Service starts test runs.
type Service struct {
	DB        *db.DB
	Runs      *run.Service
	Schedules *schedule.Service
	Kinds     target.Kinds
}

// Start starts a test run of a schedule in any state, so that one can be tried before it is switched on.
func (s *Service) Start(ctx context.Context, scheduleID string) (*ent.Run, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Run, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
		switch {
		case err != nil:
			return nil, err
		case row.TargetMissing:
			return nil, apperr.Conflict("%s", run.Blocked(row).Message)
		case !s.Kinds[row.TargetKind].Traits().Testable:
			return nil, apperr.Conflict("a handler or a script cannot be tested without acting; use run now")
		}
		runs, err := s.Runs.Start(ctx, tx, run.Request{ScheduleID: scheduleID, Origin: entrun.OriginTEST})
		if err != nil {
			return nil, err
		}
		return runs[0], nil
	})
}

// Forecast multiplies what a run used by its schedule's ticks of the next 30 days. It is nil without a timed trigger.
func (s *Service) Forecast(row *ent.Schedule, r *ent.Run) *api.UsageForecast {
	if row == nil || row.EventName != "" {
		return nil
	}
	compiled, err := s.Schedules.Compile(row)
	if err != nil {
		return nil
	}
	now := time.Now()
	ticks, _ := compiled.Span(now, now.Add(forecastSpan))
	if row.MaxRuns > 0 {
		ticks = min(ticks, max(row.MaxRuns-row.Ticks, 0))
	}
	reports := ticks * max(1, target.MetaOf(r).Parts)
	return &api.UsageForecast{Runs: ticks, Tokens: reports * (r.InputTokens + r.OutputTokens), Cost: float64(reports) * r.Cost}
}
