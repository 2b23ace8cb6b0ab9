package app_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

// mendable answers 500 until it is mended.
func mendable(t *testing.T) (*apptest.Receiver, *atomic.Bool) {
	mended := &atomic.Bool{}
	return apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}), mended
}

func awaitState(c *apptest.Client, id, state string) {
	c.T.Helper()
	c.Until("the schedule is "+state, func() bool { return scheduleField(c, id, "state").Get("state").Str == state })
}

func TestADeadLetterTriesAtDoublingDistancesAndResumes(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, mended := mendable(t)
		id := s.CreateSchedule(obj{"trigger": eachSecond, "target": receiver.Target(), "policy": obj{"deadLetterAfter": 1}})
		stays := s.CreateSchedule(obj{"trigger": eachSecond, "target": receiver.Target(), "policy": obj{"deadLetterAfter": 1, "autoResume": false}})
		failed := awaitHistory(s, id, 3, "FAILED")
		assert.EqualValues(t, 2, s.Do(`{ health { deadLetter } }`).Get("health.deadLetter").Int())
		mended.Store(true)
		awaitState(s.Client, id, "ACTIVE")
		completed := awaitHistory(s, id, 2, "COMPLETED")[0]
		assert.GreaterOrEqual(t, completed.Get("scheduledAt").Time().Sub(failed[2].Get("scheduledAt").Time()), 4*time.Second)

		next := failed[0].Get("scheduledAt").Time()
		for _, r := range s.History(id) {
			if next.Before(completed.Get("scheduledAt").Time()) {
				require.Equal(t, next, r.Get("scheduledAt").Time(), "every tick is accounted for")
				next = next.Add(time.Duration(max(1, r.Get("missedCount").Int())) * time.Second)
			}
		}
		assert.JSONEq(t, `{"state":"DEAD_LETTER","nextTryAt":null,"runCount":1}`, scheduleField(s.Client, stays, "state nextTryAt runCount").Raw)
	})
}

func TestADeadLetterKeepsItsEventsAndTriesTheOldest(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, mended := mendable(t)
		id := s.CreateSchedule(obj{
			"trigger": onEvent("paid"), "policy": obj{"deadLetterAfter": 1, "retryDelay": 2000},
			"target": obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "body": "{{event.n}}"}}},
		})
		publish := func(n int) {
			s.Do(`mutation($n: JSON) { publishEvent(name: "paid", payload: $n) { id } }`, obj{"n": obj{"n": n}})
		}
		publish(0)
		awaitState(s.Client, id, "DEAD_LETTER")
		mended.Store(true)
		for n := 1; n < 5; n++ {
			publish(n)
		}
		awaitHistory(s, id, 4, "COMPLETED")
		awaitState(s.Client, id, "ACTIVE")
		calls := receiver.Calls()
		for n, call := range calls {
			assert.Equal(t, fmt.Sprint(n), call.Body)
		}
		assert.GreaterOrEqual(t, calls[1].At.Sub(calls[0].At), 2*time.Second)
	})
}

func TestADeadLetterResumesWhenItsOwnerIsEnabled(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.User("Ana")
		setUser := func(input obj) {
			s.Do(`mutation($id: ID!, $input: UpdateUserInput!) { updateUser(id: $id, input: $input) { id } }`, obj{"id": ana.UserID, "input": input})
		}
		setUser(obj{"admin": true})
		id := ana.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target(), "policy": obj{"deadLetterAfter": 1}})
		setUser(obj{"disabled": true})
		assert.Equal(t, "owner_unavailable", s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.code").Str)
		awaitState(s.Client, id, "DEAD_LETTER")
		setUser(obj{"disabled": false})
		awaitState(s.Client, id, "ACTIVE")
		assert.Len(t, s.History(id), 1)
	}, "BELFRY_SCHEDULER_REAPER_INTERVAL=200ms")
}

func TestASchedulesOwnRetriesHoldUnlessTheOperatorBoundsThem(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	id := s.CreateSchedule(obj{"target": receiver.Target(), "policy": obj{"maxRetries": 10, "retryDelay": 0}})
	assert.EqualValues(t, 11, s.AwaitRun(s.RunNow(id), "FAILED").Get("attempts").Int())
	assert.Empty(t, scheduleField(s.Client, id, "warnings").Get("warnings").Array())

	s = s.Restart("BELFRY_SCHEDULER_MAX_ATTEMPTS=3")
	assert.EqualValues(t, 3, s.AwaitRun(s.RunNow(id), "FAILED").Get("attempts").Int())
	assert.Contains(t, scheduleField(s.Client, id, "warnings").Get("warnings.0").Str, "MAX_ATTEMPTS")
}
