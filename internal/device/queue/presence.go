package queue

import (
	"context"
	"slices"
	"time"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	"belfry/internal/alert"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/runner/wire"
)

const (
	// maxLabel bounds what a runner says of itself.
	maxLabel = 200
	// maxHeld leaves room for the scripts that a runner ran before its capacity was lowered or it was given up.
	maxHeld = 2 * wire.MaxCapacity
)

// arrive makes l its device's connection. It gives up the scripts of an earlier runner process, and resumes those of this one.
func (l *link) arrive(ctx context.Context, tokenHash string, hello *wire.Hello) (*wire.Welcome, error) {
	if hello.Session == "" || hello.Capacity < 0 || hello.Capacity > wire.MaxCapacity || len(hello.Held) > maxHeld {
		return nil, apperr.Invalid("", "the runner's greeting is not valid")
	}
	l.session = clip(hello.Session, maxLabel)
	for _, id := range hello.Held {
		l.held[id] = &upload{}
	}
	now, err := l.db.Now(ctx)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, l.db, func(tx *db.Tx) (*wire.Welcome, error) {
		if err := tx.Lock(ctx, entdevice.Table, l.deviceID); err != nil {
			return nil, err
		}
		d, err := tx.Device.Query().Where(entdevice.ID(l.deviceID), entdevice.TokenHash(tokenHash)).Only(ctx)
		if err != nil {
			return nil, err
		}
		if fleet.Online(d) && d.Session != l.session {
			return nil, apperr.Conflict("another runner is connected with this token, on %s; each device needs its own", d.Hostname)
		}
		known := slices.DeleteFunc([]string{wire.Sh, wire.Bash, wire.Python, wire.PowerShell}, func(name string) bool {
			return !slices.Contains(hello.Interpreters, name)
		})
		err = tx.Device.UpdateOne(d).SetConnection(l.id).SetSession(l.session).SetLastSeenAt(now).SetLeaving(hello.Leaving).
			SetReportedCapacity(hello.Capacity).SetInterpreters(known).SetHostname(clip(hello.Hostname, maxLabel)).
			SetPlatform(clip(hello.Platform, maxLabel)).SetRunnerVersion(clip(hello.Version, maxLabel)).Exec(ctx)
		if err != nil {
			return nil, err
		}
		l.changes.Note(tx, d.ID)
		if err := alert.Recover(ctx, tx, offlineKey(d.ID)); err != nil {
			return nil, err
		}
		if err := l.GiveUp(ctx, tx, RunnerRestarted, execution.DeviceID(d.ID), execution.SessionNEQ(l.session)); err != nil {
			return nil, err
		}
		stored, err := l.resume(ctx, tx, hello.Held)
		return &wire.Welcome{Device: d.Name, Stored: stored}, err
	})
}

// resume returns how much output is stored of each held execution. One that was given up takes its slot again.
func (l *link) resume(ctx context.Context, tx *db.Tx, held []string) (map[string]int, error) {
	if len(held) == 0 {
		return nil, nil
	}
	own := execution.And(db.IDIn(held), execution.DeviceID(l.deviceID), execution.Session(l.session))
	err := tx.Execution.Update().Where(own, execution.ReasonCode(reasonUnknown)).
		SetStatus(execution.StatusRUNNING).ClearFinishedAt().Exec(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := tx.Execution.Query().Where(own).Select(execution.FieldLogPieces).All(ctx)
	stored := make(map[string]int, len(rows))
	for _, e := range rows {
		stored[e.ID] = e.LogPieces
	}
	return stored, err
}

// leave records that the runner is shutting down.
func (l *link) leave(ctx context.Context) error {
	return l.db.Tx(ctx, func(tx *db.Tx) error {
		l.changes.Note(tx, l.deviceID)
		return l.updateDevice(tx).SetLeaving(true).Exec(ctx)
	})
}

// depart takes the device offline. Its running scripts stay its own until it is given up.
func (l *link) depart(ctx context.Context) error {
	now, err := l.db.Now(ctx)
	if err != nil {
		return err
	}
	return l.db.Tx(ctx, func(tx *db.Tx) error {
		l.changes.Note(tx, l.deviceID)
		lastSeen := now.Add(-time.Since(*l.heard.Load()))
		return l.updateDevice(tx).SetConnection("").SetLastSeenAt(lastSeen).Exec(ctx)
	})
}

func (l *link) updateDevice(tx *db.Tx) *ent.DeviceUpdate {
	return tx.Device.Update().Where(entdevice.ID(l.deviceID), entdevice.Connection(l.id))
}

// forgetConnections marks all devices as offline. It is for a single server at its start, when no connection can exist.
func (s *Service) forgetConnections(ctx context.Context) error {
	return s.db.Tx(ctx, func(tx *db.Tx) error {
		return tx.Device.Update().Where(entdevice.ConnectionNEQ("")).SetConnection("").Exec(ctx)
	})
}
