package app_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/llm/llmtest"
)

const createChannelMutation = `mutation($input: CreateChannelInput!) { createChannel(input: $input) { id } }`

func createChannel(s *apptest.Server, name string, config apptest.V) string {
	s.T.Helper()
	return s.Do(createChannelMutation, apptest.V{"input": apptest.V{"name": name, "config": config}}).Get("createChannel.id").Str
}

var chatRules = map[string]channeltest.Rules{
	"slack": channeltest.Slack, "teams": channeltest.Teams, "discord": channeltest.Discord,
	"googleChat": channeltest.GoogleChat, "telegram": channeltest.Telegram, "webhook": channeltest.Webhook,
}

// chatChannel starts a service of one kind, and returns it with a notification for its channel.
func chatChannel(s *apptest.Server, kind string) (*channeltest.Service, apptest.V) {
	s.T.Helper()
	service := channeltest.Start(s.T, chatRules[kind])
	config := apptest.V{"url": service.URL}
	if kind == "telegram" {
		config = apptest.V{"apiUrl": strings.TrimSuffix(service.URL, "/hooks/"+channeltest.Token), "botToken": "123:" + channeltest.Token, "chatId": "-1"}
	}
	return service, apptest.V{"channelId": createChannel(s, kind, apptest.V{kind: config})}
}

func mailChannel(s *apptest.Server) (*channeltest.Mailbox, apptest.V) {
	s.T.Helper()
	box := channeltest.StartMailbox(s.T, nil, false)
	return box, apptest.V{"channelId": createChannel(s, "Mail", apptest.V{"email": apptest.V{
		"host": "127.0.0.1", "port": box.Port, "from": "Belfry <belfry@example.com>", "security": "NONE",
		"username": "belfry", "password": channeltest.Password,
	}})}
}

// notifyingSchedule returns a schedule of c's whose model gives the replies.
func notifyingSchedule(s *apptest.Server, c *apptest.Client, model *llmtest.Server, notifications ...apptest.V) string {
	s.T.Helper()
	return c.CreateSchedule(apptest.V{
		"name": "Disks", "prompt": "Check the disks.", "target": apptest.V{"modelId": s.CreateModel(model)}, "notifications": notifications,
	})
}

func deliveriesOf(c *apptest.Client, runID string) gjson.Result {
	c.T.Helper()
	return c.Do(`query($id: ID!) { run(id: $id) { deliveries { id status attempts error reasonCode parts partsSent nextAttemptAt } } }`,
		apptest.V{"id": runID}).Get("run.deliveries")
}

// awaitDeliveries returns a run's deliveries once all have ended.
func awaitDeliveries(c *apptest.Client, runID string) (deliveries gjson.Result) {
	c.T.Helper()
	c.Until("the deliveries have ended", func() bool {
		ended := c.Run(runID).Get("finishedAt").Str != ""
		deliveries = deliveriesOf(c, runID)
		return ended && !deliveries.Get(`#(status=="PENDING")`).Exists()
	})
	return deliveries
}

func resendMutation(c *apptest.Client, id string) {
	c.T.Helper()
	c.Do(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, apptest.V{"id": id})
}

func deliveryText(service *channeltest.Service) string {
	var texts []string
	for _, post := range service.Accepted() {
		texts = append(texts, post.Text)
	}
	return strings.Join(texts, "\n")
}

func TestDeliveryOnlyOnChange(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, n := chatChannel(s, "slack")
		n["when"] = "CHANGE"
		two, three := llmtest.Say("2 disks full"), llmtest.Say("3 disks full")
		id := notifyingSchedule(s, s.Client, llmtest.Script(t, two, two, three, two), n)
		for i, want := range []string{"SENT", "SUPPRESSED", "SENT", "SENT"} {
			if i == 1 {
				s = s.Restart()
			}
			run := s.RunNow(id)
			s.AwaitRun(run, "COMPLETED")
			assert.Equal(t, want, awaitDeliveries(s.Client, run).Get("0.status").Str, "run %d", i+1)
		}
		assert.Len(t, slack.Accepted(), 3)
	})
}

