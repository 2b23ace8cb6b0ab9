package app_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func TestALimitedTokenReachesOnlyItsTagOrOnlyRuns(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		own, other := s.CreateSchedule(obj{"target": target, "tags": []string{"ci"}}), s.CreateSchedule(obj{"target": target, "tags": []string{"cinema"}})
		otherRun := s.RunNow(other)
		limited := func(limits obj) *apptest.Client {
			made := s.Do(`mutation($input: CreateApiTokenInput!) { createApiToken(input: $input) { token } }`, obj{"input": lo.Assign(limits, obj{"name": "CI"})})
			return &apptest.Client{T: t, URL: s.URL, Token: made.Get("createApiToken.token").Str}
		}
		tagged, running := limited(obj{"tag": "ci"}), limited(obj{"runOnly": true})
		const pause = `mutation($id: ID!) { pauseSchedule(id: $id) { id } }`
		for _, c := range []*apptest.Client{tagged, running} {
			c.AwaitRun(c.RunNow(own), "COMPLETED")
			for _, operation := range []string{`mutation { createApiToken(input: {name: "More"}) { token } }`, `{ exportManifest }`, `{ users { totalCount } }`} {
				assert.Equal(t, "FORBIDDEN", c.Refused(operation).Code)
			}
			response, _ := c.Request(http.MethodGet, "/export/audit.csv", nil)
			assert.Equal(t, 403, response.StatusCode)
		}
		assert.Equal(t, "FORBIDDEN", running.Refused(pause, obj{"id": own}).Code)
		tagged.Do(pause, obj{"id": own})
		assert.Equal(t, "NOT_FOUND", tagged.Refused(pause, obj{"id": other}).Code)
		assert.Equal(t, gjson.Null, tagged.Run(otherRun).Type)
		assert.JSONEq(t, `{"totalCount":1,"nodes":[{"id":"`+own+`"}]}`, tagged.Do(`{ schedules { totalCount nodes { id } } }`).Get("schedules").Raw)
		for _, event := range []string{"run.completed", "run.failed:" + other} {
			refusedSchedule(tagged, obj{"target": obj{"modelId": s.CreateModel(llmtest.Script(t))}, "prompt": "Hi", "tags": []string{"ci"}, "trigger": onEvent(event)})
		}
		s.CreateSchedule(obj{"target": target, "key": "taken"})
		assert.Equal(t, "CONFLICT", refusedSchedule(tagged, obj{"target": obj{"watch": obj{"source": obj{"heartbeat": obj{"grace": 1}}}}, "tags": []string{"ci"}, "key": "taken"}).Code)
		assert.Equal(t, "tags", tagged.Refused(`mutation($id: ID!) { updateSchedule(id: $id, input: {tags: []}) { id } }`, obj{"id": own}).Field)
	})
}

func TestACallIsSignedAndOthersThanAdminsStayOutside(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	receiver, key := apptest.NewReceiver(t, nil), bytes.Repeat([]byte{7}, 32)
	secret := "whsec_" + base64.StdEncoding.EncodeToString(key)
	id := s.CreateSchedule(calling(obj{"url": receiver.URL, "body": obj{"day": "{{date}}"}, "signingSecret": secret}))
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	call, mac := receiver.Calls()[0], hmac.New(sha256.New, key)
	mac.Write([]byte(call.Header.Get("webhook-id") + "." + call.Header.Get("webhook-timestamp") + "." + call.Body))
	assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), call.Header.Get("webhook-signature"))
	assert.NotContains(t, everyStoredRow(s), secret)

	bo := s.User("Bo")
	assert.Equal(t, "target.handler.config.url", refusedSchedule(bo, calling(obj{"url": receiver.URL})).Field)
	assert.Equal(t, "FORBIDDEN", refusedSchedule(bo, obj{"target": obj{"handler": obj{"name": "backup"}}}).Code)
	saved := bo.CreateSchedule(calling(obj{"url": "https://example.com/hook", "publicOnly": false}))
	assert.True(t, scheduleField(bo, saved, "input").Get("input.target.handler.config.publicOnly").Bool())
	s.AwaitRun(s.RunNow(s.CreateSchedule(calling(obj{"url": receiver.URL, "publicOnly": true}))), "FAILED")
	assert.Len(t, receiver.Calls(), 1)
}

