package device

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/runasuser"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/runner/wire"
)

const (
	settingsKey = "devices"
	// licenseLock makes those who count licences take turns.
	licenseLock = "runner licences"

	minQueueTimeout = time.Second
	// minLostAfter leaves a runner time to notice a dead connection and open another.
	minLostAfter = wire.SilenceLimit + wire.HeartbeatInterval
	maxWait      = 30 * 24 * time.Hour
)

type settings struct {
	Licenses     *int          `json:"licenses"`
	QueueTimeout time.Duration `json:"queueTimeout"`
	LostAfter    time.Duration `json:"lostAfter"`
}

func loadSettings(ctx context.Context, c *ent.Client) (settings, error) {
	return setting.Get(ctx, c, settingsKey, settings{QueueTimeout: 30 * time.Minute, LostAfter: 45 * time.Second})
}

// Settings returns what holds for all devices.
func (s *Service) Settings(ctx context.Context) (*api.DeviceSettings, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	stored, err := loadSettings(ctx, s.db.Read)
	if err != nil {
		return nil, err
	}
	out := &api.DeviceSettings{Licenses: stored.Licenses, QueueTimeout: stored.QueueTimeout, LostAfter: stored.LostAfter}
	if out.LicensesUsed, err = licensesUsed(ctx, s.db.Read); err != nil {
		return nil, err
	}
	out.PoolAdmin, err = isPoolAdmin(ctx, s.db.Read)
	return out, err
}

// UpdateSettings is for admins. The number of licences cannot fall below those in use.
func (s *Service) UpdateSettings(ctx context.Context, in api.DeviceSettingsInput) (*api.DeviceSettings, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	if err := checkWait("queueTimeout", in.QueueTimeout, minQueueTimeout); err != nil {
		return nil, err
	}
	if err := checkWait("lostAfter", in.LostAfter, minLostAfter); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*api.DeviceSettings, error) {
		stored, used, err := lockLicenses(ctx, tx)
		if err != nil {
			return nil, err
		}
		if in.Licenses.IsSet() {
			stored.Licenses = in.Licenses.Value()
		}
		if api.Or(stored.Licenses, used) < used {
			return nil, apperr.Invalid("licenses", "must be at least %d, the number in use", used)
		}
		stored.QueueTimeout, stored.LostAfter = api.Or(in.QueueTimeout, stored.QueueTimeout), api.Or(in.LostAfter, stored.LostAfter)
		if err := setting.Put(ctx, tx, settingsKey, stored); err != nil {
			return nil, err
		}
		return s.Settings(tx.Context(ctx))
	})
}

func checkWait(field string, wait *time.Duration, least time.Duration) error {
	if wait != nil && (*wait < least || *wait > maxWait) {
		return apperr.Invalid(field, "must be from %s to 30 days", least)
	}
	return nil
}

func licensesUsed(ctx context.Context, c *ent.Client) (int, error) {
	return c.RunAsUser.Query().Where(runasuser.Licensed(true)).Count(access.System(ctx))
}

// lockLicenses returns the settings and the licences in use, which then hold until the transaction ends.
func lockLicenses(ctx context.Context, tx *db.Tx) (stored settings, used int, err error) {
	if err = tx.LockName(ctx, licenseLock); err != nil {
		return stored, 0, err
	}
	if stored, err = loadSettings(ctx, tx.Client); err != nil {
		return stored, 0, err
	}
	used, err = licensesUsed(ctx, tx.Client)
	return stored, used, err
}
