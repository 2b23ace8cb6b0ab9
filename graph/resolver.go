// Package graph serves the GraphQL API. A resolver converts, calls one service method and returns.
package graph

import (
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

// Resolver holds the services, grouped by subject.
type Resolver struct {
	Config    *config.Config
	DB        *db.DB
	Schedules *schedule.Service
	Runs      *run.Service
	Kinds     target.Kinds
	// Leading reports whether this instance is the leader.
	Leading func() bool

	PeopleServices
	DeliveryServices
	AgentServices
	SourceServices
	DeviceServices
	FlowServices
	AutomationServices

	shared sharedLoads
}