func TestDeliveryComparesDataAndFillsTemplates(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	slack, n := chatChannel(s, "slack")
	model := llmtest.Script(t, llmtest.Say(`{"count":2,"note":"a"}`), llmtest.Say(`{"note":"a", "count":2}`), llmtest.Say(`{"count":2,"note":"b"}`))
	agent := s.CreateAgent(s.CreateModel(model), apptest.V{"outputSchema": apptest.V{
		"type": "object", "properties": apptest.V{"count": apptest.V{"type": "integer"}, "note": apptest.V{"type": "string"}},
	}})
	id := s.CreateSchedule(apptest.V{"name": "Disks", "prompt": "Count.", "target": apptest.V{"agentId": agent}, "notifications": []apptest.V{
		{"channelId": n["channelId"], "when": "CHANGE"},
		{"channelId": n["channelId"], "when": "CHANGE", "changeField": "count", "message": "{{schedule_name}}: {{result.count}} full<{{result.absent}}>"},
	}})
	for _, want := range []string{`["SENT","SENT"]`, `["SUPPRESSED","SUPPRESSED"]`, `["SENT","SUPPRESSED"]`} {
		assert.Equal(t, want, awaitDeliveries(s.Client, s.RunNow(id)).Get("#.status").Raw)
	}
	assert.Contains(t, deliveryText(slack), "Disks: 2 full<>")

	refused := s.Refused(`mutation($id: ID!, $n: [NotificationInput!]) { updateSchedule(id: $id, input: {notifications: $n}) { id } }`,
		apptest.V{"id": id, "n": []apptest.V{{"channelId": n["channelId"], "message": "{{reslut}}"}}})
	assert.Equal(t, "notifications.0.message", refused.Field)
	assert.Contains(t, refused.Message, "reslut")

	preview := s.Do(`query($id: ID) { previewNotification(input: {kind: TELEGRAM, scheduleId: $id, message: "Note {{result.note}}"}) { parts { html } } }`,
		apptest.V{"id": id})
	assert.Contains(t, preview.Get("previewNotification.parts.0.html").Str, "Note b")
}

func TestDeliveryFollowsTheOutcome(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	good, onSuccess := chatChannel(s, "slack")
	bad, onFailure := chatChannel(s, "googleChat")
	onSuccess["when"], onFailure["when"] = "SUCCESS", "FAILURE"
	id := notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Refuse(404, "no such model"), llmtest.Say("All well")), onSuccess, onFailure)
	for range 2 {
		assert.Equal(t, `["SENT"]`, awaitDeliveries(s.Client, s.RunNow(id)).Get("#.status").Raw)
	}
	assert.Contains(t, deliveryText(bad), "no such model")
	assert.Contains(t, deliveryText(good), "All well")
	assert.Equal(t, 2, good.Calls()+bad.Calls())
}

func TestDeliveryWithOneChannelDown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, toSlack := chatChannel(s, "slack")
		hook := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n <= 2 {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
		toHook := apptest.V{"channelId": createChannel(s, "Hook", apptest.V{"webhook": apptest.V{"url": hook.URL, "secret": secret}})}
		model := llmtest.Script(t, llmtest.Say("2 disks full"))
		run := s.RunNow(notifyingSchedule(s, s.Client, model, toSlack, toHook))

		assert.Equal(t, `[["SENT",1],["SENT",3]]`, awaitDeliveries(s.Client, run).Get("#.[status,attempts]").Raw)
		assert.EqualValues(t, 1, s.AwaitRun(run, "COMPLETED").Get("attempts").Int())
		assert.Len(t, model.Requests(), 1)
		assert.Equal(t, 1, slack.Calls())

		verifier, err := standard.NewWebhook(secret)
		require.NoError(t, err)
		calls := hook.Calls()
		require.Len(t, calls, 3)
		for _, call := range calls {
			require.NoError(t, verifier.Verify([]byte(call.Body), call.Header))
			assert.Equal(t, calls[0].Header.Get("webhook-id"), call.Header.Get("webhook-id"))
			assert.Equal(t, "2 disks full", gjson.Get(call.Body, "data.result").Str)
		}
		assert.GreaterOrEqual(t, calls[2].At.Sub(calls[1].At), 3*time.Second, "the wait grows")
	})
}

