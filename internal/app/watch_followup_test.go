package app_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestNewsIsNeitherLostNorToldTwiceWhenItsFollowUpFails(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source, set := changing(t, "application/json")
		model := llmtest.Script(t, llmtest.Refuse(400, "no"), llmtest.Say("Digest."))
		watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "then": obj{"modelId": s.CreateModel(model)}}
		id := s.CreateSchedule(watching(watch, obj{"prompt": "Sum up {{news}}"}))
		known := strings.Join(lo.Times(2000, func(i int) string { return fmt.Sprintf(`{"id":%d}`, i) }), ",")
		set("[" + known + "]")
		assert.Empty(t, news(s.Client, id))
		assert.Empty(t, model.Requests())

		set(`[{"id":"fleeting"},` + known + `]`)
		failed := s.RunNow(id)
		s.AwaitRun(failed, "FAILED")
		set("[" + known + "]")
		again := s.Do(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": failed}).Get("restartRun.id").Str
		assert.Equal(t, "Digest.", s.AwaitRun(again, "COMPLETED").Get("result").Str)
		assert.Contains(t, model.Requests()[1].Last().Text, "fleeting")
		assert.Empty(t, news(s.Client, id))
		assert.Len(t, model.Requests(), 2)
		for _, step := range s.DB.Read.Step.Query().AllX(s.System()) {
			assert.Less(t, len(step.Output), 4000, "a run stores its news, and not all that the watch has seen")
		}
	})
}

func TestAnAlarmDoesNotDependOnItsFollowUp(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source, set := changing(t, "application/json")
		slack, notification := chatChannel(s, "slack")
		model := llmtest.Script(t, llmtest.Refuse(400, "no"), llmtest.Say("It is the new shoes."))
		watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "condition": "body.refunds > 20"}
		telling := obj{"prompt": "Explain", "notifications": []obj{notification}}
		id := s.CreateSchedule(watching(lo.Assign(watch, obj{"then": obj{"modelId": s.CreateModel(model)}}), telling))
		set(`{"refunds":23}`)
		raised := s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.Equal(t, "**Alarm:** Refunds is 23, above 20", raised.Get("result").Str)
		assert.Equal(t, "follow_up_failed", raised.Get("reason.code").Str)
		assert.True(t, scheduleField(s.Client, id, "alarm").Get("alarm").Bool())
		assert.Empty(t, news(s.Client, id))
		set(`{"refunds":1}`)
		assert.Contains(t, news(s.Client, id), "Recovered")
		set(`{"refunds":24}`)
		assert.Equal(t, "It is the new shoes.", news(s.Client, id))
		s.Until("each was told once", func() bool { return len(slack.Accepted()) == 3 })

		asking := createNamed(s.Client, "Flow", obj{"name": "Ask", "steps": []obj{{"key": "ask", "action": obj{"approval": obj{"message": "Refund them?"}}}}})
		waiting := s.CreateSchedule(watching(lo.Assign(watch, obj{"then": obj{"flowId": asking}}), telling))
		parked := s.RunNow(waiting)
		s.AwaitRun(parked, "WAITING")
		s.Until("the alarm goes ahead", func() bool { return len(slack.Accepted()) == 4 })
		assert.Contains(t, fmt.Sprint(slack.Accepted()[3]), "Refunds is 24, above 20")
		s.Do(`mutation($id: ID!) { cancelRun(id: $id) { id } }`, obj{"id": parked})
		assert.Empty(t, news(s.Client, waiting))
	})
}
