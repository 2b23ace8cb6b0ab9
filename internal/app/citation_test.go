package app_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

const citedAnswer = "North made $3.1M{= q1[0].revenue}, which is 53%{= q1[0].revenue / sum(q1, .revenue) * 100} of it all."

func citedFigures(c *apptest.Client, runID string) string {
	return runField(c, runID, "figures { text status cited }").Get("figures.#.[text,status,cited]").Raw
}

func TestACitationIsCheckedAndSeenByNobody(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := regionsDatabase(s.Client)
		agent := llmtest.Script(t, byRegion, llmtest.Say(citedAnswer))
		writer := llmtest.Script(t, llmtest.Say(citedAnswer))
		model := s.CreateModel(writer)
		const query = "SELECT region, revenue FROM sales"
		flow := createNamed(s.Client, "Flow", obj{"name": "Sales", "steps": []obj{
			{"key": "other", "action": obj{"sql": obj{"databaseId": database, "query": "SELECT count(*) AS n FROM sales"}}},
			{"key": "sales", "action": obj{"sql": obj{"databaseId": database, "query": query}}},
			{"key": "say", "action": obj{"model": obj{"modelId": model, "prompt": "{{steps.sales.rows}} {{steps.other.rows}}"}}},
		}})
		board := createNamed(s.Client, "Dashboard", obj{"name": "Sales", "summaryModelId": model, "panels": []obj{
			{"title": "Regions", "kind": "TABLE", "databaseId": database, "query": query},
		}})
		for _, id := range []string{
			routine(s, agent, obj{"databaseIds": []string{database}}, nil),
			s.CreateSchedule(obj{"target": obj{"flowId": flow}}),
			s.CreateSchedule(obj{"target": obj{"dashboardId": board}}),
		} {
			runID := s.RunNow(id)
			s.AwaitRun(runID, "COMPLETED")
			assert.JSONEq(t, `[["$3.1M","FOUND",true],["53%","DERIVED",true]]`, citedFigures(s.Client, runID))
			assert.Contains(t, runField(s.Client, runID, "result").Get("result").Str, "North made $3.1M, which is 53% of it all.")
			assert.NotContains(t, allAbout(s, s.Client, id, runID), "{=")
		}
		assert.Contains(t, agent.Requests()[1].Last().Text, "q1[0] to q1[2] have region, revenue.")
		assert.Contains(t, writer.Requests()[0].System, "- sales: q1[0] to q1[2] have region, revenue.\n- other: q2[0] to q2[0] have n.")
		assert.Len(t, writer.Requests(), 2)
	})
}

func TestANewScheduleMendsAFigureOrElseKeepsItsFirstAnswer(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	agent := obj{"databaseIds": []string{regionsDatabase(s.Client)}}
	wrong := llmtest.Say("Süd made $3.1M{= q1[0].revenue}, or 35%{= q1[1].revenue / sum(q1, .revenue) * 100}.")
	model := llmtest.Script(t, byRegion, wrong, llmtest.Say(citedAnswer))
	assert.Empty(t, s.AwaitRun(s.RunNow(routine(s, model, agent, nil)), "COMPLETED").Get("reason.code").Str)
	assert.Contains(t, model.Requests()[2].Last().Text, "- $3.1M: In the data, it belongs to North › revenue.")
	assert.Contains(t, model.Requests()[2].Last().Text, "gives 29.9172.")

	correction := llmtest.Script(t, byRegion, llmtest.Say("North made $3.1M, and refunds were $9,400."), llmtest.Say("Correction: refunds were $9,100."))
	assert.Contains(t, s.AwaitRun(s.RunNow(routine(s, correction, agent, nil)), "COMPLETED").Get("result").Str, "North made")
	apology := llmtest.Script(t, byRegion, llmtest.Say("North made $3.1M, and refunds were $9,400."), llmtest.Say("Sorry, I have removed it."))
	assert.Equal(t, "figures_untraced", s.AwaitRun(s.RunNow(routine(s, apology, agent, nil)), "COMPLETED").Get("reason.code").Str)

	slow := llmtest.Reply{Text: "Late", Hold: make(chan struct{})}
	for _, second := range []llmtest.Reply{llmtest.Refuse(400, "a bad request"), llmtest.Call("nothing_to_report", "{}"), slow} {
		runID := s.RunNow(routine(s, llmtest.Script(t, byRegion, wrong, second), agent, obj{"policy": obj{"timeout": 10_000}}))
		assert.Equal(t, "figures_untraced", s.AwaitRun(runID, "COMPLETED").Get("reason.code").Str)
		assert.Equal(t, "Süd made $3.1M, or 35%.", runField(s.Client, runID, "result").Get("result").Str)
		assert.JSONEq(t, `[["$3.1M","MISPLACED",true],["35%","UNTRACED",false]]`, citedFigures(s.Client, runID))
	}
}

func TestNothingIsSummedOverAResultThatWasCut(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	many := querying("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 509) SELECT revenue FROM sales, n WHERE region = 'North'")
	model := llmtest.Script(t, many, llmtest.Say("There were 200{= len(q1)} sales, with a total of 620,000,000."))
	runID := s.RunNow(routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, nil))
	s.AwaitRun(runID, "COMPLETED")
	assert.JSONEq(t, `[["200","UNTRACED"],["620,000,000","UNTRACED"]]`, figuresOf(s.Client, runID))
}

