// Package config reads the BELFRY_… settings from the environment.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
)

// Config is every setting of an instance. docs/reference/settings.md explains each.
type Config struct {
	Listen              string         `env:"LISTEN" envDefault:"127.0.0.1:8080"`
	DataDir             string         `env:"DATA_DIR" envDefault:"./data"`
	DatabaseURL         string         `env:"DATABASE_URL"`
	PublicURL           string         `env:"PUBLIC_URL"`
	SecretKey           string         `env:"SECRET_KEY"`
	AllowPrivateTargets bool           `env:"ALLOW_PRIVATE_TARGETS"`
	TrustedProxies      []netip.Prefix `env:"TRUSTED_PROXIES" envDefault:"127.0.0.0/8,::1/128"`
	HeartbeatURL        string         `env:"HEARTBEAT_URL"`
	HeartbeatInterval   time.Duration  `env:"HEARTBEAT_INTERVAL" envDefault:"60s"`
	Workers             int            `env:"WORKERS" envDefault:"100"`
	LogLevel            slog.Level     `env:"LOG_LEVEL" envDefault:"info"`
	LogFormat           string         `env:"LOG_FORMAT" envDefault:"text"`
	MetricsToken        string         `env:"METRICS_TOKEN"`
	OTLPEndpoint        string         `env:"OTLP_ENDPOINT"`
	Scheduler           Scheduler      `envPrefix:"SCHEDULER_"`
	OIDC                OIDC           `envPrefix:"OIDC_"`
}

// OIDC is the settings of single sign-on, which is off while Issuer is empty.
type OIDC struct {
	Issuer       string   `env:"ISSUER"`
	ClientID     string   `env:"CLIENT_ID"`
	ClientSecret string   `env:"CLIENT_SECRET"`
	Name         string   `env:"NAME" envDefault:"single sign-on"`
	Scopes       []string `env:"SCOPES" envDefault:"openid,profile,email"`
	GroupsClaim  string   `env:"GROUPS_CLAIM" envDefault:"groups"`
	AdminGroup   string   `env:"ADMIN_GROUP"`
	TrustEmail   bool     `env:"TRUST_EMAIL"`
	CreateUsers  bool     `env:"CREATE_USERS" envDefault:"true"`
}

// Scheduler is the engine's settings.
type Scheduler struct {
	Enabled                 bool          `env:"ENABLED" envDefault:"true"`
	MaterializationWindow   time.Duration `env:"MATERIALIZATION_WINDOW" envDefault:"60s"`
	MaterializationInterval time.Duration `env:"MATERIALIZATION_INTERVAL" envDefault:"10s"`
	MaterializationTimeout  time.Duration `env:"MATERIALIZATION_TIMEOUT" envDefault:"60s"`
	ExecutorInterval        time.Duration `env:"EXECUTOR_INTERVAL" envDefault:"100ms"`
	ExecutorTimeout         time.Duration `env:"EXECUTOR_TIMEOUT" envDefault:"60s"`
	ClaimBatchSize          int           `env:"CLAIM_BATCH_SIZE" envDefault:"100"`
	LeaseDuration           time.Duration `env:"LEASE_DURATION" envDefault:"15s"`
	ReaperInterval          time.Duration `env:"REAPER_INTERVAL" envDefault:"5s"`
	ReaperBatchSize         int           `env:"REAPER_BATCH_SIZE" envDefault:"100"`
	ReaperTimeout           time.Duration `env:"REAPER_TIMEOUT" envDefault:"60s"`
	MaxAttempts             int           `env:"MAX_ATTEMPTS" zero:"allowed"`
	MaxTicksPerMinute       int           `env:"MAX_TICKS_PER_MINUTE" envDefault:"12000"`
	Retention               time.Duration `env:"RETENTION" envDefault:"720h"`
	FailedRetention         time.Duration `env:"FAILED_RETENTION" envDefault:"720h"`
	ConversationRetention   time.Duration `env:"CONVERSATION_RETENTION" zero:"allowed"`
	AuditRetention          time.Duration `env:"AUDIT_RETENTION" zero:"allowed"`
	VersionRetention        time.Duration `env:"VERSION_RETENTION" zero:"allowed"`
	RetentionInterval       time.Duration `env:"RETENTION_INTERVAL" envDefault:"1h"`
	RetentionTimeout        time.Duration `env:"RETENTION_TIMEOUT" envDefault:"5m"`
	MaxConcurrentPasses     int           `env:"MAX_CONCURRENT_PASSES" envDefault:"10"`
	JitterRatio             float64       `env:"JITTER_RATIO" envDefault:"0.1"`
	MinInterval             time.Duration `env:"MIN_INTERVAL" envDefault:"0" zero:"allowed"`
	IntervalAnchor          string        `env:"INTERVAL_ANCHOR" envDefault:"clock"`
	DrainTimeout            time.Duration `env:"DRAIN_TIMEOUT" envDefault:"8s" zero:"allowed"`
}

