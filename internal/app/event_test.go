package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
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
