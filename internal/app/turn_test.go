package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
)

func TestEventsQueueInOrderAndOutlastAPause(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		for name, trigger := range map[string]obj{"event": onEvent("paid"), "timed": {"once": "2100-01-01T00:00:00Z"}} {
			receiver, release := holding(t)
			id := s.CreateSchedule(obj{"trigger": trigger, "target": obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "body": "{{event.n}}"}}}})
			address := s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": id}).Get("createInboundHook.url").Str
			for n := range 8 {
				(&apptest.Client{T: t}).Request(http.MethodPost, address, fmt.Appendf(nil, `{"n":%d}`, n), "Content-Type", "application/json")
				s.Until("the first is under way", func() bool { return len(receiver.Calls()) > 0 })
				time.Sleep(60 * time.Millisecond) // the later ones come after the grace of SKIP
			}
			byID(s.Client, "pauseSchedule", id)
			close(release)
			awaitHistory(s, id, 1, "COMPLETED")
			assert.Len(t, s.History(id, "PENDING"), 7, name)
			byID(s.Client, "resumeSchedule", id)
			awaitHistory(s, id, 8, "COMPLETED")
			for n, call := range receiver.Calls() {
				assert.Equal(t, fmt.Sprint(n), call.Body, name)
			}
		}
	})
}

func TestALiveTickGoesBeforeABackfill(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, release := holding(t)
		tick := time.Now().Add(4 * time.Second).UTC().Truncate(time.Second)
		id := s.CreateSchedule(obj{"trigger": obj{"cron": obj{"expression": tick.Format("5 4 15 * * *")}}, "target": receiver.Target()})
		s.Do(`mutation($id: ID!, $from: Time!, $to: Time!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: 3) }`,
			obj{"id": id, "from": tick.AddDate(0, 0, -3), "to": tick.AddDate(0, 0, -1)})
		s.Until("the tick is judged", func() bool { return s.History(id)[3].Get("reason.code").Str != "" })
		close(release)
		awaitHistory(s, id, 4, "COMPLETED")
		assert.Equal(t, tick.Format(time.RFC3339), receiver.Calls()[1].Header.Get("Belfry-Scheduled-At"))
	})
}

func TestPausingWithdrawsACatchUpAsOneMissedRow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, release := holding(t)
		first := time.Now().Add(-270 * time.Minute).Truncate(time.Second)
		id := s.CreateSchedule(obj{"trigger": obj{"interval": obj{"every": 3600_000, "anchor": "ACTIVATION"}}, "target": receiver.Target(), "policy": obj{"catchUp": "ALL"}})
		s.Stop()
		d := dbtest.Open(t, s.DB.Location)
		execSQL(t, d, "UPDATE schedules SET activated_at = $1, next_tick_at = $2 WHERE source = 'USER'", first.Add(-time.Hour), first)
		execSQL(t, d, "UPDATE instances SET seen_at = $1", first.Add(-time.Minute))
		execSQL(t, d, `DELETE FROM settings WHERE "key" = 'outages'`)
		s = s.Restart()
		awaitHistory(s, id, 1, "RUNNING")
		byID(s.Client, "pauseSchedule", id)
		close(release)
		awaitHistory(s, id, 1, "COMPLETED")
		runs := s.History(id)
		require.Len(t, runs, 2)
		assert.Equal(t, "MISSED", runs[1].Get("status").Str)
		assert.EqualValues(t, 4, runs[1].Get("missedCount").Int())
	})
}

func TestAHostThatHangsLeavesWorkersForTheOwnersOtherHosts(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	hanging, _ := holding(t)
	stuck := s.CreateSchedule(obj{"target": hanging.Target(), "policy": obj{"overlap": "ALLOW"}})
	for range 110 {
		s.RunNow(stuck)
	}
	s.Until("it has all the workers that it can get", func() bool { return len(hanging.Calls()) >= 90 })
	s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()})), "COMPLETED")
	assert.Len(t, hanging.Calls(), 90)
}

func TestOneOwnersTicksAreBounded(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		input := obj{"name": "Fast", "trigger": eachSecond, "target": apptest.NewReceiver(t, nil).Target(), "startAt": "2100-01-01T00:00:00Z"}
		const create = `mutation($inputs: [CreateScheduleInput!]!) { createSchedules(inputs: $inputs) { id } }`
		refusal := s.Refused(create, obj{"inputs": []obj{input, input, input}})
		assert.Equal(t, "LIMIT_EXCEEDED", refusal.Code)
		assert.Contains(t, refusal.Message, "180 times a minute")
		paused := s.Do(create, obj{"inputs": []obj{input, input}}).Get("createSchedules.0.id").Str
		byID(s.Client, "pauseSchedule", paused)
		s.CreateSchedule(input)
		assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(`mutation($id: ID!) { resumeSchedule(id: $id) { id } }`, obj{"id": paused}).Code)
		daily := s.CreateSchedule(obj{"trigger": obj{"cron": obj{"expression": "0 9 * * *"}}, "target": input["target"]})
		assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(`mutation($id: ID!) { updateSchedule(id: $id, input: {trigger: {interval: {every: 1000}}}) { id } }`, obj{"id": daily}).Code)
		// One that runs once adds nothing to the rate.
		s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target(), "trigger": obj{"interval": obj{"every": 1000}}, "startAt": "2099-01-01T00:00:00Z", "maxRuns": 1})
	}, "BELFRY_SCHEDULER_MAX_TICKS_PER_MINUTE=120")
}

func TestALongHistoryIsDeletedInBatches(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := s.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()})
		execSQL(t, s.DB, `INSERT INTO runs (id, slot, schedule_id, status, created_at, scheduled_at, finished_at)
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
			SELECT 'run_' || i, 'run_' || i, s.id, 'COMPLETED', s.created_at, s.created_at, s.created_at FROM n, schedules s WHERE s.id = $1`, id)
		deleted := make(chan error, 1)
		go func() { deleted <- s.Schedules.Delete(s.As(s.Client), id) }()
		counts := map[int]bool{}
		for left := 1; left > 0; counts[left] = true {
			require.NoError(t, s.DB.QueryRow(t.Context(), "SELECT count(*) FROM runs WHERE schedule_id = $1", id).Scan(&left))
		}
		require.NoError(t, <-deleted)
		assert.Greater(t, len(counts), 2, "others saw it half done")
		assert.False(t, scheduleField(s.Client, id, "id").IsObject())
	})
}

func TestANewAgentScheduleAsksBeforeItActs(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	agent := obj{"agentId": s.CreateAgent(s.CreateModel(llmtest.Script(t)))}
	autonomy := func(id string) string { return scheduleField(s.Client, id, "autonomy").Get("autonomy").Str }
	assert.Equal(t, "ASK", autonomy(s.CreateSchedule(obj{"target": agent})))
	full := s.CreateSchedule(obj{"target": agent, "autonomy": "FULL"})
	editSchedule(s.Client, full, obj{"target": agent, "prompt": "Look"})
	assert.Equal(t, "FULL", autonomy(full))
}
