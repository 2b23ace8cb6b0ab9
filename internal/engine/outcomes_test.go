package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/ent/schedule"
	"belfry/internal/run"
)

func TestABurstHoldsTheEndsOfHandlersUntilTheyAreNeeded(t *testing.T) {
	of := func(id string, kind schedule.TargetKind) *ticket {
		return &ticket{schedule: &ent.Schedule{ID: id, TargetKind: kind}, outcome: outcome{ending: &run.Ended{}}}
	}
	now, o := time.Now(), outcomes{bySchedule: map[string]int{}}
	a, b, c, model := of("a", schedule.TargetKindHANDLER), of("b", schedule.TargetKindHANDLER), of("c", schedule.TargetKindHANDLER), of("m", schedule.TargetKindMODEL)
	o.add(a, true, now)
	o.add(b, true, now)
	o.add(model, true, now)
	o.add(c, true, now.Add(time.Second))
	assert.Equal(t, []*ticket{model}, o.take([]*ticket{of("other", schedule.TargetKindHANDLER)}, true, false, now))
	assert.Equal(t, []*ticket{b}, o.take([]*ticket{of("b", schedule.TargetKindHANDLER)}, true, false, now), "its next tick is being claimed")
	assert.Equal(t, []*ticket{a}, o.take(nil, true, false, now.Add(holdFor)))
	assert.Equal(t, []*ticket{c}, o.take(nil, false, false, now.Add(holdFor)), "the burst is over")
	assert.Empty(t, o.bySchedule)
}
