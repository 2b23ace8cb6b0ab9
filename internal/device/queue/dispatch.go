package queue

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/device/fleet"
	"belfry/internal/device/placement"
)

const placeBatch = 100

// Serve accepts runners until ctx ends. Every server runs it, and the passes Place, Tend and Watch.
func (s *Service) Serve(ctx context.Context) {
	ctx = access.System(ctx)
	changes := s.db.Bus.Subscribe(ctx, fleet.Topic, "")
	if !s.db.Postgres() {
		if err := s.forgetConnections(ctx); err != nil && ctx.Err() == nil {
			slog.Error("could not forget earlier connections", "error", err)
		}
	}
	s.setLinks(map[string]*link{})
	var loops sync.WaitGroup
	loops.Go(func() { s.relay(ctx, changes) })
	loops.Go(func() { s.storePrints(ctx) })
	loops.Wait()
	s.setLinks(nil)
	s.open.Wait()
}

// relay signals a runner's link whenever its device or its executions change.
func (s *Service) relay(ctx context.Context, sub *live.Subscription) {
	for ctx.Err() == nil {
		changes, err := sub.Next(ctx)
		s.mu.Lock()
		for _, c := range changes {
			if l := s.links[c.ID]; l != nil {
				signal(l.look)
			}
		}
		if errors.Is(err, live.ErrLost) {
			for _, l := range s.links {
				signal(l.look)
			}
		}
		s.mu.Unlock()
	}
}

// Place gives queued executions the free slots, by priority and then by age. Only placement
// fills a slot, and servers take turns at it, so none is filled twice.
func (s *Service) Place(ctx context.Context) error {
	// Reading first keeps an idle server off SQLite's one writer.
	pending, err := s.db.Read.Execution.Query().Where(execution.StatusIn(execution.StatusQUEUED, execution.StatusASSIGNED)).Exist(ctx)
	if err != nil || !pending {
		return err
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, "script placement"); err != nil {
			return err
		}
		if err := recallOffers(ctx, tx); err != nil {
			return err
		}
		return fillSlots(ctx, tx)
	})
}

func fillSlots(ctx context.Context, tx *db.Tx) error {
	f, err := fleet.Read(ctx, tx.Client)
	if err != nil {
		return err
	}
	// A route that has no free spot gains none during this pass, so its other executions are not read.
	var full []string
	for f.FreeSlots() > 0 {
		size := min(f.FreeSlots(), placeBatch)
		batch, err := queued(tx.Client).Where(execution.RouteNotIn(full...)).Limit(size).Select(execution.FieldRoute).All(ctx)
		if err != nil {
			return err
		}
		for _, e := range batch {
			if slices.Contains(full, e.Route) {
				continue
			}
			spot, obstacle := f.Find(placement.ParseRoute(e.Route))
			if obstacle != nil {
				full = append(full, e.Route)
				continue
			}
			if err := assign(ctx, tx, e.ID, spot); err != nil {
				return err
			}
		}
		if len(batch) < size {
			break
		}
	}
	return nil
}

// queued selects the queue in its order.
func queued(c *ent.Client) *ent.ExecutionQuery {
	return c.Execution.Query().Where(execution.StatusEQ(execution.StatusQUEUED), execution.RunIDNotNil()).
		Order(ent.Desc(execution.FieldPriority), ent.Asc(execution.FieldID))
}

func assign(ctx context.Context, tx *db.Tx, id string, spot placement.Spot) error {
	update := tx.Execution.Update().Where(execution.ID(id), execution.StatusEQ(execution.StatusQUEUED)).
		SetStatus(execution.StatusASSIGNED).SetDeviceID(spot.Device.ID).SetDeviceName(spot.Device.Name).SetReasonMessage("")
	if u := spot.User; u != nil {
		update.SetRunAsUserID(u.ID).SetRunAsUserName(u.Name).SetAccount(u.Accounts[spot.Device.ID])
	}
	n, err := update.Save(ctx)
	if n > 0 {
		spot.Take()
		fleet.Announce(tx, spot.Device.ID)
	}
	return err
}

// unplaced is the SQL that returns an execution to the queue, in which it keeps its age.
const unplaced = "status = 'QUEUED', device_id = '', device_name = '', run_as_user_id = '', run_as_user_name = '', account = ''"

// recallOffers takes back what was offered to devices that will not accept it.
func recallOffers(ctx context.Context, tx *db.Tx) error {
	n, err := tx.Exec(ctx, `UPDATE executions SET `+unplaced+` WHERE status = 'ASSIGNED' AND NOT EXISTS
		(SELECT 1 FROM devices d WHERE d.id = executions.device_id AND d.connection <> '' AND NOT d.leaving AND NOT d.drained)`)
	if n > 0 {
		fleet.Announce(tx, "")
	}
	return err
}
