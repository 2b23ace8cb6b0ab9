package app_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestAnUnknownPriceIsRefusedUnderAMoneyBudgetAndZeroIsFree(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := s.CreateModel(llmtest.Script(t, llmtest.Say("Hi")))
		input := obj{"name": "Hi", "trigger": eachSecond, "prompt": "Hi", "target": obj{"agentId": s.CreateAgent(model)}, "policy": obj{"maxCostPerRun": 1}}
		assert.Contains(t, s.Refused(`mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`, obj{"input": input}).Message, llmtest.Model)

		id := s.CreateSchedule(obj{"prompt": "Hi", "target": obj{"modelId": model}})
		s.Do(`mutation { setBudgets(input: {installation: {tokens: 0, cost: 5}}) { currency } }`)
		assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, llmtest.Model+" has no prices")
		s.Do(`mutation($id: ID!) { updateModel(id: $id, input: {inputPrice: 0, outputPrice: 0}) { id } }`, obj{"id": model})
		s.AwaitRun(s.RunNow(id), "COMPLETED")
	})
}

func TestABrokenStreamIsChargedAndASpentBudgetThatReturnsResumesItsSchedule(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Reply{Text: strings.Repeat("word ", 400), Drop: true})
		id := s.CreateSchedule(obj{"prompt": "Hi", "target": obj{"modelId": s.CreateModel(model)}, "policy": obj{"maxTokensPerMonth": 100, "retryDelay": 0, "deadLetterAfter": 1}})
		r := s.AwaitRun(s.RunNow(id), "FAILED")
		assert.Equal(t, "over_budget", r.Get("reason.code").Str)
		assert.InDelta(t, 500, runField(s.Client, r.Get("id").Str, "usage { outputTokens }").Get("usage.outputTokens").Int(), 5)
		awaitState(s.Client, id, "DEAD_LETTER")
		editSchedule(s.Client, id, obj{"policy": obj{"maxTokensPerMonth": 10_000}})
		awaitState(s.Client, id, "ACTIVE")
	}, "BELFRY_SCHEDULER_REAPER_INTERVAL=200ms")
}
