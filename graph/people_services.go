package graph

import (
	"belfry/internal/account"
	"belfry/internal/audit"
	"belfry/internal/private"
	"belfry/internal/revision"
	"belfry/internal/sharing"
)

// PeopleServices are the services behind the people fields.
type PeopleServices struct {
	Accounts  *account.Service
	Shares    *sharing.Service
	Edits     *private.Service
	Audit     *audit.Log
	Revisions *revision.Service
}
