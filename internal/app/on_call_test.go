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

	entalert "belfry/ent/alert"
	"belfry/ent/delivery"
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

// pagerService is a PagerDuty channel, with the events that it got.
type pagerService struct {
	*apptest.Receiver
	channelID string
}

func pagerChannel(s *apptest.Server, name string) pagerService {
	receiver := apptest.NewReceiver(s.T, nil)
	return pagerService{receiver, createChannel(s, name, obj{"pagerDuty": obj{"routingKey": "key1", "apiUrl": receiver.URL}})}
}

func (p pagerService) onFailure() obj { return obj{"when": "FAILURE", "channelId": p.channelID} }

// incidents returns the actions of each incident.
func (p pagerService) incidents() [][]string {
	return lo.Values(lo.GroupByMap(p.Calls(), func(c apptest.Call) (string, string) {
		return gjson.Get(c.Body, "dedup_key").Str, gjson.Get(c.Body, "event_action").Str
	}))
}

// sendAll sends all that is due, and waits until it has arrived.
func sendAll(s *apptest.Server) {
	routeDue(s)
	s.Until("all messages have arrived", func() bool { return !s.DB.Read.Delivery.Query().Where(delivery.DueAtNotNil()).ExistX(s.System()) })
}

// runAndTell runs a schedule by hand, and waits for the messages.
func runAndTell(s *apptest.Server, scheduleID, status string) (runID string) {
	s.T.Helper()
	runID = s.RunNow(scheduleID)
	s.AwaitRun(runID, status)
	sendAll(s)
	return runID
}

func TestANotificationAndARouteShareOneIncident(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pager := pagerChannel(s, "Pager")
		createNamed(s.Client, "AlertRoute", obj{"name": "Prod", "channelId": pager.channelID, "tag": "prod"})
		source, set := changing(t, "application/json")
		watch := obj{"source": obj{"http": obj{"method": "GET", "url": source.URL}}, "condition": "body.rows[0].n_new > 20"}
		id := s.CreateSchedule(watching(watch, obj{
			"tags": []string{"prod"}, "titleTemplate": "{{result}}", "notifications": []obj{pager.onFailure()},
		}))
		const high, low = `{"rows": [{"n_new": 23}]}`, `{"rows": [{"n_new": 3}]}`
		set(high)
		raised := runAndTell(s, id, "COMPLETED")
		assert.Equal(t, [][]string{{"trigger", "trigger"}}, pager.incidents())
		for _, call := range pager.Calls() {
			assert.NotRegexp(t, `\\|\*\*`, gjson.Get(call.Body, "payload.summary").Str+gjson.Get(call.Body, "payload.custom_details.detail").Str)
		}

		set("")
		runAndTell(s, id, "FAILED")
		set(high)
		quiet := runAndTell(s, id, "COMPLETED")
		assert.NotContains(t, pager.incidents()[0], "resolve", "the source works again, but the alarm stands")
		set(low)
		recovered := runAndTell(s, id, "COMPLETED")
		assert.Equal(t, [][]string{{"trigger", "trigger", "trigger", "trigger", "resolve"}}, pager.incidents())

		for runID, want := range map[string]bool{raised: true, quiet: false, recovered: false} {
			assert.Equal(t, want, runField(s.Client, runID, "alarm").Get("alarm").Bool())
		}
		rows := s.Do(`{ timelineGantt(window: {zoom: MONTH}) { rows { marks { alarms } } } }`).Get("timelineGantt.rows")
		assert.Len(t, rows.Get("#.marks.#(alarms==1)#|@flatten").Array(), 1)
	})
}

func TestAnIncidentIsResolvedWhateverBecameOfWhatOpenedIt(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		notified, routed := pagerChannel(s, "Notified"), pagerChannel(s, "Routed")
		route := createNamed(s.Client, "AlertRoute", obj{"name": "Prod", "channelId": routed.channelID, "tag": "prod"})
		receiver, mended := mendable(t)
		broken := func() string {
			id := s.CreateSchedule(obj{
				"target": receiver.Target(), "tags": []string{"prod"}, "notifications": []obj{notified.onFailure()},
				"policy": obj{"maxRetries": 0, "deadLetterAfter": 1, "autoResume": false},
			})
			runAndTell(s, id, "FAILED")
			return id
		}
		s.Do(deletion("Schedule"), obj{"id": broken()})
		edited := broken()
		editSchedule(s.Client, edited, obj{"notifications": []obj{}})
		s.Do(deletion("AlertRoute"), obj{"id": route})
		mended.Store(true)
		byID(s.Client, "resumeSchedule", edited)
		runAndTell(s, edited, "COMPLETED")
		for _, pager := range []pagerService{notified, routed} {
			assert.Equal(t, [][]string{{"trigger", "resolve"}, {"trigger", "resolve"}}, pager.incidents())
		}

		tested := pagerChannel(s, "Tested")
		assert.True(t, s.Do(`mutation($id: ID!) { testChannel(id: $id) { ok } }`, obj{"id": tested.channelID}).Get("testChannel.ok").Bool())
		assert.Equal(t, [][]string{{"trigger", "resolve"}}, tested.incidents())
		assert.Contains(t, tested.Calls()[0].Body, "The channel Tested works.")
	})
}

