package app_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/llm/llmtest"
)

var notText = regexp.MustCompile(`(?s)<head>.*?</head>|<style>.*?</style>|<svg.*?</svg>|<details>.*?</details>|<[^>]*>`)

// visibleText is what a reader sees of a page at first, without its charts.
func visibleText(page string) string { return html.UnescapeString(notText.ReplaceAllString(page, " ")) }

func assertInOrder(t *testing.T, form, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !assert.True(t, found, "the %s lacks %q, or has it too early:\n%s", form, part, text) {
			return
		}
		rest = after
	}
}

func readerURL(c *apptest.Client, runID string) string {
	return runField(c, runID, "readerUrl").Get("readerUrl").Str
}

func openPage(t *testing.T, address string) (status int, page string) {
	response, body := (&apptest.Client{T: t}).Request(http.MethodGet, address, nil)
	return response.StatusCode, string(body)
}

func briefingBoard(c *apptest.Client, database string) obj {
	panel := func(title, kind, query string, more ...obj) obj {
		return lo.Assign(append(more, obj{"title": title, "kind": kind, "databaseId": database, "query": query})...)
	}
	return obj{"dashboardId": createNamed(c, "Dashboard", obj{"name": "Vertrieb", "timeRange": "YESTERDAY", "panels": []obj{
		panel("Umsatz gesamt", "NUMBER", "SELECT sum(revenue), 5000000 FROM sales", obj{"unit": "€"}),
		panel("Gebiete", "NUMBER", "SELECT count(*) FROM sales"),
		{"title": "Hinweis", "kind": "TEXT", "text": "Ohne **Retouren** gerechnet."},
		panel("Rangliste", "TABLE", "SELECT region, revenue AS net_revenue, revenue / 5850222.0 AS share FROM sales ORDER BY 2 DESC",
			obj{"formats": []obj{{"column": "share", "style": "PERCENT", "decimals": 1}}}),
		panel("Verteilung", "BAR", "SELECT region, revenue FROM sales"),
	}})}
}

func TestEveryFormOfAReportHasTheSameBlocksAndNumbers(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, byMail := mailChannel(s)
		notifications := []obj{lo.Assign(byMail, obj{"attach": []string{"PDF", "XLSX"}})}
		chats := map[string]*channeltest.Service{}
		for _, kind := range []string{"slack", "teams", "discord", "telegram", "googleChat"} {
			var notification obj
			chats[kind], notification = chatChannel(s, kind)
			notifications = append(notifications, notification)
		}
		runID := s.RunNow(s.CreateSchedule(obj{"target": briefingBoard(s.Client, regionsDatabase(s.Client)), "language": "DE", "notifications": notifications}))
		assert.JSONEq(t, `["SENT","SENT","SENT","SENT","SENT","SENT"]`, awaitDeliveries(s.Client, runID).Get("#.status").Raw)

		mail := box.Mails()[0]
		link := readerURL(s.Client, runID)
		_, page := openPage(t, link)
		blocks := runField(s.Client, runID, "report { blocks { kind title numbers { label value unit change before } text table { columns { label } rows } } }").Get("report.blocks")
		assert.JSONEq(t, `["NUMBERS","TEXT","TABLE","CHART"]`, blocks.Get("#.kind").Raw)
		forms := map[string]string{
			"mail": visibleText(mail.Parts["text/html"]), "mail's text": mail.Parts["text/plain"], "HTML file": visibleText(fileOf(t, mail, ".html")),
			"PDF": textOfPDF(t, fileOf(t, mail, ".pdf")), "page": visibleText(page), "API": blocks.Raw,
		}
		for kind, service := range chats {
			forms[kind] = deliveryText(service)
			assert.Contains(t, string(service.Accepted()[0].JSON), link, kind)
		}
		assert.Contains(t, mail.Parts["text/html"], link)
		for form, text := range forms {
			assertInOrder(t, form, text, "Umsatz gesamt", "5.850.222", "Hinweis", "Retouren", "Rangliste", "Net revenue", "3.100.000", "53,0%", "1.750.222", "29,9%", "Verteilung")
			for _, number := range []string{"€", "+17,0%", "5.000.000", "Gebiete"} {
				assert.Contains(t, text, number, form)
			}
		}

		assert.Len(t, gjson.GetBytes(chats["slack"].Accepted()[0].JSON, "blocks.1.fields").Array(), 2)
		assert.Len(t, gjson.GetBytes(chats["teams"].Accepted()[0].JSON, "attachments.0.content.body.1.columns").Array(), 2)
		assert.Len(t, gjson.GetBytes(chats["googleChat"].Accepted()[0].JSON, "cardsV2.0.card.sections.0.widgets.0.columns.columnItems").Array(), 2)

		book, err := excelize.OpenReader(strings.NewReader(fileOf(t, mail, ".xlsx")))
		require.NoError(t, err)
		assert.Equal(t, []string{"Umsatz gesamt", "Gebiete", "Rangliste", "Verteilung"}, book.GetSheetList())
		rows, err := book.GetRows("Rangliste")
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"Region", "Net revenue", "Share"}, {"North", "3,100,000", "53.0%"}}, rows[:2])
	})
}

