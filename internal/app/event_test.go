package app_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func onEvent(name string) obj { return obj{"event": obj{"name": name}} }

func TestEventsAndHooksStartSchedulesWithTheirPayload(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		id := s.CreateSchedule(obj{"trigger": onEvent("order.paid"), "target": obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "body": "Order {{event.id}}"}}}})
		const publish = `mutation { publishEvent(name: "order.paid", payload: {id: 7}, key: "once") { id } }`
		assert.Empty(t, s.User("Stranger").Do(publish).Get("publishEvent").Array())
		runID := s.Do(publish).Get("publishEvent.0.id").Str
		assert.Equal(t, "EVENT", s.AwaitRun(runID, "COMPLETED").Get("triggeredBy").Str)
		assert.Equal(t, runID, s.Do(publish).Get("publishEvent.0.id").Str)

		address := s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": id}).Get("createInboundHook.url").Str
		anyone := &apptest.Client{T: t}
		refused, _ := anyone.Request(http.MethodPost, address+"x", []byte(`{"id":9}`))
		assert.GreaterOrEqual(t, refused.StatusCode, http.StatusUnauthorized)
		anyone.Request(http.MethodPost, address, []byte(`{"id":8}`), "Content-Type", "application/json")
		awaitHistory(s, id, 2, "COMPLETED")
		assert.Equal(t, []string{"Order 7", "Order 8"}, []string{receiver.Calls()[0].Body, receiver.Calls()[1].Body})
		assert.Len(t, s.History(id), 2)
	})
}

func TestSchedulesFollowEachOtherAndALoopIsCut(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		first := s.CreateSchedule(obj{"target": receiver.Target()})
		second := s.CreateSchedule(obj{"target": receiver.Target(), "trigger": onEvent("run.completed:" + first)})
		editSchedule(s.Client, first, obj{"trigger": onEvent("run.completed:" + second)})
		s.RunNow(first)
		awaitHistory(s, second, 1, "COMPLETED")
		assert.Empty(t, s.History(first, "PENDING", "RUNNING"))
		assert.Len(t, receiver.Calls(), 2)
	})
}

const publishWithKey = `mutation($key: String, $payload: JSON) { publishEvent(name: "paid", key: $key, payload: $payload) { id schedule { id } } }`

func hookOf(c *apptest.Client, scheduleID string) func(body string) int {
	address := c.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": scheduleID}).Get("createInboundHook.url").Str
	return func(body string) int {
		response, _ := (&apptest.Client{T: c.T}).Request(http.MethodPost, address, []byte(body), "Content-Type", "application/json")
		return response.StatusCode
	}
}

func TestAKeyIsSpentOnlyByARunThatWasMade(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		input := obj{"trigger": onEvent("paid"), "target": apptest.NewReceiver(t, nil).Target(), "paused": true}
		ids := []string{s.CreateSchedule(input), s.CreateSchedule(input)}
		publish := func() int { return len(s.Do(publishWithKey, obj{"key": "7"}).Get("publishEvent").Array()) }
		assert.Zero(t, publish())
		for i, id := range ids {
			byID(s.Client, "resumeSchedule", id)
			assert.Equal(t, i+1, publish())
		}
		input["paused"] = false
		s.CreateSchedule(input)
		assert.Equal(t, 2, publish())
	})
}

func TestAFullQueueAndDeepJSONAreRefused(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, _ := holding(t)
		id := s.CreateSchedule(obj{"trigger": onEvent("paid"), "target": receiver.Target()})
		call := hookOf(s.Client, id)
		assert.Equal(t, http.StatusRequestEntityTooLarge, call(strings.Repeat("[", 9999)+strings.Repeat("]", 9999)))
		for range 2 {
			assert.Equal(t, http.StatusAccepted, call("{}"))
			awaitHistory(s, id, 1, "RUNNING")
		}
		execSQL(t, s.DB, "UPDATE runs SET event_size = $1", 32<<20)
		assert.Equal(t, http.StatusTooManyRequests, call("{}"))
		assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(publishWithKey, obj{"payload": obj{"n": 1}}).Code)
		assert.Len(t, s.History(id), 2)
	})
}

func TestAFollowerHasTheDatesOfTheTickThatBeganItsChain(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		target := obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "body": "On {{date}}"}}}
		first := s.CreateSchedule(obj{"trigger": obj{"cron": obj{"expression": "0 9 20 12 *"}}, "target": target})
		second := s.CreateSchedule(obj{"trigger": onEvent("run.completed:" + first), "target": target})
		third := s.CreateSchedule(obj{"trigger": onEvent("run.completed:" + second), "target": target})
		s.Do(`mutation($id: ID!) { backfill(scheduleId: $id, from: "2025-12-20T00:00:00Z", to: "2025-12-21T00:00:00Z", confirmCount: 1) }`, obj{"id": first})
		awaitHistory(s, third, 1, "COMPLETED")
		for _, call := range receiver.Calls() {
			assert.Equal(t, "On 2025-12-20", call.Body)
		}
	})
}

func TestAWebhookEndsWithItsMakersRight(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		id := ada.CreateSchedule(obj{"prompt": "Hi", "target": obj{"modelId": s.CreateModel(llmtest.Script(t, llmtest.Say("Hi")))}})
		shareWith(ada, id, grantTo(bo, "WRITE"))
		call := hookOf(bo, id)
		assert.Equal(t, http.StatusAccepted, call("{}"))
		shareWith(ada, id, grantTo(bo, "READ"))
		assert.Equal(t, http.StatusNotFound, call("{}"))
		call = hookOf(ada, id)
		transfer(s, ada, bo)
		assert.Equal(t, http.StatusNotFound, call("{}"))
	})
}
