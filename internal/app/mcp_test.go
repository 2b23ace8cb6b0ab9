package app_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// ticketServer has two tools of its own and some more, and forgets its sessions when forget is called.
func ticketServer(t *testing.T, more int, createWorks *atomic.Bool) (address string, forget func()) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tickets"}, nil)
	add := func(name string, reads bool, result func() *mcp.CallToolResult) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: obj{"type": "object"}, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: reads}},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result(), nil })
	}
	add("create", false, func() *mcp.CallToolResult {
		return &mcp.CallToolResult{IsError: !createWorks.Swap(true), Content: []mcp.Content{&mcp.TextContent{Text: "create"}}}
	})
	list := func() *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Found some."}}, StructuredContent: obj{"open": 7}}
	}
	add("list", true, list)
	for i := range more {
		add(fmt.Sprint("other", i), true, list)
	}
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	forget = func() {
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	}
	forget()
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(outside.Close)
	return outside.URL, forget
}

func TestOnlyTheSameToolMakesAFailedActionGood(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	var works atomic.Bool
	address, _ := ticketServer(t, 0, &works)
	agent := obj{"mcpServerIds": []string{createNamed(s.Client, "McpServer", obj{"name": "t", "url": address})}}
	for second, status := range map[string]string{"t_list": "FAILED", "t_create": "COMPLETED"} {
		works.Store(false)
		model := llmtest.Script(t, llmtest.Call("t_create", "{}"), llmtest.Call(second, "{}"), llmtest.Say("Done."))
		s.AwaitRun(s.RunNow(routine(s, model, agent, obj{"autonomy": "FULL"})), status)
	}
}

func TestAnAgentChoosesAmongManyToolsAndOutlastsItsSession(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	address, forget := ticketServer(t, 150, new(atomic.Bool))
	server := createNamed(s.Client, "McpServer", obj{"name": "t", "url": address})
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		if len(r.Results()) > 0 {
			return llmtest.Say(r.Last().Text)
		}
		forget()
		return llmtest.Call("t_list", "{}")
	})
	agent := obj{"mcpServerIds": []string{server}}
	assert.Contains(t, s.AwaitRun(s.RunNow(routine(s, model, agent, nil)), "FAILED").Get("reason.message").Str, "takes 128")

	agent["mcpTools"] = []obj{{"mcpServerId": server, "names": []string{"list"}}}
	assert.Equal(t, "Found some.\n{\"open\":7}", s.AwaitRun(s.RunNow(routine(s, model, agent, nil)), "COMPLETED").Get("result").Str)
	assert.Equal(t, []string{"t_list", "calculate", "nothing_to_report"}, model.Requests()[0].Tools)
}

func TestTheReferenceServer(t *testing.T) {
	t.Parallel()
	const program = "../../frontend/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
	if _, err := os.Stat(program); err != nil {
		t.Skip("the app's packages are not installed")
	}
	free := httptest.NewServer(nil)
	free.Close()
	server := exec.CommandContext(t.Context(), "node", program, "streamableHttp")
	server.Env = append(os.Environ(), "PORT="+free.URL[strings.LastIndex(free.URL, ":")+1:])
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	s := apptest.New(t)
	id := createNamed(s.Client, "McpServer", obj{"name": "e", "url": free.URL + "/mcp"})
	s.Until("it listens", func() bool {
		return !s.Try(`query($id: ID!) { mcpServerTools(id: $id) { name } }`, obj{"id": id}).Get("errors").Exists()
	})
	model := llmtest.Script(t, llmtest.Reply{Calls: []llm.ToolCall{
		{Name: "e_get-sum", Arguments: `{"a":10,"b":32}`}, {Name: "e_get-structured-content", Arguments: `{"location":"Chicago"}`}, {Name: "e_get-tiny-image", Arguments: `{}`},
	}}, llmtest.Say("Done."))
	s.AwaitRun(s.RunNow(routine(s, model, obj{"mcpServerIds": []string{id}}, obj{"autonomy": "FULL"})), "COMPLETED")
	results := model.Requests()[1].Results()
	assert.Contains(t, results[0].Text, "42")
	assert.Equal(t, 1, strings.Count(results[1].Text, `"temperature"`))
	assert.Contains(t, results[2].Text, "also returned an image")
}
