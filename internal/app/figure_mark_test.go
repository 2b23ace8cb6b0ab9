package app_test

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

const (
	doubtfulAnswer = "# Refunds reach 9,999,999\n\nNorth sold 3,100,000. Süd sold 3,100,000."
	footnote       = "† Not found in the data: 9,999,999 · The data does not match what is said of: 3,100,000"
)

func TestAFigureInDoubtIsMarkedForPeopleAndNotForPrograms(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, mail := mailChannel(s)
	hook, webhook := chatChannel(s, "webhook")
	slack, chat := chatChannel(s, "slack")
	id := routine(s, llmtest.Script(t, byRegion, llmtest.Say(doubtfulAnswer)), obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{
		"figureCheck": "MARK", "titleTemplate": "{{result.title}}", "notifications": []obj{
			lo.Assign(mail, obj{"recipients": []string{"bo@example.org"}, "subject": "Today: {{result.title}}", "attach": []string{"PDF"}}),
			lo.Assign(chat, obj{"message": "{{result_raw}}"}),
			webhook,
		},
	})
	runID := s.RunNow(id)
	awaitDeliveries(s.Client, runID)
	assert.Equal(t, doubtfulAnswer, s.Run(runID).Get("result").Str)

	letter := awaitMails(s.Client, box, 1)["bo@example.org"]
	assert.Equal(t, "Today: Refunds reach 9,999,999†", letter.Subject)
	for _, form := range []string{letter.Parts["text/plain"], letter.Parts["text/html"], textOfPDF(t, fileOf(t, letter, ".pdf"))} {
		assert.Regexp(t, `(?s)Refunds reach 9,999,999†.*North sold 3,100,000\. Süd sold 3,100,000†\..*`+footnote, form)
		assert.Equal(t, 1, strings.Count(form, "Not found"))
	}
	assert.Contains(t, deliveryText(slack), "Süd sold 3,100,000.")
	assert.Contains(t, deliveryText(slack), footnote)

	event := gjson.GetBytes(hook.Accepted()[0].JSON, "data")
	assert.Equal(t, doubtfulAnswer, event.Get("result").Str)
	assert.Equal(t, "Refunds reach 9,999,999", event.Get("subject").Str)
	assert.Equal(t, doubtfulAnswer+"\n\n"+footnote, event.Get("message").Str)

	german := post(s.Client, "de", obj{"query": `query($id: ID!) { run(id: $id) { figures { note } } }`, "variables": obj{"id": runID}})
	assert.Regexp(t, "Daten.*North", german.Get("data.run.figures.2.note").Str)
}

func TestTheFieldsOfAStructuredAnswerAreMarked(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	slack, chat := chatChannel(s, "slack")
	model := llmtest.Script(t, byRegion, llmtest.Say(`{"refunds":9999999,"note":"환불은 **7,654.5**입니다."}`))
	id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{
		"figureCheck": "MARK", "language": "KO", "notifications": []obj{lo.Assign(chat, obj{"message": "R: {{result.refunds}}\n\n{{result}}"})},
	})
	awaitDeliveries(s.Client, s.RunNow(id))
	assert.Regexp(t, `(?s)R: 9999999†.*7,654\.5†.*† 데이터에서 찾지 못함: 9999999; 7,654\.5`, deliveryText(slack))
	assert.NotContains(t, deliveryText(slack), "**")
}

