package monitor

import (
	"context"
	"errors"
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

// state collects the gauges, which are the same on every instance but for the leader's.
type state struct {
	db        *db.DB
	schedules *schedule.Service
	leading   func() bool
}

// Describe implements prometheus.Collector, as one that is not checked.
func (state) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s state) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("belfry_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	bit := map[bool]int{true: 1}
	ctx, cancel := context.WithTimeout(access.System(context.Background()), scrapeLimit)
	defer cancel()
	err := s.read(ctx, gauge)
	if err != nil {
		slog.Warn("a scrape could not read the database", "error", err)
	}
	gauge("database_up", "Whether the database answered this scrape.", bit[err == nil], nil)
	gauge("leader", "Whether this instance is the leader.", bit[s.leading()], nil)
}

func (s state) read(ctx context.Context, gauge func(name, help string, value int, labels prometheus.Labels)) error {
	now := time.Now()
	health, healthErr := s.schedules.Health(ctx)
	instances, instancesErr := s.schedules.Instances(ctx)
	due, err := s.db.Read.Run.Query().Where(entrun.StatusEQ(entrun.StatusPENDING), entrun.ScheduledAtLTE(now)).Count(ctx)
	if err = errors.Join(err, healthErr, instancesErr); err != nil {
		return err
	}
	gauge("instances", "Instances that run schedules.", instances, nil)
	gauge("queue_depth", "Runs that are due and have not started.", due, nil)
	gauge("runs_running", "Runs under way.", health.Running, nil)
	for name, count := range map[string]int{"active": health.Active, "dead_letter": health.DeadLetter, "overdue": health.Overdue, "not_runnable": health.NotRunnable} {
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
