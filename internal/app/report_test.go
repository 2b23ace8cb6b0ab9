package app_test

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/llm/llmtest"
	"belfry/internal/source/doctext"
)

const newSchedule = `mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`

// refusedSchedule is why a schedule cannot be made.
func refusedSchedule(c *apptest.Client, input obj) apptest.Refusal {
	c.T.Helper()
	return c.Refused(newSchedule, obj{"input": lo.Assign(obj{"name": "Test", "trigger": obj{"once": "2100-01-01T00:00:00Z"}}, input)})
}

func tableOf(c *apptest.Client, database, query string) obj {
	return obj{"dashboardId": createNamed(c, "Dashboard", obj{"name": "Sales", "panels": []obj{{"title": "Rows", "kind": "TABLE", "databaseId": database, "query": query}}})}
}

const ofRegion = "SELECT region, revenue, note, day FROM sales WHERE region = {{params.region}}"

func TestParametersAreBoundLaidOverAndKept(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		database := regionsDatabase(s.Client)
		target := tableOf(s.Client, database, ofRegion)
		assert.Equal(t, "parameters", refusedSchedule(s.Client, obj{"target": target}).Field)
		id := s.CreateSchedule(obj{"target": target, "parameters": obj{"region": "North", "unit": 1}})
		const runWith = `mutation($id: ID!, $with: JSON, $key: String) { runNow(scheduleId: $id, parameters: $with, key: $key) { id } }`
		with := func(region, key string) string {
			return s.Do(runWith, obj{"id": id, "with": obj{"region": region}, "key": key}).Get("runNow.id").Str
		}
		first := with("Süd", "a")
		assert.Contains(t, s.AwaitRun(first, "COMPLETED").Get("result").Str, "1,750,222")
		assert.Equal(t, first, with("Süd", "a"))
		assert.Equal(t, "CONFLICT", s.Refused(runWith, obj{"id": id, "with": obj{"region": "North"}, "key": "a"}).Code)
		assert.Contains(t, s.Refused(runWith, obj{"id": id, "with": obj{"Region": "Süd"}}).Message, "no parameter named Region")
		panel := obj{"title": "Sum", "kind": "NUMBER", "databaseId": database, "query": "SELECT 1750222.5"}
		preview := obj{"query": `query($panel: DashboardPanelInput!) { previewDashboardPanel(panel: $panel, timeRange: TODAY) { number } }`, "variables": obj{"panel": panel}}
		assert.Contains(t, post(s.Client, "de", preview).Get("data.previewDashboardPanel.number").Str, "1.750.222,5")
		assert.NotContains(t, s.AwaitRun(with("x' OR '1'='1", "b"), "COMPLETED").Get("result").Str, "North")

		editSchedule(s.Client, id, obj{"parameters": obj{"region": "서울"}})
		assert.JSONEq(t, `{"region":"Süd","unit":1}`, runField(s.Client, first, "parameters").Get("parameters").Raw)
	})
}

func partsOf(c *apptest.Client, runID string) gjson.Result {
	return c.Do(`query($id: ID) { runs(first: 500, filter: {parentId: $id}) { nodes { id partName status result } } }`, obj{"id": runID}).Get("runs.nodes")
}

func awaitMails(c *apptest.Client, box *channeltest.Mailbox, n int) map[string]channeltest.Mail {
	c.Until("the mails have come", func() bool { return len(box.Mails()) >= n })
	return lo.KeyBy(box.Mails(), func(m channeltest.Mail) string { return m.To })
}

func fileOf(t *testing.T, mail channeltest.Mail, suffix string) string {
	name, found := lo.FindKeyBy(mail.Parts, func(name, _ string) bool { return strings.HasSuffix(name, suffix) })
	require.True(t, found, "no %s among %v", suffix, lo.Keys(mail.Parts))
	return mail.Parts[name]
}

// sheetOf reads a workbook's first sheet as the XML that it is.
func sheetOf(t *testing.T, book string) string {
	archive, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	require.NoError(t, err)
	sheet, err := fs.ReadFile(archive, "xl/worksheets/sheet1.xml")
	require.NoError(t, err)
	return string(sheet)
}

func textOfPDF(t *testing.T, content string) string {
	read, err := doctext.Read(t.Context(), doctext.Source{Name: "report.pdf", Data: []byte(content)})
	require.NoError(t, err)
	return fmt.Sprint(read)
}

