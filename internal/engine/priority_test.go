package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"
)

func TestBackgroundWritesYieldToTicksButAreNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p priority
		waited := func() time.Duration {
			began := time.Now()
			p.yield(t.Context())
			return time.Since(began)
		}
		assert.Zero(t, waited())
		p.nextDue.Store(time.Now().Add(2 * clearance).UnixNano())
		assert.Zero(t, waited())
		p.nextDue.Store(time.Now().Add(clearance / 2).UnixNano())
		assert.Equal(t, yieldLimit, waited())
		p.nextDue.Store(0)
		p.setBurst(true)
		assert.Equal(t, yieldLimit, waited())
	})
}

func TestAFinishedJobWaitsOutABurstUpToALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := priority{jobs: rate.NewLimiter(jobsPerSecond, 1)}
		p.setBurst(true)
		released := make(chan struct{}, 1)
		go func() { p.awaitBurstEnd(); released <- struct{}{} }()
		for _, want := range []int{0, 1} {
			time.Sleep(burstLimit * 2 / 3)
			p.setBurst(true)
			synctest.Wait()
			assert.Len(t, released, want)
		}
	})
}
