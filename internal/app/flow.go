package app

import (
	"context"

	"belfry/ent/schedule"
	"belfry/graph"
	"belfry/internal/dashboard"
	"belfry/internal/flow"
	"belfry/internal/timeline"
)

func (a *App) wireFlow(context.Context) error {
	r := a.Resolver
	r.FlowServices = graph.FlowServices{
		Graphs:   &flow.Service{DB: a.DB, Box: a.Box, Agents: r.AgentRunner, Data: r.Data, Fleet: r.Fleet, AllowPrivate: a.Config.AllowPrivateTargets},
		Boards:   &dashboard.Service{DB: a.DB, Data: r.Data, Models: r.Inference, PublicURL: a.Config.PublicURL},
		Timeline: &timeline.Service{DB: a.DB, Schedules: a.Schedules},
	}
	a.Kinds[schedule.TargetKindFLOW], a.Kinds[schedule.TargetKindDASHBOARD] = r.Graphs, r.Boards
	a.Mux.HandleFunc(dashboard.Route, r.Boards.ServeExport)
	return nil
}
