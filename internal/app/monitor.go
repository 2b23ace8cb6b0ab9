package app

import (
	"context"

	"belfry/internal/monitor"
)

// wireMonitor comes after the subjects that add kinds of target.
func (a *App) wireMonitor(ctx context.Context) error {
	metrics := monitor.NewMetrics(a.DB, a.Schedules, a.Jobs.Leading)
	a.Runs.Observe(metrics)
	a.Jobs.OnPass = metrics.PassEnded
	a.Mux.Handle("GET /metrics", metrics.Handler(a.Config.MetricsToken, a.SignedIn))
	if a.Config.OTLPEndpoint == "" {
		return nil
	}
	traces, err := monitor.NewTraces(ctx, a.Config.OTLPEndpoint)
	if err != nil {
		return err
	}
	for name, kind := range a.Kinds {
		a.Kinds[name] = traces.Kind(kind)
	}
	a.GraphQL.Use(traces)
	a.Background(traces.Flush)
	return nil
}
