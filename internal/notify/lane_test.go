package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBacklogComesBackWithinItsAge(t *testing.T) {
	l := newLane(1)
	l.pace = linger
	longest := func() (wait time.Duration) {
		for range 1000 {
			wait = max(wait, l.turnAway())
		}
		return wait
	}
	assert.Less(t, longest(), maxComeback/2, "after a short stall")

	l.backlogFrom = time.Now().Add(-time.Hour)
	assert.Greater(t, longest(), maxComeback/2, "an old backlog is woken seldom")
	assert.LessOrEqual(t, longest(), maxComeback+linger)

	l.pauseFor(time.Hour)
	assert.Greater(t, l.turnAway(), 59*time.Minute)
}
