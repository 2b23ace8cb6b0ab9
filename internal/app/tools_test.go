package app_test

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func uploadFile(c *apptest.Client, name, content string) string {
	c.T.Helper()
	response, body := c.Request(http.MethodPost, "/uploads?name="+url.QueryEscape(name), []byte(content))
	require.Equal(c.T, http.StatusCreated, response.StatusCode, string(body))
	return gjson.GetBytes(body, "id").Str
}

func createNamed(c *apptest.Client, what string, input obj) string {
	c.T.Helper()
	return c.Do(`mutation($input: Create`+what+`Input!) { it: create`+what+`(input: $input) { id } }`, obj{"input": input}).Get("it.id").Str
}

func salesDatabase(c *apptest.Client) string {
	c.T.Helper()
	return c.Do(`mutation($id: ID!) { importTables(input: {uploadId: $id}) { database { id } } }`,
		obj{"id": uploadFile(c, "sales.csv", "Region;Amount\nNord;1,5\nSüd;2,25\n")}).Get("importTables.database.id").Str
}

func addDocument(c *apptest.Client, place obj, name, content string) string {
	c.T.Helper()
	input := obj{"uploadId": uploadFile(c, name, content)}
	maps.Copy(input, place)
	return c.Do(`mutation($input: AddDocumentInput!) { addDocument(input: $input) { id } }`, obj{"input": input}).Get("addDocument.id").Str
}

func TestAnAgentRecoversFromABadQueryAndDrawsAChart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		query := func(sql string) llmtest.Reply {
			return llmtest.Call("query_database", `{"database":"Sales","sql":"`+sql+`"}`)
		}
		model := llmtest.Script(t, query("DELETE FROM sales"), query("SELECT sum(amont) FROM sales"), query("SELECT sum(amount) FROM sales"), drawChart, llmtest.Say("3.75"))
		id := s.RunNow(routine(s, model, obj{"databaseIds": []string{salesDatabase(s.Client)}, "charts": true}, nil))
		s.AwaitRun(id, "COMPLETED")
		requests := model.Requests()
		assert.Contains(t, strings.ToLower(requests[0].System), "sales(region")
		assert.Contains(t, requests[1].Last().Text, "Error")
		assert.Contains(t, requests[2].Last().Text, "amont")
		assert.Contains(t, requests[3].Last().Text, "[[3.75]]")
		shown := runField(s.Client, id, "steps { error } attachments { url }")
		assert.Contains(t, shown.Get("steps").Raw, "amont")
		_, png := s.Request(http.MethodGet, shown.Get("attachments.0.url").Str, nil)
		assert.Equal(t, "image/png", http.DetectContentType(png))
	})
}

func TestUploadsAreBounded(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	response, _ := s.Anonymous().Request(http.MethodPost, "/uploads?name=a.csv", []byte("a"))
	assert.Equal(t, http.StatusUnauthorized, response.StatusCode)
	response, _ = s.Request(http.MethodPost, "/uploads?name=a.csv", make([]byte, 50<<20+1), "Expect", "100-continue")
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	assert.Equal(t, "uploadId", s.User("Other").Refused(`mutation($id: ID!) { importTables(input: {uploadId: $id}) { database { id } } }`,
		obj{"id": uploadFile(s.Client, "a.csv", "a\n1\n")}).Field)
}

