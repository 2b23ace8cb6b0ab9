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
	"sync"
	"time"

	"belfry/ent"
	"belfry/ent/eventreceipt"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/secret"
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
	Box       *secret.Box
	Runs      *run.Service
	PublicURL string
	// Ping takes the calls of a heartbeat's webhook, and reports false for another's.
	Ping func(ctx context.Context, call PingCall) (bool, error)

	// large lets only one webhook call with a large body be stored at a time.
	large sync.Mutex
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
	return s.once(ctx, v.ID+" "+name, key, func(tx *db.Tx) ([]run.Request, error) {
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
		return requests, nil
	})
}

// once starts the runs that wanted asks for, and returns them. With a key that this sender has used, it
// returns the runs of that time, and starts only those that were wanted then and not made.
func (s *Service) once(ctx context.Context, sender, key string, wanted func(tx *db.Tx) ([]run.Request, error)) ([]*ent.Run, error) {
	if err := apperr.Text("key", key, maxKey); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(sender + "\x00" + key))
	digest, system := hex.EncodeToString(sum[:]), access.System(ctx)
	return db.Get(ctx, s.DB, func(tx *db.Tx) (_ []*ent.Run, err error) {
		var receipt *ent.EventReceipt
		if key != "" {
			if err := tx.LockName(ctx, "event "+digest); err != nil {
				return nil, err
			}
			receipt, err = tx.EventReceipt.Query().Where(eventreceipt.Digest(digest)).Only(system)
			if ent.MaskNotFound(err) != nil {
				return nil, err
			}
		}
		if receipt != nil && len(receipt.Owed) == 0 {
			return runsOf(ctx, tx, receipt)
		}
		requests, err := wanted(tx)
		if err != nil {
			return nil, err
		}
		if receipt != nil {
			requests = slices.DeleteFunc(requests, func(q run.Request) bool { return !contains(receipt.Owed, q.ScheduleID) })
		}
		runs, err := s.send(ctx, tx, requests)
		if err != nil || key == "" || (receipt == nil && len(runs) == 0) {
			return runs, err
		}
		ids, took := run.Distinct(runs, func(r *ent.Run) string { return r.ID }), run.Distinct(runs, func(r *ent.Run) string { return r.ScheduleID })
		owed := slices.DeleteFunc(run.Distinct(requests, scheduleOf), func(id string) bool { return contains(took, id) })
		if receipt == nil {
			return runs, tx.EventReceipt.Create().SetDigest(digest).SetRunIds(ids).SetOwed(owed).Exec(system)
		}
		receipt, err = tx.EventReceipt.UpdateOne(receipt).SetRunIds(append(receipt.RunIds, ids...)).SetOwed(owed).Save(system)
		if err != nil {
			return nil, err
		}
		return runsOf(ctx, tx, receipt)
	})
}

func scheduleOf(q run.Request) string { return q.ScheduleID }

func contains(sorted []string, id string) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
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

// ForgetKeys deletes the receipts of idempotency keys that are older than keyLife.
func (s *Service) ForgetKeys(ctx context.Context) (int, error) {
	return s.DB.Purge(ctx, eventreceipt.Table, "SELECT id FROM event_receipts WHERE created_at < $1", time.Now().Add(-keyLife))
}
