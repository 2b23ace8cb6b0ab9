package app

import (
	"context"
	"time"

	"belfry/internal/handler"
	"belfry/internal/inbox"
	"belfry/internal/notify"
)

func (a *App) wireDelivery(context.Context) error {
	deliveries := &notify.Service{DB: a.DB, Box: a.Box, Config: a.Config}
	alerts := &inbox.Service{DB: a.DB, Config: a.Config, Mailer: deliveries}
	a.Resolver.Notify, a.Resolver.Inbox, a.Resolver.Accounts.Mail = deliveries, alerts, deliveries.Mail
	a.Schedules.Extend(deliveries.Extension())
	a.Runs.Observe(deliveries)
	a.Runs.Observe(alerts)
	a.Jobs.AddDelivery(deliveries, alerts)
	a.Mux.HandleFunc(notify.ImageRoute, deliveries.ServeImage)
	a.Sweeps = append(a.Sweeps,
		handler.Sweep{What: "Old alerts", Run: func(ctx context.Context) (int, error) { return alerts.Purge(ctx, time.Now()) }},
		handler.Sweep{What: "Old records of Belfry's own mail", Run: func(ctx context.Context) (int, error) { return deliveries.Purge(ctx, time.Now()) }},
	)
	return nil
}