func TestEachRowOfAnAudienceGetsItsOwnReportAndFiles(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, notification := mailChannel(s)
		database := regionsDatabase(s.Client)
		id := s.CreateSchedule(obj{
			"name": "Umsatz", "target": tableOf(s.Client, database, ofRegion), "language": "DE", "titleTemplate": "Sales of {{params.region}}",
			"audience":      obj{"databaseId": database, "query": "SELECT region, 'm' || revenue || '@example.org' AS email FROM sales"},
			"notifications": []obj{lo.Assign(notification, obj{"recipients": []string{"{{params.email}}"}, "attach": []string{"CSV", "XLSX", "PDF"}})},
		})
		runID := s.RunNow(id)
		s.AwaitRun(runID, "COMPLETED")
		mails := awaitMails(s.Client, box, 3)
		assert.Len(t, s.History(id, "COMPLETED"), 1)
		assert.Len(t, partsOf(s.Client, runID).Array(), 3)

		regions := map[string]string{"m3100000@example.org": "North", "m1750222@example.org": "Süd", "m1000000@example.org": "서울"}
		for to, region := range regions {
			mail := mails[to]
			assert.Equal(t, "Sales of "+region, mail.Subject)
			for what, content := range map[string]string{
				"text": mail.Parts["text/plain"], "csv": fileOf(t, mail, ".csv"), "xlsx": sheetOf(t, fileOf(t, mail, ".xlsx")), "pdf": textOfPDF(t, fileOf(t, mail, ".pdf")),
			} {
				for _, other := range regions {
					assert.Equal(t, other == region, strings.Contains(content, other), "%s in the %s for %s", other, what, region)
				}
			}
		}
		north := mails["m3100000@example.org"]
		assert.Contains(t, north.Parts["text/plain"], "3.100.000")
		assert.Contains(t, fileOf(t, north, ".csv"), "\ufeffregion;revenue;note;day")
		assert.Contains(t, fileOf(t, north, ".csv"), "North;3100000;'=1+1;")
		assert.Regexp(t, `<c r="B2" s="\d+"><v>3100000</v></c><c r="C2" t="inlineStr"><is><t>=1\+1</t></is></c><c r="D2" s="\d+"><v>4\d{4}</v>`, sheetOf(t, fileOf(t, north, ".xlsx")))

		path := runField(s.Client, partsOf(s.Client, runID).Get("0.id").Str, "reportFiles { url }").Get("reportFiles.0.url").Str
		for c, status := range map[*apptest.Client]int{s.Client: 200, s.User("Bo"): 404, s.Anonymous(): 401} {
			response, _ := c.Request(http.MethodGet, path, nil)
			assert.Equal(t, status, response.StatusCode)
		}
		assert.Len(t, box.Mails(), 3)
	})
}

func TestOneRowsFailureCostsOnlyThatRowAndNoRowSeesAnother(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		var mended atomic.Bool
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			if strings.Contains(r.Last().Text, "row-b") && !mended.Load() {
				return llmtest.Refuse(400, "no")
			}
			return llmtest.Say("For " + r.Last().Text)
		})
		slack, notification := chatChannel(s, "slack")
		id := routine(s, model, nil, obj{
			"prompt": "{{params.who}}", "memory": true, "notifications": []obj{lo.Assign(notification, obj{"when": "SUCCESS"})},
			"audienceRows": []obj{{"who": "row-a"}, {"who": "row-b"}, {"who": "row-c"}},
		})
		runID := s.RunNow(id)
		assert.Equal(t, "parts_failed", s.AwaitRun(runID, "COMPLETED").Get("reason.code").Str)
		mended.Store(true)
		byID(s.Client, "restartRun", partsOf(s.Client, runID).Get(`#(status=="FAILED").id`).Str)
		s.Until("the warning is gone", func() bool { return s.Run(runID).Get("reason").Type == gjson.Null && len(slack.Accepted()) == 3 })
		assert.ElementsMatch(t, []string{"For row-a", "For row-b", "For row-c"}, lo.Map(slack.Accepted(), func(p channeltest.Post, _ int) string { return regexp.MustCompile(`For row-.`).FindString(p.Text) }))

		s.AwaitRun(s.RunNow(id), "COMPLETED")
		for _, request := range model.Requests() {
			assert.Len(t, lo.Uniq(regexp.MustCompile(`row-[abc]`).FindAllString(request.Body, -1)), 1, request.Body)
		}
	})
}

func TestNoRowsSendNothing(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	slack, notification := chatChannel(s, "slack")
	id := s.CreateSchedule(obj{"target": tableOf(s.Client, regionsDatabase(s.Client), ofRegion), "parameters": obj{"region": "West"}, "skipEmpty": true, "notifications": []obj{notification}})
	assert.Equal(t, "nothing_to_report", awaitDeliveries(s.Client, s.RunNow(id)).Get("0.reasonCode").Str)
	assert.Empty(t, slack.Accepted())
	editSchedule(s.Client, id, obj{"parameters": obj{"region": "North"}})
	assert.Equal(t, "SENT", awaitDeliveries(s.Client, s.RunNow(id)).Get("0.status").Str)
}