func TestA202ParksTheRunUntilTheReceiverCallsBack(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
		start := func(timeout int) string {
			return s.RunNow(s.CreateSchedule(calling(obj{"url": receiver.URL, "callbackTimeout": timeout})))
		}
		report := func(call int, suffix, outcome string) int {
			response, _ := (&apptest.Client{T: t}).Request(http.MethodPost, receiver.Calls()[call].Header.Get("Belfry-Callback-Url")+suffix, []byte(outcome))
			return response.StatusCode
		}
		first := start(600_000)
		s.AwaitRun(first, "WAITING")
		second := start(600_000)
		s.AwaitRun(second, "WAITING") // on the one worker
		s = s.Restart()
		assert.Equal(t, 404, report(0, "x", `{"status":"completed"}`))
		assert.Equal(t, 400, report(0, "", `{"state":"done"}`))
		assert.Equal(t, 204, report(0, "", `{"status":"completed","result":"Rendered."}`))
		assert.Equal(t, 409, report(0, "", `{"status":"failed"}`))
		assert.Equal(t, "Rendered.", s.AwaitRun(first, "COMPLETED").Get("result").Str)
		report(1, "", `{"status":"failed","error":"Out of paper"}`)
		assert.Contains(t, s.AwaitRun(second, "FAILED").Get("reason.message").Str, "Out of paper")
		assert.Equal(t, "callback_timeout", s.AwaitRun(start(300), "FAILED").Get("reason.code").Str)
		assert.Len(t, receiver.Calls(), 3)
	}, "BELFRY_WORKERS=1")
}

func TestATickWaitsForAllThatItFollows(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		lead, receiver := apptest.NewReceiver(t, nil).Target(), apptest.NewReceiver(t, nil)
		orders, stock := s.CreateSchedule(obj{"name": "Orders", "target": lead}), s.CreateSchedule(obj{"name": "Stock", "target": lead})
		follow := func(window int) string {
			return s.CreateSchedule(obj{"target": receiver.Target(), "afterScheduleIds": []string{orders, stock}, "afterWindow": window, "trigger": obj{"once": time.Now().Add(2 * time.Second)}})
		}
		patient, hasty := follow(600_000), follow(1500)
		s.AwaitRun(s.RunNow(orders), "COMPLETED")
		assert.Contains(t, awaitHistory(s, hasty, 1, "MISSED")[0].Get("reason.message").Str, "Stock")
		assert.Len(t, alertsOf(s.Client, "MISSED").Array(), 1)
		waiting := awaitHistory(s, patient, 1, "WAITING")[0].Get("id").Str
		assert.Empty(t, receiver.Calls())
		s.RunNow(stock)
		s.AwaitRun(waiting, "COMPLETED")
		assert.Len(t, receiver.Calls(), 1)

		circle := s.Refused(`mutation($id: ID!, $after: ID!) { updateSchedule(id: $id, input: {afterScheduleIds: [$after]}) { id } }`, obj{"id": stock, "after": patient})
		assert.Equal(t, "afterScheduleIds", circle.Field)
	})
}

func TestAStepIsTriedAgainOrPassedOverByItsOwnRule(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		flaky := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(lo.Ternary(n < 3, 500, 200)) })
		broken, _ := mendable(t)
		flow := createNamed(s.Client, "Flow", obj{"name": "Calls", "result": "{{steps.flaky.status}}: {{steps.broken.error}}", "steps": []obj{
			{"key": "flaky", "retries": 2, "retryDelay": 1, "action": obj{"http": obj{"method": "GET", "url": flaky.URL}}},
			{"key": "broken", "continueOnError": true, "action": obj{"http": obj{"method": "GET", "url": broken.URL}}},
		}})
		run := s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}})), "COMPLETED")
		assert.Regexp(t, `^200: .*500`, run.Get("result").Str)
		assert.Contains(t, run.Get("reason.message").Str, "broken")
		assert.Equal(t, int64(1), run.Get("attempts").Int())
		assert.Len(t, broken.Calls(), 1)
	})
}
