package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

const (
	// followBatch is how many changes of a burst a subscription reads from the database at a time.
	followBatch = 200
	// shareFor is how long subscribers with equal rights may reuse what one of them read for a change.
	shareFor = time.Second
	// Health is counted again no sooner than healthPause after a change, and at least every healthEvery.
	healthPause = 200 * time.Millisecond
	healthEvery = 3 * time.Second
)

// follow sends what read makes of each batch of changes. read runs with the subscriber's rights
// of that moment. A subscription that missed changes ends with an error, so that its client reloads.
func follow[T any](ctx context.Context, sub *live.Subscription, read func(ctx context.Context, changes []live.Change) ([]T, error)) <-chan T {
	out := make(chan T)
	send := func() error {
		changes, err := sub.Next(ctx)
		for batch := range slices.Chunk(changes, followBatch) {
			values, err := read(ctx, batch)
			if err != nil {
				return err
			}
			for _, value := range values {
				select {
				case out <- value:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return err
	}
	go func() {
		defer close(out)
		var err error
		for err == nil {
			err = send()
		}
		if ctx.Err() == nil {
			if !errors.Is(err, live.ErrLost) {
				slog.Warn("a subscription failed", "error", err)
			}
			transport.AddSubscriptionError(ctx, &gqlerror.Error{
				Message: "some changes were missed: reload, and subscribe again", Extensions: map[string]any{"code": "CONFLICT"},
			})
		}
	}()
	return out
}

// sharedLoads lets a thousand subscribers to one change cause one query.
type sharedLoads struct{ loads sync.Map }

// share runs load once for all callers with the same key and rights.
func share[T any](ctx context.Context, s *sharedLoads, key string, keep time.Duration, load func(ctx context.Context) (T, error)) (T, error) {
	if v := access.From(ctx); v.Admin {
		key += " admin"
	} else {
		key = fmt.Sprint(key, v.ID, v.Principals, v.Permissions)
	}
	once, known := s.loads.LoadOrStore(key, sync.OnceValues(func() (T, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return load(ctx)
	}))
	if !known {
		time.AfterFunc(keep, func() { s.loads.Delete(key) })
	}
	return once.(func() (T, error))()
}

func idsOf(changes []live.Change) []string {
	ids := make([]string, len(changes))
	for i, c := range changes {
		ids[i] = c.ID
	}
	return ids
}

func (r *Resolver) followRuns(ctx context.Context, scheduleID string) (<-chan *ent.Run, error) {
	sub := r.DB.Bus.Subscribe(ctx, live.TopicRun, scheduleID)
	if scheduleID != "" {
		if _, err := access.ForRead(ctx, "schedule", r.DB.Read.Schedule.Get, scheduleID); err != nil {
			return nil, err
		}
	}
	detail := runDetail(ctx)
	return follow(ctx, sub, func(ctx context.Context, changes []live.Change) ([]*ent.Run, error) {
		ids := idsOf(changes)
		return share(ctx, &r.shared, fmt.Sprint("runs", sub.Position(), detail, ids), shareFor, func(ctx context.Context) ([]*ent.Run, error) {
			return r.runsWithSchedules(ctx, ids, detail)
		})
	}), nil
}

// runsWithSchedules returns runs, the earliest first, with their schedules loaded.
func (r *Resolver) runsWithSchedules(ctx context.Context, ids []string, detail run.Detail) ([]*ent.Run, error) {
	runs, err := r.Runs.Find(ctx, detail, 0, db.IDIn(ids))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	schedules, err := r.schedulesByID(ctx, run.Distinct(runs, func(r *ent.Run) string { return r.ScheduleID }))
	slices.Reverse(runs)
	return slices.DeleteFunc(runs, func(r *ent.Run) bool {
		r.Edges.Schedule = schedules[r.ScheduleID]
		return r.Edges.Schedule == nil
	}), err
}

func (r *Resolver) schedulesByID(ctx context.Context, ids []string) (map[string]*ent.Schedule, error) {
	rows, err := r.Schedules.Find(ctx, ids)
	byID := make(map[string]*ent.Schedule, len(rows))
	for _, row := range rows {
		byID[row.ID] = row
	}
	return byID, err
}

func (r *Resolver) followSchedules(ctx context.Context) <-chan *api.ScheduleChange {
	sub := r.DB.Bus.Subscribe(ctx, live.TopicSchedule, "")
	return follow(ctx, sub, func(ctx context.Context, changes []live.Change) ([]*api.ScheduleChange, error) {
		ids := idsOf(changes)
		rows, err := share(ctx, &r.shared, fmt.Sprint("schedules", sub.Position(), ids), shareFor, func(ctx context.Context) (map[string]*ent.Schedule, error) {
			return r.schedulesByID(ctx, ids)
		})
		var visible []*api.ScheduleChange
		for _, c := range changes {
			if rows[c.ID] != nil || schedule.DeletedFor(access.From(ctx), c) {
				visible = append(visible, &api.ScheduleChange{ID: c.ID, Schedule: rows[c.ID]})
			}
		}
		return visible, err
	})
}

func (r *Resolver) health(ctx context.Context) (*api.Health, error) {
	h, err := r.Schedules.Health(ctx)
	if err != nil {
		return nil, err
	}
	h.Role = api.InstanceRoleFollower
	if r.Leading() {
		h.Role = api.InstanceRoleLeader
	}
	return h, nil
}

// followHealth counts again after changes, and now and then without, since time alone makes a run overdue.
func (r *Resolver) followHealth(ctx context.Context) <-chan *api.Health {
	changed := make(chan struct{}, 1)
	for _, topic := range []string{live.TopicRun, live.TopicSchedule} {
		sub := r.DB.Bus.Subscribe(ctx, topic, "")
		go func() {
			for sub.Skip(ctx) == nil {
				select {
				case changed <- struct{}{}:
				case <-ctx.Done():
				}
			}
		}()
	}
	out := make(chan *api.Health)
	go func() {
		defer close(out)
		var sent *api.Health
		count := r.health
		for ctx.Err() == nil {
			began := time.Now()
			h, err := count(ctx)
			// Counting takes at most a twentieth of the time, however large the installation.
			pause := max(healthPause, min(20*time.Since(began), healthEvery))
			if err == nil && (sent == nil || *h != *sent) {
				select {
				case out <- h:
					sent = h
				case <-ctx.Done():
				}
			}
			select {
			case <-changed:
			case <-time.After(healthEvery):
			case <-ctx.Done():
			}
			// A count that is shared began after the change, as it is kept no longer than this pause.
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			count = func(ctx context.Context) (*api.Health, error) {
				return share(ctx, &r.shared, "health", healthPause, r.health)
			}
		}
	}()
	return out
}
