package app_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// routine makes an agent on a scripted model, and a schedule for it.
func routine(s *apptest.Server, model *llmtest.Server, agent, schedule obj) string {
	s.T.Helper()
	input := obj{"prompt": "Report", "target": obj{"agentId": s.CreateAgent(s.CreateModel(model), agent)}, "policy": obj{"retryDelay": 0}}
	maps.Copy(input, schedule)
	return s.CreateSchedule(input)
}

var drawChart = llmtest.Call("create_chart", `{"kind":"bar","title":"Sales","columns":["region","sum"],"rows":[["Nord",3],["서울",5]]}`)

func TestAPromptRunsOnEachKindOfProvider(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		for _, kind := range llmtest.Kinds {
			model := llmtest.Script(t, llmtest.Refuse(503, "busy"), llmtest.Reply{Text: "# Briefing\nAll is well.", Thinking: "hidden"})
			modelID := s.CreateModel(model, obj{"providerId": s.CreateProvider(model, kind, obj{"name": string(kind), "apiKey": "sk-secret"})})
			id := s.CreateSchedule(obj{"name": "Daily", "prompt": "Brief me on {{date}}", "target": obj{"modelId": modelID}, "policy": obj{"retryDelay": 0}})
			r := s.AwaitRun(s.RunNow(id), "COMPLETED")
			assert.Equal(t, "# Briefing\nAll is well.", r.Get("result").Str)
			assert.Equal(t, "Brief me on "+r.Get("scheduledAt").Str[:10], model.Requests()[1].Last().Text)
			assert.JSONEq(t, `{"inputTokens":10,"outputTokens":5}`, runField(s.Client, r.Get("id").Str, "usage { inputTokens outputTokens }").Get("usage").Raw)
			conversation := scheduleField(s.Client, id, "conversation { title messages { nodes { role } } }").Get("conversation")
			assert.Equal(t, "[Daily] Briefing", conversation.Get("title").Str)
			assert.Equal(t, `["USER","ASSISTANT"]`, conversation.Get("messages.nodes.#.role").Raw)
		}
	})
}

func TestGreenMeansDone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	schema := obj{"outputSchema": obj{"type": "object", "required": []string{"count"}, "properties": obj{"count": obj{"type": "integer"}}}}
	for code, c := range map[string]struct {
		agent   obj
		replies []llmtest.Reply
	}{
		"provider_error":    {nil, []llmtest.Reply{llmtest.Refuse(404, "no such model")}},
		"empty_answer":      {nil, []llmtest.Reply{llmtest.Say("")}},
		"answer_cut_off":    {nil, []llmtest.Reply{{Text: "The sales of", Stop: llm.StopCutOff}}},
		"invalid_output":    {schema, []llmtest.Reply{llmtest.Say(`{"count":"many"}`)}},
		"tool_failed":       {obj{"charts": true}, []llmtest.Reply{llmtest.Call("create_chart", `{}`), llmtest.Say("Done.")}},
		"tool_call_as_text": {nil, []llmtest.Reply{llmtest.Say("<tool_call>\n<function=query>")}},
		"prompt_cut_off":    {obj{"instructions": strings.Repeat("Be brief. ", 9000)}, []llmtest.Reply{{Text: "Fine.", Usage: llm.Usage{Input: 4096}}}},
		"too_many_steps":    {obj{"charts": true, "maxSteps": 2}, []llmtest.Reply{drawChart}},
	} {
		r := s.AwaitRun(s.RunNow(routine(s, llmtest.Script(t, c.replies...), c.agent, nil)), "FAILED")
		assert.Equal(t, code, r.Get("reason.code").Str, r.Raw)
		assert.EqualValues(t, 1, r.Get("attempts").Int())
	}
	repaired := s.AwaitRun(s.RunNow(routine(s, llmtest.Script(t, llmtest.Say("three"), llmtest.Say(`{"count":3}`)), schema, nil)), "COMPLETED")
	assert.JSONEq(t, `{"count":3}`, repaired.Get("data").Raw)
	quiet := s.AwaitRun(s.RunNow(routine(s, llmtest.Script(t, llmtest.Call("nothing_to_report", "{}")), nil, nil)), "COMPLETED")
	assert.Equal(t, "nothing_to_report", quiet.Get("reason.code").Str)
	off := s.AwaitRun(s.RunNow(routine(s, llmtest.Script(t, llmtest.Say("Hello")), obj{"enabled": false}, nil)), "FAILED")
	assert.Equal(t, "agent_unavailable", off.Get("reason.code").Str)
}

