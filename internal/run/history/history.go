// Package history reads a schedule's past: the result before a run, trends, and everything as CSV.
package history

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
)

// The limits of a trend.
const (
	maxRuns   = 10_000
	maxPoints = 500
)

// Service reads with the viewer's rights.
type Service struct {
	DB   *db.DB
	Runs *run.Service
}

// PreviousID returns the id of the last regular run of the same schedule that completed before a run; empty for none.
func (s *Service) PreviousID(ctx context.Context, runID string) (string, error) {
	return loader.One(ctx, "previous runs", runID, func(ctx context.Context, ids []string) (map[string]string, error) {
		type pair struct {
			id       string
			previous sql.NullString
		}
		pairs, err := db.Collect(ctx, s.DB.Conn, func(p *pair) []any { return []any{&p.id, &p.previous} },
			`SELECT r.id, (SELECT p.id FROM runs p`+s.DB.Using("run_tick")+`
				WHERE p.schedule_id = r.schedule_id AND p.scheduled_at <= r.scheduled_at AND (p.scheduled_at < r.scheduled_at OR p.id < r.id)
				AND p.status = 'COMPLETED' AND p.origin NOT IN ('TEST', 'FOLLOW_UP', 'PART') ORDER BY p.scheduled_at DESC, p.id DESC LIMIT 1)
			FROM runs r WHERE `+s.DB.In("r.id", "$1"), s.DB.List(ids))
		previous := make(map[string]string, len(pairs))
		for _, p := range pairs {
			previous[p.id] = p.previous.String
		}
		return previous, err
	})
}

// Trend sums a schedule's latest finished runs up in at most the given number of points, oldest first.
func (s *Service) Trend(ctx context.Context, scheduleID string, runs, points int) ([]*api.TrendPoint, error) {
	if err := checkCount("runs", runs, maxRuns); err != nil {
		return nil, err
	}
	if err := checkCount("points", points, maxPoints); err != nil {
		return nil, err
	}
	rows, err := s.DB.Read.Run.Query().
		Where(entrun.ScheduleID(scheduleID), entrun.FinishedAtNotNil(), entrun.OriginNotIn(run.Irregular...)).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).Limit(runs).
		Select(entrun.FieldScheduledAt, entrun.FieldStartedAt, entrun.FieldFinishedAt, entrun.FieldStatus, entrun.FieldOrigin,
			entrun.FieldReasonCode, entrun.FieldCost, entrun.FieldMissedCount, entrun.FieldFigureCount, entrun.FieldFiguresTraced).All(ctx)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	slices.Reverse(rows)
	var trend []*api.TrendPoint
	for group := range slices.Chunk(rows, (len(rows)+points-1)/points) {
		trend = append(trend, pointOf(group))
	}
	return trend, nil
}

func checkCount(field string, n, most int) error {
	if n < 1 {
		return apperr.Invalid(field, "must be at least 1")
	}
	if n > most {
		return apperr.Limit(field, "a trend has at most %d %s", most, field)
	}
	return nil
}

func pointOf(runs []*ent.Run) *api.TrendPoint {
	last := runs[len(runs)-1]
	p := &api.TrendPoint{From: runs[0].ScheduledAt, To: last.ScheduledAt, RunID: last.ID}
	var durations, latenesses []time.Duration
	for _, r := range runs {
		switch r.Status {
		case entrun.StatusCOMPLETED:
			p.Completed++
		case entrun.StatusFAILED:
			p.Failed++
		default:
			p.Other += max(r.MissedCount, 1)
		}
		if d, known := duration(r); known {
			durations = append(durations, d)
			p.Cost += r.Cost
		}
		if d, known := lateness(r); known {
			latenesses = append(latenesses, d)
		}
	}
	if figures := lo.SumBy(runs, func(r *ent.Run) int { return r.FigureCount }); figures > 0 {
		p.Traced = new(float64(lo.SumBy(runs, func(r *ent.Run) int { return r.FiguresTraced })) / float64(figures))
	}
	p.Warnings = lo.CountBy(runs, run.Warned)
	p.Cost /= float64(max(len(durations), 1))
	p.Duration, p.MaxDuration = meanAndMax(durations)
	p.Lateness, p.MaxLateness = meanAndMax(latenesses)
	return p
}

func duration(r *ent.Run) (time.Duration, bool) {
	if r.StartedAt == nil || r.FinishedAt == nil {
		return 0, false
	}
	return max(r.FinishedAt.Sub(*r.StartedAt), 0), true
}

// lateness is known for ticks alone: any other run may be about a moment long past.
func lateness(r *ent.Run) (time.Duration, bool) {
	if r.StartedAt == nil || r.Origin != entrun.OriginTICK {
		return 0, false
	}
	return max(r.StartedAt.Sub(r.ScheduledAt), 0), true
}

func meanAndMax(values []time.Duration) (mean, longest *time.Duration) {
	if len(values) == 0 {
		return nil, nil
	}
	var sum time.Duration
	for _, v := range values {
		sum += v
	}
	return new(sum / time.Duration(len(values))), new(slices.Max(values))
}
