package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/internal/target"
)

func TestOnlyBelfrysOwnFailureIsRetriedPastTheSchedulesLimit(t *testing.T) {
	retried := func(code string, retries int) bool {
		claimed := &ticket{run: &ent.Run{Retries: retries}, schedule: &ent.Schedule{MaxRetries: 0}}
		return new(Engine).failed(claimed, &target.Failure{Code: code, Transient: true}).retry != nil
	}
	assert.True(t, retried(target.DatabaseUnavailable, 0))
	assert.False(t, retried(target.DatabaseUnavailable, ownRetries))
	assert.False(t, retried("http_status", 0))
}
