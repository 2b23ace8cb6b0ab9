package graph

import (
	"belfry/internal/dashboard"
	"belfry/internal/flow"
	"belfry/internal/timeline"
)

// FlowServices are the services behind flows, dashboards and the timeline.
type FlowServices struct {
	Graphs   *flow.Service
	Boards   *dashboard.Service
	Timeline *timeline.Service
}