func TestFinishedStepsAreNotRepeatedAfterAFailureOrARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		page := apptest.NewReceiver(t, nil)
		model := llmtest.Script(t, llmtest.Call("fetch_page", `{"url":"`+page.URL+`"}`), llmtest.Refuse(503, "busy"),
			llmtest.Reply{Text: "Half", Hold: make(chan struct{})}, llmtest.Say("The page says ok."))
		id := s.RunNow(routine(s, model, obj{"webFetch": true}, nil))
		s.Until("the third call is under way", func() bool { return len(model.Requests()) == 3 })
		s = s.Restart()
		assert.Equal(t, "The page says ok.", s.AwaitRun(id, "COMPLETED").Get("result").Str)
		assert.Len(t, page.Calls(), 1)
		require.Len(t, model.Requests(), 4)
		assert.Equal(t, "ok", model.Requests()[3].Last().Text)
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestRunawaySpendStopsBeforeTheFourthCall(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		costly := drawChart
		costly.Usage = llm.Usage{Input: 3000, Output: 1000}
		model := llmtest.Script(t, costly)
		r := s.AwaitRun(s.RunNow(routine(s, model, obj{"charts": true}, obj{"policy": obj{"maxTokensPerRun": 10_000}})), "FAILED")
		assert.Equal(t, "over_budget", r.Get("reason.code").Str)
		assert.Len(t, model.Requests(), 3)
		assert.EqualValues(t, 9000, s.Do(`{ usageReport { total { inputTokens } } }`).Get("usageReport.total.inputTokens").Int())

		s.Do(`mutation { setBudgets(input: {installation: {tokens: 12000}}) { currency } }`)
		assert.Equal(t, "over_budget", s.AwaitRun(s.RunNow(routine(s, model, nil, nil)), "FAILED").Get("reason.code").Str)
		assert.Len(t, model.Requests(), 3)
	})
}

func TestAGrowingChatSendsBoundedContextAndTakesReplies(t *testing.T) {
	t.Parallel()
	s, model := apptest.New(t), llmtest.Script(t, llmtest.Say(strings.Repeat("word ", 400)))
	id := routine(s, model, nil, nil)
	for range 25 {
		s.AwaitRun(s.RunNow(id), "COMPLETED")
	}
	assert.Len(t, model.Requests()[24].Messages, len(model.Requests()[9].Messages))
	conversation := scheduleField(s.Client, id, "conversation { id messages(first: 100) { nodes { id } } }").Get("conversation")
	assert.Len(t, conversation.Get("messages.nodes").Array(), 50)
	reply := s.Do(`mutation($id: ID!) { replyToConversation(id: $id, text: "Why?") { id } }`, obj{"id": conversation.Get("id").Str})
	s.AwaitRun(reply.Get("replyToConversation.id").Str, "COMPLETED")
	assert.Equal(t, "Why?", model.Requests()[25].Last().Text)
}

func TestAReusedConversationMayBeBusyOrGone(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Say("First"), llmtest.Reply{Text: "Second", Hold: make(chan struct{})})
		host := routine(s, model, nil, nil)
		s.AwaitRun(s.RunNow(host), "COMPLETED")
		conversationID := scheduleField(s.Client, host, "conversation { id }").Get("conversation.id").Str
		guest := routine(s, model, nil, obj{"conversationMode": "EXISTING", "conversationId": conversationID})
		drafts := s.Subscribe(`subscription($id: ID!) { conversationChanged(id: $id) { draft { index } } }`, obj{"id": conversationID})
		s.RunNow(host)
		drafts.Await("conversationChanged.draft.index", "0")
		assert.Equal(t, "conversation_busy", s.AwaitRun(s.RunNow(guest), "FAILED").Get("reason.code").Str)
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": host})
		assert.Equal(t, "conversation_forbidden", s.AwaitRun(s.RunNow(guest), "FAILED").Get("reason.code").Str)
	})
}

