package app_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestAFlowPassesResultsOnWaitsAndRestartsFromItsFailedStep(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply { return llmtest.Say("On " + r.Last().Text) })
		outside := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				w.WriteHeader(http.StatusBadRequest)
			}
			_, _ = io.WriteString(w, `{"ticket":7}`)
		})
		post := obj{"method": "POST", "url": outside.URL, "body": `{"text":"{{steps.each.1.note}}"}`, "headers": []obj{{"name": "X-Key", "value": "hush", "secret": true}}}
		flowID := createNamed(s.Client, "Flow", obj{"name": "Regions", "result": "Ticket {{steps.post.body.ticket}}", "steps": []obj{
			{"key": "rows", "action": obj{"sql": obj{"databaseId": salesDatabase(s.Client), "query": "SELECT region AS name FROM sales ORDER BY 1"}}},
			{"key": "some", "action": obj{"condition": obj{"expression": "steps.rows.count > 0"}}},
			{"key": "none", "unless": "some", "action": obj{"approval": obj{"message": "No sales?"}}},
			{"key": "each", "when": "some", "action": obj{"forEach": obj{"items": "steps.rows.rows"}}},
			{"key": "note", "inside": "each", "action": obj{"model": obj{"modelId": s.CreateModel(model), "prompt": `"{{item.name}}"`}}},
			{"key": "ok", "after": []string{"each"}, "action": obj{"approval": obj{"message": "Post it?"}}},
			{"key": "post", "after": []string{"ok"}, "action": obj{"http": post}},
		}})
		assert.NotContains(t, s.Do(`{ flows { steps { action { http { headers { value } } } } } }`).Raw, "hush")
		failed := s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flowID}}))
		decideApproval(s, failed, true)
		assert.Contains(t, s.AwaitRun(failed, "FAILED").Get("reason.message").Str, "Step post: ")
		assert.Equal(t, `["COMPLETED","COMPLETED","SKIPPED","COMPLETED","COMPLETED","COMPLETED","FAILED"]`,
			runField(s.Client, failed, "flow { steps { status } }").Get("flow.steps.#.status").Raw)

		again := s.Do(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": failed}).Get("restartRun.id").Str
		assert.Equal(t, "Ticket 7", s.AwaitRun(again, "COMPLETED").Get("result").Str)
		assert.Len(t, model.Requests(), 2)
		require.Len(t, outside.Calls(), 2)
		assert.JSONEq(t, `{"text":"On \"Süd\""}`, outside.Calls()[1].Body)
		assert.Equal(t, "hush", outside.Calls()[1].Header.Get("X-Key"))
	})
}

func TestAFlowIsCheckedOnSaveAndGuardedWhenItRuns(t *testing.T) {
	t.Parallel()
	s, outside := apptest.New(t), apptest.NewReceiver(t, nil)
	user := s.User("Analyst")
	ask := func(key, message string) obj {
		return obj{"key": key, "action": obj{"approval": obj{"message": message}}}
	}
	for want, steps := range map[string][]obj{
		"cycle":           {ask("a", "{{steps.b}}"), ask("b", "{{steps.a}}")},
		"missing":         {ask("a", "{{steps.missing}}")},
		"shared with you": {{"key": "a", "action": obj{"sql": obj{"databaseId": salesDatabase(s.Client), "query": "SELECT 1"}}}},
	} {
		refusal := user.Refused(`mutation($steps: [FlowStepInput!]!) { createFlow(input: {name: "Bad", steps: $steps}) { id } }`, obj{"steps": steps})
		assert.Contains(t, refusal.Message, want)
		assert.Contains(t, refusal.Field, "steps.")
	}
	createNamed(user, "Variable", obj{"name": "URL", "value": outside.URL})
	flowID := createNamed(user, "Flow", obj{"name": "Inward", "steps": fetching("{{vars.URL}}")})
	assert.Contains(t, user.AwaitRun(user.RunNow(user.CreateSchedule(obj{"target": obj{"flowId": flowID}})), "FAILED").Get("reason.message").Str, "private")
	assert.Empty(t, outside.Calls())
}

func TestADashboardWithOneSlowPanelIsExportedWithAWarning(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := salesDatabase(s.Client)
		panel := func(title, kind, query string) obj {
			return obj{"title": title, "kind": kind, "databaseId": database, "query": query}
		}
		endless := panel("Endless", "NUMBER", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")
		run := func(timeout int, panels ...obj) string {
			return s.RunNow(s.CreateSchedule(obj{"timeZone": "Asia/Seoul", "target": obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{
				"name": "<b>Sales</b>", "timeRange": "YESTERDAY", "panelTimeout": timeout, "panels": panels,
				"summaryModelId": s.CreateModel(llmtest.Script(t, llmtest.Say("South leads."))),
			})}}))
		}
		id := run(5000, panel("Total", "NUMBER", "SELECT sum(amount) FROM sales WHERE {{from}} < {{to}}"), panel("Regions", "BAR", "SELECT region, amount FROM sales"), endless)
		r := s.AwaitRun(id, "COMPLETED")
		assert.Equal(t, "panels_failed", r.Get("reason.code").Str)
		assert.Contains(t, r.Get("reason.message").Str, "Endless")

		link := runField(s.Client, id, "dashboardLink { url timeRange }").Get("dashboardLink")
		assert.Equal(t, r.Get("scheduledAt").Time().Add((9-24)*time.Hour).Format(time.DateOnly), link.Get("timeRange").Str)
		anyone := &apptest.Client{T: t}
		_, page := anyone.Request(http.MethodGet, link.Get("url").Str, nil)
		for _, want := range []string{"3.75", "<svg", "South leads.", "&lt;b&gt;Sales"} {
			assert.Contains(t, string(page), want)
		}
		s.Do(`mutation($id: ID!) { revokeDashboardLink(runId: $id) { id } }`, obj{"id": id})
		response, _ := anyone.Request(http.MethodGet, link.Get("url").Str, nil)
		assert.Equal(t, http.StatusNotFound, response.StatusCode)

		assert.Equal(t, "panels_failed", s.AwaitRun(run(100, endless), "FAILED").Get("reason.code").Str)
	})
}