func TestDeliveryKeepsTheVeryCharacters(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	const result = "stock_level < 5 & falling (-2.5%) [site *B"
	services := map[string]*channeltest.Service{}
	var notifications []apptest.V
	for _, kind := range []string{"telegram", "teams", "slack", "discord", "googleChat"} {
		service, n := chatChannel(s, kind)
		services[kind], notifications = service, append(notifications, n)
	}
	run := s.RunNow(notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say(result)), notifications...))
	for _, d := range awaitDeliveries(s.Client, run).Array() {
		assert.Equal(t, `["SENT",1]`, d.Get("[status,attempts]").Raw, d.Raw)
	}
	for kind, service := range services {
		assert.Contains(t, deliveryText(service), result, kind)
		assert.Equal(t, 1, service.Calls(), kind)
	}
}

func longAnswer() (answer string, lines []string) {
	for i := range 180 {
		lines = append(lines, fmt.Sprintf("line %03d says that this disk is nearly full again", i))
	}
	return "# Disks\n\n" + strings.Join(lines[:60], "\n\n") + "\n\n```\n" + strings.Join(lines[60:], "\n") + "\n```", lines
}

func hasEachOnce(t *testing.T, text string, lines []string) {
	t.Helper()
	for _, line := range lines {
		require.Equal(t, 1, strings.Count(text, line), line)
		_, text, _ = strings.Cut(text, line)
	}
}

func TestDeliveryRepeatsNoPart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		answer, lines := longAnswer()
		discord, toDiscord := chatChannel(s, "discord")
		telegram, toTelegram := chatChannel(s, "telegram")
		discord.Refuse(http.StatusServiceUnavailable, "later", 2)
		telegram.Refuse(http.StatusForbidden, `{"ok":false,"description":"bot was kicked"}`, 2)
		model := llmtest.Script(t, llmtest.Say(answer))
		run := s.RunNow(notifyingSchedule(s, s.Client, model, toDiscord, toTelegram))

		deliveries := awaitDeliveries(s.Client, run)
		assert.Equal(t, `[["SENT",2],["FAILED",1]]`, deliveries.Get("#.[status,attempts]").Raw)
		assert.Contains(t, deliveries.Get("1.error").Str, "bot was kicked")
		assert.EqualValues(t, 1, deliveries.Get("1.partsSent").Int())
		hasEachOnce(t, deliveryText(discord), lines)

		resendMutation(s.Client, deliveries.Get("1.id").Str)
		assert.Equal(t, "SENT", awaitDeliveries(s.Client, run).Get("1.status").Str)
		hasEachOnce(t, deliveryText(telegram), lines)

		resendMutation(s.Client, deliveries.Get("0.id").Str)
		awaitDeliveries(s.Client, run)
		assert.Equal(t, 2, strings.Count(deliveryText(discord), lines[0]), "one that arrived is sent whole again")
		assert.Equal(t, answer, s.Run(run).Get("result").Str)
		assert.Len(t, model.Requests(), 1)
	})
}

func TestDeliveryOutlastsARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, n := chatChannel(s, "slack")
		slack.Refuse(http.StatusInternalServerError, "down")
		run := s.RunNow(notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), n))
		s.Until("an attempt has failed", func() bool { return deliveriesOf(s.Client, run).Get("0.error").Str != "" })
		s.Stop()
		slack.Intercept(nil)
		s = s.Restart()
		assert.Equal(t, "SENT", awaitDeliveries(s.Client, run).Get("0.status").Str)
		assert.Len(t, slack.Accepted(), 1)
	})
}

func TestDeliveryWaitsAsLongAsAsked(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	hook := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	run := s.RunNow(notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), apptest.V{"url": hook.URL}))
	assert.Equal(t, `["SENT",2]`, awaitDeliveries(s.Client, run).Get("0.[status,attempts]").Raw)
	calls := hook.Calls()
	assert.GreaterOrEqual(t, calls[1].At.Sub(calls[0].At), 3*time.Second)
}

