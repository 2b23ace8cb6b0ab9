package app

import (
	"context"
	"time"

	"belfry/graph"
	"belfry/internal/access"
	"belfry/internal/device/fleet"
	"belfry/internal/handler"
	"belfry/internal/manifest"
	"belfry/internal/runner/wire"
	"belfry/internal/source/upload"
	"belfry/jobs"
)

// addJobs lists the workers and the passes.
func (a *App) addJobs(changes fleet.Changes) {
	r, c := a.Resolver, a.Config.Scheduler
	// Runners connect to any server, also to one that schedules nothing.
	for _, p := range []struct {
		name  string
		every time.Duration
		nudge fleet.Changes
		run   func(context.Context) error
	}{
		{"script placement", time.Second, changes, r.Queue.Place},
		{"script queue", time.Second, nil, r.Queue.Tend},
		{"devices", wire.HeartbeatInterval, nil, r.Queue.Watch},
	} {
		a.everywhere.AddPass(jobs.Pass{
			Name: p.name, Every: p.every, Timeout: time.Minute, Everywhere: true, Steady: true, Nudge: p.nudge,
			Run: func(ctx context.Context) (int, error) { return 0, p.run(access.System(ctx)) },
		})
	}
	a.everywhere.AddPass(jobs.Pass{
		Name: "obstacles", Every: time.Minute, Timeout: 5 * time.Minute,
		Everywhere: true, Steady: true, Sparing: true, Nudge: a.recheck, Run: r.Schedules.Recheck,
	})
	if a.DB.Postgres() {
		a.jobs.AddPass(jobs.Pass{Name: "counts", Every: time.Minute, Timeout: time.Minute, Run: r.Schedules.FoldCounts})
	}
	a.jobs.AddEngine(a.engine, a.Config.Workers)
	a.jobs.AddDelivery(r.Notify, r.Inbox, r.Windows)
	a.jobs.AddPass(jobs.Pass{Name: "single sign-on", Every: time.Hour, Timeout: 30 * time.Minute, LeaderOnly: true, Run: a.Auth.Recheck})
	a.jobs.AddPass(jobs.Pass{Name: "embedding", Every: time.Minute, Timeout: time.Minute, Nudge: r.Knowledge.EmbedSoon(), Run: r.Knowledge.Embed})
	a.keep("conversations", c.ConversationRetention, r.Conversations.Purge)
	a.keep("audit entries", c.AuditRetention, r.Audit.Purge)
	a.keep("versions", c.VersionRetention, r.Revisions.Purge)
}

// keep adds the pass of an optional retention.
func (a *App) keep(what string, age time.Duration, purge func(context.Context, time.Duration) (int, error)) {
	if c := a.Config.Scheduler; age > 0 {
		a.jobs.AddPass(jobs.Pass{
			Name: "retention of " + what, Every: c.RetentionInterval, Timeout: c.RetentionTimeout,
			Run: func(ctx context.Context) (int, error) { return purge(ctx, age) },
		})
	}
}

// sweeps are the clean-ups of the maintenance handler.
func sweeps(r *graph.Resolver) []handler.Sweep {
	asOfNow := func(sweep func(context.Context, time.Time) (int, error)) func(context.Context) (int, error) {
		return func(ctx context.Context) (int, error) { return sweep(ctx, time.Now()) }
	}
	return []handler.Sweep{
		{What: "Expired tokens", Run: r.Accounts.Sweep},
		{What: "Grants of deleted things", Run: r.Shares.Sweep},
		{What: "Edits of deleted things", Run: r.Edits.Sweep},
		{What: "File names of deleted things", Run: func(ctx context.Context) (int, error) { return manifest.Sweep(ctx, r.DB) }},
		{What: "Old alerts", Run: asOfNow(r.Inbox.Purge)},
		{What: "Old records of Belfry's own mail", Run: asOfNow(r.Notify.Purge)},
		{What: "Documents of schedules that were never saved", Run: r.Knowledge.Sweep},
		{What: "Copies of linked tables that ended runs held", Run: r.Data.ReleaseHeld},
		{What: "Unused uploads", Run: asOfNow(upload.Store{DB: r.DB}.Sweep)},
		{What: "Script logs of deleted runs", Run: r.Queue.Purge},
		{What: "Expired event keys", Run: r.Events.ForgetKeys},
	}
}
