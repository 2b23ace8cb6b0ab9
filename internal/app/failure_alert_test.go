package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func alertsOf(c *apptest.Client, kind string) gjson.Result {
	return c.Do(`{ alerts { nodes { kind subject detail occurrences recovered resolvedAt } } }`).Get(`alerts.nodes.#(kind=="` + kind + `")#`)
}

func TestTheFirstFailureIsToldAndOnlyWorkingAgainIsARecovery(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, mended := mendable(t)
		id := s.CreateSchedule(obj{"name": "Daily", "target": receiver.Target()})
		deleted := s.CreateSchedule(obj{"name": "Deleted", "target": receiver.Target()})
		for _, schedule := range []string{id, id, deleted} {
			s.AwaitRun(s.RunNow(schedule), "FAILED")
		}
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": deleted})
		mended.Store(true)
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.Equal(t, `[["Daily",2,true],["Deleted",1,false]]`, alertsOf(s.Client, "RUN_FAILED").Get("#.[subject,occurrences,recovered]").Raw)
	})
}

func TestAPersonsNoIsNoFailureOfTheSchedule(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	flowID := createNamed(s.Client, "Flow", obj{"name": "Ask", "steps": []obj{{"key": "ok", "action": obj{"approval": obj{"message": "Go?"}}}}})
	id := s.CreateSchedule(obj{"target": obj{"flowId": flowID}, "policy": obj{"deadLetterAfter": 1}})
	run := s.RunNow(id)
	decideApproval(s, run, false)
	s.AwaitRun(run, "FAILED")
	assert.JSONEq(t, `{"state":"ACTIVE","failureStreak":0}`, scheduleField(s.Client, id, "state failureStreak").Raw)
	assert.Empty(t, alertsOf(s.Client, "RUN_FAILED").Array())
}

func TestResendDoesNotGoToARemovedAddress(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	hook := apptest.NewReceiver(t, nil)
	id := notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Hi")), obj{"url": hook.URL})
	delivery := awaitDeliveries(s.Client, s.RunNow(id)).Get("0.id").Str
	editSchedule(s.Client, id, obj{"notifications": []obj{}})
	assert.Equal(t, "CONFLICT", s.Refused(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, obj{"id": delivery}).Code)
}
