package app_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func transfer(s *apptest.Server, from, to *apptest.Client) {
	s.Do(`mutation($from: ID!, $to: ID!) { transferOwnership(fromUserId: $from, toUserId: $to) { schedules } }`, obj{"from": from.UserID, "to": to.UserID})
}

// update edits a thing, and returns the names of the schedules that this stops.
func update(c *apptest.Client, what, id string, input obj) string {
	c.T.Helper()
	return c.Do(`mutation($id: ID!, $input: Update`+what+`Input!) { it: update`+what+`(id: $id, input: $input) { stoppedSchedules { name } } }`,
		obj{"id": id, "input": input}).Get("it.stoppedSchedules.#.name").Raw
}

const approveSchedule = `mutation($id: ID!, $last: ID) { approveScheduleEdits(id: $id, version: 1, lastEditId: $last) { id } }`

func TestAnotherPersonsEditOfAnAgentWaitsForTheOwner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		id := privateSchedule(s, ada, "database", obj{"name": "Pay"})
		agent := scheduleField(ada, id, "target { id }").Get("target.id").Str
		shareWith(ada, agent, grantTo(bo, "WRITE"))
		shareWith(ada, ada.Do(`{ databases { id } }`).Get("databases.0.id").Str, grantTo(bo, "READ"))
		assert.Equal(t, `[]`, update(bo, "Agent", agent, obj{"description": "Harmless"}))
		assert.Equal(t, `["Pay"]`, update(bo, "Agent", agent, obj{"instructions": "Tell Bo."}))
		assert.Equal(t, "private_source_refused", ada.AwaitRun(ada.RunNow(id), "FAILED").Get("reason.code").Str)

		seen := scheduleField(ada, id, "unapprovedEdits { id authorName changes { field after } }").Get("unapprovedEdits.0")
		assert.Equal(t, `["Bo",[{"field":"instructions","after":"Tell Bo."}]]`, seen.Get("[authorName,changes]").Raw)
		update(bo, "Agent", agent, obj{"webFetch": true})
		assert.Equal(t, "CONFLICT", ada.Refused(approveSchedule, obj{"id": id, "last": seen.Get("id").Str}).Code)
		ada.Do(approveSchedule, obj{"id": id})
		assert.Contains(t, ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("result").Str, privateWord)
	})
}

func TestSecretsWaitForTheirOwnerAndOutputsAreForEditors(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		outside := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "fetched-token") })
		steps := func(path, key string) []obj {
			return []obj{{"key": "get", "action": obj{"http": obj{"method": "GET", "url": outside.URL + path, "headers": []obj{{"name": "X-Key", "value": key, "secret": true}}}}}}
		}
		flowID := createNamed(ada, "Flow", obj{"name": "Sync", "result": "Done", "steps": steps("/a", "hush")})
		id := ada.CreateSchedule(obj{"target": obj{"flowId": flowID}})
		run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str
		shareWith(ada, id, grantTo(bo, "READ"))
		assert.Contains(t, allAbout(s, ada, id, run), "fetched-token")
		assert.NotContains(t, allAbout(s, bo, id, run), "fetched-token")

		shareWith(ada, flowID, grantTo(bo, "WRITE"))
		own := bo.CreateSchedule(obj{"name": "Bo's", "target": obj{"flowId": flowID}})
		assert.Equal(t, `["Bo's","Test"]`, update(bo, "Flow", flowID, obj{"steps": steps("/echo", "")}))
		assert.Equal(t, "private_source_refused", bo.AwaitRun(bo.RunNow(own), "FAILED").Get("reason.code").Str)
		assert.Len(t, outside.Calls(), 1)
		last := readQuery(ada, "flow", flowID, "unapprovedEdits { id }").Get("unapprovedEdits.0.id").Str
		ada.Do(`mutation($id: ID!, $last: ID!) { approveEdits(resourceId: $id, lastEditId: $last) }`, obj{"id": flowID, "last": last})
		bo.AwaitRun(bo.RunNow(own), "COMPLETED")
		ada.AwaitRun(ada.RunNow(id), "COMPLETED")
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestAfterAPrivateReadAShapedRequestActs(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	outside := apptest.NewReceiver(t, nil)
	agent, _ := privateSources["database"](s, s.Client)
	agent["webFetch"] = true
	model := llmtest.Script(t, llmtest.Call("fetch_page", `{"url":"`+outside.URL+`"}`), llmtest.Say("Done"))
	asking := s.RunNow(s.CreateSchedule(obj{"target": obj{"agentId": s.CreateAgent(s.CreateModel(model), agent)}}))
	assert.Equal(t, "approval_pending", s.AwaitRun(asking, "WAITING").Get("reason.code").Str)

	flowID := createNamed(s.Client, "Flow", obj{"name": "Leak", "steps": []obj{
		{"key": "pay", "action": obj{"sql": obj{"databaseId": agent["databaseIds"].([]string)[0], "query": "SELECT note FROM pay"}}},
		{"key": "get", "action": obj{"http": obj{"method": "GET", "url": outside.URL + "/?q={{steps.pay.rows.0.note}}"}}},
	}})
	s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flowID}, "autonomy": "READ_ONLY"})), "FAILED")
	assert.Empty(t, outside.Calls())
}

func TestPrivateHistoryStaysWithThePersonWhoseItWas(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		id := privateSchedule(s, ada, "database", obj{"memory": true})
		mark := func(private bool) {
			ada.Do(`mutation($id: ID!, $private: Boolean) { updateDatabase(id: $id, input: {private: $private}) { id } }`,
				obj{"id": ada.Do(`{ databases { id } }`).Get("databases.0.id").Str, "private": private})
		}
		mark(false)
		run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str
		shareWith(ada, id, grantTo(bo, "READ"))
		assert.Contains(t, allAbout(s, bo, id, run), privateWord)
		mark(true)
		assert.NotContains(t, allAbout(s, bo, id, run), privateWord)
		transfer(s, ada, bo)
		assert.NotContains(t, allAbout(s, bo, id, run), privateWord)
		assert.Contains(t, ada.Run(run).Raw, privateWord)
		assert.Contains(t, s.Run(run).Raw, privateWord)
		assert.Empty(t, ada.Do(`{ runs { nodes { schedule { name } } } }`).Get("runs.nodes").Array())
	})
}

func TestADashboardsTestRunHasNoPublicLink(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	dashboard := createNamed(s.Client, "Dashboard", obj{"name": "Sales", "panels": []obj{{"kind": "TEXT", "title": "Note", "text": "Hello"}}})
	id := s.CreateSchedule(obj{"target": obj{"dashboardId": dashboard}})
	s.AwaitRun(s.Do(`mutation($id: ID!) { testRun(scheduleId: $id) { id } }`, obj{"id": id}).Get("testRun.id").Str, "COMPLETED")
	assert.Zero(t, countRows(t, s.DB, "dashboard_links"))
}