func TestADashboardsFileAndADigestAreMarked(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, mail := mailChannel(s)
	slack, chat := chatChannel(s, "slack")
	const settings = `mutation($hours: QuietHoursInput) { updateAlertSettings(input: {quietHours: $hours}) { mail } }`
	now := time.Now().UTC()
	s.Do(settings, obj{"hours": obj{"start": now.Add(-time.Hour).Format("15:04"), "end": now.Add(time.Hour).Format("15:04"), "timeZone": "UTC"}})
	board := createNamed(s.Client, "Dashboard", obj{
		"name": "Sales", "summaryModelId": s.CreateModel(llmtest.Script(t, llmtest.Say("Refunds were 9,999,999."))),
		"panels": []obj{{"title": "Regions", "kind": "TABLE", "databaseId": regionsDatabase(s.Client), "query": "SELECT region, revenue FROM sales"}},
	})
	id := s.CreateSchedule(obj{"target": obj{"dashboardId": board}, "notifications": []obj{
		lo.Assign(mail, obj{"recipients": []string{"bo@example.org"}}), lo.Assign(chat, obj{"respectQuietHours": true}),
	}})
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	page := fileOf(t, awaitMails(s.Client, box, 1)["bo@example.org"], ".html")
	assert.Regexp(t, `(?s)Refunds were 9,999,999†\..*<p class="footnote">† Not found in the data: 9,999,999`, page)

	s.AwaitRun(s.RunNow(id), "COMPLETED")
	s.Do(settings, obj{"hours": nil})
	s.Until("the digest has come", func() bool { return len(slack.Accepted()) > 0 })
	assert.Regexp(t, `(?s)9,999,999†.*9,999,999†.*† Not found in the data: 9,999,999`, deliveryText(slack))
}

func TestAHeldMessageNamesItsRowOfTheAudience(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	_, chat := chatChannel(s, "slack")
	database := regionsDatabase(s.Client)
	id := routine(s, llmtest.Script(t, llmtest.Say("The total is 9,999,999.")), obj{"databaseIds": []string{database}}, obj{
		"name": "Sales", "prompt": "Report on {{params.region}}", "figureCheck": "HOLD", "notifications": []obj{chat},
		"audience": obj{"databaseId": database, "query": "SELECT region FROM sales WHERE region = 'Süd'"},
	})
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	assert.JSONEq(t, `[["Sales (Süd)","Not found in the data: 9,999,999"]]`, alertsOf(s.Client, "MESSAGE_HELD").Get("#.[subject,detail]").Raw)
}

func TestARehearsalUsesTheGivenAgentAndComparesOneCallWithOne(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	price := obj{"inputPrice": 1e6, "outputPrice": 0}
	longQuery := byRegion
	longQuery.Usage.Input = 40
	old := s.CreateModel(llmtest.Script(t, longQuery, llmtest.Say("The total is 9,999,999.")), price)
	analyst := s.CreateAgent(old, obj{"instructions": "Be long.", "databaseIds": []string{regionsDatabase(s.Client)}})
	id := s.CreateSchedule(obj{"prompt": "Report", "target": obj{"agentId": analyst}})
	runID := s.RunNow(id)
	s.AwaitRun(runID, "COMPLETED")
	assert.InDelta(t, 60, runField(s.Client, runID, "usage { cost }").Get("usage.cost").Float(), .001, "a query, an answer and a repair")
	editSchedule(s.Client, id, obj{"figureCheck": "OFF"})

	model := llmtest.Script(t, llmtest.Say("It comes to 4,100,000{= q1[0].revenue + q1[2].revenue}. Refunds were 7,654."))
	modelID := s.CreateModel(model, price)
	other := s.CreateAgent(modelID, obj{"name": "Other", "instructions": "Be brief."})
	const rehearse = `mutation($id: ID!, $agent: ID, $model: ID) { rehearse(scheduleId: $id, agentId: $agent, modelId: $model) {
		before { cost inDoubt } after { text cost traced inDoubt } } }`
	assert.JSONEq(t, `[{"before":{"cost":10,"inDoubt":["9,999,999"]},
		"after":{"text":"It comes to 4,100,000. Refunds were 7,654.","cost":10,"traced":1,"inDoubt":["7,654"]}}]`,
		s.Do(rehearse, obj{"id": id, "agent": other}).Get("rehearse").Raw)
	assert.Regexp(t, `(?s)Be brief.*Call 1: q1\[0\] to q1\[2\]`, model.Requests()[0].System)

	s.Do(rehearse, obj{"id": id, "agent": "", "model": modelID})
	assert.NotContains(t, model.Requests()[1].System, "Be long")
	assert.Equal(t, "modelId", s.Refused(rehearse, obj{"id": id, "agent": ""}).Field)

	bo := s.User("Bo")
	own := bo.CreateSchedule(obj{"prompt": "Report", "target": obj{"modelId": modelID}})
	assert.Equal(t, "NOT_FOUND", bo.Refused(rehearse, obj{"id": own, "agent": other}).Code)
}

