package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
)

// openWindow opens a maintenance window of an hour for a tag.
func openWindow(s *apptest.Server, tag string, more ...obj) string {
	window := obj{"name": "Upgrade", "tag": tag, "startAt": time.Now(), "duration": 3_600_000}
	return createNamed(s.Client, "MaintenanceWindow", lo.Assign(append([]obj{window}, more...)...))
}

func editWindow(s *apptest.Server, id string, input obj) gjson.Result {
	return editor{s.Client, "MaintenanceWindow", id, "startAt cron nextStart nextEnd"}.edit(input)
}

func TestAWindowSkipsOrHoldsTicks(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		openWindow(s, "db")
		holding := createNamed(s.Client, "MaintenanceWindow", obj{"name": "Always", "tag": "web", "cron": "* * * * *", "duration": 3_600_000, "hold": true})
		receiver := apptest.NewReceiver(t, nil)
		tagged := func(tag string) string {
			return s.CreateSchedule(obj{"target": receiver.Target(), "tags": []string{tag}, "trigger": obj{"once": time.Now().Add(2 * time.Second)}})
		}
		skipped, held, retagged, free := tagged("db"), tagged("web"), tagged("web"), tagged("other")
		assert.Contains(t, awaitHistory(s, skipped, 1, "SKIPPED")[0].Get("reason.message").Str, "Upgrade")
		awaitHistory(s, free, 1, "COMPLETED")
		for _, id := range []string{held, retagged} {
			s.Until("it is held", func() bool { return s.History(id)[0].Get("reason.code").Str == "maintenance" })
		}
		assert.Len(t, receiver.Calls(), 1)
		for id, want := range map[string]string{skipped: "Upgrade", held: "Always", free: ""} {
			assert.Equal(t, want, scheduleField(s.Client, id, "maintenanceWindow { name }").Get("maintenanceWindow.name").Str)
		}

		editSchedule(s.Client, retagged, obj{"tags": []string{}})
		awaitHistory(s, retagged, 1, "COMPLETED")
		assert.Empty(t, s.History(held, "COMPLETED"))
		s.Do(deletion("MaintenanceWindow"), obj{"id": holding})
		assert.Empty(t, awaitHistory(s, held, 1, "COMPLETED")[0].Get("reason.code").Str)
	})
}

func TestHeldTicksAreCaughtUpByTheSchedulesPolicy(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		window := openWindow(s, "db", obj{"hold": true})
		receiver := apptest.NewReceiver(t, nil)
		catchingUp := func(policy, overlap string) string {
			return s.CreateSchedule(obj{
				"target": receiver.Target(), "tags": []string{"db"}, "trigger": eachSecond, "maxRuns": 3,
				"policy": obj{"catchUp": policy, "overlap": overlap},
			})
		}
		latest, none, all := catchingUp("LATEST", "SKIP"), catchingUp("NONE", "QUEUE"), catchingUp("ALL", "ALLOW")
		awaitHistory(s, latest, 2, "SKIPPED")
		awaitHistory(s, none, 3, "SKIPPED")
		s.Until("all are held", func() bool {
			return lo.CountBy(s.History(all), func(r gjson.Result) bool { return r.Get("reason.code").Str == "maintenance" }) == 3
		})
		s = s.Restart()
		assert.Empty(t, receiver.Calls())

		byID(s.Client, "endMaintenanceWindow", window)
		awaitHistory(s, latest, 1, "COMPLETED")
		statuses := lo.Map(s.History(latest), func(r gjson.Result, _ int) string { return r.Get("status").Str })
		assert.Equal(t, []string{"SKIPPED", "SKIPPED", "COMPLETED"}, statuses)
		runs := awaitHistory(s, all, 3, "COMPLETED")
		for i, r := range runs[1:] {
			assert.False(t, r.Get("startedAt").Time().Before(runs[i].Get("finishedAt").Time()), "one at a time, in order")
		}
		assert.Len(t, receiver.Calls(), 4)
	})
}

func TestWhatIsStillBrokenIsToldOnceHoweverAWindowEnds(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		routed, toRouted := chatChannel(s, "slack")
		createNamed(s.Client, "AlertRoute", obj{"name": "All", "channelId": toRouted["channelId"]})
		hook := apptest.NewReceiver(t, nil)
		toHook := obj{"when": "FAILURE", "channelId": createChannel(s, "Hook", obj{"webhook": obj{"url": hook.URL}})}
		failing, _ := mendable(t)
		id := s.CreateSchedule(obj{
			"target": failing.Target(), "tags": []string{"db"}, "notifications": []obj{toHook},
			"policy": obj{"maxRetries": 0, "deadLetterAfter": 0},
		})
		told := 0
		assertTold := func(how string) {
			t.Helper()
			_, err := s.Resolver.Windows.Settle(t.Context(), time.Now())
			require.NoError(t, err)
			sendAll(s)
			require.Len(t, hook.Calls(), told, how)
			require.Len(t, routed.Accepted(), told, how)
		}
		for _, c := range []struct {
			how        string
			failsAgain bool
			end        func(window string)
		}{
			{"ended early", true, func(window string) { byID(s.Client, "endMaintenanceWindow", window) }},
			{"deleted, and it broke before", false, func(window string) { s.Do(deletion("MaintenanceWindow"), obj{"id": window}) }},
			{"given another tag", true, func(window string) { editWindow(s, window, obj{"tag": "web"}) }},
			{"shortened", false, func(window string) { editWindow(s, window, obj{"duration": 1}) }},
			{"the later of two", true, func(window string) {
				other := openWindow(s, "")
				byID(s.Client, "endMaintenanceWindow", window)
				editWindow(s, other, obj{"name": "Longer", "duration": 7_200_000})
				assertTold("while the other is open")
				byID(s.Client, "endMaintenanceWindow", other)
			}},
			{"over while Belfry was down", true, func(window string) {
				end := editWindow(s, window, obj{"startAt": time.Now().Add(-time.Minute), "duration": 62_000}).Get("nextEnd").Time()
				s.Stop()
				time.Sleep(time.Until(end))
				s = s.Restart()
			}},
			{"the schedule lost its tag", true, func(string) { editSchedule(s.Client, id, obj{"tags": []string{}}) }},
		} {
			window := openWindow(s, "db")
			if c.failsAgain {
				runAndTell(s, id, "FAILED")
				assert.Equal(t, "maintenance", deliveriesOf(s.Client, runAndTell(s, id, "FAILED")).Get("0.reasonCode").Str)
			}
			assertTold("before it is " + c.how)
			c.end(window)
			told++
			assertTold(c.how)
		}
		assert.Contains(t, routed.Accepted()[1].Text, "Still open after maintenance")
		assert.Contains(t, gjson.Get(hook.Calls()[1].Body, "data.text").Str, "still open")
		assert.Len(t, lo.UniqBy(hook.Calls(), func(c apptest.Call) string { return c.Header.Get("webhook-id") }), told)
	})
}

