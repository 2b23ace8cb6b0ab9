// Package device runs scripts on devices. It keeps pools, devices, run-as users and scheduler users,
// the queue of executions, and the connections of runners.
//
// An execution is QUEUED, is ASSIGNED to a device by placement, becomes RUNNING when the runner
// accepts it, and ends. Every change is a conditional write, so any number of servers may act on one
// execution; the bus only tells them when to look. A transaction locks a device, then a run, then its executions.
package device

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/ent/grant"
	entpredicate "belfry/ent/predicate"
	"belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/device/script"
)

const (
	// topicFleet has the id of a device whose state or executions changed, or no id for the queue.
	topicFleet = "fleet"
	// topicLog has the id of an execution that printed or ended, as both id and parent.
	topicLog = "execution log"

	maxDescription = 2000
	// maxList bounds the lists of a run-as user, a scheduler user and a target.
	maxList = 1000
)

var (
	// occupying are the statuses in which an execution holds a slot and its run-as user.
	occupying  = []execution.Status{execution.StatusASSIGNED, execution.StatusRUNNING}
	unfinished = append([]execution.Status{execution.StatusQUEUED}, occupying...)
)

type predicate = entpredicate.Execution

// Runs is what the engine does for a run that is parked on a script.
type Runs interface {
	Wake(ctx context.Context, tx *db.Tx, runID string) error
	Show(ctx context.Context, tx *db.Tx, runID string, status run.Status, reason *api.RunReason) error
}

// Service is the server's side of everything that concerns devices.
type Service struct {
	db      *db.DB
	scripts *script.Service
	runs    Runs
	log     *slog.Logger
	// placeSoon holds at most one request to place the queue, so that a burst of changes shares a pass.
	placeSoon chan struct{}
	// prints has no buffer: a piece that was handed over is sure to be dealt with.
	prints chan piece

	mu sync.Mutex
	// links are the runners connected to this server, by device id. It is nil unless Serve is running.
	links map[string]*link
	open  sync.WaitGroup
}

// New returns the service. Runners are accepted while Serve runs.
func New(d *db.DB, scripts *script.Service, runs Runs, log *slog.Logger) *Service {
	return &Service{db: d, scripts: scripts, runs: runs, log: log, placeSoon: make(chan struct{}, 1), prints: make(chan piece)}
}

// changed tells runners' servers and open screens of a change, and has the queue placed again.
// The id is empty when no one device is concerned.
func (s *Service) changed(tx *db.Tx, deviceID string) {
	announce(tx, deviceID)
	tx.AfterCommit(func() { signal(s.placeSoon) })
}

// announce is changed for a change that frees nothing.
func announce(tx *db.Tx, deviceID string) { tx.Publish(live.Change{Topic: topicFleet, ID: deviceID}) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// forget cleans up after a pool, run-as user or scheduler user that was deleted.
func (s *Service) forget(ctx context.Context, tx *db.Tx, id string) error {
	s.changed(tx, "")
	_, err := tx.Grant.Delete().Where(grant.ResourceID(id)).Exec(access.System(ctx))
	return err
}

// found turns a row that the viewer cannot see into nil.
func found[T any](row *T, err error) (*T, error) { return row, ent.MaskNotFound(err) }

// distinct drops repeats and keeps the order.
func distinct(ids []string) []string {
	var kept []string
	for _, id := range ids {
		if !slices.Contains(kept, id) {
			kept = append(kept, id)
		}
	}
	return kept
}

// without returns the ids that are not among others.
func without(ids, others []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(others, id) })
}

// clip bounds and cleans text that came from a runner.
func clip(text string, limit int) string {
	return db.Clean(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
