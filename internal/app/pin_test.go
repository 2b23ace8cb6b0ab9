package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

// storesDatabase has the sales of two stores, on days around the turn to September 2025.
func storesDatabase(c *apptest.Client) string {
	rows := "day,store,region,revenue\n"
	for i, day := range []string{"2025-08-31", "2025-09-01", "2025-09-07", "2025-09-19"} {
		rows += fmt.Sprintf("%s,101,Hawke's Bay,%d\n%s,102,Northland,%d\n", day, 1000+i, day, 2000+i)
	}
	return c.Do(`mutation($id: ID!) { importTables(input: {uploadId: $id}) { database { id } } }`, obj{"id": uploadFile(c, "sales.csv", rows)}).Get("importTables.database.id").Str
}

var everyMorning = obj{"cron": obj{"expression": "0 9 * * *"}}

// backfillDay runs the tick of a day, and returns its run.
func backfillDay(s *apptest.Server, scheduleID, day string) string {
	s.Do(`mutation($id: ID!, $from: Time!, $to: Time!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: 1) }`,
		obj{"id": scheduleID, "from": day + "T00:00:00Z", "to": day + "T23:00:00Z"})
	runs := s.History(scheduleID)
	at := slices.IndexFunc(runs, func(r gjson.Result) bool { return strings.HasPrefix(r.Get("scheduledAt").Str, day) })
	require.GreaterOrEqual(s.T, at, 0)
	return s.AwaitRun(runs[at].Get("id").Str, "COMPLETED").Get("id").Str
}

const (
	pinMutation = `mutation($id: ID!, $answers: [PinAnswerInput!]) { pinRun(runId: $id, name: "Pinned", answers: $answers) { id steps { key } } }`
	pinPreview  = `query($id: ID!, $answers: [PinAnswerInput!]) { previewPin(runId: $id, answers: $answers) {
		questions { id value choices { key } } trials { occasion chartTitles problem results { rows sameAsRun } } } }`
)

func TestAnAgentsQueryTakesTheRunsVariablesAndNothingElse(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	s.Do(`mutation { plain: createVariable(input: {name: "plain", value: "not-for-models"}) { id } secret: createVariable(input: {name: "KEY", value: "sk-not-for-models", secret: true}) { id } }`)
	model := llmtest.Script(t,
		querying("SELECT revenue FROM sales WHERE day = date('now', '-1 day')"),
		querying("SELECT {{vars.plain}}"), querying("SELECT '{{secrets.KEY}}'"), querying("SELECT {{/*'*/vars.plain}}"), querying("SELECT {{params.misspelt}}"),
		querying("SELECT revenue FROM sales WHERE day = {{yesterday}} AND region LIKE '%{{params.region}}%'"),
		llmtest.Call("create_chart", `{"kind":"histogram","title":"{{params.region}}, {{yesterday}}, {{vars.plain}}"}`), llmtest.Say("It was 1,002."))
	id := routine(s, model, obj{"databaseIds": []string{storesDatabase(s.Client)}, "charts": true}, obj{
		"trigger": everyMorning, "prompt": "Report on {{params.region}}", "parameters": obj{"region": "Hawke's Bay", "mail": "ann@example.com"},
	})
	runID := backfillDay(s, id, "2025-09-08")

	requests := model.Requests()
	assert.Contains(t, requests[0].System, `{{params.region}} is "Hawke's Bay"`)
	assert.Regexp(t, `database's clock.*this run is for 2025-09-08.*\{\{yesterday\}\}`, requests[1].Last().Text)
	for _, request := range requests[2:6] {
		assert.Contains(t, request.Last().Text, "is not among the variables")
	}
	assert.Contains(t, requests[6].Last().Text, "[[1002]]")
	assert.NotRegexp(t, "not-for-models|ann@example.com", requests[7].Body)
	assert.Equal(t, "Hawke's Bay, 2025-09-07, {{vars.plain}}", runField(s.Client, runID, "attachments { title }").Get("attachments.0.title").Str)
}