func TestEffortIsClampedToWhatTheModelOffers(t *testing.T) {
	t.Parallel()
	s, model := apptest.New(t), llmtest.Script(t, llmtest.Say("Done"))
	agentID := s.CreateAgent(s.CreateModel(model, obj{"efforts": []string{"LOW", "HIGH"}}), obj{"effort": "LOW"})
	id := s.CreateSchedule(obj{"prompt": "Think", "target": obj{"agentId": agentID}, "effort": "MAX"})
	for i, want := range []string{`{"level":"HIGH","source":"CONVERSATION"}`, `{"level":"LOW","source":"AGENT"}`} {
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.JSONEq(t, want, scheduleField(s.Client, id, "effortInForce { level source }").Get("effortInForce").Raw)
		assert.Contains(t, strings.ToLower(want), `"`+model.Requests()[i].Effort+`"`)
		editSchedule(s.Client, id, obj{"effort": "AUTO"})
	}
	assert.Equal(t, "AUTO", scheduleField(s.Client, id, "conversation { effort }").Get("conversation.effort").Str)
}

func decideApproval(s *apptest.Server, runID string, approve bool) {
	s.T.Helper()
	s.AwaitRun(runID, "WAITING")
	id := runField(s.Client, runID, "approvals { id status }").Get(`approvals.#(status="PENDING").id`).Str
	s.Do(`mutation($id: ID!, $approve: Boolean!) { decideApproval(id: $id, approve: $approve) { id } }`, obj{"id": id, "approve": approve})
}

func TestActingWaitsForAYesAcrossARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			if r.Last().Role == llm.RoleTool || !slices.Contains(r.Tools, "schedule_create") {
				return llmtest.Say("Done.")
			}
			return llmtest.Call("schedule_create", `{"prompt":"Check the stock","cron":"0 9 1 1 *"}`)
		})
		made := func() string {
			return s.Do(`{ schedules(filter: {sources: [AGENT]}) { nodes { name autonomy } } }`).Get("schedules.nodes").Raw
		}
		acting := obj{"scheduleCreate": true}
		s.AwaitRun(s.RunNow(routine(s, model, acting, obj{"autonomy": "READ_ONLY"})), "COMPLETED")
		id := routine(s, model, acting, obj{"autonomy": "ASK"})
		s.AwaitRun(s.Do(`mutation($id: ID!) { testRun(scheduleId: $id) { id } }`, obj{"id": id}).Get("testRun.id").Str, "COMPLETED")
		rejected := s.RunNow(id)
		decideApproval(s, rejected, false)
		assert.Equal(t, "approval_rejected", s.AwaitRun(rejected, "FAILED").Get("reason.code").Str)
		unseen := s.RunNow(routine(s, model, obj{"scheduleCreate": true, "approvalTimeout": 1000}, obj{"autonomy": "ASK"}))
		assert.Equal(t, "approval_expired", s.AwaitRun(unseen, "FAILED").Get("reason.code").Str)
		assert.Equal(t, "[]", made())

		approved := s.RunNow(id)
		s.AwaitRun(approved, "WAITING")
		s = s.Restart()
		decideApproval(s, approved, true)
		assert.EqualValues(t, 1, s.AwaitRun(approved, "COMPLETED").Get("attempts").Int())
		assert.JSONEq(t, `[{"name":"Scheduled: Check the stock","autonomy":"ASK"}]`, made())
	}, "BELFRY_WORKERS=1")
}

func TestAgentsMakeALimitedNumberOfSchedules(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Script(t, llmtest.Call("schedule_create", `{"prompt":"Again","cron":"0 9 1 1 *"}`))
	s.AwaitRun(s.RunNow(routine(s, model, obj{"scheduleCreate": true, "maxSteps": 23}, obj{"autonomy": "FULL"})), "FAILED")
	assert.EqualValues(t, 20, s.Do(`{ schedules(filter: {sources: [AGENT]}) { totalCount } }`).Get("schedules.totalCount").Int())
	assert.Contains(t, model.Requests()[21].Last().Text, "limit")
}