// floodOfRuns ends that many runs, each with 20 numbered messages for one channel.
func floodOfRuns(s *apptest.Server, channelID any, runs int) {
	s.T.Helper()
	notifications := make([]apptest.V, 20)
	for i := range notifications {
		notifications[i] = apptest.V{"channelId": channelID, "message": fmt.Sprint("Message ", i)}
	}
	id := s.CreateSchedule(apptest.V{"target": apptest.NewReceiver(s.T, nil).Target(), "notifications": notifications, "policy": apptest.V{"overlap": "ALLOW"}})
	for range runs {
		s.RunNow(id)
	}
	s.Until("the runs have ended", func() bool { return len(s.History(id, "COMPLETED")) == runs })
}

func TestDeliveryIsNotHeldUpByADeadChannel(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	dead, toDead := chatChannel(s, "teams")
	hang := make(chan struct{})
	defer close(hang)
	dead.Intercept(func(int, http.ResponseWriter, *http.Request) bool { <-hang; return true })
	// They outnumber the workers.
	floodOfRuns(s, toDead["channelId"], 15)

	_, toSlack := chatChannel(s, "slack")
	run := s.RunNow(notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), toSlack))
	assert.Equal(t, "SENT", awaitDeliveries(s.Client, run).Get("0.status").Str)
	assert.Less(t, dead.Calls(), 5, "the dead channel is tried by one delivery at a time")
}

func TestDeliveryOfAThousandToARateLimitedChannel(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		discord, n := chatChannel(s, "discord")
		var (
			mu    sync.Mutex
			until time.Time
			early int
		)
		discord.Intercept(func(call int, w http.ResponseWriter, _ *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if time.Now().Before(until) {
				early++
			} else if call%50 != 0 {
				return false
			}
			until = time.Now().Add(200 * time.Millisecond)
			http.Error(w, `{"retry_after":0.2}`, http.StatusTooManyRequests)
			return true
		})
		floodOfRuns(s, n["channelId"], 50)
		for want := 200; want <= 1000; want += 200 {
			s.Until("more have arrived", func() bool { return len(discord.Accepted()) >= want })
		}
		s.Until("all are recorded", func() bool {
			unsent, err := s.DB.Strings(t.Context(), "SELECT id FROM deliveries WHERE status <> 'SENT'")
			return err == nil && len(unsent) == 0
		})
		distinct := map[string]bool{}
		for _, post := range discord.Accepted() {
			distinct[string(post.JSON)] = true
		}
		assert.Len(t, distinct, 1000)
		assert.Len(t, discord.Accepted(), 1000)
		mu.Lock()
		defer mu.Unlock()
		assert.Zero(t, early, "calls during a wait that the service asked for")
	})
}

func TestDeliveryGuardsDirectAddresses(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	inner := apptest.NewReceiver(t, nil)
	redirect := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, inner.URL, http.StatusTemporaryRedirect)
	})
	byName := strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)
	ada := s.User("Ada")
	target := apptest.V{"modelId": s.CreateModel(llmtest.Script(t, llmtest.Say("Fine")))}
	notifying := func(c *apptest.Client, url string) string {
		return c.CreateSchedule(apptest.V{"prompt": "Check.", "target": target, "notifications": []apptest.V{{"url": url}}})
	}
	assert.Contains(t, awaitDeliveries(ada, ada.RunNow(notifying(ada, redirect.URL))).Get("0.error").Str, "redirect is not followed")
	saved := notifying(ada, byName)

	s = s.Restart("BELFRY_ALLOW_PRIVATE_TARGETS=false")
	failed := awaitDeliveries(ada, ada.RunNow(saved)).Get("0")
	assert.Equal(t, `["FAILED",1]`, failed.Get("[status,attempts]").Raw)
	assert.Contains(t, failed.Get("error").Str, "private")
	for _, url := range []string{inner.URL, byName} {
		refused := ada.Refused(`mutation($id: ID!, $url: String) { updateSchedule(id: $id, input: {notifications: [{url: $url}]}) { id } }`,
			apptest.V{"id": saved, "url": url})
		assert.Equal(t, "notifications.0.url", refused.Field)
	}
	assert.Empty(t, inner.Calls())

	assert.Equal(t, "SENT", awaitDeliveries(s.Client, s.RunNow(notifying(s.Client, inner.URL))).Get("0.status").Str, "an admin may")
}

