package fleet

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/runasuser"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/runner/wire"
)

const (
	settingsKey = "devices"
	// licenseLock keeps two transactions from counting and assigning licences at once.
	licenseLock = "runner licences"

	// MinQueueTimeout is the shortest wait for a device.
	MinQueueTimeout = time.Second
	// MinLostAfter leaves a runner time to notice a dead connection and open another.
	MinLostAfter = wire.SilenceLimit + wire.HeartbeatInterval
	maxWait      = 30 * 24 * time.Hour
)

// Settings holds for all devices.
type Settings struct {
	Licenses     *int          `json:"licenses"`
	QueueTimeout time.Duration `json:"queueTimeout"`
	LostAfter    time.Duration `json:"lostAfter"`
}

// LoadSettings returns them, with their defaults.
func LoadSettings(ctx context.Context, c *ent.Client) (Settings, error) {
	return setting.Get(ctx, c, settingsKey, Settings{QueueTimeout: 30 * time.Minute, LostAfter: 45 * time.Second})
}

// Save stores them.
func (s Settings) Save(ctx context.Context, tx *db.Tx) error {
	return setting.Put(ctx, tx, settingsKey, s)
}

// CheckWait refuses a wait that is given and out of bounds.
func CheckWait(field string, wait *time.Duration, least time.Duration) error {
	if wait != nil && (*wait < least || *wait > maxWait) {
		return apperr.Invalid(field, "must be from %s to 30 days", least)
	}
	return nil
}

// LicensesUsed counts the licensed run-as users.
func LicensesUsed(ctx context.Context, c *ent.Client) (int, error) {
	return c.RunAsUser.Query().Where(runasuser.Licensed(true)).Count(access.System(ctx))
}

// LockLicenses returns the settings and the licences in use, which then hold until the transaction ends.
func LockLicenses(ctx context.Context, tx *db.Tx) (stored Settings, used int, err error) {
	if err := tx.LockName(ctx, licenseLock); err != nil {
		return stored, 0, err
	}
	stored, err = LoadSettings(ctx, tx.Client)
	if err != nil {
		return stored, 0, err
	}
	used, err = LicensesUsed(ctx, tx.Client)
	return stored, used, err
}
