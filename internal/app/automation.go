package app

import (
	"context"
	"net/http"
	"time"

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
	"belfry/jobs"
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
	a.keep("conversations", a.Config.Scheduler.ConversationRetention, a.Resolver.Conversations.Purge)
	a.keep("audit entries", a.Config.Scheduler.AuditRetention, a.Resolver.Audit.Purge)
	a.keep("versions", a.Config.Scheduler.VersionRetention, a.Resolver.Revisions.Purge)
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

// keep adds the pass of an optional retention.
func (a *App) keep(what string, age time.Duration, purge func(context.Context, time.Duration) (int, error)) {
	if c := a.Config.Scheduler; age > 0 {
		a.Jobs.AddPass(jobs.Pass{Name: "retention of " + what, Every: c.RetentionInterval, Timeout: c.RetentionTimeout, Run: func(ctx context.Context) (int, error) { return purge(ctx, age) }})
	}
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
