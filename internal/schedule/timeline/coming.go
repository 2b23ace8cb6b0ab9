package timeline

import (
	"context"
	"math"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/api"
	"belfry/internal/schedule/timeline/axis"
)

// sampleSize is how many schedules the load is computed from.
const sampleSize = 1000

// coming returns the marks of a schedule's ticks after now.
func (s *Service) coming(row *ent.Schedule, slots axis.Axis, now time.Time) (marks []*api.TimelineMark) {
	next := s.Schedules.NextRunAt(row, now)
	t, err := s.Schedules.Compile(row)
	if next == nil || err != nil {
		return nil
	}
	if !next.Before(slots.Start()) && next.Before(slots.End()) {
		marks = append(marks, &api.TimelineMark{Kind: api.TimelineMarkKindNext, Start: *next, End: *next, Count: 1})
	}
	left := math.MaxInt
	if row.MaxRuns > 0 {
		// Ticks counts those that are stored ahead too.
		left = row.MaxRuns - row.Ticks + t.Count(now, api.Or(row.LastTickAt, now)) - 1 - t.Count(*next, axis.JustBefore(slots.Start()))
	}
	slots.Due(t, *next, func(slot int, first time.Time) bool {
		mark := &api.TimelineMark{Kind: api.TimelineMarkKindFuture, Start: first, End: first}
		mark.Count = min(left, 1+t.Count(first, axis.JustBefore(slots[slot+1])))
		if mark.Count > 1 {
			mark.End = slots[slot+1]
		}
		left -= mark.Count
		if mark.Count > 0 {
			marks = append(marks, mark)
		}
		return left > 0
	})
	return marks
}

// Load counts the active schedules that have a tick in each slot.
func (s *Service) Load(ctx context.Context, in api.TimelineWindowInput, filter *api.ScheduleFilter) (*api.TimelineLoad, error) {
	w, err := window(in, time.Now())
	if err != nil {
		return nil, err
	}
	match, err := s.Schedules.Matching(ctx, filter)
	if err != nil {
		return nil, err
	}
	active := s.DB.Read.Schedule.Query().Where(match...).Where(entschedule.StateEQ(entschedule.StateACTIVE))
	total, err := active.Clone().Count(ctx)
	if err != nil {
		return nil, err
	}
	// The end of an id is random, so this order draws a fair sample.
	ids, err := active.Order(func(q *sql.Selector) { q.OrderExpr(sql.Expr("substr(" + q.C("id") + ", 24)")) }).Limit(sampleSize).IDs(ctx)
	if err != nil {
		return nil, err
	}
	sample, err := s.Schedules.Find(ctx, ids)
	slots := w.Slots()
	counts := make([]int, slots.Len())
	for _, row := range sample {
		if t, err := s.Schedules.Compile(row); err == nil {
			slots.Due(t, lo.Latest(row.CreatedAt, axis.JustBefore(slots.Start())), func(slot int, _ time.Time) bool { counts[slot]++; return true })
		}
	}
	load := &api.TimelineLoad{Estimated: total > sampleSize}
	for i, count := range counts {
		if load.Estimated {
			count = count * total / sampleSize
		}
		load.Slots = append(load.Slots, &api.TimelineLoadSlot{Start: slots[i], End: slots[i+1], Schedules: count})
	}
	return load, err
}