func TestOneOwnersSlowRunsDelayNobodyElse(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Reply{Text: "Slow", Hold: make(chan struct{})})
		modelID := s.CreateModel(model, obj{"providerId": s.CreateProvider(model, llm.OpenAICompatible, obj{"maxConcurrentCalls": 3})})
		inputs := make([]obj, 300)
		for i := range inputs {
			inputs[i] = obj{"name": fmt.Sprint(i), "prompt": "Think", "trigger": obj{"interval": obj{"every": 5000, "anchor": "ACTIVATION"}}, "maxRuns": 1, "target": obj{"modelId": modelID}}
		}
		s.User("Busy").Do(`mutation($inputs: [CreateScheduleInput!]!) { createSchedules(inputs: $inputs) { id } }`, obj{"inputs": inputs})
		s.Until("the provider is full", func() bool { return len(model.Requests()) == 3 })
		awaitHistory(s, s.CreateSchedule(obj{"trigger": eachSecond, "target": apptest.NewReceiver(t, nil).Target()}), 2, "COMPLETED")
		assert.Len(t, model.Requests(), 3)
	}, "BELFRY_WORKERS=20")
}

func TestASentenceBecomesACheckedDraft(t *testing.T) {
	t.Parallel()
	answer := func(cron string) llmtest.Reply {
		return llmtest.Say(`{"name":"Umsatz","prompt":"Analysiere","cron":"` + cron + `","everyMinutes":0,"once":"","timeZone":""}`)
	}
	s, model := apptest.New(t), llmtest.Script(t, answer("0 25 * * *"), answer("0 9 * * 1-5"), answer(""))
	const draft = `mutation($id: ID!) { draftSchedule(input: {text: "Werktags um 9", modelId: $id, timeZone: "Europe/Berlin"}) { cron timeZone ticks } }`
	id := obj{"id": s.CreateModel(model)}
	made := s.Do(draft, id).Get("draftSchedule")
	assert.Equal(t, "0 9 * * 1-5", made.Get("cron").Str)
	assert.Len(t, made.Get("ticks").Array(), 5)
	assert.Contains(t, model.Requests()[1].Last().Text, "refused")
	assert.Equal(t, "text", s.Refused(draft, id).Field)
}

// BenchmarkAgentStep reports what Belfry adds to one model call and one tool call, beside the bare calls.
func BenchmarkAgentStep(b *testing.B) {
	const steps = 40
	s, page := apptest.New(b, "BELFRY_ALLOW_PRIVATE_TARGETS=true"), apptest.NewReceiver(b, nil)
	model := llmtest.Start(b, func(r llmtest.Request) llmtest.Reply {
		if len(r.Results()) == steps {
			return llmtest.Say("Done.")
		}
		return llmtest.Call("fetch_page", `{"url":"`+page.URL+`"}`)
	})
	id := routine(s, model, obj{"webFetch": true}, obj{"conversationMode": "PER_RUN"})
	var inBelfry, bare time.Duration
	for b.Loop() {
		seen := len(model.Requests())
		r := s.AwaitRun(s.RunNow(id), "COMPLETED")
		inBelfry += r.Get("finishedAt").Time().Sub(r.Get("startedAt").Time())
		began := time.Now()
		for _, request := range model.Requests()[seen:] {
			for _, address := range []string{model.BaseURL(llm.OpenAICompatible) + "/chat/completions", page.URL} {
				(&apptest.Client{T: b}).Request(http.MethodPost, address, []byte(request.Body))
			}
		}
		bare += time.Since(began)
	}
	b.ReportMetric(inBelfry.Seconds()*1000/float64(b.N*steps), "ms/step")
	b.ReportMetric(bare.Seconds()*1000/float64(b.N*steps), "bare-ms/step")
}

func TestAnOutputSchemaKeepsItsOrder(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Say(`{"why":"a","is":true}`))
		id := routine(s, model, obj{"outputSchema": json.RawMessage(`{"type":"object","properties":{"why":{"type":"string"},"is":{"type":"boolean"}}}`)}, nil)
		file := s.Do(`{ exportManifest }`).Get("exportManifest").Str
		s.Do(`mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { action } }`, obj{"yaml": strings.Replace(file, "type: string", "type: [string]", 1)})
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.Regexp(t, `(?s)"why":\{"type":\["string"\]\},"is"`, model.Requests()[0].System)
	})
}
