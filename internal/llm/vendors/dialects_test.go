package vendors_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
	"belfry/internal/llm/vendors"
)

func compatible(t *testing.T, answer func(llmtest.Request) llmtest.Reply) (llm.Client, *llmtest.Server) {
	server := llmtest.Start(t, answer)
	return vendors.Client(llm.Endpoint{Kind: llm.OpenAICompatible, BaseURL: server.BaseURL(llm.OpenAICompatible)}), server
}

func events(chunks ...string) llmtest.Reply {
	return llmtest.Reply{Status: 200, Body: "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n"}
}

func TestOnlyWhatCameGoesBack(t *testing.T) {
	for delta, want := range map[string]string{
		`"reasoning_content":"hm","tool_calls":[{"id":"a","function":{"name":"q","arguments":"{}"}}]`:                             `["hm"]`,
		`"tool_calls":[{"id":"a","function":{"name":"q","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]`: `["s"]`,
		`"reasoning_content":null,"tool_calls":[{"id":"a","function":{"name":"q","arguments":"{}"}}]`:                             `[]`,
	} {
		client, server := compatible(t, func(llmtest.Request) llmtest.Reply {
			return events(`{"choices":[{"delta":{` + delta + `},"finish_reason":"stop"}]}`)
		})
		req := hello
		req.Tools = []llm.Tool{{Name: "q"}}
		res, err := client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)
		req.Messages = append(req.Messages[:1:1], res.Message, llm.Message{Role: llm.RoleTool, CallID: "a", Text: "1"})
		_, err = client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)
		assert.Equal(t, want, gjson.Get(server.Requests()[1].Body, "messages.1.[reasoning_content,tool_calls.0.extra_content.google.thought_signature]").Raw)
	}
}

func TestPartsAndHiddenThinking(t *testing.T) {
	const parts = `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"42"}]}`
	const usage = `"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":5120}`
	for _, reply := range []llmtest.Reply{
		events(`{"choices":[{"delta":` + parts + `,"finish_reason":"eos"}],` + usage + `}`),
		{Status: 200, Body: `{"choices":[{"message":` + parts + `}],` + usage + `}`},
	} {
		client, _ := compatible(t, func(llmtest.Request) llmtest.Reply { return reply })
		res, err := client.Complete(t.Context(), hello, ignore)
		require.NoError(t, err)
		assert.Equal(t, llm.Response{Message: llm.Message{Role: llm.RoleAssistant, Text: "42"}, Stop: llm.StopDone, Usage: llm.Usage{Input: 100, Output: 5020}}, res)
	}
}

func TestAServerIsAskedAgainInTheFormItTakes(t *testing.T) {
	client, server := compatible(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case strings.Contains(r.Body, "stream_options"):
			return llmtest.Reply{Status: 422, Body: `{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}}`}
		case strings.Contains(r.Body, `"max_tokens"`):
			return llmtest.Refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
		case r.Schema != "":
			return llmtest.Refuse(400, "This response_format type is unavailable now")
		}
		return llmtest.Say("{}")
	})
	req := hello
	req.MaxOutputTokens, req.Schema = 9, json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}}}`)
	for range 2 {
		_, err := client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)
	}
	require.Len(t, server.Requests(), 5, "the form is remembered")
	assert.Equal(t, `[9,"json_object"]`, gjson.Get(server.Requests()[4].Body, "[max_completion_tokens,response_format.type]").Raw)
}

func TestAzureDeployment(t *testing.T) {
	azure := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() != "/openai/deployments/d/chat/completions?api-version=2024-10-21" || r.Header.Get("api-key") != key {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, events(`{"choices":[]}`, `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`).Body)
	}))
	defer azure.Close()
	for _, path := range []string{"", "/", "/chat/completions"} {
		client := vendors.Client(llm.Endpoint{Kind: llm.OpenAICompatible, BaseURL: azure.URL + "/openai/deployments/d" + path + "?api-version=2024-10-21", APIKey: key})
		res, err := client.Complete(t.Context(), hello, ignore)
		require.NoError(t, err)
		assert.Equal(t, "Hi", res.Message.Text)
	}
}

func TestAnthropicThinksWithAnEffortAndGetsNoEmptyText(t *testing.T) {
	server := llmtest.Script(t, llmtest.Reply{Text: " ", Calls: []llm.ToolCall{{Name: "q", Arguments: "{}"}}})
	req := hello
	req.Effort = "HIGH"
	res, err := vendors.Client(llm.Endpoint{Kind: llm.Anthropic, BaseURL: server.BaseURL(llm.Anthropic)}).Complete(t.Context(), req, ignore)
	require.NoError(t, err)
	assert.Equal(t, "adaptive", gjson.Get(server.Requests()[0].Body, "thinking.type").Str)
	assert.Equal(t, `["tool_use"]`, gjson.GetBytes(res.Message.Native, "content.#.type").Raw)
}
