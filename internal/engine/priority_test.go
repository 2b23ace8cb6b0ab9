package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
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
		p.burst.Store(true)
		assert.Equal(t, yieldLimit, waited())
	})
}