// overTwenty is a watch that is in alarm while the number n of its source is above 20.
func overTwenty(url string) obj {
	return obj{"source": obj{"http": obj{"method": "GET", "url": url}}, "condition": "body.n > 20"}
}

func TestAnEditThatEndsAnAlarmResolvesItsIncidentHoweverOld(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pager := pagerChannel(s, "Pager")
		source, set := changing(t, "application/json")
		set(`{"n": 23}`)
		watch := overTwenty(source.URL)
		paging := s.CreateSchedule(watching(watch, obj{"notifications": []obj{pager.onFailure()}}))
		runAndTell(s, paging, "COMPLETED")
		runAndTell(s, s.CreateSchedule(watching(watch, obj{})), "COMPLETED")
		purged, err := s.Resolver.Inbox.Purge(t.Context(), time.Now().AddDate(1, 0, 0))
		require.NoError(t, err)
		assert.Equal(t, 1, purged, "only the alert with no incident")

		editSchedule(s.Client, paging, obj{"target": obj{"watch": obj{"source": watch["source"]}}})
		sendAll(s)
		assert.Equal(t, [][]string{{"trigger", "resolve"}}, pager.incidents())
	})
}

func TestALookAsideIsNoRecovery(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pager := pagerChannel(s, "Pager")
		failures, toFailures := chatChannel(s, "slack")
		results, toResults := chatChannel(s, "discord")
		var north atomic.Value
		source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprint(w, map[string]any{"/North": north.Load(), "/South": `{"n": 1}`, "/East": `{"n": 99}`}[r.URL.Path])
		})
		watch := lo.Assign(overTwenty(source.URL+"/{{params.region}}"), obj{"remindEvery": 1})
		id := s.CreateSchedule(watching(watch, obj{"parameters": obj{"region": "North"}, "notifications": []obj{
			lo.Assign(pager.onFailure(), obj{"when": "ALWAYS"}), lo.Assign(toFailures, obj{"when": "FAILURE"}), lo.Assign(toResults, obj{"when": "SUCCESS"}),
		}}))
		check := func(answer, status string) {
			north.Store(answer)
			runAndTell(s, id, status)
		}
		lookAside := func() {
			for _, region := range []string{"South", "East", "Nowhere"} {
				started := s.Do(`mutation($id: ID!, $with: JSON) { runNow(scheduleId: $id, parameters: $with) { id } }`, obj{"id": id, "with": obj{"region": region}})
				s.AwaitRun(started.Get("runNow.id").Str, lo.Ternary(region == "Nowhere", "FAILED", "COMPLETED"))
			}
			sendAll(s)
		}
		lookAside()
		assert.Empty(t, pager.Calls())
		require.Len(t, results.Accepted(), 1)
		assert.Contains(t, results.Accepted()[0].Text, "99")

		check(`{"n": 23}`, "COMPLETED")
		check("Down", "FAILED")
		lookAside()
		assert.Equal(t, [][]string{{"trigger", "trigger"}}, pager.incidents())
		assert.Len(t, failures.Accepted(), 2)
		assert.Equal(t, 2, s.DB.Read.Alert.Query().Where(entalert.ResolvedAtIsNil()).CountX(s.System()))
		assert.Equal(t, 1, s.DB.Read.Schedule.GetX(s.System(), id).FailureStreak)

		// Nor does it part a reminder that a window keeps back from the alarm that was told.
		openWindow(s, "")
		check(`{"n": 24}`, "COMPLETED")
		check(`{"n": 3}`, "COMPLETED")
		assert.Equal(t, [][]string{{"trigger", "trigger", "resolve"}}, pager.incidents())
		assert.Len(t, failures.Accepted(), 3)
	})
}

func TestFailuresAreGroupedByWhatWentWrong(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		gateway := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf("%s is down since 09:00:%02d", r.URL.Path[1:], n), http.StatusInternalServerError)
		})
		for _, system := range []string{"crm", "erp", "crm"} {
			s.AwaitRun(s.RunNow(s.CreateSchedule(calling(obj{"url": gateway.URL + "/" + system}))), "FAILED")
		}
		causes := s.Do(`{ failureCauses { id reason { message } runs } }`).Get("failureCauses")
		assert.Equal(t, "[2,1]", causes.Get("#.runs").Raw)
		assert.Contains(t, causes.Get("1.reason.message").Str, "erp is down")
		count := func(c *apptest.Client, cause string) int64 {
			return c.Do(`query($cause: String) { runs(filter: {cause: $cause}) { totalCount } }`, obj{"cause": cause}).Get("runs.totalCount").Int()
		}
		for cause, want := range map[string]int64{causes.Get("0.id").Str: 2, causes.Get("1.id").Str: 1, "http_error": 3, "http_error:gone": 0} {
			assert.Equal(t, want, count(s.Client, cause), cause)
		}
		assert.Zero(t, count(s.User("Stranger"), causes.Get("0.id").Str))
	})
}
