package app

import (
	"context"
	"net/http"

	entschedule "belfry/ent/schedule"
	"belfry/graph"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/backup"
	"belfry/internal/event"
	"belfry/internal/handler"
	"belfry/internal/manifest"
	"belfry/internal/mcpapi"
	"belfry/internal/schedule"
	"belfry/internal/version"
	"belfry/internal/web"
)

// wireAutomation comes after the subjects that add sweeps.
func (a *App) wireAutomation(context.Context) error {
	events := &event.Service{DB: a.DB, Runs: a.Runs, PublicURL: a.Config.PublicURL}
	format := manifest.NewFormat(a.GraphQL.Schema, handler.Mask)
	a.Resolver.AutomationServices = graph.AutomationServices{
		Events:    events,
		Manifests: &manifest.Service{Format: format, API: a.GraphQL, DB: a.DB, Box: a.Box},
	}
	a.Runs.Observe(events)
	a.Schedules.Extend(schedule.Extension{Prepare: event.CheckFollowed})
	a.Schedules.Extend(schedule.Extension{Prepare: handler.KeepSystemTarget})
	a.Kinds[entschedule.TargetKindHANDLER] = handler.Kind{
		"http":        handler.HTTP{Box: a.Box},
		"backup":      handler.Backup{DataDir: a.Config.DataDir},
		"maintenance": handler.Maintenance{Sweeps: append(a.Sweeps, handler.Sweep{What: "Expired event keys", Run: events.ForgetKeys})},
	}
	a.OnStart(func(ctx context.Context) error { return backup.RequireKey(ctx, a.DB, a.Box) })
	a.OnStart(func(ctx context.Context) error { return handler.EnsureSystemSchedules(ctx, a.DB, a.Schedules) })

	a.Mux.Handle("/hooks/", events.Routes())
	a.Mux.Handle("/mcp", a.SignedIn(tokenOnly(mcpapi.Handler(a.GraphQL, version.String(), graph.MaxRequest))))
	return nil
}

// tokenOnly refuses a browser's session, so that no other site can act through it.
func tokenOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if access.From(r.Context()).Session {
			web.Error(w, apperr.Unauthenticated())
			return
		}
		next.ServeHTTP(w, r)
	})
}
