package app_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/db"
	"belfry/internal/llm/llmtest"
)

// toEachRow is the notifications of a schedule that mails each row's column email.
func toEachRow(mail obj, more ...obj) []obj {
	return []obj{lo.Assign(mail, obj{"recipients": []string{"{{params.email}}"}}, lo.Assign(more...))}
}

func partNamed(c *apptest.Client, parentID, name string) string {
	return partsOf(c, parentID).Get(`#(partName=="` + name + `").id`).Str
}

// awaitParts waits until a run's parts and their deliveries have ended, and returns the run's reason.
func awaitParts(c *apptest.Client, parentID string) gjson.Result {
	c.T.Helper()
	c.AwaitRun(parentID, "COMPLETED")
	for _, part := range partsOf(c, parentID).Array() {
		awaitDeliveries(c, part.Get("id").Str)
	}
	return c.Run(parentID).Get("reason")
}

func openAlerts(c *apptest.Client, kind string) []string {
	open := lo.Filter(alertsOf(c, kind).Array(), func(a gjson.Result, _ int) bool { return a.Get("resolvedAt").Str == "" })
	return lo.Map(open, func(a gjson.Result, _ int) string { return a.Get("detail").Str })
}

func mailedTo(box *channeltest.Mailbox) []string {
	return lo.Map(box.Mails(), func(m channeltest.Mail, _ int) string { return m.To })
}

const runNowWith = `mutation($id: ID!, $with: JSON) { runNow(scheduleId: $id, parameters: $with) { id } }`

func TestAPromptReadsAColumnOfAnAudienceQuery(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply { return llmtest.Say("For " + r.Last().Text) })
	modelID := s.CreateModel(model)
	audience := obj{"databaseId": regionsDatabase(s.Client), "query": "SELECT region FROM sales"}
	for _, target := range []obj{{"modelId": modelID}, {"agentId": s.CreateAgent(modelID)}} {
		runID := s.RunNow(s.CreateSchedule(obj{"target": target, "prompt": "{{params.region}}", "titleTemplate": "{{params.region}}", "audience": audience}))
		assert.False(t, awaitParts(s.Client, runID).IsObject())
		assert.ElementsMatch(t, []any{"For North", "For Süd", "For 서울"}, partsOf(s.Client, runID).Get("#.result").Value())
	}
}

func TestABadAddressOfAQueryIsNamedAndCanBeCorrected(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, mail := mailChannel(s)
		database := regionsDatabase(s.Client)
		audience := func(north, south string) obj {
			return obj{"databaseId": database, "query": "SELECT region, CASE region WHEN 'North' THEN " + north + " WHEN 'Süd' THEN " + south +
				" ELSE 'seoul@example.org' END AS email FROM sales"}
		}
		id := s.CreateSchedule(obj{"target": tableOf(s.Client, database, ofRegion), "audience": audience("'n/a'", "NULL"), "notifications": toEachRow(mail)})
		runID := s.RunNow(id)
		reason := awaitParts(s.Client, runID)
		assert.Equal(t, "parts_warned", reason.Get("code").Str)
		assert.Regexp(t, `^2 of 3 reports were not delivered. This concerns (North, Süd|Süd, North).$`, reason.Get("message").Str)
		assert.Len(t, openAlerts(s.Client, "DELIVERY_FAILED"), 2)

		editSchedule(s.Client, id, obj{"audience": audience("'north@example.org'", "'south@example.org'")})
		resendMutation(s.Client, deliveriesOf(s.Client, partNamed(s.Client, runID, "North")).Get("0.id").Str)
		assert.Equal(t, "1 of 3 reports was not delivered. This concerns Süd.", awaitParts(s.Client, runID).Get("message").Str)
		open := openAlerts(s.Client, "DELIVERY_FAILED")
		require.Len(t, open, 1, "another row's mail resolves nothing")
		assert.Contains(t, open[0], "Süd")

		byID(s.Client, "restartRun", partNamed(s.Client, runID, "Süd"))
		assert.False(t, awaitParts(s.Client, runID).IsObject())
		assert.Empty(t, openAlerts(s.Client, "DELIVERY_FAILED"))
		assert.Equal(t, []string{"seoul@example.org", "north@example.org", "south@example.org"}, mailedTo(box))
		assert.Contains(t, box.Mails()[1].Parts["text/plain"], "3,100,000")
		assert.Contains(t, box.Mails()[2].Parts["text/plain"], "1,750,222")
	})
}

