package queue

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/device/placement"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// lookAgainAfter is how often the dependents of an offline device are looked for while it has none, since that reads all schedules.
const lookAgainAfter = time.Minute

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
	maps.DeleteFunc(s.unneeded, func(_ string, at time.Time) bool { return time.Since(at) > lookAgainAfter })
	for i := range offline {
		if _, lately := s.unneeded[offline[i].ID]; lately {
			continue
		}
		if err := s.tellDependents(ctx, &offline[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) tellDependents(ctx context.Context, d *ent.Device) error {
	dependents, err := s.dependents(ctx, d)
	if err != nil {
		return err
	}
	if len(dependents) == 0 {
		s.unneeded[d.ID] = time.Now()
		return nil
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
	ways, err := s.waysTo(ctx, d)
	if err != nil {
		return nil, err
	}
	naming, err := schedule.Using(ctx, s.db.Conn, s.db.Read, s.kinds, ways...)
	if err != nil {
		return nil, err
	}
	waiting, err := s.waitingFor(ctx, ways)
	if err != nil {
		return nil, err
	}
	return db.Collect(ctx, s.db.Conn, func(row *ent.Schedule) []any { return []any{&row.OwnerID, &row.Name} },
		`SELECT owner_id, name FROM schedules WHERE state IN ('ACTIVE', 'DEAD_LETTER') AND (`+s.db.In("id", "$1")+`
			OR id IN (SELECT r.schedule_id FROM executions e JOIN runs r ON r.id = e.run_id WHERE e.device_id = $2)
		) ORDER BY name`, s.db.List(lo.Union(naming, waiting)), d.ID)
}

// waysTo returns the ids of what leads to a device: its pool, the scheduler users of that pool, and the run-as users whose default it is.
func (s *Service) waysTo(ctx context.Context, d *ent.Device) ([]string, error) {
	ways, err := s.db.Strings(ctx, "SELECT id FROM run_as_users WHERE default_device_id = $1", d.ID)
	if err != nil || d.PoolID == nil {
		return ways, err
	}
	schedulerUsers, err := s.db.Read.SchedulerUser.Query().All(access.System(ctx))
	for _, u := range schedulerUsers {
		if slices.Contains(u.PoolIds, *d.PoolID) {
			ways = append(ways, u.ID)
		}
	}
	return append(ways, *d.PoolID), err
}

// waitingFor returns the ids of the schedules that have a script in the queue for one of some pools or run-as users.
func (s *Service) waitingFor(ctx context.Context, ways []string) ([]string, error) {
	type queued struct{ scheduleID, route string }
	all, err := db.Collect(ctx, s.db.Conn, func(q *queued) []any { return []any{&q.scheduleID, &q.route} },
		"SELECT DISTINCT r.schedule_id, e.route FROM executions e JOIN runs r ON r.id = e.run_id WHERE e.status = 'QUEUED'")
	var ids []string
	for _, q := range all {
		route := placement.ParseRoute(q.route)
		if lo.Some(slices.Concat(route.Pools, route.RunAsUsers), ways) {
			ids = append(ids, q.scheduleID)
		}
	}
	return ids, err
}
