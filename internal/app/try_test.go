package app_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

const tryFlow = `mutation($input: TryFlowInput!) { tryFlow(input: $input) { result problem steps { key status output svg message fields } } }`

func triedFlow(c *apptest.Client, input obj) gjson.Result {
	c.T.Helper()
	return c.Do(tryFlow, obj{"input": input}).Get("tryFlow")
}

func queryStep(key, databaseID, query string) obj {
	return obj{"key": key, "action": obj{"sql": obj{"databaseId": databaseID, "query": query}}}
}

func TestAFlowIsTriedWithNoScheduleAndNothingActs(t *testing.T) {
	t.Parallel()
	s, outside := apptest.New(t), apptest.NewReceiver(t, nil)
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply { return llmtest.Say("On " + r.Last().Text) })
	sales := salesDatabase(s.Client)
	steps := []obj{
		queryStep("sales", sales, "SELECT region, amount FROM sales WHERE amount > {{params.least}} ORDER BY 1"),
		queryStep("five", sales, "SELECT column1 AS n FROM (VALUES (1), (2), (3), (4), (5))"),
		{"key": "bars", "action": obj{"chart": obj{"step": "sales", "kind": "BAR", "title": "Sales"}}},
		{"key": "some", "action": obj{"condition": obj{"expression": "steps.sales.rows[0].amount > 2"}}},
		{"key": "each", "when": "some", "action": obj{"forEach": obj{"items": "steps.five.rows"}}},
		{"key": "note", "inside": "each", "action": obj{"model": obj{"modelId": s.CreateModel(model), "prompt": "{{item.n}}"}}},
	}
	input := obj{"steps": steps, "parameters": obj{"least": 2}, "result": "{{steps.sales.rows[0].region}}: {{steps.each[2].note}}"}
	trial := triedFlow(s.Client, input)
	assert.Equal(t, "Süd: On 3", trial.Get("result").Str, trial.Raw)
	assert.Equal(t, `["steps.sales.count","steps.sales.rows","steps.sales.rows[0].region","steps.sales.rows[0].amount"]`, trial.Get(`steps.#(key="sales").fields`).Raw)
	assert.Equal(t, `["item.n"]`, trial.Get(`steps.#(key="each").fields`).Raw)
	assert.Contains(t, trial.Get(`steps.#(key="each").message`).Str, "first 3 of its 5")
	assert.Contains(t, trial.Get(`steps.#(key="bars").svg`).Str, "<svg")
	assert.Len(t, model.Requests(), 3)

	trial = triedFlow(s.Client, obj{"steps": []obj{
		{"key": "post", "action": obj{"http": obj{"method": "POST", "url": outside.URL}}},
		{"key": "ok", "action": obj{"approval": obj{"message": "Go on?"}}},
		{"key": "get", "after": []string{"ok"}, "action": obj{"http": obj{"url": outside.URL}}},
		queryStep("sales", sales, "SELECT 1"),
	}})
	assert.JSONEq(t, `[["post","SKIPPED"],["ok","SKIPPED"],["get","PENDING"],["sales","COMPLETED"]]`, trial.Get("steps.#.[key,status]").Raw)
	assert.Equal(t, "[null,null]", trial.Get("[result,problem]").Raw)
	assert.Empty(t, outside.Calls())

	trial = triedFlow(s.Client, obj{"steps": []obj{queryStep("sales", sales, "SELECT amont FROM sales")}})
	assert.Regexp(t, "Step sales: .*amont", trial.Get("problem").Str)
	assert.Empty(t, s.Do(`{ runs { nodes { id } } }`).Get("runs.nodes").Array())
}

func TestATryKeepsSecretsAndPrivateDataIn(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	echo := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("X-Key")) })
	asking := func(header obj) []obj {
		return []obj{{"key": "get", "action": obj{"http": obj{"url": echo.URL, "headers": []obj{header}}}}}
	}
	flowID := createNamed(s.Client, "Flow", obj{"name": "Ask", "steps": asking(obj{"name": "X-Key", "value": "a-long-hushed-key", "secret": true})})
	stored := obj{"flowId": flowID, "steps": asking(obj{"name": "X-Key", "secret": true})}

	assert.NotContains(t, triedFlow(s.Client, stored).Raw, "hushed")
	require.Len(t, echo.Calls(), 1)
	assert.Equal(t, "a-long-hushed-key", echo.Calls()[0].Header.Get("X-Key"))
	s.User("Analyst").Refused(tryFlow, obj{"input": stored})

	sales := salesDatabase(s.Client)
	s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {private: true}) { id } }`, obj{"id": sales})
	trial := triedFlow(s.Client, obj{"steps": []obj{
		queryStep("sales", sales, "SELECT region FROM sales"),
		{"key": "get", "action": obj{"http": obj{"url": echo.URL + "/?r={{steps.sales.rows[0].region}}"}}},
	}})
	assert.Contains(t, trial.Get("steps.1.message").Str, "private data")
	assert.Len(t, echo.Calls(), 1)
}

func TestADashboardIsTriedWithNoSchedule(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	sales := salesDatabase(s.Client)
	trial := s.Do(`mutation($input: CreateDashboardInput!) { tryDashboard(input: $input, parameters: {least: 1}) { html failedPanels } }`, obj{"input": obj{
		"name": "Shop", "summaryModelId": s.CreateModel(llmtest.Script(t, llmtest.Say("The south leads."))),
		"panels": []obj{
			{"title": "Total", "kind": "NUMBER", "databaseId": sales, "query": "SELECT sum(amount) FROM sales WHERE amount > {{params.least}}"},
			{"title": "Broken", "kind": "TABLE", "databaseId": sales, "query": "SELECT amont FROM sales"},
		},
	}}).Get("tryDashboard")
	assert.Contains(t, trial.Get("html").Str, "3.75")
	assert.Contains(t, trial.Get("html").Str, "The south leads.")
	assert.Equal(t, `["Broken"]`, trial.Get("failedPanels").Raw)
	assert.Empty(t, s.Do(`{ dashboards { id } }`).Get("dashboards").Array())
}
