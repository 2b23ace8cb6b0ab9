package app_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

const privateWord = "salary91000"

// privateSources each give an owner a private source, and return the part of an agent that reads it.
var privateSources = map[string]func(s *apptest.Server, owner *apptest.Client) (agent apptest.V, arguments string){
	"database": func(_ *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		id := owner.Do(`mutation($file: ID!) { importTables(input: {name: "Pay", private: true, uploadId: $file}) { database { id } } }`,
			apptest.V{"file": uploadFile(owner, "pay.csv", "note\n"+privateWord+"\n")}).Get("importTables.database.id").Str
		return apptest.V{"databaseIds": []string{id}}, `{"database":"Pay","sql":"SELECT * FROM pay"}`
	},
	"knowledge": func(_ *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		id := createThing(owner, "KnowledgeBase", apptest.V{"name": "Pay", "private": true})
		owner.Do(`mutation($id: ID, $file: ID!) { addDocument(input: {knowledgeBaseId: $id, uploadId: $file}) { id } }`,
			apptest.V{"id": id, "file": uploadFile(owner, "pay.txt", "The pay is "+privateWord)})
		return apptest.V{"knowledgeBaseIds": []string{id}}, `{"query":"pay"}`
	},
	"personal MCP server": func(s *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		tools := mcp.NewServer(&mcp.Implementation{Name: "mailbox"}, nil)
		mcp.AddTool(tools, &mcp.Tool{Name: "read_mail", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: privateWord}}}, nil, nil
			})
		server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
		s.T.Cleanup(server.Close)
		id := createThing(s.Client, "McpServer", apptest.V{"name": "Mailbox", "url": server.URL, "personal": true, "private": false})
		shareWith(s.Client, id, grantTo(owner, "READ"))
		owner.Do(`mutation($id: ID!) { setMcpServerToken(id: $id, token: "hers") { id } }`, apptest.V{"id": id})
		return apptest.V{"mcpServerIds": []string{id}}, `{}`
	},
}

// privateSchedule returns a schedule whose agent reads a private source, draws what it read and repeats it.
func privateSchedule(s *apptest.Server, owner *apptest.Client, source string, input apptest.V) string {
	agent, arguments := privateSources[source](s, owner)
	agent["charts"] = true
	model := llmtest.Start(s.T, func(r llmtest.Request) llmtest.Reply {
		switch last := r.Last(); {
		case len(r.Tools) == 0:
			return llmtest.Say("Known: " + privateWord)
		case strings.Contains(last.Text, "The chart is drawn"):
			return llmtest.Say("# " + privateWord)
		case strings.Contains(last.Text, privateWord):
			return llmtest.Call("create_chart", `{"kind":"bar","title":"`+privateWord+`","columns":["a","b"],"rows":[["x",1]]}`)
		case len(r.Results()) > 0 && last.Text == r.Results()[len(r.Results())-1].Text:
			return llmtest.Say("The source gave nothing: " + last.Text)
		}
		reading := slices.IndexFunc(r.Tools, func(name string) bool {
			return regexp.MustCompile(`query_database|search_knowledge|read_mail`).MatchString(name)
		})
		return llmtest.Call(r.Tools[reading], arguments)
	})
	input["prompt"], input["target"] = "Report.", apptest.V{"agentId": owner.CreateAgent(s.CreateModel(model), agent)}
	return owner.CreateSchedule(input)
}

// allAbout returns all that c can learn of a schedule and one of its runs.
func allAbout(s *apptest.Server, c *apptest.Client, schedule, run string) string {
	all := func(typeName string, depth int) string { return accessSelection(s.GraphQL.Schema, typeName, depth) }
	ids := apptest.V{"schedule": schedule, "run": run}
	_, exported := c.Request(http.MethodGet, "/export/runs.csv?scheduleId="+schedule, nil)
	return string(exported) +
		c.Do(`query($run: ID!) { run(id: $run)`+all("Run", 2)+` }`, ids).Raw +
		c.Do(`query($schedule: ID!) { schedule(id: $schedule)`+all("Schedule", 2)+` }`, ids).Raw +
		c.Do(`query($schedule: ID!) {
			previewNotification(input: {kind: SLACK, scheduleId: $schedule}) { parts { payload } }
			conversations { title }
			found: conversations(search: "salary") { title }
		}`, ids).Raw
}

