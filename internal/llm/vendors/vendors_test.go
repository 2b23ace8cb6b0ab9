package vendors_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
	"belfry/internal/llm/vendors"
)

const key = "sk-very-secret"

var hello = llm.Request{Model: "m", Messages: []llm.Message{{Role: llm.RoleUser, Text: "Hello"}}}

func ignore(string) {}

// eachKind runs test once per protocol; start gives a client for a server with those replies.
func eachKind(t *testing.T, test func(t *testing.T, kind llm.Kind, start func(...llmtest.Reply) (llm.Client, *llmtest.Server))) {
	for _, kind := range llmtest.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			test(t, kind, func(replies ...llmtest.Reply) (llm.Client, *llmtest.Server) {
				server := llmtest.Script(t, replies...)
				return vendors.Client(llm.Endpoint{Kind: kind, BaseURL: server.BaseURL(kind), APIKey: key}), server
			})
		})
	}
}

type starter = func(...llmtest.Reply) (llm.Client, *llmtest.Server)

func TestAnswerIsStreamedWithoutReasoning(t *testing.T) {
	eachKind(t, func(t *testing.T, _ llm.Kind, start starter) {
		client, server := start(llmtest.Reply{Text: "Guten Tag, 세상", Thinking: "private thoughts", Usage: llm.Usage{Input: 7, Output: 3}})
		req := hello
		req.System, req.Effort = "Be brief.", "HIGH"
		var pieces []string
		res, err := client.Complete(t.Context(), req, func(piece string) { pieces = append(pieces, piece) })
		require.NoError(t, err)
		assert.Equal(t, []string{"Guten ", "Tag, ", "세상"}, pieces)
		assert.Equal(t, "Guten Tag, 세상", res.Message.Text)
		assert.Equal(t, llm.StopDone, res.Stop)
		assert.Equal(t, llm.Usage{Input: 7, Output: 3}, res.Usage)
		sent := server.Requests()[0]
		assert.Equal(t, []string{"m", "Be brief.", "high", "Hello"}, []string{sent.Model, sent.System, sent.Effort, sent.Last().Text})
	})
}

func TestToolCallsGoBackWithTheirReasoning(t *testing.T) {
	eachKind(t, func(t *testing.T, kind llm.Kind, start starter) {
		calls := []llm.ToolCall{{ID: "a", Name: "add", Arguments: `{"x": 1, "y": 2}`}, {ID: "b", Name: "add", Arguments: `{"x": 3}`}}
		client, server := start(llmtest.Reply{Thinking: "sealed-reasoning", Calls: calls}, llmtest.Say("6"))
		req := hello
		req.Tools = []llm.Tool{{Name: "add", Description: "Adds.", Schema: json.RawMessage(`{"type":"object","properties":{"x":{"minimum":1}}}`)}}
		res, err := client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)
		assert.Equal(t, calls, res.Message.Calls)

		// The turn passes through the journal before it is sent back.
		var turn llm.Message
		stored, err := json.Marshal(res.Message)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(stored, &turn))
		req.Messages = append(req.Messages[:1:1], turn,
			llm.Message{Role: llm.RoleTool, CallID: "a", Text: "3"}, llm.Message{Role: llm.RoleTool, CallID: "b", Text: "no y", Failed: true})
		_, err = client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)

		sent := server.Requests()[1]
		assert.Equal(t, []string{"add"}, sent.Tools)
		assert.Contains(t, sent.Body, `"minimum":1`)
		assert.Empty(t, sent.Effort)
		require.Len(t, sent.Results(), 2)
		assert.Equal(t, "no y", sent.Results()[1].Text)
		assert.Contains(t, sent.Body, "sealed-reasoning")
		assert.Equal(t, kind == llm.OpenAI, strings.Contains(sent.Body, `"store":false`))
	})
}

func TestSchemaAndImagesAreSent(t *testing.T) {
	eachKind(t, func(t *testing.T, kind llm.Kind, start starter) {
		client, server := start(llmtest.Say("{}"))
		req := llm.Request{
			Model:    "m",
			Messages: []llm.Message{{Role: llm.RoleUser, Text: "Look", Images: []llm.Image{{MediaType: "image/png", Data: []byte("picture")}}}},
			Schema:   json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer","maximum":3}},"required":["n"]}`),
		}
		_, err := client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)
		req.Tools = []llm.Tool{{Name: "look"}}
		_, err = client.Complete(t.Context(), req, ignore)
		require.NoError(t, err)

		sent := server.Requests()
		assert.Contains(t, sent[0].Body, "cGljdHVyZQ==")
		assert.JSONEq(t, `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}`, sent[0].Schema)
		assert.Equal(t, kind == llm.OpenAICompatible, sent[1].Schema == "", "only a compatible server gets no schema beside tools")
	})
}

func TestUnfinishedAnswersAreTold(t *testing.T) {
	eachKind(t, func(t *testing.T, _ llm.Kind, start starter) {
		for _, stop := range []llm.Stop{llm.StopCutOff, llm.StopRefused} {
			client, _ := start(llmtest.Reply{Text: "Half an", Stop: stop})
			res, err := client.Complete(t.Context(), hello, ignore)
			require.NoError(t, err)
			assert.Equal(t, stop, res.Stop)
			assert.NotEmpty(t, res.Detail)
		}
		client, _ := start(llmtest.Reply{Text: "Half an", Drop: true})
		_, err := client.Complete(t.Context(), hello, ignore)
		assert.Equal(t, llm.ErrStreamEnded, err)
	})
}

