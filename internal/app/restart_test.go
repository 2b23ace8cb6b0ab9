package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

const restartRun = `mutation($id: ID!) { restartRun(id: $id) { id } }`

func TestARestartKeepsWhatIsUnchangedAndNamesWhatWouldRepeat(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		posts := apptest.NewReceiver(t, nil)
		last, mended := mendable(t)
		steps := func(items, body string) obj {
			return obj{"name": "Send", "steps": []obj{
				{"key": "each", "action": obj{"forEach": obj{"items": items}}},
				{"key": "post", "inside": "each", "action": obj{"http": obj{"method": "POST", "url": posts.URL, "body": body}}},
				{"key": "last", "after": []string{"each"}, "action": obj{"http": obj{"method": "POST", "url": last.URL}}},
			}}
		}
		flowID := createNamed(s.Client, "Flow", steps(`["a", "b"]`, `"{{item}}"`))
		id := s.CreateSchedule(obj{"target": obj{"flowId": flowID}})
		failed := s.AwaitRun(s.RunNow(id), "FAILED").Get("id").Str
		repeats := func() string { return runField(s.Client, failed, "restartRepeats").Get("restartRepeats").Raw }
		update(s.Client, "Flow", flowID, steps(`["a", "b"]`, `"{{item}}!"`))
		assert.Contains(t, repeats(), "post (item 2)")

		update(s.Client, "Flow", flowID, steps(`["c", "b", "a", "a"]`, `"{{item}}"`))
		editSchedule(s.Client, id, obj{"policy": obj{"maxTokensPerRun": 5}})
		assert.Equal(t, `[]`, repeats())
		mended.Store(true)
		again := s.AwaitRun(s.Do(restartRun, obj{"id": failed}).Get("restartRun.id").Str, "COMPLETED").Get("id").Str
		var bodies []string
		for _, call := range posts.Calls()[2:] {
			bodies = append(bodies, call.Body)
		}
		assert.ElementsMatch(t, []string{`"c"`, `"a"`}, bodies)
		assert.Equal(t, again, runField(s.Client, failed, "restartedAs { id }").Get("restartedAs.id").Str)
		assert.Equal(t, "CONFLICT", s.Refused(restartRun, obj{"id": failed}).Code)
	})
}

func TestARestartRetriesAFailedToolAndTakesTheRepairedAgent(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		page, mended := mendable(t)
		fetch := llmtest.Call("fetch_page", `{"url":"`+page.URL+`"}`)
		old := llmtest.Script(t, fetch, llmtest.Say("No page"), llmtest.Refuse(400, "retired"))
		agent := s.CreateAgent(s.CreateModel(old), obj{"webFetch": true})
		failed := s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"agentId": agent}})), "FAILED").Get("id").Str
		mended.Store(true)
		failed = s.AwaitRun(s.Do(restartRun, obj{"id": failed}).Get("restartRun.id").Str, "FAILED").Get("id").Str
		assert.Len(t, page.Calls(), 2)
		assert.Len(t, old.Requests(), 3, "its first turn is kept")

		repaired := llmtest.Script(t, llmtest.Say("Whole"))
		update(s.Client, "Agent", agent, obj{"modelId": s.CreateModel(repaired, obj{"providerId": s.CreateProvider(repaired, llm.OpenAI, obj{"name": "New"})})})
		assert.Equal(t, "Whole", s.AwaitRun(s.Do(restartRun, obj{"id": failed}).Get("restartRun.id").Str, "COMPLETED").Get("result").Str)
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}
