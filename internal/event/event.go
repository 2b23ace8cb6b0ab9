// Package event starts the schedules that wait: for a published event, for a call of their
// inbound webhook, or for the end of another schedule's run.
package event

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/eventreceipt"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/trigger"
)

const (
	// MaxPayload is the most bytes in a payload.
	MaxPayload = 1 << 20
	// maxStored bounds what one event writes, since each of its runs keeps the payload.
	maxStored = 64 << 20
	maxKey    = 500
	keyLife   = 30 * 24 * time.Hour
)

// Service is the events of one database.
type Service struct {
	DB        *db.DB
	Runs      *run.Service
	PublicURL string
}

// Publish starts the schedules that wait for an event and that the viewer may run. key may be empty.
func (s *Service) Publish(ctx context.Context, name string, payload json.RawMessage, key string) ([]*ent.Run, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if err := trigger.CheckEventName("name", name); err != nil {
		return nil, err
	}
	if _, _, own := trigger.RunEvent(name); own {
		return nil, apperr.Invalid("name", "%s is Belfry's own event, and cannot be published", name)
	}
	if len(payload) > MaxPayload {
		return nil, apperr.Limit("payload", "an event's payload has at most %d MiB", MaxPayload>>20)
	}
	return s.once(ctx, v.ID+" "+name, key, func(tx *db.Tx) ([]*ent.Run, error) {
		ids, err := tx.Schedule.Query().Where(entschedule.EventName(name)).IDs(access.Writable(ctx))
		if err != nil {
			return nil, err
		}
		if len(ids)*len(payload) > maxStored {
			return nil, apperr.Limit("payload", "%d schedules wait for this event, and their copies of its payload may have %d MiB in all", len(ids), maxStored>>20)
		}
		slices.Sort(ids)
		requests := make([]run.Request, len(ids))
		for i, id := range ids {
			requests[i] = run.Request{ScheduleID: id, ActorID: v.ID, ActorName: name, Event: payload}
		}
		return s.start(ctx, tx, requests)
	})
}

// once runs start in a transaction, unless it has run for this sender and key: then it returns the runs of that time.
func (s *Service) once(ctx context.Context, sender, key string, start func(tx *db.Tx) ([]*ent.Run, error)) ([]*ent.Run, error) {
	if err := apperr.Text("key", key, maxKey); err != nil {
		return nil, err
	}
	if key == "" {
		return db.Get(ctx, s.DB, start)
	}
	sum := sha256.Sum256([]byte(sender + "\x00" + key))
	digest := hex.EncodeToString(sum[:])
	return db.Get(ctx, s.DB, func(tx *db.Tx) ([]*ent.Run, error) {
		if err := tx.LockName(ctx, "event "+digest); err != nil {
			return nil, err
		}
		receipt, err := tx.EventReceipt.Query().Where(eventreceipt.Digest(digest)).Only(access.System(ctx))
		if err == nil {
			return runsOf(ctx, tx, receipt)
		} else if !ent.IsNotFound(err) {
			return nil, err
		}
		runs, err := start(tx)
		if err != nil {
			return nil, err
		}
		ids := run.Distinct(runs, func(r *ent.Run) string { return r.ID })
		return runs, tx.EventReceipt.Create().SetDigest(digest).SetRunIds(ids).Exec(access.System(ctx))
	})
}

// runsOf returns those runs of a receipt that still exist, in the order in which Publish gave them.
func runsOf(ctx context.Context, tx *db.Tx, receipt *ent.EventReceipt) ([]*ent.Run, error) {
	var runs []*ent.Run
	for ids := range slices.Chunk(receipt.RunIds, 1000) {
		found, err := tx.Run.Query().Where(entrun.IDIn(ids...)).All(ctx)
		if err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}
	slices.SortFunc(runs, func(a, b *ent.Run) int { return strings.Compare(a.ScheduleID, b.ScheduleID) })
	return runs, nil
}

// ForgetKeys deletes the receipts that have outlived their promise.
func (s *Service) ForgetKeys(ctx context.Context) (int, error) {
	const batch = 1000
	for total := 0; ; {
		deleted, err := db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
			return tx.Exec(ctx, "DELETE FROM event_receipts WHERE id IN (SELECT id FROM event_receipts WHERE created_at < $1 LIMIT $2)", time.Now().Add(-keyLife), batch)
		})
		if total += deleted; err != nil || deleted < batch {
			return total, err
		}
	}
}

// start stores a run for each request whose schedule is active, within its dates and within its number of runs.
func (s *Service) start(ctx context.Context, tx *db.Tx, requests []run.Request) ([]*ent.Run, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	now := time.Now()
	counted, err := listening(ctx, tx, run.Distinct(requests, func(q run.Request) string { return q.ScheduleID }), now)
	if err != nil {
		return nil, err
	}
	var admitted []run.Request
	for _, q := range requests {
		limited, ok := counted[q.ScheduleID]
		if ok && limited {
			if ok, err = spend(ctx, tx, q.ScheduleID, now); err != nil {
				return nil, err
			}
		}
		if q.Origin, q.By = entrun.OriginEVENT, entrun.TriggeredByEVENT; ok {
			admitted = append(admitted, q)
		}
	}
	return s.Runs.Start(ctx, tx, admitted...)
}

// listening returns those of the schedules that take events now, and for each whether its events are counted.
func listening(ctx context.Context, tx *db.Tx, ids []string, now time.Time) (map[string]bool, error) {
	query := `SELECT id, max_runs > 0 AND event_name <> '' FROM schedules WHERE ` + tx.In("id", "$1") + `
		AND state NOT IN ('PAUSED', 'DEAD_LETTER', 'ENDED') AND (start_at IS NULL OR start_at <= $2) AND (end_at IS NULL OR end_at >= $2)`
	if tx.Postgres() {
		// It keeps them from being deleted, and unlike Lock it waits for no other run's ending.
		query += " FOR KEY SHARE"
	}
	type row struct {
		id      string
		counted bool
	}
	rows, err := db.Collect(ctx, tx.Conn, func(r *row) []any { return []any{&r.id, &r.counted} }, query, tx.List(ids), now)
	counted := make(map[string]bool, len(rows))
	for _, r := range rows {
		counted[r.id] = r.counted
	}
	return counted, err
}

// spend takes one of a schedule's runs, if it has one left. The last ends the schedule.
func spend(ctx context.Context, tx *db.Tx, scheduleID string, now time.Time) (bool, error) {
	n, err := tx.Exec(ctx, `UPDATE schedules SET ticks = ticks + 1, ends_at = CASE WHEN ticks + 1 >= max_runs THEN $2 ELSE ends_at END
		WHERE id = $1 AND state = 'ACTIVE' AND ticks < max_runs`, scheduleID, now)
	if err != nil || n == 0 {
		return false, err
	}
	return true, run.MarkOver(ctx, tx, []string{scheduleID}, now)
}
