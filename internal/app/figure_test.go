package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

// regionsDatabase has the table sales: 5,850,222 in all, of which the north has 3,100,000.
func regionsDatabase(c *apptest.Client) string {
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	rows := fmt.Sprintf("day,region,revenue,note\n%[1]s,North,3100000,=1+1\n%[1]s,Süd,1750222,007\n%[1]s,서울,1000000,좋음\n", yesterday)
	return c.Do(`mutation($id: ID!) { importTables(input: {uploadId: $id}) { database { id } } }`, obj{"id": uploadFile(c, "sales.csv", rows)}).Get("importTables.database.id").Str
}

func querying(sql string) llmtest.Reply {
	return llmtest.Call("query_database", fmt.Sprintf(`{"database":"sales","sql":%q}`, sql))
}

var byRegion = querying("SELECT region, revenue FROM sales")

func figuresOf(c *apptest.Client, runID string) string {
	return runField(c, runID, "figures { text status }").Get("figures.#.[text,status]").Raw
}

func TestAFigureThatTheDataDoesNotGiveIsNamedEverywhere(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, notification := chatChannel(s, "slack")
		model := llmtest.Script(t, byRegion, llmtest.Say("North sold $3.1M, and all regions 5,850,222 in total. Refunds were 9,999,999."))
		id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{"notifications": []obj{notification}})
		runID := s.RunNow(id)
		awaitDeliveries(s.Client, runID)
		assert.Equal(t, "figures_untraced", s.AwaitRun(runID, "COMPLETED").Get("reason.code").Str)
		assert.JSONEq(t, `[["$3.1M","FOUND"],["5,850,222","DERIVED"],["9,999,999","UNTRACED"]]`, figuresOf(s.Client, runID))
		assert.Contains(t, deliveryText(slack), "Not found in the data: 9,999,999")
		assert.Contains(t, model.Requests()[0].Tools, "calculate")

		evidence := runField(s.Client, runID, "figures { evidence { query rows lit } }").Get("figures.0.evidence")
		assert.Contains(t, evidence.Get("query").Str, "SELECT region")
		assert.Equal(t, "3100000", evidence.Get(fmt.Sprint("rows.", evidence.Get("lit.0.0"), ".", evidence.Get("lit.0.1"))).Str)
		assert.Equal(t, int64(1), scheduleField(s.Client, id, "trend { warnings }").Get("trend.0.warnings").Int())
		assert.InDelta(t, 2.0/3, scheduleField(s.Client, id, "trend { traced }").Get("trend.0.traced").Float(), .001)
	})
}

func TestAModelsOwnWordsAreNoEvidence(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	agent := obj{"databaseIds": []string{regionsDatabase(s.Client)}, "charts": true}
	for want, replies := range map[string][]llmtest.Reply{
		`[["9,999,999","UNTRACED"]]`: {llmtest.Say("The total is 9,999,999.")},
		`[["7,654,321","UNTRACED"]]`: {querying("SELECT 7654321 AS total"), llmtest.Say("The total is 7,654,321.")},
		`[["8,641,975","UNTRACED"]]`: {byRegion, llmtest.Call("calculate", `{"expression":"7654321 + 987654"}`), llmtest.Say("The total is 8,641,975.")},
		`[["2,425,111","DERIVED"]]`:  {byRegion, llmtest.Call("calculate", `{"expression":"(3100000 + 1750222) / 2"}`), llmtest.Say("It comes to 2,425,111.")},
		`[["$7.7M","UNTRACED"]]`:     {byRegion, llmtest.Call("create_chart", `{"kind":"bar","title":"Top 10 on {{yesterday}}: sales hit $7.7M"}`), llmtest.Say("See the chart.")},
		`[["3100000","FOUND"],["4444444","UNTRACED"]]`: {
			byRegion, llmtest.Call("create_chart", `{"kind":"bar","title":"Sales","columns":["region","revenue"],"rows":[["North",3100000],["Süd",4444444]]}`), llmtest.Say("See the chart."),
		},
	} {
		runID := s.RunNow(routine(s, llmtest.Script(t, replies...), agent, nil))
		s.AwaitRun(runID, "COMPLETED")
		assert.JSONEq(t, want, figuresOf(s.Client, runID))
	}
}

func TestAnUntracedFigureIsMendedOrHeld(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, notification := chatChannel(s, "slack")
		agent, wrong := obj{"databaseIds": []string{regionsDatabase(s.Client)}}, llmtest.Say("The total is 9,999,999.")
		start := func(check string, replies ...llmtest.Reply) (string, gjson.Result) {
			runID := s.RunNow(routine(s, llmtest.Script(t, replies...), agent, obj{"figureCheck": check, "notifications": []obj{notification}}))
			return runID, awaitDeliveries(s.Client, runID).Get("0")
		}
		held, delivery := start("HOLD", byRegion, wrong)
		assert.Equal(t, "figures_held", delivery.Get("reasonCode").Str)
		assert.Len(t, alertsOf(s.Client, "MESSAGE_HELD").Array(), 1)
		assert.Empty(t, slack.Accepted())
		resendMutation(s.Client, delivery.Get("id").Str)
		awaitDeliveries(s.Client, held)
		assert.Contains(t, deliveryText(slack), "Not found in the data: 9,999,999")

		dropped, delivery := start("HOLD", byRegion, wrong)
		byID(s.Client, "dropDelivery", delivery.Get("id").Str)
		assert.Equal(t, "dropped", deliveriesOf(s.Client, dropped).Get("0.reasonCode").Str)
		assert.False(t, alertsOf(s.Client, "MESSAGE_HELD").Get("#(resolvedAt==~null)").Exists())
		assert.Len(t, slack.Accepted(), 1)
		outcomes := alertsOf(s.Client, "MESSAGE_HELD").Get("#.detail").Raw
		assert.Contains(t, outcomes, "Sent anyway · Not found in the data: 9,999,999")
		assert.Contains(t, outcomes, "Dropped, and not sent · Not found in the data: 9,999,999")

		mended, _ := start("REPAIR", byRegion, wrong, llmtest.Say("You're right, here is the corrected report:\n\nThe total is 5,850,222."))
		assert.JSONEq(t, `{"result":"The total is 5,850,222.","reason":null}`, runField(s.Client, mended, "result reason { code }").Raw)
		unchecked, _ := start("OFF", byRegion, wrong)
		assert.JSONEq(t, `{"figures":[],"reason":null}`, runField(s.Client, unchecked, "figures { text } reason { code }").Raw)
	})
}

