//go:build unix

package chaos

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
	"belfry/test/cluster"
)

// killable starts a real process, and returns it with its admin's client.
func killable(t *testing.T, at db.Location, settings ...string) (*cluster.Instance, *apptest.Server) {
	installation, err := cluster.Install(*binary, at,
		append([]string{"BELFRY_ALLOW_PRIVATE_TARGETS=true", "BELFRY_SCHEDULER_LEASE_DURATION=3s", "BELFRY_SCHEDULER_REAPER_INTERVAL=200ms"}, settings...)...)
	require.NoError(t, err)
	instance, err := installation.Serve()
	require.NoError(t, err)
	t.Cleanup(instance.Kill)
	return instance, &apptest.Server{Client: &apptest.Client{T: t, URL: instance.URL, Token: instance.Token}}
}

func TestAKilledAgentGoesOnFromItsLastStep(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		instance, s := killable(t, at)
		page := apptest.NewReceiver(t, nil)
		fetch := llmtest.Call("fetch_page", `{"url":"`+page.URL+`"}`)
		model := llmtest.Script(t, fetch, fetch, llmtest.Reply{Text: "Half", Hold: make(chan struct{})}, llmtest.Say("Whole"))
		id := s.RunNow(s.CreateSchedule(apptest.V{"prompt": "Look", "target": apptest.V{"agentId": s.CreateAgent(s.CreateModel(model), apptest.V{"webFetch": true})}}))
		s.Until("the third step is under way", func() bool { return len(model.Requests()) == 3 })
		instance.Kill()
		require.NoError(t, instance.Start())
		r := s.AwaitRun(id, "COMPLETED")
		assert.Equal(t, "Whole", r.Get("result").Str)
		assert.EqualValues(t, 2, r.Get("attempts").Int())
		assert.Len(t, model.Requests(), 4)
		assert.Len(t, page.Calls(), 2)
	})
}

func TestADeathThatCanBeSeenDoesNotWaitForTheLease(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		instance, s := killable(t, at, "BELFRY_SCHEDULER_LEASE_DURATION=10m") // far longer than the test waits
		receiver := apptest.NewReceiver(t, func(n int, _ http.ResponseWriter, r *http.Request) {
			if n == 1 {
				<-r.Context().Done()
			}
		})
		id := s.RunNow(s.CreateSchedule(apptest.V{"target": receiver.Target()}))
		s.Until("the first attempt calls", func() bool { return len(receiver.Calls()) == 1 })
		instance.Kill()
		require.NoError(t, instance.Start())
		assert.EqualValues(t, 2, s.AwaitRun(id, "COMPLETED").Get("attempts").Int())
	})
}

func TestARunThatKeepsKillingItsProcessEnds(t *testing.T) {
	t.Parallel()
	instance, s := killable(t, dbtest.SQLite(t))
	receiver := apptest.NewReceiver(t, func(_ int, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	scheduleID := s.CreateSchedule(apptest.V{"target": receiver.Target()})
	id := s.RunNow(scheduleID)
	for attempt := 1; attempt <= 5; attempt++ {
		s.Until("the next attempt calls", func() bool { return len(receiver.Calls()) >= attempt })
		instance.Kill()
		require.NoError(t, instance.Start())
	}
	assert.Equal(t, "attempts_exhausted", s.AwaitRun(id, "FAILED").Get("reason.code").Str)
	assert.Len(t, receiver.Calls(), 5)
	assert.Len(t, s.History(scheduleID), 1)
}

func TestRunsBesideOneThatKillsItsProcessAreNotChargedItsDeaths(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		instance, s := killable(t, at)
		guilty := apptest.NewReceiver(t, func(_ int, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		// The first two calls of an innocent run last until the death. A later one takes longer than the guilty run needs to kill.
		slow := func(n int, _ http.ResponseWriter, r *http.Request) {
			length := time.Second
			if n <= 2 {
				length = time.Hour
			}
			select {
			case <-time.After(length):
			case <-r.Context().Done():
			}
		}
		innocent := map[string]*apptest.Receiver{}
		for range 3 {
			receiver := apptest.NewReceiver(t, slow)
			innocent[s.RunNow(s.CreateSchedule(apptest.V{"target": receiver.Target()}))] = receiver
		}
		guiltyID := s.RunNow(s.CreateSchedule(apptest.V{"target": guilty.Target()}))
		for death := 1; death <= 5; death++ {
			s.Until("the guilty run calls", func() bool { return len(guilty.Calls()) >= death })
			for _, receiver := range innocent {
				s.Until("an innocent run calls beside it", func() bool { return len(receiver.Calls()) >= min(death, 2) })
			}
			time.Sleep(200 * time.Millisecond)
			instance.Kill()
			require.NoError(t, instance.Start())
		}
		reason := s.AwaitRun(guiltyID, "FAILED").Get("reason")
		assert.Equal(t, "attempts_exhausted", reason.Get("code").Str)
		assert.Contains(t, reason.Get("message").Str, "kept apart")
		for id, receiver := range innocent {
			s.AwaitRun(id, "COMPLETED")
			assert.Len(t, receiver.Calls(), 3)
		}
	})
}
