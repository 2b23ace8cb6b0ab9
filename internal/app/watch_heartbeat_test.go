package app_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func heartbeatOf(c *apptest.Client, id string) gjson.Result {
	return scheduleField(c, id, "heartbeat { url crontabLine pings { signal exitCode duration body } }").Get("heartbeat")
}

func ping(t *testing.T, address, body string) int {
	response, err := http.Post(address, "text/plain", strings.NewReader(body))
	if !assert.NoError(t, err) {
		return 0
	}
	assert.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestAHeartbeatAlarmsOnSilenceAndAtOnceOnAFailure(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		slack, notification := chatChannel(s, "slack")
		id := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 200}}}, obj{"notifications": []obj{notification}}))
		address := heartbeatOf(s.Client, id).Get("url").Str
		runs := 0
		next := func() string {
			runs++
			return awaitHistory(s, id, runs, "COMPLETED")[runs-1].Get("result").Str
		}
		tick := func() string {
			editSchedule(s.Client, id, obj{"trigger": obj{"once": time.Now().Add(time.Second)}})
			return next()
		}
		inAlarm := func() bool { return scheduleField(s.Client, id, "alarm").Get("alarm").Bool() }

		response, _ := (&apptest.Client{T: t}).Request(http.MethodGet, address+"/", nil)
		assert.Equal(t, 200, response.StatusCode)
		assert.Empty(t, s.History(id, "RUNNING", "COMPLETED"))
		assert.Empty(t, tick())
		assert.Contains(t, tick(), "No ping came")
		assert.Equal(t, 200, ping(t, address+"/0", ""))
		assert.False(t, inAlarm())
		assert.Contains(t, next(), "Recovered")
		assert.Empty(t, tick())

		ping(t, address+"/start", "")
		assert.Contains(t, tick(), "did not end in time")
		ping(t, address, "")
		assert.Contains(t, next(), "Recovered")
		ping(t, address+"/start/", "")
		ping(t, address+"/log", "halfway")
		ping(t, address+"/3", "disk *full*, calling "+address)
		assert.True(t, inAlarm())
		assert.Regexp(t, `(?s)exit code 3.*disk \\\*full`, next())
		assert.True(t, alertsOf(s.Client, "WATCH_ALARM").Get("#(resolvedAt==~null)").Exists())
		assert.Empty(t, tick(), "the tick does not tell the failure again")
		s.Until("the schedule's own channel heard of each turn", func() bool { return len(slack.Accepted()) == 5 })
		assert.Equal(t, 400, ping(t, address+"/300", ""))

		pings := heartbeatOf(s.Client, id).Get("pings")
		assert.Equal(t, `["FAILURE","LOG","START","SUCCESS","START","SUCCESS","SUCCESS"]`, pings.Get("#.signal").Raw)
		assert.Equal(t, gjson.Number, pings.Get("0.duration").Type)
		assert.NotContains(t, everyStoredRow(s), address[strings.LastIndexByte(address, '/'):])
		assert.NotEmpty(t, scheduleField(s.Client, id, "inboundHook { lastUsedAt }").Get("inboundHook.lastUsedAt").Str)
	})
}

func TestAHeartbeatsAddressIsForEditorsAndOnlyForPings(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	beating := watching(obj{"source": obj{"heartbeat": obj{"grace": 60_000}}}, obj{"trigger": obj{"cron": obj{"expression": "0 3 * * *"}}})
	id := s.CreateSchedule(beating)
	own := heartbeatOf(s.Client, id)
	assert.Equal(t, "0 3 * * * your-job; curl -fsS -m 10 --retry 5 -o /dev/null "+own.Get("url").Str+"/$?", own.Get("crontabLine").Str)
	reader, editor := s.User("Reader"), s.User("Editor")
	shareWith(s.Client, id, grantTo(reader, "READ"), grantTo(editor, "WRITE"))
	assert.Equal(t, `{"url":null,"crontabLine":null,"pings":[]}`, heartbeatOf(reader, id).Raw)
	assert.Equal(t, own.Raw, heartbeatOf(editor, id).Raw)

	calling := obj{"target": obj{"watch": obj{"source": obj{"feed": obj{"url": "https://example.org/feed"}}}}}
	editSchedule(s.Client, id, calling)
	assert.Equal(t, 404, ping(t, own.Get("url").Str, ""))

	made := s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": id}).Get("createInboundHook.url").Str
	editSchedule(s.Client, id, beating)
	shown := heartbeatOf(editor, id).Get("url").Str
	assert.Equal(t, []int{200, 200}, []int{ping(t, made, ""), ping(t, shown, "")})
	editSchedule(s.Client, id, calling)
	assert.Equal(t, 404, ping(t, shown, ""), "what an editor has seen starts no run")
}

