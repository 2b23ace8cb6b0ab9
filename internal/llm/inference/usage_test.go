package inference

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
	"belfry/internal/llm/vendors"
)

// charged makes a call that must break off, and returns the tokens that it costs.
func charged(t *testing.T, kind llm.Kind, address string) llm.Usage {
	request := llm.Request{Model: "m", Messages: []llm.Message{{Role: llm.RoleUser, Text: "Hello"}}}
	ctx, meter := llm.WithMeter(t.Context())
	res, err := vendors.Client(llm.Endpoint{Kind: kind, BaseURL: address}).Complete(ctx, request, func(string) {})
	require.Error(t, err)
	require.False(t, turnedAway(err), "it would be free")
	return usageOf(request, res.Usage, meter, err)
}

func TestABrokenStreamIsChargedByWhatArrived(t *testing.T) {
	const size, tokens = 50_000, 12_500
	words := strings.Repeat(strings.Repeat("w", 99)+" ", size/100)
	replies := map[string]llmtest.Reply{
		"text in pieces":    {Text: words},
		"text in one piece": {Text: strings.Repeat("x", size)},
		"reasoning":         {Thinking: words},
		"reasoning in text": {Text: "<think>" + words},
		"arguments":         {Calls: []llm.ToolCall{{Name: "save", Arguments: `{"text":"` + words + `"}`}}},
	}
	for _, kind := range llmtest.Kinds {
		for name, reply := range replies {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				reply.Drop = true
				usage := charged(t, kind, llmtest.Script(t, reply).BaseURL(kind))
				assert.InDelta(t, tokens, usage.Output, 10)
				assert.Positive(t, usage.Input)
			})
		}
	}
}

func TestABreakWithinOneEventIsChargedByItsBytes(t *testing.T) {
	const size, tokens = 50_000, 12_500
	starts := map[string]string{"streamed": "event: delta\r\ndata: {\"text\":\"", "not streamed": `{"choices":[{"message":{"content":"`}
	for _, kind := range llmtest.Kinds {
		for name, start := range starts {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Length", "100000")
					_, _ = io.WriteString(w, start+strings.Repeat("x", size))
				}))
				defer server.Close()
				assert.InDelta(t, tokens, charged(t, kind, server.URL).Output, 20)
			})
		}
	}
}

func TestABrokenStreamIsChargedTheInputThatItsProviderTold(t *testing.T) {
	server := llmtest.Script(t, llmtest.Reply{Text: "Half", Usage: llm.Usage{Input: 7000}, Drop: true})
	assert.Equal(t, 7000, charged(t, llm.Anthropic, server.BaseURL(llm.Anthropic)).Input)
}
