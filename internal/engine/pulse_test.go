package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAPulseFromBeforeAClockStepIsStale(t *testing.T) {
	wall := time.Now().Round(0)
	assert.True(t, (&pulse{at: wall}).fresh())
	assert.False(t, (&pulse{at: wall.Add(-time.Hour)}).fresh(), "the clock went forward")
	assert.False(t, (&pulse{at: wall.Add(time.Hour)}).fresh(), "the clock went back")
}