func TestAPinnedRunIsRightForAnotherTickAndAnotherRow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			switch {
			case len(r.Tools) == 0:
				return llmtest.Say("Written from the rows.")
			case !strings.Contains(r.Messages[0].Text, "101") || strings.HasPrefix(r.Last().Text, "The chart is drawn."):
				return llmtest.Say("Done.")
			case strings.Contains(r.Last().Text, `"rows"`):
				return llmtest.Call("create_chart", `{"kind":"bar","title":"Store 101 since 2025-09-01"}`)
			}
			return querying("SELECT region, SUM(revenue) AS total FROM sales WHERE store = 101 AND region = 'Hawke''s Bay' AND day BETWEEN '2025-09-01' AND {{yesterday}} GROUP BY 1")
		})
		id := routine(s, model, obj{"databaseIds": []string{storesDatabase(s.Client)}, "charts": true, "instructions": "Be brief."}, obj{
			"trigger": everyMorning, "prompt": "The month so far, for store {{params.store}}",
			"audienceRows": []obj{{"store": 101, "region": "Hawke's Bay"}, {"store": 102, "region": "Northland"}},
		})
		partsOf := func(runID string) gjson.Result {
			return s.Do(`query($id: ID!) { runs(first: 5, filter: {parentId: $id}) { nodes { id parameters attachments { title } } } }`, obj{"id": runID}).Get("runs.nodes")
		}
		part := obj{"id": partsOf(backfillDay(s, id, "2025-09-08")).Get("#(parameters.store==101).id").Str}

		assert.Regexp(t, `'2025-09-01' \(query_1@\d+: days_ago.7, months_ago.0, weeks_ago.1, yesterday.week_start, yesterday.month_start, keep\)`, s.Refused(pinMutation, part).Message)
		open := s.Do(pinPreview, part).Get("previewPin")
		require.Len(t, open.Get("questions").Array(), 2, "the date, and the words of the title")
		assert.Empty(t, open.Get("trials").Array())

		answers := obj{"answers": []obj{{"question": open.Get("questions.0.id").Str, "choice": "months_ago.0"}, {"question": "chart_1@title", "choice": "keep"}}}
		assert.JSONEq(t, `[
			{"occasion":"THIS_TICK","chartTitles":["Store 101 since 2025-09-01"],"problem":null,"results":[{"rows":[["Hawke's Bay","2003"]],"sameAsRun":true}]},
			{"occasion":"EARLIER_TICK","chartTitles":["Store 101 since 2025-09-01"],"problem":null,"results":[{"rows":[["Hawke's Bay","1001"]],"sameAsRun":false}]},
			{"occasion":"OTHER_ROW","chartTitles":["Store 102 since 2025-09-01"],"problem":null,"results":[{"rows":[["Northland","4003"]],"sameAsRun":false}]}
		]`, s.Do(pinPreview, part, answers).Get("previewPin.trials").Raw)
		assert.Empty(t, s.Do(`{ flows { id } }`).Get("flows").Array(), "neither a refusal nor a preview leaves a flow")

		flow := s.Do(pinMutation, part, answers).Get("pinRun")
		assert.Equal(t, `["query_1","chart_1","report"]`, flow.Get("steps.#.key").Raw)
		editSchedule(s.Client, id, obj{"target": obj{"flowId": flow.Get("id").Str}})
		before := len(model.Requests())
		later := partsOf(backfillDay(s, id, "2025-09-20"))
		assert.Equal(t, "Store 102 since 2025-09-01", later.Get("#(parameters.store==102).attachments.0.title").Str)

		var prompts []string
		for _, request := range model.Requests()[before:] {
			prompts = append(prompts, request.Last().Text)
		}
		slices.Sort(prompts)
		require.Len(t, prompts, 2, "one model call for each row")
		assert.Regexp(t, `(?s)Be brief.*store 101.*"total":3006`, prompts[0])
		assert.Regexp(t, `(?s)Be brief.*store 102.*"total":6006`, prompts[1])
		assert.NotRegexp(t, "101|Hawke", prompts[1])
	})
}

