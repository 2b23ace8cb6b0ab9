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

const teamsSecret = "salary91000"

// teamsPrivateSources each give an owner a private source, and return the part of an agent that reads it.
var teamsPrivateSources = map[string]func(s *apptest.Server, owner *apptest.Client) (agent apptest.V, arguments string){
	"database": func(_ *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		id := owner.Do(`mutation($file: ID!) { importTables(input: {name: "Pay", private: true, uploadId: $file}) { database { id } } }`,
			apptest.V{"file": teamsUpload(owner, "pay.csv", "note\n"+teamsSecret+"\n")}).Get("importTables.database.id").Str
		return apptest.V{"databaseIds": []string{id}}, `{"database":"Pay","sql":"SELECT * FROM pay"}`
	},
	"knowledge": func(_ *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		id := teamsCreate(owner, "KnowledgeBase", apptest.V{"name": "Pay", "private": true})
		owner.Do(`mutation($id: ID, $file: ID!) { addDocument(input: {knowledgeBaseId: $id, uploadId: $file}) { id } }`,
			apptest.V{"id": id, "file": teamsUpload(owner, "pay.txt", "The pay is "+teamsSecret)})
		return apptest.V{"knowledgeBaseIds": []string{id}}, `{"query":"pay"}`
	},
	"personal MCP server": func(s *apptest.Server, owner *apptest.Client) (apptest.V, string) {
		tools := mcp.NewServer(&mcp.Implementation{Name: "mailbox"}, nil)
		mcp.AddTool(tools, &mcp.Tool{Name: "read_mail", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: teamsSecret}}}, nil, nil
			})
		server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
		s.T.Cleanup(server.Close)
		id := teamsCreate(s.Client, "McpServer", apptest.V{"name": "Mailbox", "url": server.URL, "personal": true, "private": false})
		teamsShare(s.Client, id, teamsTo(owner, "READ"))
		owner.Do(`mutation($id: ID!) { setMcpServerToken(id: $id, token: "hers") { id } }`, apptest.V{"id": id})
		return apptest.V{"mcpServerIds": []string{id}}, `{}`
	},
}