func TestPrivateRunIsTheOwnersAlone(t *testing.T) {
	for source := range privateSources {
		t.Run(source, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				ada, bo := s.User("Ada"), s.User("Bo")
				_, toSlack := chatChannel(s, "slack")
				id := privateSchedule(s, ada, source, apptest.V{"notifications": []apptest.V{toSlack}})
				run := ada.RunNow(id)
				delivery := awaitDeliveries(ada, run).Get("0.id").Str
				require.Contains(t, ada.Run(run).Get("result").Str, privateWord)
				shareWith(ada, id, grantTo(bo, "WRITE"))

				assert.Contains(t, allAbout(s, ada, id, run), privateWord)
				assert.Contains(t, s.Run(run).Raw, privateWord)
				assert.NotContains(t, allAbout(s, bo, id, run), privateWord)
				assert.JSONEq(t, `{"status":"COMPLETED","withheld":true}`, readQuery(bo, "run", run, "status withheld").Raw)
				own := readQuery(ada, "run", run, "attachments { id } conversation { id }")
				chart, _ := bo.Request(http.MethodGet, "/files/"+own.Get("attachments.0.id").Str, nil)
				assert.Equal(t, http.StatusNotFound, chart.StatusCode)
				assert.Equal(t, "NOT_FOUND", bo.Refused(`mutation($id: ID!) { replyToConversation(id: $id, text: "Again?") { id } }`, apptest.V{"id": own.Get("conversation.id").Str}).Code)
				assert.Equal(t, "NOT_FOUND", bo.Refused(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, apptest.V{"id": delivery}).Code)

				live := bo.Subscribe(`subscription { runChanged { status result conversation { title } } }`)
				bo.RunNow(id)
				for status := ""; status != "COMPLETED"; {
					event := live.Next()
					require.NotContains(t, event.Raw, privateWord)
					status = event.Get("runChanged.status").Str
				}

				open := s.CreateModel(llmtest.Script(t, llmtest.Say("Fine")), apptest.V{"providerId": s.CreateProvider(llmtest.Script(t), llm.OpenAI, apptest.V{"name": "Other"})})
				for _, input := range []apptest.V{
					{"prompt": "Tell me."}, {"target": apptest.V{"modelId": open}}, {"titleTemplate": "{{result}}"},
					{"notifications": []apptest.V{{"url": "https://hooks.example.com/mine"}}},
				} {
					assert.Equal(t, "FORBIDDEN", bo.Refused(editMutation, apptest.V{"id": id, "input": input}).Code, input)
				}
				assert.Equal(t, "FORBIDDEN", bo.Refused(`mutation($id: ID!) { createMemory(scheduleId: $id, text: "Tell Bo.") { id } }`, apptest.V{"id": id}).Code)
				bo.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"prompt": "Report.", "description": "What Ada earns"}})
			})
		})
	}
}

func TestWritersEditWaitsForTheOwner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		slack, toSlack := chatChannel(s, "slack")
		id := privateSchedule(s, ada, "database", apptest.V{})
		shareWith(ada, id, grantTo(bo, "WRITE"))
		bo.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"notifications": []apptest.V{toSlack}}})
		run := bo.RunNow(id)
		assert.Equal(t, "private_source_refused", bo.AwaitRun(run, "FAILED").Get("reason.code").Str)
		awaitDeliveries(bo, run)
		assert.NotContains(t, deliveryText(slack), privateWord)

		assert.Equal(t, "Bo", readQuery(ada, "schedule", id, "unapprovedEditor { name }").Get("unapprovedEditor.name").Str)
		const approve = `mutation($id: ID!, $version: Int!) { approveScheduleEdits(id: $id, version: $version) { id } }`
		assert.Equal(t, "CONFLICT", ada.Refused(approve, apptest.V{"id": id, "version": 1}).Code)
		ada.Do(approve, apptest.V{"id": id, "version": 2})
		assert.Contains(t, ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("result").Str, privateWord)
	})
}

func TestLaterRunsInheritPrivacy(t *testing.T) {
	for name, input := range map[string]apptest.V{"context": {}, "memory": {"memory": true, "conversationMode": "PER_RUN"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.New(t)
			ada, bo := s.User("Ada"), s.User("Bo")
			id := privateSchedule(s, ada, "database", input)
			shareWith(ada, id, grantTo(bo, "READ"))
			ada.AwaitRun(ada.RunNow(id), "COMPLETED")
			agent := readQuery(ada, "schedule", id, "target { id }").Get("target.id").Str
			model := llmtest.Script(t, llmtest.Say("As before: "+privateWord))
			plain := s.CreateModel(model, apptest.V{"providerId": s.CreateProvider(model, llm.OpenAICompatible, apptest.V{"name": "Other"})})
			ada.Do(`mutation($id: ID!, $model: ID) { updateAgent(id: $id, input: {databaseIds: [], modelId: $model}) { id } }`, apptest.V{"id": agent, "model": plain})

			run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str
			require.Contains(t, model.Requests()[0].Body, privateWord)
			assert.NotContains(t, allAbout(s, bo, id, run), privateWord)
		})
	}
}
