package queue

import (
	"context"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/execution"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/placement"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

const (
	// placesShown bounds the runs whose reason is rewritten when a long queue moves up.
	placesShown = 20
	// tendBatch keeps a transaction short, since on SQLite a tick waits behind it.
	tendBatch = 20
)

// waiter is a queued execution with its place among those that compete with it.
type waiter struct {
	*ent.Execution
	place    int
	obstacle *placement.Obstacle
}

// needsTending reports whether the wait is over, or the stored message is out of date.
func (w waiter) needsTending(now time.Time) bool {
	return !w.QueuedUntil.After(now) || w.ReasonMessage != waitMessage(w.place, w.obstacle)
}

// waiters returns the whole queue in its order, with the columns that Tend needs.
func waiters(ctx context.Context, c *ent.Client) ([]waiter, error) {
	rows, err := queued(c).Select(execution.FieldRoute, execution.FieldQueuedUntil, execution.FieldReasonMessage).All(access.System(ctx))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	f, err := fleet.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	line := placement.NewLine(&f.Fleet)
	all := make([]waiter, len(rows))
	for i, e := range rows {
		all[i].Execution = e
		all[i].place, all[i].obstacle = line.Join(e.Route)
	}
	return all, nil
}

func waitMessage(place int, obstacle *placement.Obstacle) i18n.Text {
	message := i18n.Say("Number %d in the queue", place)
	if place > placesShown {
		message = i18n.Say("At least %d scripts are ahead in the queue", placesShown)
	}
	return because(message, obstacle)
}

// because ends a message with its cause, if one is known.
func because(message i18n.Text, obstacle *placement.Obstacle) i18n.Text {
	if obstacle == nil {
		return i18n.Say("%s.", message)
	}
	return i18n.Say("%s: %s.", message, obstacle.Text())
}

// Tend stops the scripts of deleted runs, fails those that have waited too long, and updates the others' place in the queue.
func (s *Service) Tend(ctx context.Context) error {
	if err := s.stopOrphans(ctx); err != nil {
		return err
	}
	all, err := waiters(ctx, s.db.Read)
	if err != nil {
		return err
	}
	now := time.Now()
	all = slices.DeleteFunc(all, func(w waiter) bool { return !w.needsTending(now) })
	for batch := range slices.Chunk(all, tendBatch) {
		err := s.db.Tx(ctx, func(tx *db.Tx) error {
			for _, w := range batch {
				if err := s.tendOne(ctx, tx, w, now); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) tendOne(ctx context.Context, tx *db.Tx, w waiter, now time.Time) error {
	e, err := lockExecution(ctx, tx, w.ID)
	if err != nil || e == nil || e.Status != execution.StatusQUEUED {
		return err
	}
	if !e.QueuedUntil.After(now) {
		message := i18n.Say("No device took the script within %s", e.QueuedUntil.Sub(e.CreatedAt).Round(time.Second))
		return s.finish(ctx, tx, e, execution.StatusFAILED, target.RunnerUnavailable, because(message, w.obstacle))
	}
	message := waitMessage(w.place, w.obstacle)
	if err := tx.Execution.Update().Where(execution.ID(e.ID)).SetReasonMessage(message).Exec(ctx); err != nil {
		return err
	}
	return s.show(ctx, tx, e, entrun.StatusWAITING, &api.RunReason{Code: reasonWaiting, Message: message})
}

// Wait returns the place of a queued execution and what it waits for; nil for any other.
func (s *Service) Wait(ctx context.Context, e *ent.Execution) (*api.ExecutionWait, error) {
	if e.Status != execution.StatusQUEUED {
		return nil, nil
	}
	waits, err := loader.Once(ctx, "script queue", func(ctx context.Context) (map[string]*api.ExecutionWait, error) {
		all, err := waiters(ctx, s.db.Read)
		waits := make(map[string]*api.ExecutionWait, len(all))
		for _, w := range all {
			waits[w.ID] = &api.ExecutionWait{Place: w.place, Obstacle: shown(w.obstacle)}
		}
		return waits, err
	})
	return waits[e.ID], err
}

// Queue lists the scripts that run or wait: of the runs that the viewer may read, and in the pools that the viewer owns.
func (s *Service) Queue(ctx context.Context, first *int) (*api.ScriptQueue, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	visible, err := s.visibleInQueue(ctx)
	if err != nil {
		return nil, err
	}
	system := access.System(ctx)
	out := &api.ScriptQueue{}
	out.Running, err = s.db.Read.Execution.Query().Where(execution.StatusIn(fleet.Occupying...), visible).
		Order(execution.ByID()).Limit(size).All(system)
	if err != nil {
		return nil, err
	}
	out.Waiting, err = queued(s.db.Read).Where(visible).Limit(size).All(system)
	if err != nil {
		return nil, err
	}
	out.WaitingCount, err = queued(s.db.Read).Where(visible).Count(system)
	return out, err
}

func (s *Service) visibleInQueue(ctx context.Context) (predicate, error) {
	viewer, err := access.User(ctx)
	if err != nil || viewer.Admin {
		return execution.IDNEQ(""), err
	}
	readable, err := s.db.Read.Execution.Query().Where(execution.StatusIn(unfinished...)).IDs(ctx)
	if err != nil {
		return nil, err
	}
	pools, err := s.db.Read.Pool.Query().IDs(access.Writable(ctx))
	if err != nil {
		return nil, err
	}
	devices, err := s.db.Read.Device.Query().IDs(access.Writable(ctx))
	either := []predicate{db.IDIn(readable), execution.DeviceIDIn(devices...)}
	for _, id := range pools {
		either = append(either, execution.And(execution.DeviceID(""), execution.RouteContains(id)))
	}
	return execution.Or(either...), err
}
