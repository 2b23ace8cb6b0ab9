package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADurationMayBeANumberOfSeconds(t *testing.T) {
	c, err := Load([]string{"BELFRY_SCHEDULER_LEASE_DURATION=90", "BELFRY_SCHEDULER_REAPER_INTERVAL=1m30s", "BELFRY_SCHEDULER_FAILED_RETENTION=1h"})
	require.NoError(t, err)
	assert.Equal(t, 90*time.Second, c.Scheduler.LeaseDuration)
	assert.Equal(t, 90*time.Second, c.Scheduler.ReaperInterval)
	assert.Contains(t, strings.Join(c.Warnings(), "\n"), "FAILED_RETENTION")
}

func TestABadValueNamesItsSetting(t *testing.T) {
	for _, setting := range []string{
		"LISTEN=8080", "WORKERS=0", "WORKERS=many", "SECRET_KEY=short", "PUBLIC_URL=belfry.example.com", "LOG_FORMAT=xml", "OTLP_ENDPOINT=collector",
		"SCHEDULER_LEASE_DURATION=soon", "SCHEDULER_REAPER_INTERVAL=0", "SCHEDULER_JITTER_RATIO=1", "SCHEDULER_INTERVAL_ANCHOR=moon", "SCHEDULER_MAX_ATTEMPTS=-1",
	} {
		_, err := Load([]string{prefix + setting})
		name, _, _ := strings.Cut(setting, "=")
		assert.ErrorContains(t, err, prefix+name, setting)
	}
	_, err := Load([]string{"BELFRY_DATABASE_URL=postgres://belfry@127.0.0.1/belfry"})
	assert.ErrorContains(t, err, "BELFRY_SECRET_KEY")
}

func TestTheManualNamesEverySetting(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/settings.md")
	require.NoError(t, err)
	for _, group := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[Scheduler]()} {
		for field := range group.Fields() {
			// A row may go on with the endings of its first name: `REAPER_INTERVAL`, `_TIMEOUT`.
			if first, rest, _ := strings.Cut(field.Tag.Get("env"), "_"); first != "" {
				assert.Regexp(t, "`"+first+"(.*`)?_?"+rest+"`", string(page))
			}
		}
	}
}
