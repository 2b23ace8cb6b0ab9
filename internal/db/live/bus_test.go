package live

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASubscriberWaitsForItsOwnChangesAndGetsEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus Bus
		sub := bus.Subscribe(t.Context(), TopicRun, "sch_1")
		var got []Change
		go func() { got, _ = sub.Next(t.Context()) }()
		bus.Publish(Change{Topic: TopicRun, ID: "other", Parent: "sch_2"}, Change{Topic: TopicSchedule, ID: "sch_1"})
		synctest.Wait()
		assert.Empty(t, got)

		mine := Change{Topic: TopicRun, ID: "run_1", Parent: "sch_1"}
		bus.Publish(mine, mine)
		synctest.Wait()
		assert.Equal(t, []Change{mine}, got)
	})
}

func TestASlowSubscriberIsToldOfItsLossAndGoesOn(t *testing.T) {
	var bus Bus
	sub := bus.Subscribe(t.Context(), TopicRun, "")
	for range ringSize + 1 {
		bus.Publish(Change{Topic: TopicRun, ID: "run_1"})
	}
	_, err := sub.Next(t.Context())
	require.ErrorIs(t, err, ErrLost)

	next := Change{Topic: TopicRun, ID: "run_2"}
	bus.Publish(next)
	got, err := sub.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Change{next}, got)
}
