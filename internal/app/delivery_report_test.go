package app_test

import (
	"bytes"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

const salesReport = `# Sales are up 12%

Revenue was **€48,200** last week. The north led for the third week running.

| Region | Orders | Revenue |
| --- | ---: | ---: |
| North | 312 | €21,400 |
| South | 240 | €15,100 |
| West | 188 | €11,700 |

- Returns fell to 2.1%
- Two orders wait for ` + "`stock_level < 5`"

func TestDeliveryOfAChart(t *testing.T) {
	t.Parallel()
	const public = "https://belfry.example.com"
	s := apptest.New(t, "BELFRY_PUBLIC_URL="+public)
	box, toMail := mailChannel(s)
	toMail["recipients"], toMail["subject"] = []string{"ada@example.com; bo@example.com"}, "Sales: {{status}}"
	slack, toSlack := chatChannel(s, "slack")
	discord, toDiscord := chatChannel(s, "discord")
	telegram, toTelegram := chatChannel(s, "telegram")
	model := llmtest.Script(t, llmtest.Call("create_chart",
		`{"kind":"bar","title":"Revenue by region","columns":["Region","Revenue"],"rows":[["North",21400],["South",15100],["West",11700]]}`,
	), llmtest.Say(salesReport))
	run := s.RunNow(s.CreateSchedule(apptest.V{
		"name": "Weekly sales", "prompt": "Report.", "target": apptest.V{"agentId": s.CreateAgent(s.CreateModel(model), apptest.V{"charts": true})},
		"notifications": []apptest.V{toMail, toSlack, toDiscord, toTelegram},
	}))
	deliveries := awaitDeliveries(s.Client, run)
	require.Equal(t, `["SENT","SENT","SENT","SENT"]`, deliveries.Get("#.status").Raw, deliveries.Raw)

	mails := box.Mails()
	require.Len(t, mails, 2)
	mail := mails[0]
	assert.Equal(t, "Sales: completed", mail.Subject)
	assert.Contains(t, mail.Parts["text/html"], `src="cid:chart-1.png"`)
	assert.Contains(t, mail.Parts["text/html"], "<table")
	assert.Contains(t, mail.Parts["text/plain"], "Sales are up 12%\nWeekly sales · ")
	assert.Equal(t, 1, strings.Count(mail.Parts["text/plain"], "Sales are up"), "the heading is not repeated under the title")
	chart := []byte(mail.Parts["chart-1.png"])
	_, err := png.Decode(bytes.NewReader(chart))
	require.NoError(t, err)
	assert.Equal(t, chart, discord.Accepted()[1].Files["files[0]"])
	assert.Equal(t, chart, telegram.Accepted()[1].Files["photo"])

	link, found := strings.CutPrefix(gjson.GetBytes(slack.Accepted()[0].JSON, `blocks.#(type=="image").image_url`).Str, public)
	require.True(t, found)
	_, served := s.Anonymous().Request(http.MethodGet, link, nil)
	assert.Equal(t, chart, served)
	pieces := strings.Split(link, "/")
	pieces[3] += "0"
	prolonged, _ := s.Anonymous().Request(http.MethodGet, strings.Join(pieces, "/"), nil)
	assert.Equal(t, http.StatusNotFound, prolonged.StatusCode)
	signed := pieces[2] + "/1"
	expired, _ := s.Anonymous().Request(http.MethodGet, "/images/"+signed+"/"+s.Box.Sign("image link", signed)+"/chart.png", nil)
	assert.Equal(t, http.StatusGone, expired.StatusCode)
	assert.True(t, s.Do(`{ deliverySetup { imagesReachable } }`).Get("deliverySetup.imagesReachable").Bool())
}

func TestDeliveryAttachesADashboardExport(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, toMail := mailChannel(s)
	dashboard := s.Do(`mutation { createDashboard(input: {name: "Sales", panels: [{title: "Note", kind: TEXT, text: "The north leads"}]}) { id } }`)
	run := s.RunNow(s.CreateSchedule(apptest.V{
		"target": apptest.V{"dashboardId": dashboard.Get("createDashboard.id").Str}, "notifications": []apptest.V{toMail},
	}))
	require.Equal(t, "SENT", awaitDeliveries(s.Client, run).Get("0.status").Str)
	name := s.Do(`query($id: ID!) { run(id: $id) { attachments { kind name } } }`, apptest.V{"id": run}).Get(`run.attachments.#(kind=="EXPORT").name`).Str
	mail := box.Mails()[0]
	assert.Equal(t, s.Email, mail.To, "mail with no recipient goes to the owner")
	assert.Contains(t, mail.Parts[name], "The north leads")
	assert.Contains(t, mail.Parts["text/html"], runField(s.Client, run, "dashboardLink { url }").Get("dashboardLink.url").Str)
	assert.False(t, s.Do(`{ deliverySetup { imagesReachable } }`).Get("deliverySetup.imagesReachable").Bool())
}

func TestDeliveryReachesTheOtherRecipients(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, toMail := mailChannel(s)
	toMail["recipients"] = []string{"gone@example.com", "bo@example.com"}
	box.Refuse("gone@example.com", 550)
	run := s.RunNow(notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), toMail))
	failed := awaitDeliveries(s.Client, run).Get("0")
	assert.Equal(t, `["FAILED",2,1]`, failed.Get("[status,parts,partsSent]").Raw)
	assert.Contains(t, failed.Get("error").Str, "gone@example.com")

	box.Refuse("gone@example.com", 0)
	resendMutation(s.Client, failed.Get("id").Str)
	assert.Equal(t, "SENT", awaitDeliveries(s.Client, run).Get("0.status").Str)
	assert.Len(t, alertMails(box, "bo@example.com"), 1)
	assert.Len(t, alertMails(box, "gone@example.com"), 1)
}

func TestWhatAProgramWroteArrivesAsItIs(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, mail := mailChannel(s)
	const output = "3*4*5 = 60\n+ added.conf\n/srv/__pycache__/x\n\\\\nas\\share\\_old"
	receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "\x1b[32m"+output+"\x1b[0m")
	})
	awaitDeliveries(s.Client, s.RunNow(s.CreateSchedule(obj{"target": receiver.Target(), "notifications": []obj{mail}})))
	assert.Contains(t, box.Mails()[0].Parts["text/plain"], output)

	fenced := s.CreateModel(llmtest.Script(t, llmtest.Say("```json\n{\"region\": \"Süd\"}\n```")))
	flow := createNamed(s.Client, "Flow", obj{"name": "Sales", "steps": []obj{
		{"key": "pick", "action": obj{"model": obj{"modelId": fenced, "prompt": "Pick."}}},
		{"key": "sales", "action": obj{"sql": obj{"databaseId": salesDatabase(s.Client), "query": "SELECT *, '__a__' AS tag FROM sales WHERE region = {{steps.pick.region}}"}}},
	}})
	awaitDeliveries(s.Client, s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}, "notifications": []obj{mail}})))
	assert.Regexp(t, `Region +Amount +Tag\n-+\nSüd +2.25 +__a__\n`, box.Mails()[1].Parts["text/plain"])
	assert.NotContains(t, box.Mails()[1].Parts["text/plain"], "count")
}
