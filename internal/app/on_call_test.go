package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

// routeDue runs the pass that sends alerts to their routes, as if they had waited long enough.
func routeDue(s *apptest.Server) {
	_, err := s.Resolver.Inbox.RouteDue(s.T.Context(), time.Now().Add(time.Minute))
	require.NoError(s.T, err)
}

func TestManyFailuresAreOneMessageAndSoIsTheirRecovery(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, toSlack := chatChannel(s, "slack")
		others, toOthers := chatChannel(s, "discord")
		pager, push := apptest.NewReceiver(t, nil), apptest.NewReceiver(t, nil)
		route := func(c *apptest.Client, channel any, more obj) {
			createNamed(c, "AlertRoute", lo.Assign(more, obj{"name": "Route", "channelId": channel}))
		}
		route(s.Client, toSlack["channelId"], obj{"tag": "prod", "kinds": []string{"RUN_FAILED"}})
		route(s.Client, createChannel(s, "Pager", obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": pager.URL}}), obj{"tag": "prod"})
		route(s.Client, createChannel(s, "Push", obj{"ntfy": obj{"url": push.URL + "/ops", "token": "tk_1"}}), obj{"tag": "prod"})
		route(s.Client, toOthers["channelId"], obj{"tag": "staging"})
		route(s.Client, toOthers["channelId"], obj{"kinds": []string{"BUDGET"}})
		route(s.User("Bo"), toOthers["channelId"], nil)

		receiver, mended := mendable(t)
		ids := lo.Times(20, func(i int) string {
			return s.CreateSchedule(obj{"name": fmt.Sprint("Job ", i, "."), "target": receiver.Target(), "tags": []string{"prod"}, "policy": obj{"maxRetries": 0}})
		})
		round := func(status string, n int) {
			for _, runID := range lo.Map(ids, func(id string, _ int) string { return s.RunNow(id) }) {
				s.AwaitRun(runID, status)
			}
			routeDue(s)
			s.Until("all are told", func() bool { return len(slack.Accepted()) >= n && len(pager.Calls()) == 20*n && len(push.Calls()) >= n })
		}
		round("FAILED", 1)
		assert.Regexp(t, `(?s)20 alerts.*500.*Job 19\. failed`, slack.Accepted()[0].Text)
		assert.Equal(t, `["ops",5]`, gjson.Get(push.Calls()[0].Body, "[topic,priority]").Raw)
		assert.Equal(t, "Bearer tk_1", push.Calls()[0].Header.Get("Authorization"))
		causes := s.Do(`{ failureCauses(filter: {tag: "prod"}) { reason { code } runs schedules } }`).Get("failureCauses").Raw
		assert.JSONEq(t, `[{"reason":{"code":"http_error"},"runs":20,"schedules":20}]`, causes)

		mended.Store(true)
		round("COMPLETED", 2)
		assert.Len(t, slack.Accepted(), 2)
		assert.Contains(t, slack.Accepted()[1].Text, "Recovered: 20 alerts")
		actions := lo.GroupByMap(pager.Calls(), func(c apptest.Call) (string, string) {
			return gjson.Get(c.Body, "dedup_key").Str, gjson.Get(c.Body, "event_action").Str
		})
		assert.Equal(t, slices.Repeat([][]string{{"trigger", "resolve"}}, 20), lo.Values(actions))
		assert.Empty(t, others.Accepted())
	})
}

func TestASearchOfRunsKeepsToTheViewersRights(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		owner, reader := s.User("Owner"), s.User("Reader")
		open := owner.CreateSchedule(askingModel(s.CreateModel(llmtest.Script(t, llmtest.Say("ÄRGER um 100% 환불")))))
		for _, id := range []string{open, privateSchedule(s, owner, lo.Keys(privateSources)[0], obj{})} {
			shareWith(owner, id, grantTo(reader, "READ"))
			owner.AwaitRun(owner.RunNow(id), "COMPLETED")
		}
		found := func(c *apptest.Client, words string) int64 {
			return c.Do(`query($words: String) { runs(filter: {search: $words}) { totalCount } }`, obj{"words": words}).Get("runs.totalCount").Int()
		}
		for words, want := range map[string][3]int64{"환불 ärger": {1, 1, 0}, "100%": {1, 1, 0}, "1_0": {}, privateWord: {1, 0, 0}} {
			assert.Equal(t, want, [3]int64{found(owner, words), found(reader, words), found(s.User("Stranger"), words)}, words)
		}
	})
}

func TestAMaintenanceWindowSkipsOrHoldsTicksAndSilencesAlerts(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, toSlack := chatChannel(s, "slack")
		createNamed(s.Client, "AlertRoute", obj{"name": "All", "channelId": toSlack["channelId"]})
		skipping := createNamed(s.Client, "MaintenanceWindow", obj{"name": "Upgrade", "tag": "db", "startAt": time.Now(), "duration": 3_600_000})
		holding := createNamed(s.Client, "MaintenanceWindow", obj{"name": "Always", "tag": "web", "cron": "* * * * *", "duration": 3_600_000, "hold": true})
		receiver := apptest.NewReceiver(t, nil)
		tagged := func(tag string) string {
			return s.CreateSchedule(obj{"target": receiver.Target(), "tags": []string{tag}, "trigger": obj{"once": time.Now().Add(2 * time.Second)}})
		}
		skipped, held, free := tagged("db"), tagged("web"), tagged("other")
		assert.Contains(t, awaitHistory(s, skipped, 1, "SKIPPED")[0].Get("reason.message").Str, "Upgrade")
		awaitHistory(s, free, 1, "COMPLETED")
		s.Until("it is held", func() bool { return s.History(held)[0].Get("reason.code").Str == "maintenance" })
		assert.Len(t, receiver.Calls(), 1)
		end := func(id string) { s.Do(`mutation($id: ID!) { deleteMaintenanceWindow(id: $id) }`, obj{"id": id}) }
		end(holding)
		assert.Empty(t, awaitHistory(s, held, 1, "COMPLETED")[0].Get("reason.code").Str)

		failing, _ := mendable(t)
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": failing.Target(), "tags": []string{"db"}, "policy": obj{"maxRetries": 0}})), "FAILED")
		sent, err := s.Resolver.Inbox.RouteDue(t.Context(), time.Now().Add(time.Minute))
		require.NoError(t, err)
		assert.Zero(t, sent)
		end(skipping)
		routeDue(s)
		s.Until("what is still wrong is told", func() bool { return len(slack.Accepted()) == 1 })
	})
}

func TestARecoveryDoesNotOvertakeItsPage(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		var recovered atomic.Bool
		pager := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n <= 2 || !recovered.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		job := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(lo.Ternary(n == 1, http.StatusNotFound, http.StatusOK))
		})
		paging := obj{"when": "FAILURE", "channelId": createChannel(s, "Pager", obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": pager.URL}})}
		id := s.CreateSchedule(obj{"target": obj{"handler": obj{"name": "http", "config": obj{"url": job.URL}}}, "notifications": []obj{paging}})
		failed := s.AwaitRun(s.RunNow(id), "FAILED").Get("id").Str
		mended := s.AwaitRun(s.RunNow(id), "COMPLETED").Get("id").Str
		recovered.Store(true)
		awaitDeliveries(s.Client, failed)
		awaitDeliveries(s.Client, mended)
		actions := lo.Map(pager.Calls(), func(c apptest.Call, _ int) string { return gjson.Get(c.Body, "event_action").Str })
		assert.Equal(t, append(slices.Repeat([]string{"trigger"}, len(actions)-1), "resolve"), actions)
	})
}