// teamsPrivateSchedule returns a schedule whose agent reads a private source, draws what it read and repeats it.
func teamsPrivateSchedule(s *apptest.Server, owner *apptest.Client, source string, input apptest.V) string {
	agent, arguments := teamsPrivateSources[source](s, owner)
	agent["charts"] = true
	model := llmtest.Start(s.T, func(r llmtest.Request) llmtest.Reply {
		switch last := r.Last(); {
		case len(r.Tools) == 0:
			return llmtest.Say("Known: " + teamsSecret)
		case strings.Contains(last.Text, "chart will be shown"):
			return llmtest.Say("# " + teamsSecret)
		case strings.Contains(last.Text, teamsSecret):
			return llmtest.Call("create_chart", `{"kind":"bar","title":"`+teamsSecret+`","columns":["a","b"],"rows":[["x",1]]}`)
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

// teamsAllAbout returns all that c can learn of a schedule and one of its runs.
func teamsAllAbout(s *apptest.Server, c *apptest.Client, schedule, run string) string {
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

func TestTeamsPrivateRunIsTheOwnersAlone(t *testing.T) {
	for source := range teamsPrivateSources {
		t.Run(source, func(t *testing.T) {
			apptest.Each(t, func(t *testing.T, s *apptest.Server) {
				ada, bo := s.User("Ada"), s.User("Bo")
				_, toSlack := deliveryChat(s, "slack")
				id := teamsPrivateSchedule(s, ada, source, apptest.V{"notifications": []apptest.V{toSlack}})
				run := ada.RunNow(id)
				delivery := deliveryAwait(ada, run).Get("0.id").Str
				require.Contains(t, ada.Run(run).Get("result").Str, teamsSecret)
				teamsShare(ada, id, teamsTo(bo, "WRITE"))

				assert.Contains(t, teamsAllAbout(s, ada, id, run), teamsSecret)
				assert.Contains(t, s.Run(run).Raw, teamsSecret)
				assert.NotContains(t, teamsAllAbout(s, bo, id, run), teamsSecret)
				assert.JSONEq(t, `{"status":"COMPLETED","withheld":true}`, teamsRead(bo, "run", run, "status withheld").Raw)
				own := teamsRead(ada, "run", run, "attachments { id } conversation { id }")
				chart, _ := bo.Request(http.MethodGet, "/files/"+own.Get("attachments.0.id").Str, nil)
				assert.Equal(t, http.StatusNotFound, chart.StatusCode)
				assert.Equal(t, "NOT_FOUND", bo.Refused(`mutation($id: ID!) { replyToConversation(id: $id, text: "Again?") { id } }`, apptest.V{"id": own.Get("conversation.id").Str}).Code)
				assert.Equal(t, "NOT_FOUND", bo.Refused(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, apptest.V{"id": delivery}).Code)

				live := bo.Subscribe(`subscription { runChanged { status result conversation { title } } }`)
				bo.RunNow(id)
				for status := ""; status != "COMPLETED"; {
					event := live.Next()
					require.NotContains(t, event.Raw, teamsSecret)
					status = event.Get("runChanged.status").Str
				}

				open := s.CreateModel(llmtest.Script(t, llmtest.Say("Fine")), apptest.V{"providerId": s.CreateProvider(llmtest.Script(t), llm.OpenAI, apptest.V{"name": "Other"})})
				for _, input := range []apptest.V{
					{"prompt": "Tell me."}, {"target": apptest.V{"modelId": open}}, {"titleTemplate": "{{result}}"},
					{"notifications": []apptest.V{{"url": "https://hooks.example.com/mine"}}},
				} {
					assert.Equal(t, "FORBIDDEN", bo.Refused(teamsEdit, apptest.V{"id": id, "input": input}).Code, input)
				}
				assert.Equal(t, "FORBIDDEN", bo.Refused(`mutation($id: ID!) { createMemory(scheduleId: $id, text: "Tell Bo.") { id } }`, apptest.V{"id": id}).Code)
				bo.Do(teamsEdit, apptest.V{"id": id, "input": apptest.V{"prompt": "Report.", "description": "What Ada earns"}})
			})
		})
	}
}

func TestTeamsWritersEditWaitsForTheOwner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		slack, toSlack := deliveryChat(s, "slack")
		id := teamsPrivateSchedule(s, ada, "database", apptest.V{})
		teamsShare(ada, id, teamsTo(bo, "WRITE"))
		bo.Do(teamsEdit, apptest.V{"id": id, "input": apptest.V{"notifications": []apptest.V{toSlack}}})
		run := bo.RunNow(id)
		assert.Equal(t, "private_source_refused", bo.AwaitRun(run, "FAILED").Get("reason.code").Str)
		deliveryAwait(bo, run)
		assert.NotContains(t, deliveryText(slack), teamsSecret)

		assert.Equal(t, "Bo", teamsRead(ada, "schedule", id, "unapprovedEditor { name }").Get("unapprovedEditor.name").Str)
		const approve = `mutation($id: ID!, $version: Int!) { approveScheduleEdits(id: $id, version: $version) { id } }`
		assert.Equal(t, "CONFLICT", ada.Refused(approve, apptest.V{"id": id, "version": 1}).Code)
		ada.Do(approve, apptest.V{"id": id, "version": 2})
		assert.Contains(t, ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("result").Str, teamsSecret)
	})
}

func TestTeamsLaterRunsInheritPrivacy(t *testing.T) {
	for name, input := range map[string]apptest.V{"context": {}, "memory": {"memory": true, "conversationMode": "PER_RUN"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apptest.New(t)
			ada, bo := s.User("Ada"), s.User("Bo")
			id := teamsPrivateSchedule(s, ada, "database", input)
			teamsShare(ada, id, teamsTo(bo, "READ"))
			ada.AwaitRun(ada.RunNow(id), "COMPLETED")
			agent := teamsRead(ada, "schedule", id, "target { id }").Get("target.id").Str
			model := llmtest.Script(t, llmtest.Say("As before: "+teamsSecret))
			plain := s.CreateModel(model, apptest.V{"providerId": s.CreateProvider(model, llm.OpenAICompatible, apptest.V{"name": "Other"})})
			ada.Do(`mutation($id: ID!, $model: ID) { updateAgent(id: $id, input: {databaseIds: [], modelId: $model}) { id } }`, apptest.V{"id": agent, "model": plain})

			run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str
			require.Contains(t, model.Requests()[0].Body, teamsSecret)
			assert.NotContains(t, teamsAllAbout(s, bo, id, run), teamsSecret)
		})
	}
}