func TestTheLastResultIsAtHandAndIsEvidenceForWhatItSaid(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			switch asked := r.Last().Text; {
			case r.Number == 1:
				return byRegion
			case r.Number == 2:
				return llmtest.Say("North made 3,100,000.")
			case strings.HasPrefix(asked, "Why"):
				return llmtest.Say("North made 3,100,000, from 7,654 orders.")
			}
			return llmtest.Say("My last report gave 3,100,000. North made 3,100,000 today.")
		})
		slack, notification := chatChannel(s, "slack")
		notification["message"] = "Before: {{last_result}}"
		id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{"figureCheck": "MARK", "notifications": []obj{notification}})
		awaitDeliveries(s.Client, s.RunNow(id))
		conversation := obj{"id": scheduleField(s.Client, id, "conversation { id }").Get("conversation.id").Str}
		for range 6 {
			reply := s.Do(`mutation($id: ID!) { replyToConversation(id: $id, text: "Why?") { id } }`, conversation).Get("replyToConversation.id").Str
			s.AwaitRun(reply, "COMPLETED")
			assert.JSONEq(t, `[["3,100,000","FOUND"],["7,654","UNTRACED"]]`, figuresOf(s.Client, reply))
		}
		second := s.RunNow(id)
		awaitDeliveries(s.Client, second)
		assert.Equal(t, "North made 3,100,000.", model.Requests()[8].Messages[1].Text)
		assert.JSONEq(t, `[["3,100,000","FOUND"],["3,100,000","UNTRACED"]]`, figuresOf(s.Client, second))
		assert.Contains(t, deliveryText(slack), "Before: North made 3,100,000.")
	})
}

func TestAFlowReadsTheLastResultOfTheSameParameters(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := s.CreateModel(llmtest.Start(t, func(r llmtest.Request) llmtest.Reply { return llmtest.Say(r.Last().Text) }))
	flow := createNamed(s.Client, "Flow", obj{"name": "Echo", "steps": []obj{
		{"key": "say", "action": obj{"model": obj{"modelId": model, "prompt": "{{params.region}}({{last_result}})"}}},
	}})
	id := s.CreateSchedule(obj{"target": obj{"flowId": flow}, "parameters": obj{"region": "North"}})
	for _, step := range [][2]string{{"North", "North()"}, {"South", "South()"}, {"North", "North(North())"}} {
		runID := s.Do(`mutation($id: ID!, $with: JSON) { runNow(scheduleId: $id, parameters: $with) { id } }`, obj{"id": id, "with": obj{"region": step[0]}}).Get("runNow.id").Str
		s.AwaitRun(runID, "COMPLETED")
		assert.Equal(t, step[1], runField(s.Client, runID, "result").Get("result").Str)
	}
}

func TestEachRowOfAnAudienceGetsItsOwnLastResultWithItsMarks(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			store, before, _ := strings.Cut(r.Last().Text, "|")
			if before == "" {
				return llmtest.Say(store + " had 9,400 refunds.")
			}
			assert.Equal(t, store+" had 9,400† refunds.\n\n† Not found in the data: 9,400", before)
			return llmtest.Say("Nothing new.")
		})
		rows := []obj{{"name": "Kim", "store": "North"}, {"name": "Kim", "store": "South"}}
		id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{
			"prompt": "{{params.store}}|{{last_result}}", "figureCheck": "MARK", "audienceRows": rows,
		})
		for range 2 {
			s.AwaitRun(s.RunNow(id), "COMPLETED")
		}
		assert.Equal(t, 2, lo.CountBy(model.Requests(), func(r llmtest.Request) bool { return strings.Contains(r.Last().Text, "†") }))
	})
}

func TestALaterStepIsCheckedAgainstWhatAnAgentReadInAnEarlierAttempt(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	reader := llmtest.Script(t, byRegion, llmtest.Say("North made 3,100,000, with 7,654 refunds."))
	agent := s.CreateAgent(s.CreateModel(reader), obj{"databaseIds": []string{regionsDatabase(s.Client)}})
	writer := s.CreateModel(llmtest.Script(t, llmtest.Refuse(503, "busy"), llmtest.Say("Süd made 1,750,222, and North 9,999,999.")))
	flow := createNamed(s.Client, "Flow", obj{"name": "Two", "steps": []obj{
		{"key": "read", "action": obj{"agent": obj{"agentId": agent, "prompt": "Report"}}},
		{"key": "say", "action": obj{"model": obj{"modelId": writer, "prompt": "Shorten {{steps.read}}"}}},
	}})
	runID := s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}, "figureCheck": "MARK", "policy": obj{"retryDelay": 0}}))
	assert.Equal(t, "Not found in the data: 9,999,999", s.AwaitRun(runID, "COMPLETED").Get("reason.message").Str)
}

func TestARestartKeepsTheMarksOfAnAgentsStep(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	reader := llmtest.Script(t, byRegion, llmtest.Say("North made 3,100,000, with 7,654 refunds."))
	agent := s.CreateAgent(s.CreateModel(reader), obj{"databaseIds": []string{regionsDatabase(s.Client)}})
	writer := s.CreateModel(llmtest.Script(t, llmtest.Refuse(400, "a bad request"), llmtest.Say("Süd made 1,750,222.")))
	flow := createNamed(s.Client, "Flow", obj{"name": "Two", "result": "{{steps.read}} {{steps.say}}", "steps": []obj{
		{"key": "read", "action": obj{"agent": obj{"agentId": agent, "prompt": "Report"}}},
		{"key": "say", "action": obj{"model": obj{"modelId": writer, "prompt": "Shorten {{steps.read}}"}}},
	}})
	failed := s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}, "figureCheck": "MARK"}))
	s.AwaitRun(failed, "FAILED")
	again := s.Do(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": failed}).Get("restartRun.id").Str
	s.AwaitRun(again, "COMPLETED")
	assert.JSONEq(t, `[["3,100,000","FOUND"],["7,654","UNTRACED"],["1,750,222","FOUND"]]`, figuresOf(s.Client, again))
	assert.Len(t, reader.Requests(), 2)
}
