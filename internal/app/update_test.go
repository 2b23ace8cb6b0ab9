package app_test

import (
	"encoding/json"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// Each field is sent alone, so that the test also sees an edit which resets a field that it does not name.
func TestAnUpdateChangesWhatItNamesAndNothingElse(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	server := llmtest.Script(t)
	model := s.CreateModel(server)
	ask := func(key string) []obj {
		return []obj{{"key": key, "action": obj{"approval": obj{"message": "Go on?"}}}}
	}
	text := func(title string) []obj { return []obj{{"title": title, "kind": "TEXT", "text": "Hello"}} }

	for thing, c := range map[string]struct {
		id      string
		changes obj
	}{
		"Flow": {createNamed(s.Client, "Flow", obj{"name": "a", "steps": ask("first")}), obj{"name": "b", "description": "c", "steps": ask("second"), "result": "Done on {{date}}"}},
		"Dashboard": {createNamed(s.Client, "Dashboard", obj{"name": "a", "panels": text("First")}), obj{
			"name": "b", "description": "c", "timeRange": "LAST_MONTH", "panels": text("Second"), "summaryModelId": model, "panelTimeout": 7000, "linkDays": 7,
		}},
		"Agent": {s.CreateAgent(model), obj{
			"name": "b", "description": "c", "instructions": "d", "enabled": false, "maxSteps": 7, "approvalTimeout": 7_200_000, "webFetch": true, "scheduleCreate": true,
		}},
		"Database":      {createNamed(s.Client, "Database", obj{"name": "a", "url": "sqlite:" + emptyDatabase(t)}), obj{"name": "b", "description": "c", "private": true}},
		"Provider":      {s.CreateProvider(server, llm.Kind("OPENAI"), obj{"name": "a"}), obj{"name": "b", "baseUrl": server.BaseURL("OPENAI") + "/other", "maxConcurrentCalls": 7}},
		"Model":         {model, obj{"name": "b", "images": true, "efforts": []string{"LOW", "HIGH"}, "maxOutputTokens": 700, "inputPrice": 1.5, "outputPrice": 2.5}},
		"KnowledgeBase": {createNamed(s.Client, "KnowledgeBase", obj{"name": "a"}), obj{"name": "b", "description": "c", "private": true}},
		"Pool":          {createNamed(s.Client, "Pool", obj{"name": "a"}), obj{"name": "b", "description": "c"}},
		"Group":         {createNamed(s.Client, "Group", obj{"name": "a"}), obj{"name": "b", "description": "c", "oidcName": "d"}},
	} {
		update := func(input obj) (fields obj) {
			answer := s.Do(`mutation($id: ID!, $input: Update`+thing+`Input!) { it: update`+thing+`(id: $id, input: $input) `+selectionOf(c.changes)+` }`, obj{"id": c.id, "input": input})
			require.NoError(t, json.Unmarshal([]byte(answer.Get("it").Raw), &fields))
			return fields
		}
		want := update(obj{})
		for field, value := range c.changes {
			want[field] = value
			assert.JSONEq(t, string(lo.Must(json.Marshal(want))), string(lo.Must(json.Marshal(update(obj{field: value})))), "%s.%s", thing, field)
		}
	}
}