func TestAWindowKeepsBackAnAlarmButNotTheRecoveryOfOneThatPaged(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pager := pagerChannel(s, "Pager")
		own, toOwn := chatChannel(s, "slack")
		routed, toRouted := chatChannel(s, "discord")
		createNamed(s.Client, "AlertRoute", obj{"name": "All", "channelId": toRouted["channelId"]})
		source, set := changing(t, "application/json")
		id := s.CreateSchedule(watching(overTwenty(source.URL), obj{"tags": []string{"db"}, "notifications": []obj{toOwn, pager.onFailure()}}))
		read := func(n string) {
			set(`{"n": ` + n + `}`)
			runAndTell(s, id, "COMPLETED")
		}
		assertTold := func(actions ...string) {
			t.Helper()
			sendAll(s)
			assert.Equal(t, [][]string{actions}, pager.incidents())
			assert.Len(t, own.Accepted(), len(actions))
			assert.Len(t, routed.Accepted(), len(actions))
		}
		read("21")
		window := openWindow(s, "db")
		read("1")
		assertTold("trigger", "resolve")

		read("22")
		read("2")
		s.Do(deletion("MaintenanceWindow"), obj{"id": window})
		assertTold("trigger", "resolve")

		window = openWindow(s, "db")
		read("23")
		assertTold("trigger", "resolve")
		byID(s.Client, "endMaintenanceWindow", window)
		assertTold("trigger", "resolve", "trigger")
		assert.Contains(t, own.Accepted()[2].Text, "23")
		read("3")
		assertTold("trigger", "resolve", "trigger", "resolve")
	})
}

func TestEachFailedRowOfAnAudienceIsToldAfterAWindow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pager := pagerChannel(s, "Pager")
		createNamed(s.Client, "AlertRoute", obj{"name": "All", "channelId": pager.channelID})
		mended := map[string]bool{"/1": true}
		receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(lo.Ternary(mended[r.URL.Path], http.StatusOK, http.StatusNotFound))
		})
		id := s.CreateSchedule(lo.Assign(calling(obj{"url": receiver.URL + "/{{params.n}}"}), obj{
			"audienceRows": []obj{{"n": 1}, {"n": 2}, {"n": 3}}, "notifications": []obj{pager.onFailure()},
		}))
		window := openWindow(s, "")
		runAndTell(s, id, "COMPLETED")
		assert.Empty(t, pager.Calls())
		byID(s.Client, "endMaintenanceWindow", window)
		sendAll(s)
		assert.Equal(t, [][]string{{"trigger"}, {"trigger"}}, pager.incidents())
		s.Do(deletion("Schedule"), obj{"id": id})
		sendAll(s)
		assert.Equal(t, [][]string{{"trigger", "resolve"}, {"trigger", "resolve"}}, pager.incidents())
	})
}

func TestEditingAWindow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := openWindow(s, "db")
		window := editor{s.Client, "MaintenanceWindow", id, "id"}
		for field, input := range map[string]obj{
			"cron": {"cron": "never"}, "duration": {"duration": 0}, "timeZone": {"timeZone": "Mars"}, "name": {"name": " "},
			"startAt": {"startAt": time.Now(), "cron": "0 2 * * *"},
		} {
			assert.Equal(t, field, window.refusedField(input))
		}
		byID(s.Client, "endMaintenanceWindow", id)
		assert.Equal(t, "CONFLICT", s.Refused(`mutation($id: ID!) { endMaintenanceWindow(id: $id) { id } }`, obj{"id": id}).Code)
		assert.Empty(t, editWindow(s, id, obj{"name": "Done"}).Get("nextStart").Str)
		assert.Equal(t, "startAt", window.refusedField(obj{"startAt": time.Now().Add(-48 * time.Hour)}))
		assert.NotEmpty(t, editWindow(s, id, obj{"duration": 7_200_000}).Get("nextStart").Str, "it is open again")
		assert.Equal(t, `[null,"0 2 * * *"]`, editWindow(s, id, obj{"cron": "0 2 * * *"}).Get("[startAt,cron]").Raw)
		assert.Empty(t, editWindow(s, id, obj{"startAt": time.Now()}).Get("cron").Str)
	})
}
