package device

import (
	"context"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

// Settings returns the settings that apply to all devices.
func (s *Service) Settings(ctx context.Context) (*api.DeviceSettings, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	stored, err := fleet.LoadSettings(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	out := &api.DeviceSettings{Licenses: stored.Licenses, QueueTimeout: stored.QueueTimeout, LostAfter: stored.LostAfter}
	out.LicensesUsed, err = fleet.LicensesUsed(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	out.PoolAdmin, err = fleet.IsPoolAdmin(ctx, s.db.Read)
	return out, err
}

// UpdateSettings is for admins. The number of licences cannot fall below those in use.
func (s *Service) UpdateSettings(ctx context.Context, in api.DeviceSettingsInput) (*api.DeviceSettings, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	if err := fleet.CheckWait("queueTimeout", in.QueueTimeout, fleet.MinQueueTimeout); err != nil {
		return nil, err
	}
	if err := fleet.CheckWait("lostAfter", in.LostAfter, fleet.MinLostAfter); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.DeviceSettings, error) {
		stored, used, err := fleet.LockLicenses(ctx, tx)
		if err != nil {
			return nil, err
		}
		if in.Licenses.IsSet() {
			stored.Licenses = in.Licenses.Value()
		}
		if api.Or(stored.Licenses, used) < used {
			return nil, apperr.Invalid("licenses", "must be at least %d, the number in use", used)
		}
		stored.QueueTimeout = api.Or(in.QueueTimeout, stored.QueueTimeout)
		stored.LostAfter = api.Or(in.LostAfter, stored.LostAfter)
		if err := stored.Save(ctx, tx); err != nil {
			return nil, err
		}
		return s.Settings(tx.Context(ctx))
	})
}