func TestTheFiguresOfAFlowAndOfADashboardAreTraced(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database, model := regionsDatabase(s.Client), s.CreateModel(llmtest.Script(t, llmtest.Say("Süd: 1,75 Mio. €, 서울: 123만 원.")))
	flow := createNamed(s.Client, "Flow", obj{"name": "Sales", "steps": []obj{
		{"key": "q", "action": obj{"sql": obj{"databaseId": database, "query": "SELECT region, revenue FROM sales"}}},
		{"key": "say", "action": obj{"model": obj{"modelId": model, "prompt": "{{steps.q.rows}}"}}},
	}})
	bo := s.User("Bo")
	_, notification := chatChannel(s, "webhook")
	shared := s.CreateSchedule(obj{"target": obj{"flowId": flow}, "notifications": []obj{lo.Assign(notification, obj{"attach": []string{"CSV"}})}})
	shareWith(s.Client, shared, grantTo(bo, "READ"))
	seen := allAbout(s, bo, shared, s.AwaitRun(s.RunNow(shared), "COMPLETED").Get("id").Str)
	assert.NotContains(t, seen, "1750222", "a reader gets no rows of a flow")
	assert.NotRegexp(t, `/reports/run_\w+/\d+/`, seen, "nor a signed link to them")

	board := createNamed(s.Client, "Dashboard", obj{"name": "Sales", "summaryModelId": model, "panels": []obj{
		{"title": "Regions", "kind": "TABLE", "databaseId": database, "query": "SELECT region, revenue FROM sales"},
	}})
	for _, target := range []obj{{"flowId": flow}, {"dashboardId": board}} {
		runID := s.RunNow(s.CreateSchedule(obj{"target": target}))
		assert.Equal(t, "figures_untraced", s.AwaitRun(runID, "COMPLETED").Get("reason.code").Str, target)
		assert.Equal(t, `["FOUND","UNTRACED"]`, gjson.Get(figuresOf(s.Client, runID), "#.1").Raw, target)
	}
}

func TestARehearsalAnswersFromTheJournalAndSendsNothing(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	slack, notification := chatChannel(s, "slack")
	id := routine(s, llmtest.Script(t, byRegion, llmtest.Say("The total is 9,999,999.")), obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{"notifications": []obj{notification}})
	awaitDeliveries(s.Client, s.RunNow(id))
	better := llmtest.Script(t, llmtest.Say("The total is 5,850,222."))
	tried := s.Do(`mutation($id: ID!, $model: ID) { rehearse(scheduleId: $id, prompt: "Add up.", modelId: $model) { before { figures traced } after { traced cost } } }`,
		obj{"id": id, "model": s.CreateModel(better, obj{"inputPrice": 1e6, "outputPrice": 0})})
	assert.JSONEq(t, `[{"before":{"figures":1,"traced":0},"after":{"traced":1,"cost":10}}]`, tried.Get("rehearse").Raw)
	assert.Regexp(t, `(?s)Add up.*1750222`, better.Requests()[0].Last().Text)
	assert.Empty(t, better.Requests()[0].Tools)
	assert.Len(t, slack.Accepted(), 1)
	assert.Len(t, s.History(id, "COMPLETED"), 1)
}

func TestTheSecondModelAnswersOnlyWhenTheFirstCannotAndTheOwnerMayUseIt(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		second := s.CreateModel(llmtest.Script(t, llmtest.Say("From the second.")), obj{"name": "second", "everyone": false, "inputPrice": 1e6, "outputPrice": 0})
		start := func(c *apptest.Client, reply llmtest.Reply) (*llmtest.Server, string) {
			first := llmtest.Script(t, reply)
			return first, c.RunNow(c.CreateSchedule(obj{
				"prompt": "Hi", "target": obj{"modelId": s.CreateModel(first, obj{"fallbackModelId": second})}, "policy": obj{"maxRetries": 2, "retryDelay": 0},
			}))
		}
		for calls, reply := range map[int]llmtest.Reply{3: llmtest.Refuse(503, "busy"), 1: llmtest.Refuse(402, "insufficient credit")} {
			first, runID := start(s.Client, reply)
			s.AwaitRun(runID, "COMPLETED")
			assert.JSONEq(t, `{"result":"From the second.","fallbackModel":"second","usage":{"cost":10}}`, runField(s.Client, runID, "result fallbackModel usage { cost }").Raw)
			assert.Len(t, first.Requests(), calls)
		}
		_, runID := start(s.Client, llmtest.Refuse(400, "a bad request"))
		s.AwaitRun(runID, "FAILED")
		_, runID = start(s.User("Bo"), llmtest.Refuse(402, "insufficient credit"))
		s.AwaitRun(runID, "FAILED")
	})
}
