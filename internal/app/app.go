// Package app builds an instance of Belfry from its subjects. It holds wiring, and no rules.
package app

import (
	"context"
	"errors"
	"net/http"

	"belfry/graph"
	"belfry/internal/account/auth"
	"belfry/internal/audit"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/engine"
	"belfry/internal/handler"
	"belfry/internal/monitor"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/jobs"
)

// App is one instance. New connects its parts and starts none, so a command can use the services without serving.
type App struct {
	Config    *config.Config
	DB        *db.DB
	Box       *secret.Box
	Runs      *run.Service
	Schedules *schedule.Service
	Resolver  *graph.Resolver
	GraphQL   *graph.Server
	Auth      *auth.Auth
	Mux       *http.ServeMux

	engine *engine.Engine
	calls  handler.HTTP
	// jobs run only where the scheduler is enabled.
	jobs *jobs.Set
	// everywhere are the passes of every server.
	everywhere *jobs.Set
	recheck    jobs.Nudge
	metrics    *monitor.Metrics
	// traces is nil without a collector.
	traces *monitor.Traces
}

// New opens the database and builds every subject. The caller closes the app.
func New(ctx context.Context, c *config.Config) (*App, error) {
	c.UseAddress(c.Listen)
	d, err := db.Open(ctx, db.Location{URL: c.DatabaseURL, Dir: c.DataDir})
	if err != nil {
		return nil, err
	}
	a := &App{Config: c, DB: d, jobs: jobs.New(d, c.Scheduler), everywhere: jobs.New(d, c.Scheduler), recheck: make(jobs.Nudge, 1)}
	if err := a.build(ctx); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *App) build(ctx context.Context) (err error) {
	c := a.Config
	a.Box, err = secret.Load(c.SecretKey, c.DataDir)
	if err != nil {
		return err
	}
	if c.OTLPEndpoint != "" {
		a.traces, err = monitor.NewTraces(ctx, c.OTLPEndpoint)
		if err != nil {
			return err
		}
	}
	changes := fleet.NewChanges()
	r := a.newServices(changes)
	a.Resolver = r
	a.Runs = r.Runs
	a.Schedules = r.Schedules
	a.Auth, err = auth.New(r.Accounts, a.Box, c)
	if err != nil {
		return err
	}

	a.GraphQL = graph.NewServer(r, a.Box, a.Auth.Connection)
	a.GraphQL.Use(&audit.Mutations{DB: a.DB})
	if a.traces != nil {
		a.GraphQL.Use(a.traces)
	}

	a.metrics = monitor.NewMetrics(a.DB, r.Schedules, a.jobs.Leading)
	a.engine = engine.New(a.DB, c, r.Runs, r.Schedules, r.Kinds)
	a.observeRuns()
	extendSchedules(r)
	a.addJobs(changes)
	a.Mux = a.newRoutes()
	return nil
}

// Kinds returns the kinds of target for a database that no instance has opened, as during a restore.
// They have no secret key, so they can tell what schedules use, but must not run them.
func Kinds(c *config.Config, d *db.DB) target.Kinds {
	a := &App{Config: c, DB: d, jobs: jobs.New(d, c.Scheduler)}
	return a.newServices(fleet.NewChanges()).Kinds
}

// Close closes the database.
func (a *App) Close() error { return a.DB.Close() }