func TestRefusalsAreJudgedAndNeverRetried(t *testing.T) {
	cases := map[string]struct {
		reply llmtest.Reply
		want  llm.Error
	}{
		"unknown model": {llmtest.Refuse(404, "no such model"), llm.Error{Status: 404, Message: "no such model"}},
		"echoed key":    {llmtest.Refuse(401, "bad key "+key), llm.Error{Status: 401, Message: "bad key ********"}},
		"overloaded":    {llmtest.Refuse(529, "busy"), llm.Error{Status: 529, Message: "busy", Transient: true}},
		"gateway":       {llmtest.Reply{Status: 502, Body: `{"error":"upstream down"}`}, llm.Error{Status: 502, Message: "upstream down", Transient: true}},
		"no body":       {llmtest.Reply{Status: 503}, llm.Error{Status: 503, Message: "Service Unavailable", Transient: true}},
		"redirect": {
			llmtest.Reply{Status: 307, Header: map[string]string{"Location": "/v1/models"}},
			llm.Error{Status: 307, Message: "Temporary Redirect"},
		},
		"rate limit": {
			llmtest.Reply{Status: 429, Body: "slow down", Header: map[string]string{"Retry-After": "7"}},
			llm.Error{Status: 429, Message: "slow down", Transient: true, RetryAfter: 7 * time.Second},
		},
		"spent credit": {
			llmtest.Reply{Status: 429, Body: `{"error":{"type":"insufficient_quota","message":"pay"}}`},
			llm.Error{Status: 429, Message: "pay", Spent: true},
		},
		"spend limit": {
			llmtest.Reply{Status: 429, Body: `{"error":{"type":"rate_limit_error","message":"cap","details":{"error_code":"enforced_spend_limit_reached"}}}`},
			llm.Error{Status: 429, Message: "cap", Spent: true},
		},
		"a success that is none": {llmtest.Reply{Status: 200, Body: ` {"error":{"message":"no credit","code":402}}`}, llm.Error{Status: 200, Message: "no credit"}},
		"inside a stream": {
			llmtest.Reply{Status: 200, Body: "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"later\"}}\n\n"},
			llm.Error{Message: "later", Transient: true},
		},
	}
	eachKind(t, func(t *testing.T, _ llm.Kind, start starter) {
		for name, c := range cases {
			client, server := start(c.reply)
			_, err := client.Complete(t.Context(), hello, ignore)
			assert.Equal(t, &c.want, err, name)
			assert.Len(t, server.Requests(), 1, name)
		}
	})
}

func TestCancelEndsTheCall(t *testing.T) {
	eachKind(t, func(t *testing.T, _ llm.Kind, start starter) {
		client, _ := start(llmtest.Reply{Text: "Slow", Hold: make(chan struct{})})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := client.Complete(ctx, hello, func(string) { cancel() })
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestEnvironmentCredentialsAreNotSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "from-environment")
	}
	for _, kind := range llmtest.Kinds {
		server := llmtest.Script(t, llmtest.Say("Hi"))
		client := vendors.Client(llm.Endpoint{Kind: kind, BaseURL: server.BaseURL(kind)})
		_, err := client.Complete(t.Context(), hello, ignore)
		require.NoError(t, err)
		for name, values := range server.Requests()[0].Header {
			assert.NotContains(t, values[0], "from-environment", name)
		}
		models, err := client.Models(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []llm.ModelInfo{{Name: llmtest.Model}}, models)
	}
}

func TestThinkTagsAreNotTheAnswer(t *testing.T) {
	server := llmtest.Script(t, llmtest.Say("<think>let me see</think> It is 4."))
	client := vendors.Client(llm.Endpoint{Kind: llm.OpenAICompatible, BaseURL: server.BaseURL(llm.OpenAICompatible)})
	var streamed string
	res, err := client.Complete(t.Context(), hello, func(piece string) { streamed += piece })
	require.NoError(t, err)
	assert.Equal(t, "It is 4.", res.Message.Text)
	assert.Equal(t, "It is 4.", streamed)
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"x","arguments":"{}"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"id":"b","function":{"name":"y","arguments":"{}"}}]},"finish_reason":"stop"}]}

`)
	}))
	defer server.Close()
	res, err := vendors.Client(llm.Endpoint{Kind: llm.OpenAICompatible, BaseURL: server.URL}).Complete(t.Context(), hello, ignore)
	require.NoError(t, err)
	assert.Equal(t, []llm.ToolCall{{ID: "a", Name: "x", Arguments: "{}"}, {ID: "b", Name: "y", Arguments: "{}"}}, res.Message.Calls)
}

func TestEmbeddingsComeInOrder(t *testing.T) {
	server := llmtest.Script(t)
	client := vendors.Client(llm.Endpoint{Kind: llm.OpenAI, BaseURL: server.BaseURL(llm.OpenAI)})
	vectors, usage, err := client.Embed(t.Context(), "m", []string{"red apple", "sky", "apple red"})
	require.NoError(t, err)
	assert.Equal(t, vectors[0], vectors[2])
	assert.NotEqual(t, vectors[0], vectors[1])
	assert.Equal(t, 5, usage.Input)
}
