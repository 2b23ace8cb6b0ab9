package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
)

func offer(ls *lanes, owner, destination string, second int) *ticket {
	due := time.Unix(int64(second), 0)
	t := &ticket{run: &ent.Run{DueAt: &due}, schedule: &ent.Schedule{OwnerID: owner}, destination: destination}
	ls.hold(t)
	ls.enqueue(t, due)
	return t
}

func TestLanesKeepOrderLoseNothingAndIdleOnlyTheirReserve(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		ls := newLanes(1 + random.IntN(60))
		var running []*ticket
		queues := map[*lane][]*ticket{}
		for step := 0; step < 400 || ls.held > 0; step++ {
			require.Less(t, step, 10_000, "seed %d: some tickets never start", seed)
			if step < 400 && random.IntN(3) > 0 {
				offered := offer(&ls, fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(4)), step)
				queues[offered.lane] = append(queues[offered.lane], offered)
			} else if len(running) > 0 {
				i := random.IntN(len(running))
				ls.release(running[i])
				running = slices.Delete(running, i, i+1)
			}
			for _, picked := range ls.pick(1000) {
				require.Same(t, queues[picked.lane][0], picked, "seed %d", seed)
				queues[picked.lane], running = queues[picked.lane][1:], append(running, picked)
			}
			require.LessOrEqual(t, len(running), ls.workers, "seed %d", seed)
			require.Equal(t, []int{len(running), len(running) + ls.waiting}, []int{ls.running, ls.held}, "seed %d", seed)
			require.True(t, ls.waiting == 0 || ls.workers-len(running) <= ls.workers/10, "seed %d: runs wait beside free workers", seed)
		}
		assert.Empty(t, ls.owners, "seed %d", seed)
	}
}

func TestAFullLaneLeavesWorkersForAnotherDestinationAndAnotherOwner(t *testing.T) {
	ls := newLanes(100)
	for second := range 500 {
		offer(&ls, "ada", "hangs", second)
	}
	assert.Len(t, ls.pick(500), 90)
	for second := range 500 {
		offer(&ls, "ada", fmt.Sprint("host", second), second)
	}
	assert.Len(t, ls.pick(500), 5)
	bos := offer(&ls, "bo", "hangs", 999)
	assert.Equal(t, []*ticket{bos}, ls.pick(500))
}
