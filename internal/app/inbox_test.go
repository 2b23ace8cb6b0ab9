package app_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
	"belfry/internal/db"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

func inboxOf(c *apptest.Client) gjson.Result {
	c.T.Helper()
	return c.Do(`{ alerts { nodes { kind subject detail occurrences resolvedAt read } } }`).Get("alerts.nodes")
}

func alertMails(box *channeltest.Mailbox, to string) []channeltest.Mail {
	return slices.DeleteFunc(box.Mails(), func(m channeltest.Mail) bool { return m.To != to })
}

// makeMailDue runs the pass that mails alerts, as at a given time, and returns c's mails once all have gone.
func makeMailDue(s *apptest.Server, box *channeltest.Mailbox, c *apptest.Client, at time.Time) []channeltest.Mail {
	s.T.Helper()
	_, err := s.Resolver.Inbox.MailDue(s.T.Context(), at)
	require.NoError(s.T, err)
	s.Until("the mails have gone", func() bool {
		waiting, err := s.DB.Strings(s.T.Context(), "SELECT id FROM deliveries WHERE run_id IS NULL AND status = 'PENDING'")
		return err == nil && len(waiting) == 0
	})
	return alertMails(box, c.Email)
}

func TestInboxGroupsRepeatsAndTellsRecoveryOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada := s.User("Ada")
		box, _ := mailChannel(s)
		slack, n := chatChannel(s, "slack")
		slack.Refuse(http.StatusGone, "channel_is_archived", 1, 2, 3)
		id := notifyingSchedule(s, ada, llmtest.Script(t, llmtest.Say("Fine")), n)
		unread := ada.Subscribe(`subscription { unreadAlerts }`)
		unread.Await("unreadAlerts", "0")
		for range 3 {
			awaitDeliveries(ada, ada.RunNow(id))
			assert.Len(t, makeMailDue(s, box, ada, time.Now()), 1)
		}
		unread.Await("unreadAlerts", "1")
		assert.Equal(t, `[["DELIVERY_FAILED",3,null]]`, inboxOf(ada).Get("#.[kind,occurrences,resolvedAt]").Raw)
		assert.Contains(t, alertMails(box, ada.Email)[0].Parts["text/plain"], "channel_is_archived")
		assert.Empty(t, inboxOf(s.Client).Array(), "an inbox is its owner's alone")
		assert.Zero(t, ada.Do(`mutation { markAlertsRead }`).Get("markAlertsRead").Int())

		for range 2 {
			awaitDeliveries(ada, ada.RunNow(id))
			mails := makeMailDue(s, box, ada, time.Now())
			require.Len(t, mails, 2)
			assert.Contains(t, mails[1].Subject, "Recovered")
		}
		assert.NotEmpty(t, inboxOf(ada).Get("0.resolvedAt").Str)
	})
}

func TestInboxTellsOfADeadLetter(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada := s.User("Ada")
		model := s.CreateModel(llmtest.Script(t, llmtest.Refuse(404, "no such model"), llmtest.Say("Fine")))
		id := ada.CreateSchedule(apptest.V{
			"prompt": "Check.", "target": apptest.V{"modelId": model}, "trigger": apptest.V{"interval": apptest.V{"every": 1000}}, "policy": apptest.V{"deadLetterAfter": 1},
		})
		ada.Until("the alert is there", func() bool { return inboxOf(ada).Get(`#(kind=="DEAD_LETTER")`).Exists() })
		assert.Contains(t, inboxOf(ada).Get(`#(kind=="DEAD_LETTER").detail`).Str, "no such model")
		ada.Do(`mutation($id: ID!) { resumeSchedule(id: $id) { id } }`, apptest.V{"id": id})
		ada.Until("it has recovered", func() bool { return inboxOf(ada).Get(`#(kind=="DEAD_LETTER").resolvedAt`).Str != "" })
	})
}

func TestInboxTellsOfMissedTicks(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_SCHEDULER_ENABLED=false")
	s.CreateSchedule(apptest.V{"name": "Pulse", "target": apptest.NewReceiver(t, nil).Target(), "trigger": apptest.V{"interval": apptest.V{"every": 1000}}, "policy": apptest.V{"catchUp": "NONE"}})
	anHourAgo := time.Now().Add(-time.Hour).Truncate(time.Second)
	require.NoError(t, s.DB.Tx(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), "UPDATE schedules SET activated_at = $1, next_tick_at = $1 WHERE name = 'Pulse'", anHourAgo)
		return err
	}))
	s = s.Restart("BELFRY_SCHEDULER_ENABLED=true")
	s.Until("the alert is there", func() bool { return inboxOf(s.Client).Get(`#(kind=="MISSED").subject`).Str == "Pulse" })
}

