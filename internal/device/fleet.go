package device

import (
	"context"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/device/placement"
)

// fleet is what placement works on, as the database has it.
type fleet struct {
	placement.Fleet
	// load counts the occupied slots by device id; names has revoked devices too.
	load  map[string]int
	names map[string]string
}

func loadFleet(ctx context.Context, c *ent.Client) (*fleet, error) {
	ctx = access.System(ctx)
	devices, err := c.Device.Query().Order(entdevice.ByID()).Select(
		entdevice.FieldName, entdevice.FieldPoolID, entdevice.FieldCapacity, entdevice.FieldReportedCapacity, entdevice.FieldDrained,
		entdevice.FieldLeaving, entdevice.FieldConnection, entdevice.FieldTokenHash, entdevice.FieldInterpreters,
	).All(ctx)
	if err != nil {
		return nil, err
	}
	users, err := c.RunAsUser.Query().All(ctx)
	if err != nil {
		return nil, err
	}
	active, err := c.Execution.Query().Where(execution.StatusIn(occupying...)).
		Select(execution.FieldDeviceID, execution.FieldRunAsUserID).All(ctx)
	if err != nil {
		return nil, err
	}

	f := &fleet{load: map[string]int{}, names: map[string]string{}}
	f.RunAsUsers = make(map[string]*placement.RunAsUser, len(users))
	for _, u := range users {
		f.RunAsUsers[u.ID] = &placement.RunAsUser{
			ID: u.ID, Name: u.Name, Licensed: u.Licensed, DefaultDeviceID: api.Or(u.DefaultDeviceID, ""), Accounts: u.Accounts,
		}
	}
	for _, e := range active {
		f.load[e.DeviceID]++
		if u := f.RunAsUsers[e.RunAsUserID]; u != nil {
			u.Busy = true
		}
	}
	for _, d := range devices {
		if f.names[d.ID] = d.Name; d.TokenHash != nil {
			f.Devices = append(f.Devices, &placement.Device{
				ID: d.ID, Name: d.Name, PoolID: api.Or(d.PoolID, ""), Online: Online(d), Drained: d.Drained || d.Leaving,
				Slots: Slots(d), Load: f.load[d.ID], Interpreters: d.Interpreters,
			})
		}
	}
	return f, nil
}

// currentFleet loads the fleet once for all fields of an answer. It must not be changed.
func (s *Service) currentFleet(ctx context.Context) (*fleet, error) {
	return loader.Once(ctx, "fleet", func(ctx context.Context) (*fleet, error) { return loadFleet(ctx, s.db.Read) })
}
