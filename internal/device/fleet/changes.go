package fleet

import (
	"context"

	"belfry/ent/grant"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
)

// Topic has the id of a device whose state or executions changed, or no id for the queue.
const Topic = "fleet"

// Changes holds at most one request to place the queue, so that a burst of changes shares a pass.
type Changes chan struct{}

// NewChanges returns the one that a server's services share.
func NewChanges() Changes { return make(Changes, 1) }

// Note tells runners' servers and open screens of a change, and has the queue placed again.
// The id is empty when no one device is concerned.
func (c Changes) Note(tx *db.Tx, deviceID string) {
	Announce(tx, deviceID)
	tx.AfterCommit(func() {
		select {
		case c <- struct{}{}:
		default:
		}
	})
}

// Announce is Note for a change that frees nothing.
func Announce(tx *db.Tx, deviceID string) { tx.Publish(live.Change{Topic: Topic, ID: deviceID}) }

// Forget cleans up after a pool, run-as user or scheduler user that was deleted.
func (c Changes) Forget(ctx context.Context, tx *db.Tx, id string) error {
	c.Note(tx, "")
	_, err := tx.Grant.Delete().Where(grant.ResourceID(id)).Exec(access.System(ctx))
	return err
}
