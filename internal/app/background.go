package app

import (
	"context"
	"time"

	"belfry/graph"
	"belfry/internal/handler"
	"belfry/internal/monitor"
	"belfry/internal/source/upload"
	"belfry/jobs"
)

// addJobs lists the workers and the passes.
func (a *App) addJobs(metrics *monitor.Metrics) {
	r, c := a.Resolver, a.Config.Scheduler
	a.jobs.OnPass = metrics.PassEnded
	a.jobs.AddEngine(a.engine, a.Config.Workers)
	a.jobs.AddDelivery(r.Notify, r.Inbox)
	a.jobs.AddPass(jobs.Pass{Name: "single sign-on", Every: time.Hour, Timeout: 30 * time.Minute, LeaderOnly: true, Run: a.Auth.Recheck})
	a.jobs.AddPass(jobs.Pass{Name: "embedding", Every: time.Minute, Timeout: time.Minute, Nudge: r.Knowledge.EmbedSoon(), Run: r.Knowledge.Embed})
	a.keep("conversations", c.ConversationRetention, r.Conversations.Purge)
	a.keep("audit entries", c.AuditRetention, r.Audit.Purge)
	a.keep("versions", c.VersionRetention, r.Revisions.Purge)
}

// keep adds the pass of an optional retention.
func (a *App) keep(what string, age time.Duration, purge func(context.Context, time.Duration) (int, error)) {
	if c := a.Config.Scheduler; age > 0 {
		a.jobs.AddPass(jobs.Pass{Name: "retention of " + what, Every: c.RetentionInterval, Timeout: c.RetentionTimeout, Run: func(ctx context.Context) (int, error) { return purge(ctx, age) }})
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
		{What: "Old alerts", Run: asOfNow(r.Inbox.Purge)},
		{What: "Old records of Belfry's own mail", Run: asOfNow(r.Notify.Purge)},
		{What: "Documents of schedules that were never saved", Run: r.Knowledge.Sweep},
		{What: "Unused uploads", Run: asOfNow(upload.Store{DB: r.DB}.Sweep)},
		{What: "Script logs of deleted runs", Run: r.Devices.Purge},
		{What: "Expired event keys", Run: r.Events.ForgetKeys},
	}
}
