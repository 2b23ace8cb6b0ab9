package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAHeartbeatFromBeforeAClockStepIsStale(t *testing.T) {
	wall := time.Now().Round(0)
	assert.True(t, (&heartbeat{at: wall}).fresh())
	assert.False(t, (&heartbeat{at: wall.Add(-time.Hour)}).fresh(), "the clock went forward")
	assert.False(t, (&heartbeat{at: wall.Add(time.Hour)}).fresh(), "the clock went back")
}