func TestARefusedMailKeepsItsAlertUntilItsOwnRowIsServed(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, mail := mailChannel(s)
		box.Refuse("bo@example.org", 550)
		rows := func(second string) []obj {
			return []obj{{"region": "North", "email": "ann@example.org"}, {"region": "North", "email": second}}
		}
		id := s.CreateSchedule(obj{
			"target": tableOf(s.Client, regionsDatabase(s.Client), ofRegion), "audienceRows": rows("bo@example.org"), "parameters": obj{"unit": "kg"},
			"notifications": toEachRow(mail, obj{"when": "CHANGE"}),
		})
		for range 2 {
			assert.Equal(t, "1 of 2 reports was not delivered. This concerns North.", awaitParts(s.Client, s.RunNow(id)).Get("message").Str)
			assert.Len(t, openAlerts(s.Client, "DELIVERY_FAILED"), 1)
		}
		box.Refuse("bo@example.org", 0)
		for range 2 {
			assert.False(t, awaitParts(s.Client, s.RunNow(id)).IsObject())
		}
		assert.Empty(t, openAlerts(s.Client, "DELIVERY_FAILED"))
		assert.Equal(t, []string{"ann@example.org", "bo@example.org"}, mailedTo(box), "each of a region's recipients is told of a result once")

		box.Refuse("typo@example.org", 550)
		editSchedule(s.Client, id, obj{"audienceRows": rows("typo@example.org")})
		runID := s.RunNow(id)
		awaitParts(s.Client, runID)
		editSchedule(s.Client, id, obj{"audienceRows": rows("cy@example.org")})
		for _, part := range partsOf(s.Client, runID).Array() {
			if failed := deliveriesOf(s.Client, part.Get("id").Str).Get(`#(status=="FAILED").id`); failed.Exists() {
				resendMutation(s.Client, failed.Str)
			}
		}
		assert.False(t, awaitParts(s.Client, runID).IsObject())
		assert.False(t, awaitParts(s.Client, s.RunNow(id)).IsObject())
		assert.Equal(t, []string{"cy@example.org"}, mailedTo(box)[2:])

		editSchedule(s.Client, id, obj{"audienceRows": rows("typo@example.org")})
		awaitParts(s.Client, s.RunNow(id))
		require.Len(t, openAlerts(s.Client, "DELIVERY_FAILED"), 1)
		editSchedule(s.Client, id, obj{"audienceRows": rows("cy@example.org")})
		awaitParts(s.Client, s.RunNow(id))
		assert.Empty(t, openAlerts(s.Client, "DELIVERY_FAILED"), "an alert ends with its row")
	})
}

func TestAReportOfOneAddressIsNotResentToAnother(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	_, mail := mailChannel(s)
	id := s.CreateSchedule(obj{
		"target":       tableOf(s.Client, regionsDatabase(s.Client), "SELECT * FROM sales WHERE note = {{params.email}}"),
		"audienceRows": []obj{{"email": "ann@example.org"}}, "notifications": toEachRow(mail),
	})
	runID := s.RunNow(id)
	awaitParts(s.Client, runID)
	editSchedule(s.Client, id, obj{"audienceRows": []obj{{"email": "bo@example.org"}}})
	delivery := deliveriesOf(s.Client, partsOf(s.Client, runID).Get("0.id").Str).Get("0.id").Str
	assert.Contains(t, s.Refused(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, obj{"id": delivery}).Message, "another value of email")
}