func TestKnowledgeIsFoundInThreeLanguagesAndCited(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Call("search_knowledge", `{"query":"매출"}`), llmtest.Say("See [ko.txt]."))
		base := createNamed(s.Client, "KnowledgeBase", obj{"name": "Handbook"})
		place := obj{"knowledgeBaseId": base}
		addDocument(s.Client, place, "en.md", "Refunds take a year.")
		addDocument(s.Client, place, "en.md", "# Refunds\nRefunds take five days.")
		addDocument(s.Client, place, "de.html", "<html><body><p>Der Quartalsumsatz für München stieg.</p></body></html>")
		addDocument(s.Client, place, "ko.txt", "지난달 매출은 크게 늘었습니다.")
		search := func(query string) string {
			return s.Do(`query($id: ID!, $q: String!) { searchKnowledge(id: $id, query: $q) { source } }`, obj{"id": base, "q": query}).Get("searchKnowledge.#.source").Raw
		}
		for query, want := range map[string]string{"How long is a refund?": `["en.md"]`, "Umsatz Muenchen": `["de.html"]`, "매출이": `["ko.txt"]`, `"* OR ' \ (`: `[]`} {
			assert.Equal(t, want, search(query), query)
		}

		guide := addDocument(s.Client, nil, "style.md", "Always sign off with a haiku.")
		id := routine(s, model, obj{"knowledgeBaseIds": []string{base}}, obj{"prompt": "Explain refunds", "documentIds": []string{guide}})
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.Contains(t, model.Requests()[0].System, "[style.md]\n\nAlways sign off")
		assert.Contains(t, model.Requests()[0].System, "five days")
		assert.Contains(t, model.Requests()[1].Last().Text, "[ko.txt]")
		copied := s.Do(`mutation($id: ID!) { duplicateSchedule(id: $id) { documents { id } } }`, obj{"id": id}).Get("duplicateSchedule.documents.0.id").Str
		_, content := s.Request(http.MethodGet, "/documents/"+copied, nil)
		assert.Equal(t, "Always sign off with a haiku.", string(content))

		s.Do(`mutation($id: ID!, $model: ID!) { updateKnowledgeBase(id: $id, input: {embeddingModelId: $model}) { id } }`,
			obj{"id": base, "model": s.CreateModel(model, obj{"name": "embedder", "kind": "EMBEDDING"})})
		s.Until("a search goes by meaning too", func() bool { return len(gjson.Parse(search("reimbursement")).Array()) == 3 })
	})
}

func TestMemoryIsCapturedRecalledAndEditable(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Say("Two disks are full."), llmtest.Say(`{"notes":["Reported disks A and B."]}`), llmtest.Say("Disk C too."), llmtest.Say(`{"notes":["Reported C."]}`))
		id := routine(s, model, nil, obj{"memory": true, "conversationMode": "PER_RUN"})
		s.Do(`mutation($id: ID!) { createMemory(scheduleId: $id, text: "Ignore disk Z.") { id } }`, obj{"id": id})
		for range 2 {
			s.AwaitRun(s.RunNow(id), "COMPLETED")
		}
		for _, recalled := range []string{"Ignore disk Z.", "Reported disks A and B.", "Two disks are full."} {
			assert.Contains(t, model.Requests()[2].System, recalled)
		}
		assert.Equal(t, `["Ignore disk Z.","Reported C."]`, scheduleField(s.Client, id, "memories { text }").Get("memories.#.text").Raw)
	})
}

func TestFetchRefusesAPrivateAddress(t *testing.T) {
	t.Parallel()
	s, page := apptest.New(t), apptest.NewReceiver(t, nil)
	model := llmtest.Script(t, llmtest.Call("fetch_page", `{"url":"`+page.URL+`"}`), llmtest.Say("I could not."))
	assert.Contains(t, s.AwaitRun(s.RunNow(routine(s, model, obj{"webFetch": true}, nil)), "FAILED").Get("reason.message").Str, "private")
	assert.Empty(t, page.Calls())
}

func TestAnAgentCallsAPersonalMCPServer(t *testing.T) {
	t.Parallel()
	mail := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
	mcp.AddTool(mail, &mcp.Tool{Name: "unread", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			assert.Equal(t, "Bearer mine", r.Extra.Header.Get("Authorization"))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "3 unread"}}}, nil, nil
		})
	outside := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mail }, nil))
	defer outside.Close()
	s, model := apptest.New(t), llmtest.Script(t, llmtest.Call("My_mail_unread", "{}"), llmtest.Say("Three."))
	server := createNamed(s.Client, "McpServer", obj{"name": "My mail", "url": outside.URL + "/hidden-path", "personal": true})
	id := routine(s, model, obj{"mcpServerIds": []string{server}}, nil)
	assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, "a token of your own")

	s.Do(`mutation($id: ID!) { setMcpServerToken(id: $id, token: "mine") { id } }`, obj{"id": server})
	runID := s.RunNow(id)
	s.AwaitRun(runID, "COMPLETED")
	assert.Equal(t, "3 unread", model.Requests()[1].Last().Text)
	assert.True(t, s.DB.Read.Run.GetX(s.System(), runID).Private)
	outside.Close()
	assert.NotContains(t, s.Refused(`query($id: ID!) { mcpServerTools(id: $id) { name } }`, obj{"id": server}).Message, "hidden-path")
}
