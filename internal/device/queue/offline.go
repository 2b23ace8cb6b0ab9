package queue

import (
	"context"
	"strings"
	"time"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/user"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

func offlineKey(deviceID string) string { return "device:" + deviceID }

// tellOffline raises an alert for each device that was last heard before a moment and that schedules depend on.
// It goes to their owners and to the admins. The alerts of devices that were deleted or revoked are closed.
func (s *Service) tellOffline(ctx context.Context, before time.Time) error {
	retired, err := s.db.Strings(ctx, `SELECT DISTINCT "key" FROM alerts WHERE resolved_at IS NULL AND schedule_id = '' AND kind = $1
		AND "key" NOT IN (SELECT 'device:' || id FROM devices WHERE token_hash IS NOT NULL)`, string(alert.DeviceOffline))
	if err != nil {
		return err
	}
	if len(retired) > 0 {
		if err := s.db.Tx(ctx, func(tx *db.Tx) error { return alert.Resolve(ctx, tx, retired...) }); err != nil {
			return err
		}
	}
	offline, err := db.Collect(ctx, s.db.Conn, func(d *ent.Device) []any { return []any{&d.ID, &d.Name, &d.PoolID} },
		`SELECT id, name, pool_id FROM devices d WHERE connection = '' AND last_seen_at < $1 AND token_hash IS NOT NULL AND NOT drained
		AND NOT EXISTS (SELECT 1 FROM alerts a WHERE a."key" = 'device:' || d.id AND a.resolved_at IS NULL)`, before)
	if err != nil {
		return err
	}
	for i := range offline {
		if err := s.tellDependents(ctx, &offline[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) tellDependents(ctx context.Context, d *ent.Device) error {
	dependents, err := s.dependents(ctx, d)
	if err != nil || len(dependents) == 0 {
		return err
	}
	owners, err := s.db.Read.User.Query().Where(user.Admin(false), user.Disabled(false),
		db.IDIn(run.Distinct(dependents, func(s ent.Schedule) string { return s.OwnerID }))).IDs(ctx)
	if err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		// Its runner may have just returned, or another server may have told of it.
		if err := tx.Lock(ctx, entdevice.Table, d.ID); err != nil {
			return err
		}
		untold, err := tx.Strings(ctx, `SELECT id FROM devices WHERE id = $1 AND connection = ''
			AND NOT EXISTS (SELECT 1 FROM alerts WHERE "key" = $2 AND resolved_at IS NULL)`, d.ID, offlineKey(d.ID))
		if err != nil || len(untold) == 0 {
			return err
		}
		var alerts []alert.Alert
		// The empty id stands for the admins, who are told of all the schedules.
		for _, userID := range append(owners, "") {
			var names []string
			for _, row := range dependents {
				if userID == "" || row.OwnerID == userID {
					names = append(names, row.Name)
				}
			}
			alerts = append(alerts, alert.Alert{
				UserID: userID, Kind: alert.DeviceOffline, Key: offlineKey(d.ID), Subject: d.Name,
				Detail: i18n.Say("Schedules that depend on it: %s", strings.Join(names, ", ")),
			})
		}
		return alert.Raise(ctx, tx, alerts...)
	})
}

// dependents returns the schedules in service that have run on a device, wait for it, or name a way to it.
func (s *Service) dependents(ctx context.Context, d *ent.Device) ([]ent.Schedule, error) {
	pool := api.Or(d.PoolID, d.ID)
	ways, err := s.db.Strings(ctx, `SELECT id FROM scheduler_users WHERE CAST(pool_ids AS text) LIKE $1
		UNION SELECT id FROM run_as_users WHERE default_device_id = $2`, "%"+pool+"%", d.ID)
	if err != nil {
		return nil, err
	}
	var patterns db.Rows
	for _, id := range append(ways, pool) {
		patterns.Add("%" + id + "%")
	}
	way := s.db.Table("$1", "pattern text") + " w"
	return db.Collect(ctx, s.db.Conn, func(row *ent.Schedule) []any { return []any{&row.OwnerID, &row.Name} },
		`SELECT owner_id, name FROM schedules WHERE state IN ('ACTIVE', 'DEAD_LETTER') AND id IN (
			SELECT r.schedule_id FROM executions e JOIN runs r ON r.id = e.run_id WHERE e.device_id = $2
			UNION SELECT r.schedule_id FROM executions e JOIN runs r ON r.id = e.run_id, `+way+` WHERE e.status = 'QUEUED' AND e.route LIKE w.pattern
			UNION SELECT s.id FROM schedules s, `+way+` WHERE s.target_kind = 'SCRIPT' AND CAST(s.target_config AS text) LIKE w.pattern
			UNION SELECT s.id FROM flows f JOIN schedules s ON s.target_kind = 'FLOW' AND s.target_id = f.id, `+way+` WHERE CAST(f.steps AS text) LIKE w.pattern
		) ORDER BY name`, patterns, d.ID)
}
