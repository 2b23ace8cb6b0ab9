package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/internal/target"
)

func TestBelfrysOwnFailureIsNoRetryOfTheSchedules(t *testing.T) {
	after := func(code string, attempts, maxRetries int) *retry {
		claimed := &ticket{run: &ent.Run{Attempts: attempts}, schedule: &ent.Schedule{MaxRetries: maxRetries}}
		return new(Engine).failed(claimed, &target.Failure{Code: code, Transient: true}).retry
	}
	assert.True(t, after(target.DatabaseUnavailable, 1, 0).own)
	assert.True(t, after(target.DatabaseUnavailable, 1, 2).own)
	assert.Nil(t, after(target.DatabaseUnavailable, maxDeaths, 0))
	assert.Nil(t, after("http_status", 1, 0))
	assert.False(t, after("http_status", 1, 2).own)
}
