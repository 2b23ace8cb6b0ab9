package monitor

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"belfry/ent"
	"belfry/ent/delivery"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/schedule"
)

const scrapeLimit = 5 * time.Second

// state collects the gauges. All of them except belfry_leader are the same on every instance.
type state struct {
	db        *db.DB
	schedules *schedule.Service
	leading   func() bool
}

// Describe implements prometheus.Collector. Describing nothing makes this an unchecked collector.
func (state) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s state) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		description := prometheus.NewDesc("belfry_"+name, help, nil, labels)
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value))
	}
	ctx, cancel := context.WithTimeout(access.System(context.Background()), scrapeLimit)
	defer cancel()
	err := s.read(ctx, gauge)
	if err != nil {
		slog.Warn("a scrape could not read the database", "error", err)
	}
	gauge("database_up", "Whether the database answered this scrape.", oneIf(err == nil), nil)
	gauge("leader", "Whether this instance is the leader.", oneIf(s.leading()), nil)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (s state) read(ctx context.Context, gauge func(name, help string, value int, labels prometheus.Labels)) error {
	now := time.Now()
	health, err := s.schedules.Health(ctx)
	if err != nil {
		return err
	}
	instances, err := s.schedules.Instances(ctx)
	if err != nil {
		return err
	}
	due, err := s.db.Read.Run.Query().Where(entrun.StatusEQ(entrun.StatusPENDING), entrun.ScheduledAtLTE(now)).Count(ctx)
	if err != nil {
		return err
	}
	gauge("instances", "Instances that run schedules.", instances, nil)
	gauge("queue_depth", "Runs that are due and have not started.", due, nil)
	gauge("runs_running", "Runs under way.", health.Running, nil)
	byState := map[string]int{
		"active":       health.Active,
		"dead_letter":  health.DeadLetter,
		"overdue":      health.Overdue,
		"not_runnable": health.NotRunnable,
	}
	for name, count := range byState {
		gauge("schedules", "Schedules, as the health bar counts them.", count, prometheus.Labels{"state": name})
	}
	var deliveries []struct {
		Kind, Status string
		Count        int
	}
	err = s.db.Read.Delivery.Query().Where(delivery.Or(delivery.DueAtNotNil(), delivery.QueuedAtGT(now.Add(-time.Hour)))).
		GroupBy(delivery.FieldKind, delivery.FieldStatus).Aggregate(ent.Count()).Scan(ctx, &deliveries)
	for _, d := range deliveries {
		gauge("deliveries", "Deliveries that are pending, or were queued in the last hour.", d.Count,
			prometheus.Labels{"kind": strings.ToLower(d.Kind), "status": strings.ToLower(d.Status)})
	}
	return err
}