const prefix = "BELFRY_"

// MinSecretKey is the shortest secret key, in characters.
const MinSecretKey = 32

// Load reads the settings from environ, a list of NAME=value. An error names the setting.
func Load(environ []string) (*Config, error) {
	c := &Config{}
	err := env.ParseWithOptions(c, env.Options{
		Prefix:      prefix,
		Environment: env.ToMap(environ),
		FuncMap:     map[reflect.Type]env.ParserFunc{reflect.TypeFor[time.Duration](): parseDuration},
	})
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		return nil, fmt.Errorf("%s: %w", settingName(bad.Name), bad.Err)
	}
	if err != nil {
		return nil, err
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	c.Scheduler.IntervalAnchor = strings.ToUpper(c.Scheduler.IntervalAnchor)
	return c, c.check()
}

func parseDuration(s string) (any, error) {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a duration such as 90s nor a number of seconds", s)
	}
	return d, nil
}

func settingName(field string) string {
	if f, ok := reflect.TypeFor[Scheduler]().FieldByName(field); ok {
		return prefix + "SCHEDULER_" + f.Tag.Get("env")
	}
	if f, ok := reflect.TypeFor[OIDC]().FieldByName(field); ok {
		return prefix + "OIDC_" + f.Tag.Get("env")
	}
	f, _ := reflect.TypeFor[Config]().FieldByName(field)
	return prefix + f.Tag.Get("env")
}

func (c *Config) check() error {
	var errs []error
	require := func(ok bool, field, rule string) {
		if !ok {
			errs = append(errs, fmt.Errorf("%s: %s", settingName(field), rule))
		}
	}
	_, _, err := net.SplitHostPort(c.Listen)
	require(err == nil, "Listen", "must be host:port, such as 127.0.0.1:8080")
	require(c.PublicURL == "" || isWebAddress(c.PublicURL), "PublicURL", "must be an http or https address")
	require(c.OTLPEndpoint == "" || isWebAddress(c.OTLPEndpoint), "OTLPEndpoint", "must be an http or https address")
	require(c.DatabaseURL == "" || strings.HasPrefix(c.DatabaseURL, "postgres://") || strings.HasPrefix(c.DatabaseURL, "postgresql://"),
		"DatabaseURL", "must start with postgres://")
	require(c.SecretKey != "" || c.DatabaseURL == "", "SecretKey", "is required with PostgreSQL, and the same on every instance")
	require(c.SecretKey == "" || len(c.SecretKey) >= MinSecretKey, "SecretKey", "must have at least 32 characters")
	require(c.HeartbeatURL == "" || isWebAddress(c.HeartbeatURL), "HeartbeatURL", "must be an http or https address")
	require(c.HeartbeatInterval >= time.Second, "HeartbeatInterval", "must be at least 1s")
	require(c.OIDC.Issuer == "" || isWebAddress(c.OIDC.Issuer), "Issuer", "must be an http or https address")
	require(c.OIDC.Issuer == "" || c.OIDC.ClientID != "", "ClientID", "is required for single sign-on")
	require(c.Workers > 0, "Workers", "must be above zero")
	require(c.LogFormat == "text" || c.LogFormat == "json", "LogFormat", "must be text or json")

	s := c.Scheduler
	for f, v := range reflect.ValueOf(s).Fields() {
		switch {
		case !v.CanInt():
		case f.Tag.Get("zero") == "allowed":
			require(v.Int() >= 0, f.Name, "must not be negative")
		default:
			require(v.Int() > 0, f.Name, "must be above zero")
		}
	}
	require(s.ExecutorInterval <= 0 || s.ExecutorInterval >= time.Millisecond, "ExecutorInterval", "must be at least 1ms")
	require(s.JitterRatio >= 0 && s.JitterRatio < 1, "JitterRatio", "must be at least 0 and below 1")
	require(s.IntervalAnchor == "CLOCK" || s.IntervalAnchor == "ACTIVATION", "IntervalAnchor", "must be clock or activation")
	return errors.Join(errs...)
}

func isWebAddress(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Warnings lists settings that are valid, but probably not what was meant.
func (c *Config) Warnings() []string {
	var warnings []string
	s := c.Scheduler
	if s.FailedRetention < s.Retention {
		warnings = append(warnings, settingName("FailedRetention")+" is shorter than "+settingName("Retention")+": failures will be forgotten before successes")
	}
	if s.MaterializationWindow < s.MaterializationInterval+20*time.Second {
		warnings = append(warnings, settingName("MaterializationWindow")+" is less than 20s above "+settingName("MaterializationInterval")+": ticks can be late while the leader changes")
	}
	return warnings
}

// UseAddress records the address that the server listens on, and derives PublicURL from it when unset.
func (c *Config) UseAddress(address string) {
	c.Listen = address
	if c.PublicURL != "" {
		return
	}
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	c.PublicURL = "http://" + net.JoinHostPort(host, port)
}
