// Package queue runs scripts on devices: the queue of executions, and the connections of runners.
//
// An execution is QUEUED, is ASSIGNED to a device by placement, becomes RUNNING when the runner
// accepts it, and ends. Every change is a conditional write, so any number of servers may act on one
// execution; the bus only tells them when to look. A transaction locks a device, then a run, then its executions.
package queue

import (
	"context"
	"sync"
	"time"

	"belfry/ent/execution"
	entpredicate "belfry/ent/predicate"
	"belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/script"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	// topicLog has the id of an execution that printed or ended, as both id and parent.
	topicLog = "execution log"
)

var unfinished = append([]execution.Status{execution.StatusQUEUED}, fleet.Occupying...)

type predicate = entpredicate.Execution

// Runs is what the engine does for a run that is parked on a script.
type Runs interface {
	Wake(ctx context.Context, tx *db.Tx, runID string) error
	Show(ctx context.Context, tx *db.Tx, runID string, status run.Status, reason *api.RunReason) error
}

// Service is one server's side of the queue.
type Service struct {
	variables *variable.Service
	db        *db.DB
	scripts   *script.Service
	runs      Runs
	kinds     target.Kinds
	changes   fleet.Changes
	// prints has no buffer, so that no piece is left in it when the service stops.
	prints chan piece

	// attention and unneeded are used only by Watch, and need no lock.
	attention attention
	// unneeded has, by id, when an offline device was last found to have no schedule that depends on it.
	unneeded map[string]time.Time

	mu sync.Mutex
	// links are the runners connected to this server, by device id. It is nil unless Serve is running.
	links map[string]*link
	open  sync.WaitGroup
}

// New returns the service. Runners are accepted while Serve runs.
func New(d *db.DB, scripts *script.Service, variables *variable.Service, runs Runs, kinds target.Kinds, changes fleet.Changes) *Service {
	return &Service{
		db: d, scripts: scripts, variables: variables, runs: runs, kinds: kinds, changes: changes,
		prints: make(chan piece), unneeded: map[string]time.Time{},
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// clip bounds and cleans text that came from a runner.
func clip(text string, limit int) string { return db.Clean(tmpl.Shorten(text, limit)) }
