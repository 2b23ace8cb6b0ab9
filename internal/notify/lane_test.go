package notify

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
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

func TestALaneKeepsThoseWhomOnlyTheDatabaseHoldsUp(t *testing.T) {
	for name, c := range map[string]struct {
		atDestination, inDatabase time.Duration
		allServed                 bool
	}{"a busy database": {time.Millisecond, 400 * time.Millisecond, true}, "a slow destination": {400 * time.Millisecond, 0, false}, "one that hangs": {time.Minute, 0, false}} {
		synctest.Test(t, func(t *testing.T) {
			const deliveries = 1000
			l := newLane(10)
			var served atomic.Int64
			var done sync.WaitGroup
			for range deliveries {
				done.Go(func() {
					began := time.Now()
					leave, wait := l.enter(t.Context())
					if leave == nil {
						assert.Positive(t, wait, name)
						assert.LessOrEqual(t, time.Since(began), 3*linger, name)
						return
					}
					time.Sleep(c.atDestination + c.inDatabase)
					l.measure(c.atDestination)
					served.Add(1)
					leave()
				})
			}
			done.Wait()
			assert.Equal(t, c.allServed, served.Load() == deliveries, name)
		})
	}
}
