package queue

import (
	"context"
	"slices"
	"time"

	"belfry/ent/execution"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/runner/wire"
)

// attention tracks for how long this server has been listening to devices without a gap.
type attention struct {
	// last is when the latest pass that reached the database began.
	last time.Time
	// since is the end of the latest gap between passes.
	since time.Time
}

// record notes a pass, and returns for how long the server has been listening.
func (a *attention) record(began, now time.Time) time.Duration {
	if now.Sub(a.last) > wire.SilenceLimit {
		a.since = now
	}
	a.last = began
	return now.Sub(a.since)
}

// Watch stores the heartbeats that this server heard, and deals with the devices that no server hears.
// Silence counts only while this server has been listening, since its own outage is not a device's fault.
func (s *Service) Watch(ctx context.Context) error {
	began := time.Now()
	now, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	if err := s.storeHeartbeats(ctx, s.attention.last, now); err != nil {
		return err
	}
	listening := s.attention.record(began, time.Now())
	if listening < fleet.MinLostAfter {
		return nil
	}
	settings, err := fleet.LoadSettings(ctx, s.db.Read)
	if err != nil {
		return err
	}
	limits := silence{
		offlineBefore: now.Add(-fleet.MinLostAfter),
		lostBefore:    now.Add(-settings.LostAfter),
		mayGiveUp:     listening >= settings.LostAfter,
	}
	// This finds the devices that were connected to a server that died, and those whose scripts nobody will report.
	silent, err := s.db.Strings(ctx, `SELECT id FROM devices d WHERE (connection <> '' AND last_seen_at < $1) OR
		($2 AND last_seen_at < $3 AND EXISTS (SELECT 1 FROM executions e WHERE e.device_id = d.id AND e.status = 'RUNNING'))`,
		limits.offlineBefore, limits.mayGiveUp, limits.lostBefore)
	if err != nil {
		return err
	}
	for _, id := range silent {
		if err := s.db.Tx(ctx, func(tx *db.Tx) error { return s.disconnect(ctx, tx, id, limits) }); err != nil {
			return err
		}
	}
	if !limits.mayGiveUp {
		return nil
	}
	return s.tellOffline(ctx, limits.lostBefore)
}

// silence says what follows from the time at which a device was last heard.
type silence struct {
	offlineBefore, lostBefore time.Time
	// mayGiveUp says that this server has listened for long enough to call a device lost.
	mayGiveUp bool
}

// disconnect marks a silent device as offline. If it is lost, its scripts are given up.
func (s *Service) disconnect(ctx context.Context, tx *db.Tx, deviceID string, limits silence) error {
	// The update locks the device, and finds nothing if its runner has just returned.
	lost, err := db.Collect(ctx, tx.Conn, func(lost *bool) []any { return []any{lost} },
		"UPDATE devices SET connection = '' WHERE id = $1 AND last_seen_at < $2 RETURNING last_seen_at < $3",
		deviceID, limits.offlineBefore, limits.lostBefore)
	if err != nil {
		return err
	}
	s.changes.Note(tx, deviceID)
	if !limits.mayGiveUp || !slices.Contains(lost, true) {
		return nil
	}
	return s.GiveUp(ctx, tx, DeviceSilent, execution.DeviceID(deviceID))
}

// storeHeartbeats marks, in one statement, the devices that were heard after a moment.
func (s *Service) storeHeartbeats(ctx context.Context, after, now time.Time) error {
	var connections []string
	s.mu.Lock()
	for _, l := range s.links {
		if l.heard.Load().After(after) {
			connections = append(connections, l.id)
		}
	}
	s.mu.Unlock()
	if len(connections) == 0 {
		return nil
	}
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE devices SET last_seen_at = $1 WHERE "+tx.In("connection", "$2"), now, tx.List(connections))
		return err
	})
}