func TestAnAgentsChartStandsWhereItsTextPutsIt(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, notification := mailChannel(s)
	model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
		if len(r.Results()) == 0 {
			return drawChart
		}
		_, line, _ := strings.Cut(r.Last().Text, "\n")
		return llmtest.Say("# Morning\n\nBefore it.\n\n" + line + "\n\nAfter it.")
	})
	runID := s.RunNow(routine(s, model, obj{"charts": true}, obj{"figureCheck": "OFF", "notifications": []obj{notification}}))
	awaitDeliveries(s.Client, runID)
	assertInOrder(t, "mail", box.Mails()[0].Parts["text/html"], "<h1", "Morning", "Before it.", ">Sales</h2>", `src="cid:`, "After it.")
	report := runField(s.Client, runID, "report { title blocks { kind chart { svg } } }").Get("report")
	assert.Equal(t, "Morning", report.Get("title").Str)
	assert.JSONEq(t, `["TEXT","CHART","TEXT"]`, report.Get("blocks.#.kind").Raw)
	assert.Contains(t, report.Get("blocks.1.chart.svg").Str, "<svg")
}

func TestAFlowsRowsAreTypedInItsReportAndPlainInItsResult(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	flow := createNamed(s.Client, "Flow", obj{"name": "Sums", "result": "In all:\n{{steps.total}}\nBy region:\n{{steps.each.rows}}", "steps": []obj{
		{"key": "total", "action": obj{"sql": obj{"databaseId": database, "query": "SELECT sum(revenue) AS net_revenue FROM sales"}}},
		{"key": "each", "action": obj{"sql": obj{"databaseId": database, "query": "SELECT region, revenue FROM sales"}}},
	}})
	runID := s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}}))
	assert.Contains(t, s.AwaitRun(runID, "COMPLETED").Get("result").Str, "| North | 3100000 |")
	blocks := runField(s.Client, runID, "report { blocks { kind numbers { label value } table { rows } } }").Get("report.blocks")
	assert.JSONEq(t, `["TEXT","NUMBERS","TEXT","TABLE"]`, blocks.Get("#.kind").Raw)
	assert.JSONEq(t, `[{"label":"Net revenue","value":"5,850,222"}]`, blocks.Get("1.numbers").Raw)
	assert.JSONEq(t, `["North","3,100,000"]`, blocks.Get("3.table.rows.0").Raw)
}

func TestAReaderWithNoAccountGetsNoErrorsOwnWords(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	database := regionsDatabase(s.Client)
	good := obj{"title": "Sum", "kind": "NUMBER", "databaseId": database, "query": "SELECT 1"}
	bad := obj{"title": "Stock", "kind": "NUMBER", "databaseId": database, "query": "SELECT hidden_column FROM sales"}
	box, notification := mailChannel(s)
	for name, c := range map[string]struct {
		panels  []obj
		message string
	}{"warning": {[]obj{good, bad}, ""}, "failure": {[]obj{bad}, ""}, "template": {[]obj{bad}, "Why: {{error}}"}, "result": {[]obj{good, bad}, "{{result}}"}} {
		guest := name + "@example.org"
		runID := s.RunNow(s.CreateSchedule(obj{
			"target":        obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{"name": name, "panels": c.panels})},
			"notifications": []obj{lo.Assign(notification, obj{"recipients": []string{guest, s.Email}, "message": c.message, "subject": "{{result}}"})},
		}))
		awaitDeliveries(s.Client, runID)
		mails := lo.KeyBy(box.Mails(), func(m channeltest.Mail) string { return m.To })
		assert.Contains(t, mails[s.Email].Parts["text/html"], "hidden_column", name)
		status, page := openPage(t, readerURL(s.Client, runID))
		assert.Equal(t, http.StatusOK, status)
		for _, content := range append(lo.Values(mails[guest].Parts), page, mails[guest].Header.Get("Subject")) {
			assert.NotContains(t, content, "hidden_column", name)
		}
		assert.Regexp(t, "The run failed|may be incomplete", mails[guest].Parts["text/plain"])
	}
}

func TestAnAgentsChartDrawsTheColumnsThatItNames(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Script(t,
		querying("SELECT region, revenue, 7 AS refunds FROM sales WHERE region = 'North'"),
		llmtest.Call("create_chart", `{"kind":"pie","title":"Refunds","query":1,"columns":["region","refunds"]}`),
		llmtest.Say("Done."))
	runID := s.RunNow(routine(s, model, obj{"charts": true, "databaseIds": []string{regionsDatabase(s.Client)}}, obj{}))
	s.AwaitRun(runID, "COMPLETED")
	assert.JSONEq(t, `[["North","7"]]`, runField(s.Client, runID, "report { blocks { table { rows } } }").Get("report.blocks.1.table.rows").Raw)
}
