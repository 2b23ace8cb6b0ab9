// Package device keeps devices, their pools and their settings. The packages below it run scripts on them.
package device

import (
	"context"
	"crypto/rand"
	"slices"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	"belfry/ent/pool"
	"belfry/ent/scriptversion"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/queue"
	"belfry/internal/runner/wire"
)

// Service keeps devices and pools.
type Service struct {
	db      *db.DB
	queue   *queue.Service
	changes fleet.Changes
}

// New returns the service.
func New(d *db.DB, scripts *queue.Service, changes fleet.Changes) *Service {
	return &Service{db: d, queue: scripts, changes: changes}
}

// Devices returns the devices that the viewer may read, by name.
func (s *Service) Devices(ctx context.Context) ([]*ent.Device, error) {
	return s.db.Read.Device.Query().Order(db.ByName, entdevice.ByID()).All(ctx)
}

// Device returns nil for a device that the viewer cannot see, and for an empty id.
func (s *Service) Device(ctx context.Context, id string) (*ent.Device, error) {
	return loader.Row(ctx, "devices", id, func(d *ent.Device) string { return d.ID },
		func(ctx context.Context, ids []string) ([]*ent.Device, error) {
			return s.db.Read.Device.Query().Where(entdevice.IDIn(ids...)).All(ctx)
		})
}

// DevicesOf returns a pool's devices, by name.
func (s *Service) DevicesOf(ctx context.Context, poolID string) ([]*ent.Device, error) {
	return loader.Many(ctx, "devices of pools", poolID, func(d *ent.Device) string { return *d.PoolID },
		func(ctx context.Context, ids []string) ([]*ent.Device, error) {
			return s.db.Read.Device.Query().Where(entdevice.PoolIDIn(ids...)).Order(db.ByName, entdevice.ByID()).All(ctx)
		})
}

// Enroll adds a device and returns its token. Only a hash is stored, so the token cannot be read again.
func (s *Service) Enroll(ctx context.Context, in api.EnrollDeviceInput) (*api.DeviceEnrollment, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.DeviceEnrollment, error) {
		if _, err := fleet.PoolAdmin(ctx, tx.Client); err != nil {
			return nil, err
		}
		token := newToken()
		create := tx.Device.Create().SetTokenHash(fleet.HashToken(token))
		fields := api.UpdateDeviceInput{Name: &in.Name, PoolID: new(api.Or(in.PoolID, "")), Capacity: in.Capacity}
		if err := applyDevice(ctx, tx, create.Mutation(), fields); err != nil {
			return nil, err
		}
		row, err := fleet.UniquelyNamed(create.Save(access.System(ctx)))
		if err != nil {
			return nil, err
		}
		s.changes.Note(tx, "")
		return &api.DeviceEnrollment{Device: row, Token: token}, nil
	})
}

// UpdateDevice edits, moves or drains a device.
func (s *Service) UpdateDevice(ctx context.Context, id string, in api.UpdateDeviceInput) (*ent.Device, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Device, error) {
		old, err := access.ForWrite(ctx, "device", tx.Device.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Device.UpdateOne(old).SetNillableDrained(in.Drained)
		if err := applyDevice(ctx, tx, update.Mutation(), in); err != nil {
			return nil, err
		}
		s.changes.Note(tx, id)
		return fleet.UniquelyNamed(update.Save(ctx))
	})
}

func applyDevice(ctx context.Context, tx *db.Tx, m *ent.DeviceMutation, in api.UpdateDeviceInput) error {
	if in.Name != nil {
		name, err := apperr.Name("name", *in.Name)
		if err != nil {
			return err
		}
		m.SetName(name)
	}
	if in.Capacity != nil {
		if *in.Capacity < 1 || *in.Capacity > wire.MaxCapacity {
			return apperr.Invalid("capacity", "must be from 1 to %d", wire.MaxCapacity)
		}
		m.SetCapacity(*in.Capacity)
	}
	switch {
	case in.PoolID == nil:
		return nil
	case *in.PoolID != "":
		m.SetPoolID(*in.PoolID)
		owned, err := tx.Pool.Query().Where(pool.ID(*in.PoolID)).Exist(access.Writable(ctx))
		if err == nil && !owned {
			return apperr.Invalid("poolId", "there is no such pool that you own")
		}
		return err
	case !access.From(ctx).Admin:
		return apperr.Invalid("poolId", "only an admin may have a device in no pool")
	case !m.Op().Is(ent.OpCreate):
		m.ClearPoolID()
	}
	return nil
}