func TestAFailingPingIsFollowedUpAfterItsAlarm(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	model := llmtest.Script(t, llmtest.Say("Free some space."))
	id := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 200}}, "then": obj{"modelId": s.CreateModel(model)}}, obj{"prompt": "Advise"}))
	ping(t, heartbeatOf(s.Client, id).Get("url").Str+"/fail", "disk full")
	results := lo.Map(awaitHistory(s, id, 2, "COMPLETED"), func(run gjson.Result, _ int) string { return run.Get("result").Str })
	assert.ElementsMatch(t, []string{"**Alarm:** The job reported a failure.\n\ndisk full", "Free some space."}, results)
	assert.Contains(t, model.Requests()[0].Last().Text, "disk full")
	assert.Empty(t, news(s.Client, id))
}

func TestAPingAtTheEndOfTheGraceLeavesNoAlarmBehind(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		due := time.Now().Add(3 * time.Second)
		var ids []string
		var jobs sync.WaitGroup
		for i := range 30 {
			id := s.CreateSchedule(watching(obj{"source": obj{"heartbeat": obj{"grace": 300}}}, obj{"trigger": obj{"once": due}}))
			ids = append(ids, id)
			address := heartbeatOf(s.Client, id).Get("url").Str
			jobs.Go(func() {
				time.Sleep(time.Until(due.Add(time.Duration(290+2*i) * time.Millisecond)))
				ping(t, address, "")
			})
		}
		jobs.Wait()
		for _, id := range ids {
			s.Until("its tick is judged", func() bool { return len(s.History(id, "PENDING", "RUNNING", "WAITING")) == 0 })
			assert.False(t, scheduleField(s.Client, id, "alarm").Get("alarm").Bool())
			told := lo.FilterMap(s.History(id, "COMPLETED"), func(run gjson.Result, _ int) (string, bool) {
				return run.Get("result").Str, run.Get("result").Str != ""
			})
			assert.Regexp(t, `^$|^\*\*Alarm[^|]*\|\*\*Recovered[^|]*$`, strings.Join(told, "|"))
		}
	})
}

func TestDowntimeExtendsTheGraceAndSwallowsNoAlarm(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	due := time.Now().Add(3 * time.Second)
	beating := watching(obj{"source": obj{"heartbeat": obj{"grace": 3000}}}, obj{"trigger": obj{"once": due}})
	dead, alive := s.CreateSchedule(beating), s.CreateSchedule(beating)
	awaitHistory(s, dead, 1, "WAITING")
	s.Stop()
	time.Sleep(time.Until(due.Add(3500 * time.Millisecond)))
	s = s.Restart()
	ping(t, heartbeatOf(s.Client, alive).Get("url").Str, "")
	assert.Regexp(t, "No ping came.*may have been lost", awaitHistory(s, dead, 1, "COMPLETED")[0].Get("result").Str)
	assert.Equal(t, "quiet", awaitHistory(s, alive, 1, "COMPLETED")[0].Get("reason.code").Str)
}

func TestATickThatWaitsFollowsAnEditAndOutlastsAWindow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		openWindow(s, "short", obj{"duration": 600_000})
		openWindow(s, "long", obj{"duration": 7_200_000})
		withGrace := func(grace int) obj { return watching(obj{"source": obj{"heartbeat": obj{"grace": grace}}}) }
		tagged := func(tag string) string {
			return s.CreateSchedule(lo.Assign(withGrace(3_600_000), obj{"tags": []string{tag}, "trigger": obj{"once": time.Now().Add(time.Second)}}))
		}
		shortened, moved, skipped := tagged("none"), tagged("short"), tagged("long")
		awaitHistory(s, skipped, 1, "SKIPPED")
		awaitHistory(s, shortened, 1, "WAITING")
		awaitHistory(s, moved, 1, "WAITING")

		editSchedule(s.Client, shortened, withGrace(100))
		assert.Contains(t, awaitHistory(s, shortened, 1, "COMPLETED")[0].Get("result").Str, "No ping came")
		editSchedule(s.Client, moved, obj{"trigger": obj{"once": time.Now().Add(time.Hour)}})
		assert.Empty(t, awaitHistory(s, moved, 1, "COMPLETED")[0].Get("result").Str)
	})
}
