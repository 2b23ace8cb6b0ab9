//go:build unix

package chaos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

func TestABudgetIsPassedByOneCallAtMostAcrossInstancesAndAKill(t *testing.T) {
	const runs, budget = 60, 6
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		instance, s := killable(t, at)
		if at.URL != "" {
			other, err := instance.Another()
			require.NoError(t, err)
			t.Cleanup(other.Kill)
		}
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			time.Sleep(300 * time.Millisecond)
			return llmtest.Reply{Text: "Hi", Usage: llm.Usage{Input: 500_000, Output: 500_000}}
		})
		input := apptest.V{
			"prompt": "Hi", "trigger": apptest.V{"event": apptest.V{"name": "go"}},
			"target": apptest.V{"modelId": s.CreateModel(model, apptest.V{"inputPrice": 1, "outputPrice": 1})},
		}
		for range runs {
			s.CreateSchedule(input)
		}
		s.Do(`mutation($cost: Float!) { setBudgets(input: {installation: {tokens: 0, cost: $cost}}) { currency } }`, apptest.V{"cost": budget})
		s.Do(`mutation { publishEvent(name: "go") { id } }`)
		s.Until("calls are in flight", func() bool { return len(model.Requests()) > 1 })
		instance.Kill()
		require.NoError(t, instance.Start())
		var ended gjson.Result
		s.Until("all have ended", func() bool {
			ended = s.Do(`{ runs(first: 100, filter: {statuses: [COMPLETED, FAILED]}) { nodes { reason { code } } } }`).Get("runs.nodes")
			return len(ended.Array()) == runs
		})
		// Each call costs 1. One that was reserved and not yet sent at the kill is charged too.
		assert.LessOrEqual(t, len(model.Requests()), budget)
		assert.GreaterOrEqual(t, len(model.Requests()), budget/2)
		for _, code := range ended.Get("#.reason.code").Array() {
			assert.Equal(t, "over_budget", code.Str, "a run that only waited has failed")
		}
	})
}