func TestDeliverySecretsAreInNoAnswerAndNoRow(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	_, toMail := mailChannel(s)
	notifications := []apptest.V{toMail}
	for kind := range chatRules {
		service, n := chatChannel(s, kind)
		tested := s.Do(`mutation($id: ID!) { testChannel(id: $id) { ok error } }`, apptest.V{"id": n["channelId"]})
		assert.True(t, tested.Get("testChannel.ok").Bool(), tested.Raw)
		assert.Contains(t, string(service.Accepted()[0].JSON), map[bool]string{true: "channel.test", false: "works"}[kind == "webhook"])
		service.Intercept(func(_ int, w http.ResponseWriter, r *http.Request) bool {
			http.Error(w, "no hook at "+r.URL.String(), http.StatusNotFound)
			return true
		})
		if notifications = append(notifications, n); kind == "slack" {
			notifications = append(notifications, apptest.V{"url": service.URL, "kind": "SLACK"})
		}
	}
	id := notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), notifications...)
	run := s.RunNow(id)
	assert.Len(t, awaitDeliveries(s.Client, run).Get(`#(error%"*no hook at*")#`).Array(), 7)

	seen := s.Do(`query($id: ID!, $run: ID!) {
		channels { name lastError settings { host username chatId from } }
		schedule(id: $id) { notifications { urlHost } }
		run(id: $run) { deliveries { error destination } renderedMessages { destination parts { payload } } }
		alerts { nodes { detail } }
	}`, apptest.V{"id": id, "run": run}).Raw
	_, audit := s.Request(http.MethodGet, "/export/audit.csv", nil)
	require.Contains(t, string(audit), "createChannel")
	for where, text := range map[string]string{"answers": seen, "audit": string(audit), "rows": everyStoredRow(s)} {
		assert.NotContains(t, text, channeltest.Token, where)
		assert.NotContains(t, text, channeltest.Password, where)
	}
}

// everyStoredRow returns all that the database holds, as text.
func everyStoredRow(s *apptest.Server) string {
	s.T.Helper()
	ctx := s.T.Context()
	columns := `SELECT t.name AS table_name, c.name AS column_name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'`
	if s.DB.Postgres() {
		columns = `SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = current_schema()`
	}
	queries, err := s.DB.Strings(ctx, `SELECT 'SELECT coalesce(CAST("' || column_name || '" AS text), '''') FROM "' || table_name || '"'
		FROM (`+columns+`) c`)
	require.NoError(s.T, err)
	var all strings.Builder
	for _, query := range queries {
		values, err := s.DB.Strings(ctx, query)
		require.NoError(s.T, err)
		all.WriteString(strings.Join(values, "\n"))
	}
	return all.String()
}

func TestDeliveryChannelInUseGoesOnlyWithItsNotifications(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, n := chatChannel(s, "slack")
		id := notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("Fine")), n)
		channel := apptest.V{"id": n["channelId"]}
		s.Do(`mutation($id: ID!) { updateChannel(id: $id, input: {name: "Ops", config: {slack: {url: ""}}}) { id } }`, channel)
		run := s.RunNow(id)
		awaitDeliveries(s.Client, run)
		assert.Len(t, slack.Accepted(), 1, "an empty address keeps the stored one")

		assert.Equal(t, "CONFLICT", s.Refused(`mutation($id: ID!) { deleteChannel(id: $id) }`, channel).Code)
		s.Do(`mutation($id: ID!) { deleteChannel(id: $id, withNotifications: true) }`, channel)
		assert.Contains(t, s.Refused(`mutation($id: ID!) { resendDelivery(id: $id) { id } }`, apptest.V{"id": deliveriesOf(s.Client, run).Get("0.id").Str}).Message, "removed")
	})
}
