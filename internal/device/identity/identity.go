// Package identity says as whom and where a script runs: run-as users, scheduler users, and the route that follows from them.
package identity

import (
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

// maxList bounds the lists of a run-as user, a scheduler user and a target.
const maxList = 1000

// Service keeps run-as users and scheduler users.
type Service struct {
	db      *db.DB
	changes fleet.Changes
}

// New returns the service.
func New(d *db.DB, changes fleet.Changes) *Service { return &Service{db: d, changes: changes} }
