// Package app builds an instance of Belfry from its subjects. It holds wiring, and no rules.
package app

import (
	"context"
	"errors"
	"net/http"

	"belfry/graph"
	"belfry/internal/auth"
	"belfry/internal/budget"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/engine"
	"belfry/internal/handler"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/transcript"
	"belfry/jobs"
)

// App is one instance. New connects its parts and starts none, so a command can use the services without serving.
type App struct {
	Config    *config.Config
	DB        *db.DB
	Box       *secret.Box
	Kinds     target.Kinds
	Runs      *run.Service
	Schedules *schedule.Service
	Resolver  *graph.Resolver
	GraphQL   *graph.Server
	Auth      *auth.Auth
	Mux       *http.ServeMux
	// Jobs run only where the scheduler is enabled.
	Jobs *jobs.Set
	// Sweeps are the clean-ups of the maintenance handler.
	Sweeps []handler.Sweep

	engine   *engine.Engine
	starters []func(context.Context) error
	loops    []func(context.Context)
}

// New opens the database and wires every subject. The caller closes the app.
func New(ctx context.Context, c *config.Config) (*App, error) {
	c.UseAddress(c.Listen)
	d, err := db.Open(ctx, db.Location{URL: c.DatabaseURL, Dir: c.DataDir})
	if err != nil {
		return nil, err
	}
	a := &App{Config: c, DB: d, Kinds: target.Kinds{}, Runs: run.New(d), Mux: http.NewServeMux(), Jobs: jobs.New(d, c.Scheduler)}
	for _, wire := range []func(context.Context) error{
		a.wireCore, a.wirePeople, a.wireDelivery, a.wireAgent, a.wireSource, a.wireDevice, a.wireFlow, a.wireAutomation, a.wireMonitor, a.wireRoutes,
	} {
		if err := wire(ctx); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, nil
}

func (a *App) wireCore(context.Context) (err error) {
	if a.Box, err = secret.Load(a.Config.SecretKey, a.Config.DataDir); err != nil {
		return err
	}
	a.Schedules = schedule.New(a.DB, a.Config.Scheduler, a.Runs, a.Kinds, &budget.Service{DB: a.DB})
	a.Runs.Observe(a.Schedules)
	a.Runs.Observe(transcript.Recorder{})
	a.engine = engine.New(a.DB, a.Config, a.Runs, a.Schedules, a.Kinds)
	a.Jobs.AddEngine(a.engine, a.Config.Workers)
	a.Resolver = &graph.Resolver{Config: a.Config, DB: a.DB, Schedules: a.Schedules, Runs: a.Runs, Kinds: a.Kinds, Leading: a.Jobs.Leading}
	a.GraphQL = graph.NewServer(a.Resolver)
	return nil
}

// OnStart adds a step that Serve takes before it answers or runs anything.
func (a *App) OnStart(step func(ctx context.Context) error) { a.starters = append(a.starters, step) }

// Background adds a loop that runs while the instance serves, with or without the scheduler. Its context ends after the drain.
func (a *App) Background(loop func(ctx context.Context)) { a.loops = append(a.loops, loop) }

// Close closes the database.
func (a *App) Close() error { return a.DB.Close() }
