package app_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent/schedule"
	"belfry/internal/app"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
)

func TestSourcesRefuseOddInputInWords(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := salesDatabase(s.Client)
		for _, query := range []string{
			`mutation($odd: ID!) { deleteFlow(id: $odd) }`,
			`mutation($odd: ID!) { deleteDocument(id: $odd) }`,
			`mutation($odd: ID!) { revokeDashboardLink(runId: $odd) { id } }`,
			`mutation($odd: ID!) { createMemory(scheduleId: $odd, text: "a") { id } }`,
			`mutation($odd: ID!) { importTables(input: {uploadId: $odd}) { database { id } } }`,
			`mutation($odd: ID!) { createFlow(input: {name: "a", steps: [{key: "a", action: {sql: {databaseId: $odd, query: "SELECT 1"}}}]}) { id } }`,
			`mutation($odd: ID!) { createDashboard(input: {name: "a", panels: [{title: "a", kind: NUMBER, databaseId: $odd, query: "SELECT 1"}]}) { id } }`,
			`mutation($odd: ID!) { createKnowledgeBase(input: {name: "a", embeddingModelId: $odd}) { id } }`,
		} {
			assert.Contains(t, []string{"NOT_FOUND", "INVALID_INPUT"}, s.Refused(query, obj{"odd": "a\x00b"}).Code, query)
		}
		response, _ := s.Request(http.MethodGet, "/documents/a%00b", nil)
		assert.Equal(t, http.StatusNotFound, response.StatusCode)
		assert.Equal(t, "private", s.Refused(`mutation($id: ID!, $to: ID) { importTables(input: {uploadId: $id, databaseId: $to, private: true}) { database { id } } }`,
			obj{"id": uploadFile(s.Client, "pay.csv", "pay\n1\n"), "to": database}).Field)
	})
}

func TestFetchRefusesANegativeStart(t *testing.T) {
	t.Parallel()
	s, page := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true"), apptest.NewReceiver(t, nil)
	fetch := func(from string) llmtest.Reply { return llmtest.Call("fetch_page", `{"url":"`+page.URL+`",`+from+`}`) }
	model := llmtest.Script(t, fetch(`"From":-1`), fetch(`"from":1`), llmtest.Say("Read."))
	s.AwaitRun(s.RunNow(routine(s, model, obj{"webFetch": true}, nil)), "COMPLETED")
	assert.Contains(t, model.Requests()[1].Last().Text, "negative")
	assert.Equal(t, "k", model.Requests()[2].Last().Text)
}

func TestSchedulesThatAgentsMadeCountAfterTheyEnd(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	id := routine(s, llmtest.Script(t, llmtest.Call("schedule_create", `{"prompt":"Again","cron":"0 9 1 1 *"}`)), obj{"scheduleCreate": true, "maxSteps": 23}, obj{"autonomy": "FULL"})
	s.AwaitRun(s.RunNow(id), "FAILED")
	require.NoError(t, s.DB.Tx(s.System(), func(tx *db.Tx) error {
		return tx.Schedule.Update().Where(schedule.SourceEQ(schedule.SourceAGENT)).SetState(schedule.StateENDED).Exec(s.System())
	}))
	s.AwaitRun(s.RunNow(id), "FAILED")
	assert.Equal(t, 20, s.DB.Read.Schedule.Query().Where(schedule.SourceEQ(schedule.SourceAGENT)).CountX(s.System()))
}

func TestMemoryCountsAnEditedNoteAsWritten(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	id := routine(s, llmtest.Script(t, llmtest.Say("Done."), llmtest.Say(`{"notes":["Captured."]}`)), nil, obj{"memory": true})
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	captured, written := scheduleField(s.Client, id, "memories { id }").Get("memories.0.id").Str, ""
	for i := range 30 {
		written = s.Do(`mutation($id: ID!, $text: String!) { createMemory(scheduleId: $id, text: $text) { id } }`, obj{"id": id, "text": fmt.Sprint(i)}).Get("createMemory.id").Str
	}
	const edit = `mutation($id: ID!) { updateMemory(id: $id, text: "Edited.") { id } }`
	assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(edit, obj{"id": captured}).Code)
	s.Do(edit, obj{"id": written})
}

