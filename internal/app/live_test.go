//go:build live

package app_test

import (
	"cmp"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
)

// liveModel registers the endpoint that scripts/test-live.sh names.
func liveModel(s *apptest.Server) string {
	provider := createNamed(s.Client, "Provider", obj{
		"name": "Live", "kind": cmp.Or(os.Getenv("BELFRY_LIVE_KIND"), "OPENAI_COMPATIBLE"), "baseUrl": os.Getenv("BELFRY_LIVE_URL"), "apiKey": os.Getenv("BELFRY_LIVE_KEY"),
	})
	return createNamed(s.Client, "Model", obj{"providerId": provider, "name": os.Getenv("BELFRY_LIVE_MODEL"), "maxOutputTokens": 1000})
}

func liveRun(t *testing.T, s *apptest.Server, prompt string, target obj) gjson.Result {
	id := s.CreateSchedule(obj{"prompt": prompt, "target": target, "trigger": obj{"once": time.Now().Add(2 * time.Second)}})
	runID := awaitHistory(s, id, 1)[0].Get("id").Str
	for s.Run(runID).Get("finishedAt").Str == "" {
		time.Sleep(time.Second) // the run's own timeout ends this
	}
	shown := runField(s.Client, runID, "status reason { message } result usage { inputTokens outputTokens } conversation { messages { nodes { role text toolCall { name arguments } } } }")
	t.Logf("%s: %s", os.Getenv("BELFRY_LIVE_MODEL"), shown.Raw)
	assert.Equal(t, "COMPLETED", shown.Get("status").Str)
	assert.Positive(t, shown.Get("usage.outputTokens").Int())
	return shown
}

func TestLivePrompt(t *testing.T) {
	s := apptest.New(t)
	assert.NotEmpty(t, liveRun(t, s, "Write a one-sentence greeting for today's team briefing.", obj{"modelId": liveModel(s)}).Get("result").Str)
}

func TestLiveAgentWithATool(t *testing.T) {
	s := apptest.New(t)
	agent := s.CreateAgent(liveModel(s), obj{"databaseIds": []string{salesDatabase(s.Client)}, "maxSteps": 5})
	shown := liveRun(t, s, `Call query_database with the database "sales" and the sql "SELECT sum(amount) FROM sales". Then tell me the total.`, obj{"agentId": agent})
	assert.Contains(t, shown.Get(`conversation.messages.nodes.#(role="TOOL")#.text`).Raw, "3.75")
	assert.Contains(t, shown.Get("result").Str, "3.75")
}
