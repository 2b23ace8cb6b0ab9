package schedule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/trigger"
)

func TestTriesDoubleTheirDistanceUpToAnHourOrAWeek(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for expression, hours := range map[string][]float64{
		"*/15 * * * *": {0.25, 0.5, 1, 1, 1},
		"0 * * * *":    {1, 1, 1, 1, 1},
		"0 0 * * *":    {24, 48, 96, 168, 168},
		"0 0 1 * *":    {744, 744, 744, 744, 744},
	} {
		ticks, err := trigger.Compile(trigger.Spec{Kind: trigger.Cron, Expression: expression}, trigger.Bounds{})
		require.NoError(t, err)
		for i, failedTries := range []int{0, 1, 2, 3, 1000} {
			try, _ := nextTry(ticks, now, failedTries)
			assert.Equal(t, hours[i], try.Sub(now).Hours(), "%s after %d tries", expression, failedTries)
		}
	}
	assert.Equal(t, 20*time.Second, eventDelay(5*time.Second, 2))
	assert.Equal(t, time.Hour, eventDelay(5*time.Second, 1000))
	assert.Equal(t, 24*time.Hour, eventDelay(24*time.Hour, 1000))
}
