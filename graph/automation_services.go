package graph

import (
	"belfry/internal/event"
	"belfry/internal/manifest"
)

// AutomationServices are the services behind events and manifests.
type AutomationServices struct {
	Events    *event.Service
	Manifests *manifest.Service
}