func TestAPartWithAFailedPanelIsNamedAndRedoneAlone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	panels := func(ofNorth string) []obj {
		return []obj{
			{"title": "Rows", "kind": "TABLE", "databaseId": database, "query": ofRegion},
			{"title": "Sum", "kind": "NUMBER", "databaseId": database, "query": "SELECT CASE {{params.region}} WHEN 'North' THEN " + ofNorth + " ELSE 5 END"},
		}
	}
	dashboard := createNamed(s.Client, "Dashboard", obj{"name": "Sales", "panels": panels("'many'")})
	runID := s.RunNow(s.CreateSchedule(obj{"target": obj{"dashboardId": dashboard}, "audienceRows": []obj{{"region": "North"}, {"region": "Süd"}}}))
	assert.Equal(t, "1 of 2 reports has a warning. This concerns North.", awaitParts(s.Client, runID).Get("message").Str)
	assert.Equal(t, "CONFLICT", s.Refused(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": partNamed(s.Client, runID, "Süd")}).Code)

	s.Do(`mutation($id: ID!, $input: UpdateDashboardInput!) { updateDashboard(id: $id, input: $input) { id } }`, obj{"id": dashboard, "input": obj{"panels": panels("7")}})
	byID(s.Client, "restartRun", partNamed(s.Client, runID, "North"))
	assert.False(t, awaitParts(s.Client, runID).IsObject())
	assert.Len(t, partsOf(s.Client, runID).Array(), 3)
}

func TestAWarningNamesNoPrivateRowToOthers(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, mail := mailChannel(s)
	box.Refuse("north@example.org", 550)
	database := regionsDatabase(s.Client)
	s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {private: true}) { id } }`, obj{"id": database})
	runID := s.RunNow(s.CreateSchedule(obj{
		"target": tableOf(s.Client, database, ofRegion), "audienceRows": []obj{{"region": "North", "email": "north@example.org"}}, "notifications": toEachRow(mail),
	}))
	assert.Equal(t, "1 of 1 reports was not delivered.", awaitParts(s.Client, runID).Get("message").Str, "the tick's own run is not private")
	alert := alertsOf(s.Client, "DELIVERY_FAILED").Get("0")
	assert.NotContains(t, alert.Get("subject").Str, "North")
	assert.Contains(t, alert.Get("detail").Str, "North")
}

func TestATypedAudienceIsCheckedWhenItIsSaved(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	_, mail := mailChannel(s)
	s.Do(`mutation { setRecipientDomains(domains: ["example.org"]) }`)
	target := tableOf(s.Client, regionsDatabase(s.Client), ofRegion)
	good := obj{"region": "North", "email": "ann@example.org"}
	withArchive := toEachRow(mail, obj{"recipients": []string{"archive@example.org", "{{params.email}}"}})
	for want, row := range map[string]obj{
		`row 2, column email: "n/a" is not a mail address`: {"region": "Süd", "email": "n/a"},
		`row 2, column email: must not be empty`:           {"region": "Süd", "email": ""},
		`row 2, column email: bo@example.net is outside`:   {"region": "Süd", "email": "bo@example.net"},
		`row 2 has no value for email`:                     {"region": "Süd"},
		`row 2 has no value for region`:                    {"email": "bo@example.org"},
	} {
		refusal := refusedSchedule(s.Client, obj{"target": target, "audienceRows": []obj{good, row}, "notifications": withArchive})
		assert.Contains(t, refusal.Message, want)
		assert.Contains(t, refusal.Field, "audienceRows")
	}
	id := s.CreateSchedule(obj{"target": target, "audienceRows": []obj{good}, "notifications": withArchive})
	const edit = `mutation($id: ID!, $rows: JSON) { updateSchedule(id: $id, input: {audienceRows: $rows}) { id } }`
	assert.Equal(t, "audienceRows.0", s.Refused(edit, obj{"id": id, "rows": []obj{{"region": "Süd", "email": "n/a"}}}).Field)
}

func TestRunNowChoosesRowsByAColumn(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := regionsDatabase(s.Client)
		// A schedule's own parameter of a column's name chooses nothing.
		common := obj{"target": tableOf(s.Client, database, ofRegion), "parameters": obj{"region": "North", "unit": "kg"}}
		listed := s.CreateSchedule(lo.Assign(common, obj{"audienceRows": []obj{{"region": "North"}, {"region": "Süd"}, {"region": "서울"}}}))
		queried := s.CreateSchedule(lo.Assign(common, obj{"audience": obj{"databaseId": database, "query": "SELECT region FROM sales"}}))
		start := func(id string, with obj) string {
			return s.Do(runNowWith, obj{"id": id, "with": with}).Get("runNow.id").Str
		}
		for _, id := range []string{listed, queried} {
			made := func(with obj) any {
				runID := s.AwaitRun(start(id, with), "COMPLETED").Get("id").Str
				return partsOf(s.Client, runID).Get("#.partName").Value()
			}
			assert.Equal(t, []any{"North"}, made(obj{"region": "North"}))
			assert.Equal(t, []any{"Süd"}, made(obj{"region": "Süd", "unit": "lb"}))
			assert.Len(t, made(obj{"unit": "lb"}), 3)
			assert.Len(t, made(nil), 3)
		}
		const noRow = `no row of the audience has region = "West"`
		assert.Contains(t, s.Refused(runNowWith, obj{"id": listed, "with": obj{"region": "West"}}).Message, noRow)
		assert.Contains(t, s.AwaitRun(start(queried, obj{"region": "West"}), "FAILED").Get("reason.message").Str, noRow)
		assert.Contains(t, s.AwaitRun(start(queried, obj{"Region": "North"}), "FAILED").Get("reason.message").Str, "no parameter named Region")
		assert.Empty(t, openAlerts(s.Client, "RUN_FAILED"))
	})
}

func TestARunForOneRowResolvesNoOtherRowsFailure(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/South" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	id := s.CreateSchedule(lo.Assign(calling(obj{"url": receiver.URL + "/{{params.region}}"}), obj{"audienceRows": []obj{{"region": "North"}, {"region": "South"}}}))
	assert.Equal(t, "1 of 2 reports was not made. This concerns South.", awaitParts(s.Client, s.RunNow(id)).Get("message").Str)
	s.AwaitRun(s.Do(runNowWith, obj{"id": id, "with": obj{"region": "North"}}).Get("runNow.id").Str, "COMPLETED")
	open := openAlerts(s.Client, "RUN_FAILED")
	require.Len(t, open, 1)
	assert.Contains(t, open[0], "South · ")
}

func TestSkipEmptySkipsANullSumAndACountOfZero(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	const ofNobody = " FROM sales WHERE region = 'West'"
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		if strings.HasPrefix(r.Last().Text, "SELECT") {
			return querying(r.Last().Text)
		}
		return llmtest.Say("That is all.")
	})
	agent := obj{"agentId": s.CreateAgent(s.CreateModel(model), obj{"databaseIds": []string{database}})}
	isSkipped := func(target obj, prompt string) bool {
		id := s.CreateSchedule(obj{"target": target, "prompt": prompt, "skipEmpty": true})
		return s.AwaitRun(s.RunNow(id), "COMPLETED").Get("reason.code").Str == "nothing_to_report"
	}
	panel := func(kind, query string) obj {
		return obj{"title": "P", "kind": kind, "databaseId": database, "query": query}
	}
	dashboard := func(name string, panels ...obj) obj {
		return obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{"name": name, "panels": panels})}
	}
	flow := func(name string, steps ...obj) obj {
		return obj{"flowId": createNamed(s.Client, "Flow", obj{"name": name, "steps": steps})}
	}
	step := func(query string) obj {
		return obj{"key": "rows", "action": obj{"sql": obj{"databaseId": database, "query": query}}}
	}
	for query, want := range map[string]bool{
		"SELECT sum(revenue) AS total" + ofNobody:                    true,
		"SELECT count(*) AS n" + ofNobody:                            true,
		"SELECT count(*) AS n, sum(revenue) AS total" + ofNobody:     true,
		"SELECT 0 * sum(revenue) AS total, count(*) AS n FROM sales": false,
	} {
		heading := obj{"title": "About", "kind": "TEXT", "text": "Sales of the day"}
		assert.Equal(t, want, isSkipped(dashboard(query, heading, panel("NUMBER", query), panel("TABLE", query)), ""), "dashboard: %s", query)
		assert.Equal(t, want, isSkipped(flow(query, step(query)), ""), "flow: %s", query)
		assert.Equal(t, want, isSkipped(agent, query), "agent: %s", query)
	}
	const zero = "SELECT count(*) AS n" + ofNobody
	assert.False(t, isSkipped(dashboard("Beside", panel("NUMBER", zero), panel("TABLE", "SELECT region FROM sales")), ""))
	assert.False(t, isSkipped(dashboard("Zeros", panel("TABLE", "SELECT 0 AS n FROM sales")), ""))
	news := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("News")) })
	assert.False(t, isSkipped(flow("Beside", step(zero), obj{"key": "news", "action": obj{"http": obj{"method": "GET", "url": news.URL}}}), ""))
}

func TestARecipientWithNoAccountOpensTheLinksOfAMailThatWasTooLarge(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, mail := mailChannel(s)
	database := regionsDatabase(s.Client)
	id := s.CreateSchedule(obj{
		"target": tableOf(s.Client, database, ofRegion), "parameters": obj{"region": "North"},
		"notifications": []obj{lo.Assign(mail, obj{"recipients": []string{"guest@example.org"}, "attach": []string{"PDF", "XLSX"}})},
	})
	awaitDeliveries(s.Client, s.RunNow(id))
	box.Limit(len(strings.Join(lo.Values(box.Mails()[0].Parts), "")))
	runID := s.RunNow(id)
	assert.Equal(t, `["SENT",1]`, awaitDeliveries(s.Client, runID).Get("0.[status,attempts]").Raw)
	linked := box.Mails()[1]
	assert.Len(t, linked.Parts, 2)
	links := regexp.MustCompile(`/reports/[\w./-]+`).FindAllString(linked.Parts["text/plain"], -1)
	require.Len(t, links, 3, "the export, the PDF and the workbook")
	for _, link := range links {
		response, _ := s.Anonymous().Request(http.MethodGet, link, nil)
		assert.Equal(t, http.StatusOK, response.StatusCode, link)
	}
	export, _ := lo.Find(links, func(link string) bool { return strings.Contains(link, "/att_") })
	_, content := s.Anonymous().Request(http.MethodGet, export, nil)
	assert.Contains(t, string(content), "3,100,000")

	require.NoError(t, s.DB.Tx(t.Context(), func(tx *db.Tx) error { return tx.Run.UpdateOneID(runID).SetPrivate(true).Exec(s.System()) }))
	response, _ := s.Anonymous().Request(http.MethodGet, export, nil)
	assert.Equal(t, http.StatusNotFound, response.StatusCode)
}
