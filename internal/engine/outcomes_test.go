package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestUnstoredOutcomesHoldUpTheWorkersAtTheirBound(t *testing.T) {
	ls, now := newLanes(100), time.Now()
	for second := range 1000 {
		offer(&ls, "ada", "host", second)
	}
	var o outcomes
	for picked := ls.pick(100); len(picked) > 0; picked = ls.pick(100) {
		assert.Equal(t, len(o.tickets) > spareOutcomes, len(o.tickets) > 0 && o.ripe(now, &ls))
		o.add(picked, now, &ls)
	}
	assert.Len(t, o.take(&ls), spareOutcomes+90)
	assert.Zero(t, ls.running)
}