func TestAnMCPServerNeverShowsItsToken(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-everyone"
	echo := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(echo, &mcp.Tool{Name: "whoami"}, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return nil, nil, fmt.Errorf("%s has expired", r.Extra.Header.Get("Authorization"))
	})
	outside := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return echo }, nil))
	defer outside.Close()
	locked := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { http.Error(w, token, http.StatusUnauthorized) })
	s, model := apptest.New(t), llmtest.Script(t, llmtest.Call("Echo_whoami", "{}"), llmtest.Say("I could not."))
	failure := func(address string) (string, int64) {
		server := createNamed(s.Client, "McpServer", obj{"name": "Echo", "url": address, "token": token})
		r := s.AwaitRun(s.RunNow(routine(s, model, obj{"mcpServerIds": []string{server}}, obj{"autonomy": "FULL"})), "FAILED")
		return r.Get("reason.message").Str, r.Get("attempts").Int()
	}
	message, _ := failure(outside.URL)
	assert.Contains(t, message, "******** has expired")
	message, attempts := failure(locked.URL)
	assert.Contains(t, message, "refused the token")
	assert.EqualValues(t, 1, attempts)
	assert.Equal(t, "url", s.Refused(`mutation($url: String!) { createMcpServer(input: {name: "a", url: $url}) { id } }`,
		obj{"url": strings.Replace(outside.URL, "//", "//me:hush@", 1)}).Field)
}

func TestAnHTTPStepShowsWhatItWillSendAndNeverItsSecret(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	outside := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			http.Error(w, "unknown key a-secret-key", http.StatusUnauthorized)
		} else {
			_, _ = io.WriteString(w, "start"+strings.Repeat(" ", 1<<20)+"end")
		}
	})
	steps := func(address string) []obj {
		return []obj{{"key": "post", "action": obj{"http": obj{"method": "POST", "url": address, "body": `{"by":"{{schedule_name}}"}`, "headers": []obj{
			{"name": "Authorization", "value": "Bearer a-secret-key", "secret": true}, {"name": "Idempotency-Key", "value": "own"},
		}}}}}
	}
	flow := obj{"flowId": createNamed(s.Client, "Flow", obj{"name": "Post", "steps": steps(outside.URL)})}
	id := s.RunNow(s.CreateSchedule(obj{"name": "Asker", "autonomy": "ASK", "target": flow}))
	decideApproval(s, id, true)
	assert.Contains(t, s.AwaitRun(id, "FAILED").Get("reason.message").Str, "unknown key ********")
	assert.Equal(t, "POST "+outside.URL+"\n\n"+`{"by":"Asker"}`, s.DB.Read.Approval.Query().OnlyX(s.System()).Detail)
	assert.Equal(t, []string{"own"}, outside.Calls()[0].Header.Values("Idempotency-Key"))

	assert.Contains(t, s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"autonomy": "FULL", "target": flow})), "FAILED").Get("reason.message").Str, "over the limit")
	assert.Equal(t, "steps.0.action.http.url", s.Refused(`mutation($steps: [FlowStepInput!]!) { createFlow(input: {name: "a", steps: $steps}) { id } }`,
		obj{"steps": steps(strings.Replace(outside.URL, "//", "//me:hush@", 1))}).Field)
}

func TestAPanelThatPanicsFailsOnlyItsRun(t *testing.T) {
	t.Parallel()
	s := apptest.StartWith(t, dbtest.SQLite(t), func(a *app.App) { a.Resolver.Dashboards.Data = nil })
	id := createNamed(s.Client, "Dashboard", obj{"name": "Sales", "panels": []obj{{"title": "One", "kind": "NUMBER", "databaseId": salesDatabase(s.Client), "query": "SELECT 1"}}})
	assert.Equal(t, "error", s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"dashboardId": id}})), "FAILED").Get("reason.code").Str)
}