func TestOutsidersCanUnsubscribeAndDomainsAreKeptTo(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, notification := mailChannel(s)
		s.Do(`mutation { setRecipientDomains(domains: ["Example.com", "@example.org"]) }`)
		to := func(recipients ...string) obj {
			return obj{"target": apptest.NewReceiver(t, nil).Target(), "parameters": obj{"to": "x@badexample.org"}, "notifications": []obj{lo.Assign(notification, obj{"recipients": recipients})}}
		}
		assert.Equal(t, "notifications.0.recipients", refusedSchedule(s.Client, to("x@badexample.org")).Field)
		assert.Contains(t, awaitDeliveries(s.Client, s.RunNow(s.CreateSchedule(to("{{params.to}}")))).Get("0.error").Str, "outside the domains")

		id := s.CreateSchedule(to("Guest@sales.example.org", s.Email))
		awaitDeliveries(s.Client, s.RunNow(id))
		mails := lo.MapKeys(awaitMails(s.Client, box, 2), func(_ channeltest.Mail, to string) string { return strings.ToLower(to) })
		guest := mails["guest@sales.example.org"]
		assert.Contains(t, guest.Parts["text/plain"], "Admin (admin@example.com) set up this mail.")
		assert.Equal(t, "List-Unsubscribe=One-Click", guest.Header.Get("List-Unsubscribe-Post"))
		assert.Empty(t, mails[s.Email].Header.Get("List-Unsubscribe"))

		link, outsider := strings.Trim(guest.Header.Get("List-Unsubscribe"), "<> "), &apptest.Client{T: t}
		outsider.Request(http.MethodGet, link, nil)
		outsider.Request(http.MethodPost, link+"x", nil)
		assert.Empty(t, alertsOf(s.Client, "UNSUBSCRIBED").Array())
		response, _ := outsider.Request(http.MethodPost, link, []byte("List-Unsubscribe=One-Click"), "Content-Type", "application/x-www-form-urlencoded")
		assert.Equal(t, 200, response.StatusCode)
		assert.Len(t, alertsOf(s.Client, "UNSUBSCRIBED").Array(), 1)
		awaitDeliveries(s.Client, s.RunNow(id))
		assert.Len(t, lo.Filter(box.Mails(), func(m channeltest.Mail, _ int) bool { return m.To == guest.To }), 1)

		unsubscribed := func() string {
			return scheduleField(s.Client, id, "unsubscribed { address }").Get("unsubscribed.#.address").Raw
		}
		assert.Equal(t, `["guest@sales.example.org"]`, unsubscribed())
		_, page := outsider.Request(http.MethodGet, link, nil)
		assert.Contains(t, string(page), `<button name="subscribe" value="again">Subscribe again`)
		outsider.Request(http.MethodPost, link, []byte("subscribe=again"), "Content-Type", "application/x-www-form-urlencoded")
		assert.Equal(t, `[]`, unsubscribed())
		assert.Empty(t, openAlerts(s.Client, "UNSUBSCRIBED"))
		awaitDeliveries(s.Client, s.RunNow(id))
		assert.Len(t, lo.Filter(box.Mails(), func(m channeltest.Mail, _ int) bool { return m.To == guest.To }), 2)
	})
}

func TestFilesGoToChatsAsUploadsOrAsLinks(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	var slack *apptest.Receiver
	slack = apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 3 {
			_, _ = io.WriteString(w, `{"ok":false,"error":"internal_error"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"ok":true,"channel":"C1","ts":"17.%d","file_id":"F%[1]d","upload_url":"%s/upload"}`, n, slack.URL)
	})
	bot := obj{"channelId": createChannel(s, "App", obj{"slackBot": obj{"botToken": "xoxb-1", "channel": "#sales", "apiUrl": slack.URL}})}
	discord, toDiscord := chatChannel(s, "discord")
	telegram, toTelegram := chatChannel(s, "telegram")
	teams, toTeams := chatChannel(s, "teams")
	answer, _ := longAnswer()
	model := llmtest.Script(t, byRegion, llmtest.Call("create_chart", `{"kind":"bar","title":"By region","query":1}`), llmtest.Say(answer))
	runID := s.RunNow(routine(s, model, obj{"databaseIds": []string{regionsDatabase(s.Client)}, "charts": true}, obj{
		"figureCheck": "OFF", "notifications": lo.Map([]obj{bot, toDiscord, toTelegram, toTeams}, func(n obj, _ int) obj { return lo.Assign(n, obj{"attach": []string{"CSV"}}) }),
	}))
	assert.Equal(t, `["SENT","SENT","SENT","SENT"]`, awaitDeliveries(s.Client, runID).Get("#.status").Raw)

	var uploads []string
	for i, call := range slack.Calls() {
		form, _ := url.ParseQuery(call.Body)
		switch call.Path {
		case "/upload":
			uploads = append(uploads, call.Body)
			assert.Empty(t, call.Header.Get("Authorization"))
		case "/chat.postMessage", "/files.completeUploadExternal":
			assert.Equal(t, lo.Ternary(i == 0, "", "17.1"), form.Get("thread_ts"), "a retry stays in the thread")
		}
	}
	require.Len(t, uploads, 2)
	assert.Equal(t, "image/png", http.DetectContentType([]byte(uploads[0])))
	assert.Contains(t, uploads[1], "Süd,1750222")
	for _, service := range []*channeltest.Service{discord, telegram} {
		last, _ := lo.Last(service.Accepted())
		assert.Contains(t, fmt.Sprintf("%s", last.Files), "Süd,1750222")
	}
	last, _ := lo.Last(teams.Accepted())
	_, content := s.Anonymous().Request(http.MethodGet, regexp.MustCompile(`/reports/[^"]+`).FindString(string(last.JSON)), nil)
	assert.Contains(t, string(content), "Süd,1750222")
}