func TestARehearsalSumsNothingOverACutResult(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	many := querying("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 509) SELECT i, revenue FROM n, sales WHERE region = 'North'")
	model := llmtest.Script(t, many, llmtest.Say("Sales were good."), llmtest.Say("The total is 620,000,000{= sum(q1, .revenue)}."))
	id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, nil)
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	tried := s.Do(`mutation($id: ID!) { rehearse(scheduleId: $id) { after { inDoubt } } }`, obj{"id": id})
	assert.JSONEq(t, `["620,000,000"]`, tried.Get("rehearse.0.after.inDoubt").Raw)
}

func TestYAMLGivesRepairUnlessItSaysOtherwise(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	target := obj{"modelId": s.CreateModel(llmtest.Script(t))}
	ids := []string{
		s.CreateSchedule(obj{"name": "Marks", "prompt": "Hi", "target": target, "figureCheck": "MARK"}),
		s.CreateSchedule(obj{"name": "Silent", "prompt": "Hi", "target": target}),
	}
	exported := s.Do(`{ exportManifest }`).Get("exportManifest").Str
	assert.Equal(t, 1, strings.Count(exported, "figureCheck"))
	for _, id := range ids {
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": id})
	}
	s.Do(`mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { __typename } }`, obj{"yaml": exported})
	applied := s.Do(`{ schedules { nodes { name figureCheck } } }`).Get("schedules.nodes")
	assert.Equal(t, "MARK", applied.Get(`#(name=="Marks").figureCheck`).Str)
	assert.Equal(t, "REPAIR", applied.Get(`#(name=="Silent").figureCheck`).Str)
}

func TestAHeldReportIsNotTheLastResult(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, notification := mailChannel(s)
		notification["message"] = "{{result}} Before: {{last_result}}"
		model := llmtest.Script(t, llmtest.Say("The total is 9,999,999."), llmtest.Say("All is well."))
		id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{"figureCheck": "HOLD", "notifications": []obj{notification}})
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		for _, mail := range awaitMails(s.Client, box, 1) {
			assert.Contains(t, mail.Parts["text/plain"], "All is well.")
			assert.NotContains(t, mail.Parts["text/plain"], "9,999,999")
		}
	})
}

func TestAReportThatOneChannelGotIsTheLastResult(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, first := chatChannel(s, "slack")
		_, second := chatChannel(s, "webhook")
		first["message"] = "Before: {{last_result}}"
		model := llmtest.Script(t, llmtest.Say("The total is 9,999,999."), llmtest.Say("All is well."))
		id := routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}}, obj{"figureCheck": "HOLD", "notifications": []obj{first, second}})
		held := s.RunNow(id)
		deliveries := awaitDeliveries(s.Client, held)
		byID(s.Client, "dropDelivery", deliveries.Get("0.id").Str)
		resendMutation(s.Client, deliveries.Get("1.id").Str)
		awaitDeliveries(s.Client, held)
		assert.Contains(t, alertsOf(s.Client, "MESSAGE_HELD").Get("0.detail").Str, "Sent to some channels, and dropped for others")
		awaitDeliveries(s.Client, s.RunNow(id))
		assert.Contains(t, deliveryText(slack), "Before: The total is 9,999,999")
	})
}

func TestAQueryForAVariableProvesNothingOfAnotherName(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	ask := func(query string) obj { return obj{"sql": obj{"databaseId": database, "query": query}} }
	flow := createNamed(s.Client, "Flow", obj{"name": "Sales", "steps": []obj{
		{"key": "best", "action": ask("SELECT region FROM sales ORDER BY revenue DESC")},
		{"key": "q", "action": ask("SELECT sum(revenue) AS revenue FROM sales WHERE revenue > 0 AND region = {{steps.best.rows.0.region}}")},
		{"key": "say", "action": obj{"model": obj{"modelId": s.CreateModel(llmtest.Script(t, llmtest.Say("Süd made 3,100,000."))), "prompt": "{{steps.q.rows}}"}}},
	}})
	runID := s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}, "figureCheck": "MARK"}))
	s.AwaitRun(runID, "COMPLETED")
	assert.JSONEq(t, `[["3,100,000","MISPLACED"]]`, figuresOf(s.Client, runID))
}
