// Package monitor shows an instance to outside tools: Prometheus metrics, and OpenTelemetry traces.
package monitor

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/web"
)

// Metrics counts what this instance does, and reads the state of the installation at each scrape.
type Metrics struct {
	registry         *prometheus.Registry
	runs, tokens     *prometheus.CounterVec
	cost             prometheus.Counter
	lateness         prometheus.Histogram
	duration, passes *prometheus.HistogramVec
}

// NewMetrics returns the metrics of one instance. leading reports whether it is the leader.
func NewMetrics(d *db.DB, schedules *schedule.Service, leading func() bool) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		state{d, schedules, leading},
	)
	add := promauto.With(registry)
	m := &Metrics{registry: registry}
	m.runs = add.NewCounterVec(prometheus.CounterOpts{
		Name: "belfry_runs_total",
		Help: "Runs that ended on this instance.",
	}, []string{"status"})
	m.tokens = add.NewCounterVec(prometheus.CounterOpts{
		Name: "belfry_tokens_total",
		Help: "Tokens of the runs that ended.",
	}, []string{"direction"})
	m.cost = add.NewCounter(prometheus.CounterOpts{
		Name: "belfry_cost_total",
		Help: "Cost of the runs that ended.",
	})
	m.lateness = add.NewHistogram(prometheus.HistogramOpts{
		Name:    "belfry_run_lateness_seconds",
		Help:    "From a tick to the start of its run.",
		Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, 1, 5, 15, 60, 300},
	})
	m.duration = add.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "belfry_run_duration_seconds",
		Help:    "From the start of a run to its end.",
		Buckets: prometheus.ExponentialBuckets(.01, 4, 10),
	}, []string{"target"})
	m.passes = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "belfry_pass_duration_seconds",
		Help: "Background passes.",
	}, []string{"pass", "outcome"})

	// Naming each label once makes its series exist, at zero, before anything has happened.
	for _, status := range []string{"completed", "failed", "missed", "skipped", "cancelled"} {
		m.runs.WithLabelValues(status)
	}
	m.tokens.WithLabelValues("input")
	m.tokens.WithLabelValues("output")
	return m
}

// RunsEnded implements run.Observer.
func (m *Metrics) RunsEnded(_ context.Context, tx *db.Tx, ended []run.Ended) error {
	tx.AfterCommit(func() {
		for _, e := range ended {
			r := e.Run
			m.runs.WithLabelValues(strings.ToLower(string(r.Status))).Inc()
			m.tokens.WithLabelValues("input").Add(float64(max(r.InputTokens, 0)))
			m.tokens.WithLabelValues("output").Add(float64(max(r.OutputTokens, 0)))
			m.cost.Add(max(r.Cost, 0))
			if r.StartedAt == nil {
				continue
			}
			took := r.FinishedAt.Sub(*r.StartedAt)
			m.duration.WithLabelValues(strings.ToLower(string(e.Schedule.TargetKind))).Observe(took.Seconds())
			if r.Origin == entrun.OriginTICK {
				m.lateness.Observe(r.StartedAt.Sub(r.ScheduledAt).Seconds())
			}
		}
	})
	return nil
}

// PassEnded is a jobs.PassEnded.
func (m *Metrics) PassEnded(name string, took time.Duration, err error) {
	outcome := "ok"
	if err != nil {
		outcome = "error"
	}
	m.passes.WithLabelValues(name, outcome).Observe(took.Seconds())
}

// Handler serves the metrics to whoever has the token, if there is one, and to admins.
func (m *Metrics) Handler(token string, signedIn func(http.Handler) http.Handler) http.Handler {
	serve := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	forAdmins := signedIn(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := access.Admin(r.Context()); err != nil {
			web.Error(w, err)
			return
		}
		serve.ServeHTTP(w, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 1 {
			serve.ServeHTTP(w, r)
		} else {
			forAdmins.ServeHTTP(w, r)
		}
	})
}