func TestATransferNamesTheDatabaseOfAnAudience(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	bo := s.User("Bo")
	id := s.CreateSchedule(lo.Assign(askingModel(s.CreateModel(llmtest.Script(t))), obj{"audience": obj{"databaseId": regionsDatabase(s.Client), "query": "SELECT region FROM sales"}}))
	refusal := s.Refused(`mutation($from: ID!, $to: ID!, $id: ID!) { transferOwnership(fromUserId: $from, toUserId: $to, resourceIds: [$id]) { __typename } }`, obj{"from": s.UserID, "to": bo.UserID, "id": id})
	assert.Contains(t, refusal.Message, "The database “sales” is not shared with Bo")
}

func TestNoOrderOfRestartsMakesAReportTwice(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	receiver, mended := mendable(t)
	pager := apptest.NewReceiver(t, nil)
	id := s.CreateSchedule(lo.Assign(calling(obj{"url": receiver.URL + "/{{params.n}}"}), obj{
		"audienceRows":  []obj{{"n": 1}, {"n": 2}},
		"notifications": []obj{{"when": "FAILURE", "channelId": createChannel(s, "Pager", obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": pager.URL}})}},
	}))
	runID := s.AwaitRun(s.RunNow(id), "FAILED").Get("id").Str
	assert.Len(t, s.History(id, "FAILED"), 3, "a search for failures finds the parts")
	parts := partsOf(s.Client, runID)
	mended.Store(true)
	const restart = `mutation($id: ID!) { restartRun(id: $id) { id } }`
	for _, restarted := range []string{parts.Get("0.id").Str, runID} {
		s.AwaitRun(s.Do(restart, obj{"id": restarted}).Get("restartRun.id").Str, "COMPLETED")
	}
	assert.Equal(t, "CONFLICT", s.Refused(restart, obj{"id": parts.Get("1.id").Str}).Code)
	assert.True(t, runField(s.Client, parts.Get("1.id").Str, "restartedAs { id }").Get("restartedAs.id").Exists(), "with its parent")
	assert.Zero(t, s.Do(`{ runs(filter: {statuses: [FAILED], restarted: false}) { totalCount } }`).Get("runs.totalCount").Int())
	assert.Len(t, receiver.Calls(), 4)
	s.Until("the incidents of each row and of the whole run are resolved", func() bool {
		routeDue(s)
		return lo.CountBy(pager.Calls(), func(c apptest.Call) bool { return strings.Contains(c.Body, `"resolve"`) }) == 3
	})
}

func TestAPDFHasALongTableAsItsPanelWritesIt(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	panels := lo.Times(6, func(i int) obj {
		return obj{"title": fmt.Sprint("P", i), "kind": "NUMBER", "databaseId": database, "query": "SELECT 1"}
	})
	runID := s.RunNow(s.CreateSchedule(obj{"target": obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{"name": "Rates", "panels": append(panels, obj{
		"title": "P6", "kind": "TABLE", "databaseId": database, "formats": []obj{{"column": "share", "style": "PERCENT", "decimals": 1}},
		"query": "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 90) SELECT 'Łódź 서울' AS town, n / 1000.0 AS share FROM t",
	})})}}))
	s.AwaitRun(runID, "COMPLETED")
	files := runField(s.Client, runID, "reportFiles { name url }").Get("reportFiles")
	assert.Regexp(t, `P0.*P1.*P2.*P3.*P4.*P5.*P6`, files.Get("#.name").Raw)
	_, content := s.Request(http.MethodGet, files.Get("0.url").Str, nil)
	text := strings.Join(strings.Fields(textOfPDF(t, string(content))), "")
	assert.Contains(t, text, "Łódź서울9.0%")
	assert.Equal(t, 3, strings.Count(text, "TownShare"), "each page has the header")
}