func TestAPinnedValueFromAnEarlierResultFollowsThatResult(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Script(t,
		querying("SELECT day, MAX(revenue) FROM sales WHERE day < {{date}} AND revenue < 1500 GROUP BY day ORDER BY 2 DESC LIMIT 1"),
		querying("SELECT day FROM sales WHERE revenue = 1002"), querying("SELECT COUNT(*) AS n FROM sales WHERE day IN ('2025-09-07')"), llmtest.Say("Done."))
	id := routine(s, model, obj{"databaseIds": []string{storesDatabase(s.Client)}}, obj{"trigger": everyMorning})
	run := obj{"id": backfillDay(s, id, "2025-09-08")}

	var answers []obj
	for _, question := range s.Do(pinPreview, run).Get("previewPin.questions").Array() {
		answers = append(answers, obj{"question": question.Get("id").Str, "choice": question.Get("choices.0.key").Str})
	}
	require.Len(t, answers, 3, "the threshold, and the two values from earlier results")
	trials := s.Do(pinPreview, run, obj{"answers": answers}).Get("previewPin.trials")
	assert.Equal(t, "[true,true,true]", trials.Get("0.results.#.sameAsRun").Raw)
	assert.JSONEq(t, `[[["2025-09-01","1001"]],[["2025-09-01"]],[["2"]]]`, trials.Get("1.results.#.rows").Raw)

	answers[2] = obj{"question": answers[2]["question"], "text": "nonsense"}
	assert.Regexp(t, "query_3.*nonsense", s.Do(pinPreview, run, obj{"answers": answers}).Get("previewPin.trials.0.problem").Str)
}

func TestAPinnedRunKnowsTheSchedulesRealTicks(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := storesDatabase(s.Client)
	for _, c := range []struct{ tick, previous string }{{"2025-09-08", "2025-09-05"}, {"2025-09-11", "2025-09-10"}} {
		model := llmtest.Script(t, querying("SELECT '"+c.previous+"' AS day, 45 / 30.0 AS mean"), llmtest.Say("Done."))
		id := routine(s, model, obj{"databaseIds": []string{database}}, obj{"trigger": obj{"cron": obj{"expression": "0 9 * * 1-5"}}})
		run := obj{"id": backfillDay(s, id, c.tick)}

		questions := s.Do(pinPreview, run).Get("previewPin.questions").Array()
		require.Len(t, questions, 3)
		var answers []obj
		for i, choice := range []string{"business_days_ago.1", "keep", "month_end.0.day"} {
			answers = append(answers, obj{"question": questions[i].Get("id").Str, "choice": choice})
		}
		trials := s.Do(`query($id: ID!, $answers: [PinAnswerInput!]) { previewPin(runId: $id, answers: $answers) { trials { scheduledAt results { rows } } } }`,
			run, obj{"answers": answers}).Get("previewPin.trials")
		assert.Equal(t, `[["`+c.previous+`","1.5"]]`, trials.Get("0.results.0.rows").Raw)
		assert.Contains(t, trials.Get("1.scheduledAt").Str, c.previous)
	}
}

func TestARunGetsNoPartsFromALaterAudience(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Start(t, func(llmtest.Request) llmtest.Reply { return llmtest.Say("Done.") })
	id := routine(s, model, obj{}, obj{"trigger": everyMorning})
	before := backfillDay(s, id, "2025-09-08")
	editSchedule(s.Client, id, obj{"audienceRows": []obj{{"store": 101}}})
	after := backfillDay(s, id, "2025-09-09")

	assert.False(t, runField(s.Client, before, "hasParts").Get("hasParts").Bool())
	assert.True(t, runField(s.Client, after, "hasParts").Get("hasParts").Bool())
}