func TestInboxTellsOfABudgetAtFourFifths(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := s.CreateModel(llmtest.Script(t, llmtest.Reply{Text: "Fine", Usage: llm.Usage{Input: 400, Output: 20}}))
	id := s.CreateSchedule(apptest.V{"prompt": "Check.", "target": apptest.V{"modelId": model}, "policy": apptest.V{"maxTokensPerMonth": 1000}})
	for _, want := range []string{`[]`, `["BUDGET"]`} {
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		assert.Equal(t, want, inboxOf(s.Client).Get("#.kind").Raw)
	}
}

func TestInboxTellsOfAnApprovalThatWaits(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Script(t, llmtest.Call("schedule_create", `{"name":"Later","prompt":"Look again.","cron":"0 9 1 1 *"}`), llmtest.Say("Done"))
	agent := s.CreateAgent(s.CreateModel(model), apptest.V{"scheduleCreate": true})
	run := s.RunNow(s.CreateSchedule(apptest.V{"prompt": "Plan.", "target": apptest.V{"agentId": agent}, "autonomy": "ASK"}))
	s.AwaitRun(run, "WAITING")
	assert.Equal(t, `[["APPROVAL",null]]`, inboxOf(s.Client).Get("#.[kind,resolvedAt]").Raw)
	s.Do(`mutation($id: ID!) { cancelRun(id: $id) { id } }`, apptest.V{"id": run})
	s.Until("the alert is closed", func() bool { return inboxOf(s.Client).Get("0.resolvedAt").Str != "" })
}

func TestInboxQuietHoursEndInOneDigest(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, _ := mailChannel(s)
		slack, held := chatChannel(s, "slack")
		broken, toBroken := chatChannel(s, "teams")
		broken.Refuse(http.StatusBadRequest, "WorkflowTriggerIsNotEnabled")
		held["respectQuietHours"] = true
		now := time.Now().UTC()
		end := now.Add(2 * time.Hour).Truncate(time.Minute)
		const settings = `mutation($hours: QuietHoursInput) { updateAlertSettings(input: {quietHours: $hours}) { mail } }`
		s.Do(settings, apptest.V{"hours": apptest.V{"start": now.Add(-time.Hour).Format("15:04"), "end": end.Format("15:04"), "timeZone": "UTC"}})
		id := notifyingSchedule(s, s.Client, llmtest.Script(t, llmtest.Say("First"), llmtest.Say("Second"), llmtest.Say("Third")), held, toBroken)
		var runs []string
		for range 3 {
			run := s.RunNow(id)
			s.Until("the one that is not held has failed", func() bool { return deliveriesOf(s.Client, run).Get("1.status").Str == "FAILED" })
			d := deliveriesOf(s.Client, run).Get("0")
			assert.Equal(t, `["PENDING","quiet_hours"]`, d.Get("[status,reasonCode]").Raw)
			assert.True(t, end.Equal(d.Get("nextAttemptAt").Time()), d.Raw)
			runs = append(runs, run)
		}
		assert.Empty(t, makeMailDue(s, box, s.Client, now))
		assert.Zero(t, slack.Calls())
		assert.Len(t, makeMailDue(s, box, s.Client, end), 1)

		// Switching the hours off lets the held messages go.
		s.Do(settings)
		var statuses []string
		for _, run := range runs {
			statuses = append(statuses, awaitDeliveries(s.Client, run).Get("0.status").Str)
		}
		assert.ElementsMatch(t, []string{"SENT", "SUPPRESSED", "SUPPRESSED"}, statuses)
		assert.Equal(t, 1, slack.Calls())
		assert.Regexp(t, `(?s)3 messages.*First.*Second.*Third`, deliveryText(slack))
	})
}

func TestInboxHeartbeatCallsTheMonitor(t *testing.T) {
	t.Parallel()
	monitor := apptest.NewReceiver(t, nil)
	s := apptest.New(t, "BELFRY_HEARTBEAT_URL="+monitor.URL+"/ping", "BELFRY_HEARTBEAT_INTERVAL=1s")
	s.Until("the monitor has heard twice", func() bool { return len(monitor.Calls()) >= 2 })
	assert.Equal(t, "/ping", monitor.Calls()[0].Path)
	assert.True(t, s.Do(`{ deliverySetup { heartbeat } }`).Get("deliverySetup.heartbeat").Bool())
}
