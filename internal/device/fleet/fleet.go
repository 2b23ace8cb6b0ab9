// Package fleet has what devices, identities and the queue share: the state of all devices, their settings,
// and notices of changes.
package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/db"
	"belfry/internal/device/placement"
)

// State is what placement works on, as the database has it.
type State struct {
	placement.Fleet
	// Taken counts the occupied slots by device id; Names has revoked devices too.
	Taken map[string]int
	Names map[string]string
}

// Read returns the present state.
func Read(ctx context.Context, c *ent.Client) (*State, error) {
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
	active, err := c.Execution.Query().Where(execution.StatusIn(Occupying...)).
		Select(execution.FieldDeviceID, execution.FieldRunAsUserID).All(ctx)
	if err != nil {
		return nil, err
	}

	f := &State{Taken: map[string]int{}, Names: map[string]string{}}
	f.RunAsUsers = make(map[string]*placement.RunAsUser, len(users))
	for _, u := range users {
		f.RunAsUsers[u.ID] = &placement.RunAsUser{
			ID: u.ID, Name: u.Name, Licensed: u.Licensed, DefaultDeviceID: api.Or(u.DefaultDeviceID, ""), Accounts: u.Accounts,
		}
	}
	for _, e := range active {
		f.Taken[e.DeviceID]++
		if u := f.RunAsUsers[e.RunAsUserID]; u != nil {
			u.Busy = true
		}
	}
	for _, d := range devices {
		f.Names[d.ID] = d.Name
		if d.TokenHash != nil {
			f.Devices = append(f.Devices, &placement.Device{
				ID: d.ID, Name: d.Name, PoolID: api.Or(d.PoolID, ""), Online: Online(d), Drained: d.Drained || d.Leaving,
				Slots: Slots(d), Load: f.Taken[d.ID], Interpreters: d.Interpreters,
			})
		}
	}
	return f, nil
}

// Current reads the state once for all fields of an answer. It must not be changed.
func Current(ctx context.Context, d *db.DB) (*State, error) {
	return loader.Once(ctx, "fleet", func(ctx context.Context) (*State, error) { return Read(ctx, d.Read) })
}

// Online reports whether a device's runner is connected to any server.
func Online(d *ent.Device) bool { return d.Connection != "" }

// Slots is a device's capacity in force.
func Slots(d *ent.Device) int {
	if d.ReportedCapacity > 0 {
		return d.ReportedCapacity
	}
	return d.Capacity
}

// HashToken needs no salt or stretching: a token is 130 random bits.
func HashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Occupying are the statuses in which an execution holds a slot and its run-as user.
var Occupying = []execution.Status{execution.StatusASSIGNED, execution.StatusRUNNING}