// RevokeToken disconnects a device's runner, and gives up its running scripts. It cannot connect again without a new token.
func (s *Service) RevokeToken(ctx context.Context, id string) (*ent.Device, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Device, error) { return s.revoke(ctx, tx, id) })
}

// RenewToken replaces a device's token.
func (s *Service) RenewToken(ctx context.Context, id string) (*api.DeviceEnrollment, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.DeviceEnrollment, error) {
		if _, err := s.revoke(ctx, tx, id); err != nil {
			return nil, err
		}
		token := newToken()
		row, err := tx.Device.UpdateOneID(id).SetTokenHash(fleet.HashToken(token)).Save(ctx)
		return &api.DeviceEnrollment{Device: row, Token: token}, err
	})
}

// DeleteDevice revokes a device's token and forgets it.
func (s *Service) DeleteDevice(ctx context.Context, id string) (string, error) {
	return id, s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := s.revoke(ctx, tx, id); err != nil {
			return err
		}
		return tx.Device.DeleteOneID(id).Exec(ctx)
	})
}

func (s *Service) revoke(ctx context.Context, tx *db.Tx, id string) (*ent.Device, error) {
	if _, err := access.ForWrite(ctx, "device", tx.Device.Get, id); err != nil {
		return nil, err
	}
	row, err := tx.Device.UpdateOneID(id).ClearTokenHash().SetConnection("").Save(ctx)
	if err != nil {
		return nil, err
	}
	s.changes.Note(tx, id)
	return row, s.queue.GiveUp(access.System(ctx), tx, queue.DeviceRevoked, execution.DeviceID(id))
}

func newToken() string { return "belfry_runner_" + rand.Text() }

// Interpreters are those that a device's runner found, and that this server knows.
func Interpreters(d *ent.Device) []scriptversion.Interpreter {
	var known []scriptversion.Interpreter
	for _, name := range d.Interpreters {
		if i := scriptversion.Interpreter(name); scriptversion.InterpreterValidator(i) == nil {
			known = append(known, i)
		}
	}
	return known
}

// Load counts the slots of a device that are taken, by anyone.
func (s *Service) Load(ctx context.Context, id string) (int, error) {
	f, err := fleet.Current(ctx, s.db)
	if err != nil {
		return 0, err
	}
	return f.Taken[id], nil
}

// State says what a device is doing.
func (s *Service) State(ctx context.Context, d *ent.Device) (api.DeviceState, error) {
	taken, err := s.Load(ctx, d.ID)
	if err != nil {
		return "", err
	}
	drained := d.Drained || d.Leaving
	switch {
	case d.TokenHash == nil:
		return api.DeviceStateRevoked, nil
	case d.LastSeenAt == nil:
		return api.DeviceStateNew, nil
	case !fleet.Online(d):
		return api.DeviceStateOffline, nil
	case drained && taken > 0:
		return api.DeviceStateDraining, nil
	case drained:
		return api.DeviceStateDrained, nil
	case taken > 0:
		return api.DeviceStateBusy, nil
	default:
		return api.DeviceStateIdle, nil
	}
}

// DeviceOf returns the device of a run's latest script that was placed, or nil.
func (s *Service) DeviceOf(ctx context.Context, runID string) (*ent.Device, error) {
	executions, err := s.queue.ExecutionsOf(ctx, runID)
	for _, e := range slices.Backward(executions) {
		if e.DeviceID != "" {
			return s.Device(ctx, e.DeviceID)
		}
	}
	return nil, err
}
