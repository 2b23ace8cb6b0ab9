package app

import (
	"context"
	"log/slog"
	"net/http"

	"belfry/ent/schedule"
	"belfry/graph"
	"belfry/internal/device"
	"belfry/internal/handler"
	"belfry/internal/history"
	"belfry/internal/runner/wire"
	"belfry/internal/script"
)

func (a *App) wireDevice(context.Context) error {
	scripts := &script.Service{DB: a.DB, Box: a.Box}
	fleet := device.New(a.DB, scripts, a.Runs, slog.Default())
	past := &history.Service{DB: a.DB, Runs: a.Runs}
	a.Resolver.DeviceServices = graph.DeviceServices{Fleet: fleet, Library: scripts, History: past}
	a.Kinds[schedule.TargetKindSCRIPT] = device.Kind{Service: fleet}
	a.Runs.Observe(fleet)
	a.Background(fleet.Serve)
	a.Mux.Handle("GET "+wire.Path, fleet)
	a.Mux.Handle("GET /export/runs.csv", a.SignedIn(http.HandlerFunc(past.ServeCSV)))
	a.Sweeps = append(a.Sweeps, handler.Sweep{What: "Script logs of deleted runs", Run: fleet.Purge})
	return nil
}
