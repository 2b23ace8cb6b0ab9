package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"belfry/internal/alert"
	"belfry/internal/channel"
	"belfry/internal/maintenance"
	"belfry/internal/notify"
)

const (
	// deliveryWorkers leaves room for the others while several destinations hang.
	deliveryWorkers = 1024
	deliveryPass    = 5 * time.Second
)

// AddDelivery adds the worker of deliveries, and the passes that rescue them, send alerts and end maintenance.
func (s *Set) AddDelivery(n *notify.Service, alerts *alert.Service, windows *maintenance.Service) {
	river.AddWorker(s.Workers, &deliveryWorker{notify: n})
	s.Queues[notify.Queue] = river.QueueConfig{MaxWorkers: deliveryWorkers, FetchPollInterval: slowPoll}
	s.AddPass(Pass{Name: "delivery_rescue", Every: deliveryPass, Timeout: time.Minute, Run: func(ctx context.Context) (int, error) {
		return n.Rescue(ctx, time.Now())
	}})
	s.AddPass(Pass{Name: "maintenance_ends", Every: deliveryPass, Timeout: time.Minute, Run: func(ctx context.Context) (int, error) {
		return windows.Settle(ctx, time.Now())
	}})
	s.AddPass(Pass{Name: "alert_mail", Every: deliveryPass, Timeout: time.Minute, Run: func(ctx context.Context) (int, error) {
		return alerts.MailDue(ctx, time.Now())
	}})
	s.AddPass(Pass{Name: "alert_routes", Every: deliveryPass, Timeout: time.Minute, Run: func(ctx context.Context) (int, error) {
		return alerts.RouteDue(ctx, time.Now())
	}})
	if n.Config.HeartbeatURL != "" {
		s.AddPass(Pass{Name: "heartbeat", Every: n.Config.HeartbeatInterval, Timeout: channel.Timeout, Run: func(ctx context.Context) (int, error) {
			return 0, n.Heartbeat(ctx)
		}})
	}
}

type deliveryWorker struct {
	river.WorkerDefaults[notify.Job]
	notify *notify.Service
}

// Timeout has room for the longest delivery, a mail to each of the most recipients. Each call has its own.
func (*deliveryWorker) Timeout(*river.Job[notify.Job]) time.Duration { return time.Hour }

func (w *deliveryWorker) Work(ctx context.Context, job *river.Job[notify.Job]) error {
	again, err := w.notify.Deliver(ctx, job.Args)
	if err == nil && again > 0 {
		return river.JobSnooze(again)
	}
	if err != nil && ctx.Err() == nil {
		slog.ErrorContext(ctx, "a delivery could not be attempted", "delivery", job.Args.DeliveryID, "error", err)
	}
	return err
}
