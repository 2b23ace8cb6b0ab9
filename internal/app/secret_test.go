package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/web"
)

const escapable = "abcDEF/ghi+JKL123456"

// flowCalling is a schedule whose flow makes one request.
func flowCalling(c *apptest.Client, request obj) obj {
	step := obj{"key": "call", "action": obj{"http": lo.Assign(obj{"method": "GET"}, request)}}
	flow := createNamed(c, "Flow", obj{"name": "Call", "result": "{{steps.call.body}}", "steps": []obj{step}})
	return obj{"target": obj{"flowId": flow}, "policy": obj{"maxRetries": 0}}
}

func TestAnEscapedSecretIsStoredNowhere(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	echo := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, r *http.Request) {
		key := strings.TrimPrefix(r.Header.Get("X-Key"), "Bearer ")
		switch r.URL.Path {
		case "/page":
			_, _ = fmt.Fprintf(w, "<p>%d <b>%s</b>%s</p>", n, key[:4], strings.ReplaceAll(key[4:], "/", "&#x2F;"))
			return
		case "/refused":
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = fmt.Fprintf(w, `{"got": "%s", "total": 51234}`, strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(key))
	})
	createNamed(s.Client, "Variable", obj{"name": "KEY", "value": escapable, "secret": true, "hosts": []string{hostOf(echo.URL)}})
	for _, value := range []string{escapable, "Bearer {{secrets.KEY}}"} {
		headers := []obj{{"name": "X-Key", "value": value, "secret": true}}
		for path, status := range map[string]string{"/": "COMPLETED", "/refused": "FAILED"} {
			for _, input := range []obj{
				calling(obj{"url": echo.URL + path, "headers": obj{"X-Key": value}}),
				flowCalling(s.Client, obj{"url": echo.URL + path, "headers": headers}),
			} {
				assert.Regexp(t, `got.*\*.*51234`, s.AwaitRun(s.RunNow(s.CreateSchedule(input)), status).Raw)
			}
		}
		watch := s.CreateSchedule(watching(obj{"source": obj{"http": obj{"method": "GET", "url": echo.URL + "/page", "headers": headers}}}))
		news(s.Client, watch)
		assert.Contains(t, news(s.Client, watch), "*")
	}
	for _, call := range echo.Calls() {
		assert.Equal(t, escapable, strings.TrimPrefix(call.Header.Get("X-Key"), "Bearer "))
	}
	assert.NotContains(t, everyStoredRow(s), "JKL123456")
}

func TestACallbackIsMaskedToo(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	keyed := func(key string) obj {
		return calling(obj{"url": receiver.URL, "callbackTimeout": 600_000, "headers": obj{"X-Key": key, "X-Wanted": "completed"}})
	}
	id := s.CreateSchedule(keyed(escapable))
	runID := s.RunNow(id)
	s.AwaitRun(runID, "WAITING")
	editSchedule(s.Client, id, keyed("its successor"))
	outcome := `{"status":"completed","result":"Done with ` + escapable + `"}`
	(&apptest.Client{T: t}).Request(http.MethodPost, receiver.Calls()[0].Header.Get("Belfry-Callback-Url"), []byte(outcome))
	assert.Equal(t, "Done with ********", s.AwaitRun(runID, "COMPLETED").Get("result").Str)
}

func TestALaterStepDoesNotShowAnEarlierOnesSecret(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	service := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, []string{escapable, secretValue})
	})
	createNamed(s.Client, "Variable", obj{"name": "KEY", "value": escapable, "secret": true, "hosts": []string{hostOf(service.URL)}})
	flow := createNamed(s.Client, "Flow", obj{"name": "Store", "result": "{{steps.read.body}}", "steps": []obj{
		{"key": "store", "action": obj{"http": obj{"method": "GET", "url": service.URL + "?k={{secrets.KEY}}", "headers": []obj{{"name": "X-Key", "value": secretValue, "secret": true}}}}},
		{"key": "read", "after": []string{"store"}, "action": obj{"http": obj{"method": "GET", "url": service.URL}}},
	}})
	result := s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}})), "COMPLETED").Get("result").Str
	assert.Contains(t, result, "*")
	assert.NotContains(t, result, escapable[:6])
	assert.NotContains(t, result, secretValue)
}

func TestAFlowSendsNoMaskAsAValue(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	service := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, obj{"next": "orgs/70012345", "card": "********"})
	})
	organisation := []obj{{"name": "X-Org-Id", "value": "70012345", "secret": true}}
	run := func(name string, firstHeaders []obj) string {
		flow := createNamed(s.Client, "Flow", obj{"name": name, "steps": []obj{
			{"key": "read", "action": obj{"http": obj{"method": "GET", "url": service.URL, "headers": firstHeaders}}},
			{"key": "post", "action": obj{"http": obj{"method": "POST", "url": service.URL, "body": `["{{steps.read.body.next}}", "{{steps.read.body.card}}"]`, "headers": organisation}}},
		}})
		return s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}}))
	}
	s.AwaitRun(run("A later step's secret", nil), "COMPLETED")
	assert.JSONEq(t, `["orgs/70012345", "********"]`, service.Calls()[1].Body)

	id := run("Its own secret", organisation)
	assert.Contains(t, s.AwaitRun(id, "FAILED").Get("reason.message").Str, "{{steps.read.body.next}} holds a masked secret")
	s.AwaitRun(s.Do(`mutation($id: ID!) { restartRun(id: $id) { id } }`, obj{"id": id}).Get("restartRun.id").Str, "FAILED")
	assert.Len(t, service.Calls(), 3)
}

func TestASecretHeaderIsFilledInLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	service := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { web.JSON(w, http.StatusOK, obj{"token": "fresh"}) })
	request := func(headers ...obj) obj {
		return obj{"http": obj{"method": "GET", "url": service.URL, "headers": headers}}
	}
	steps := func(token, password any) []obj {
		return []obj{
			{"key": "use", "action": request(obj{"name": "Authorization", "value": token, "secret": true}, obj{"name": "X-Password", "value": password, "secret": true})},
			{"key": "login", "action": request()},
		}
	}
	flow := createNamed(s.Client, "Flow", obj{"name": "Login", "steps": steps("Bearer {{steps.login.body.token}}", "pa{{ss}}word")})
	update(s.Client, "Flow", flow, obj{"steps": steps(nil, nil)})
	s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}})), "COMPLETED")
	assert.Equal(t, "Bearer fresh", service.Calls()[1].Header.Get("Authorization"))
	assert.Equal(t, "pa{{ss}}word", service.Calls()[1].Header.Get("X-Password"))

	script := obj{"name": "Sync", "source": "true", "secrets": []obj{{"name": "KEY", "value": "{{secrets.KEY}}"}}}
	assert.Equal(t, "secrets.0.value", s.Refused(`mutation($input: CreateScriptInput!) { createScript(input: $input) { id } }`, obj{"input": script}).Field)
}

const editingSchedule = `mutation($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { id } }`

func TestAStoredSecretDoesNotFollowANewHost(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	crm, other := apptest.NewReceiver(t, nil), apptest.NewReceiver(t, nil)
	id := s.CreateSchedule(calling(obj{"url": crm.URL, "headers": obj{"X-Key": escapable}}))
	keeping := func(address string) obj { return calling(obj{"url": address, "headers": obj{"X-Key": "********"}}) }
	refusal := s.Refused(editingSchedule, obj{"id": id, "input": keeping(other.URL)})
	assert.Equal(t, "target.handler.config.headers.X-Key", refusal.Field)
	assert.Contains(t, refusal.Message, "given again")
	editSchedule(s.Client, id, keeping(crm.URL+"/v2"))
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	assert.Equal(t, escapable, crm.Calls()[0].Header.Get("X-Key"))

	connection := createNamed(s.Client, "Variable", obj{"name": "CRM", "value": "client-secret", "oauth": obj{"tokenUrl": crm.URL, "clientId": "app"}})
	const moving = `mutation($id: ID!, $to: String!) { updateVariable(id: $id, input: {oauth: {tokenUrl: $to, clientId: "app"}}) { id } }`
	assert.Equal(t, "value", s.Refused(moving, obj{"id": connection, "to": other.URL}).Field)
	s.Do(moving, obj{"id": connection, "to": crm.URL + "/token"})
}

func TestAFlowThatOthersRunCannotLieInWaitForAVariable(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ann, bo := s.User("Ann"), s.User("Bo")
	naming := func(name string) []obj {
		return []obj{{"key": "ask", "action": obj{"approval": obj{"message": "{{vars." + name + "}}"}}}}
	}
	flow := createNamed(bo, "Flow", obj{"name": "Ask", "steps": naming("MINE")})
	shareWith(bo, flow, grantTo(ann, "READ"))
	ann.CreateSchedule(obj{"target": obj{"flowId": flow}})
	refusal := bo.Refused(`mutation($id: ID!, $input: UpdateFlowInput!) { updateFlow(id: $id, input: $input) { id } }`, obj{"id": flow, "input": obj{"steps": naming("HERS")}})
	assert.Contains(t, refusal.Message, "does not exist")
}

func TestNobodyNewlyNamesAVariableThatTheyMayNotRead(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	bo, receiver, database := s.User("Bo"), apptest.NewReceiver(t, nil), salesDatabase(s.Client)
	createNamed(s.Client, "Variable", obj{"name": "PAY", "value": "90000"})
	createNamed(s.Client, "Variable", obj{"name": "SHOP", "value": "Köln"})
	id := s.CreateSchedule(obj{"target": receiver.Target(), "titleTemplate": "{{vars.SHOP}}"})
	flow := createNamed(s.Client, "Flow", obj{"name": "Ask", "steps": []obj{{"key": "ok", "action": obj{"approval": obj{"message": "{{vars.SHOP}}?"}}}}})
	board := tableOf(s.Client, database, "SELECT {{vars.SHOP}}")["dashboardId"].(string)
	for _, thing := range []string{id, flow, board, database} {
		shareWith(s.Client, thing, grantTo(bo, "WRITE"))
	}

	for field, input := range map[string]obj{
		"prompt":                              {"prompt": "{{ vars[PAY] }}"},
		"titleTemplate":                       {"titleTemplate": "{{vars.NOT_YET}}"},
		"audience.query":                      {"audience": obj{"databaseId": database, "query": "SELECT {{vars.PAY}} AS pay"}},
		"notifications.0.message":             {"notifications": []obj{{"url": receiver.URL, "message": "{{vars.PAY}}"}}},
		"target.handler.config.headers.X-Pay": calling(obj{"url": receiver.URL, "headers": obj{"X-Pay": "{{vars.PAY}}"}}),
		"target.handler.config.body":          calling(obj{"url": receiver.URL, "body": obj{"{{vars.PAY}}": 1}}),
		"target.watch.condition":              watching(obj{"source": obj{"http": obj{"method": "GET", "url": receiver.URL}}, "condition": `vars["PAY"] > 0`}),
	} {
		assert.Equal(t, field, bo.Refused(editingSchedule, obj{"id": id, "input": input}).Field)
	}
	const editFlow = `mutation($id: ID!, $input: UpdateFlowInput!) { updateFlow(id: $id, input: $input) { id } }`
	hidden := obj{"method": "GET", "url": receiver.URL, "headers": []obj{{"name": "X-Pay", "value": "{{vars.PAY}}", "secret": true}}}
	for field, input := range map[string]obj{
		"result":                              {"result": "{{vars.PAY}}"},
		"steps.0.action.condition.expression": {"steps": []obj{{"key": "high", "action": obj{"condition": obj{"expression": "vars.PAY > 1"}}}}},
		"steps.0.action.http.headers.0.value": {"steps": []obj{{"key": "call", "action": obj{"http": hidden}}}},
	} {
		assert.Equal(t, field, bo.Refused(editFlow, obj{"id": flow, "input": input}).Field)
	}
	const editBoard = `mutation($id: ID!, $text: String) { updateDashboard(id: $id, input: {panels: [{title: "Note", kind: TEXT, text: $text}]}) { id } }`
	assert.Equal(t, "panels.0.text", bo.Refused(editBoard, obj{"id": board, "text": "{{vars.PAY}}"}).Field)

	lurking := createNamed(bo, "Flow", obj{"name": "Later", "result": "{{vars.NOT_YET}}", "steps": []obj{{"key": "ok", "action": obj{"approval": obj{"message": "Go?"}}}}})
	shareWith(bo, lurking, grantTo(s.Client, "READ"))
	page := obj{"http": obj{"method": "GET", "url": receiver.URL}}
	for _, input := range []obj{{"target": obj{"flowId": lurking}}, {"target": obj{"dashboardId": board}}, watching(obj{"source": page, "then": obj{"flowId": lurking}})} {
		assert.Equal(t, "target", bo.Refused(editingSchedule, obj{"id": id, "input": input}).Field)
	}

	// What was named before may stay, and an owner may name what is yet to be made.
	editSchedule(bo, id, obj{"titleTemplate": "Sales of {{vars.SHOP}}"})
	bo.Do(editFlow, obj{"id": flow, "input": obj{"result": "{{vars.SHOP}}"}})
	bo.Do(editBoard, obj{"id": board, "text": "{{vars.SHOP}}"})
	bo.CreateSchedule(obj{"target": receiver.Target(), "titleTemplate": "{{vars.NOT_YET}}"})
}

func TestWhatALimitedTokenWritesWaitsForItsUser(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		crm := apptest.NewReceiver(t, nil)
		made := s.Do(`mutation { createApiToken(input: {name: "CI", tag: "ci"}) { token } }`)
		token := &apptest.Client{T: t, URL: s.URL, Token: made.Get("createApiToken.token").Str}
		tagged := func(input obj) obj { return lo.Assign(input, obj{"tags": []string{"ci"}, "parameters": obj{"n": 1}}) }
		refusedRun := func(runID string) {
			t.Helper()
			assert.Equal(t, "private_source_refused", s.AwaitRun(runID, "FAILED").Get("reason.code").Str)
		}
		withParameters := func(id string) string {
			return token.Do(`mutation($id: ID!) { runNow(scheduleId: $id, parameters: {n: 2}) { id } }`, obj{"id": id}).Get("runNow.id").Str
		}
		createNamed(s.Client, "Variable", obj{"name": "KEY", "value": secretValue, "secret": true, "hosts": []string{hostOf(crm.URL)}})
		createNamed(s.Client, "Variable", obj{"name": "PAY", "value": "90000"})
		database := salesDatabase(s.Client)
		s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {private: true}) { id } }`, obj{"id": database})

		assert.Equal(t, "FORBIDDEN", refusedSchedule(token, tagged(calling(obj{"url": crm.URL, "body": "{{vars.PAY}}"}))).Code)
		for _, input := range []obj{calling(obj{"url": crm.URL, "body": "{{secrets.KEY}}"}), {"target": tableOf(s.Client, database, "SELECT * FROM sales")}} {
			id := token.CreateSchedule(tagged(input))
			refusedRun(token.RunNow(id))
			assert.Equal(t, `["CI"]`, scheduleField(s.Client, id, "unapprovedEdits { tokenName }").Get("unapprovedEdits.#.tokenName").Raw)
			assert.Equal(t, "FORBIDDEN", token.Refused(approveSchedule, obj{"id": id}).Code)
			s.Do(approveSchedule, obj{"id": id})
			s.AwaitRun(token.RunNow(id), "COMPLETED")
			refusedRun(withParameters(id))
		}

		// Its own secret header needs no approval, but one that its user has added does.
		own := token.CreateSchedule(tagged(calling(obj{"url": crm.URL, "headers": obj{"X-Key": "the token's own"}})))
		s.AwaitRun(withParameters(own), "COMPLETED")
		editSchedule(s.Client, own, calling(obj{"url": crm.URL, "headers": obj{"X-Key": "its user's"}}))
		editSchedule(token, own, calling(obj{"url": crm.URL + "/echo", "headers": obj{"X-Key": "********"}}))
		refusedRun(token.RunNow(own))
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestNoLinkOpensAPrivateRun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		hook, database := apptest.NewReceiver(t, nil), regionsDatabase(s.Client)
		panel := obj{"title": "Revenue", "kind": "BAR", "databaseId": database, "query": "SELECT region, revenue FROM sales"}
		id := s.CreateSchedule(obj{
			"target":        obj{"dashboardId": createNamed(s.Client, "Dashboard", obj{"name": "Sales", "panels": []obj{panel}})},
			"notifications": []obj{{"url": hook.URL, "attach": []string{"CSV"}}},
		})
		opened := func(message string) (paths []string) {
			for _, rest := range strings.Split(message, `"`+s.URL)[1:] {
				path, _, _ := strings.Cut(rest, `"`)
				response, content := s.Anonymous().Request(http.MethodGet, path, nil)
				if response.StatusCode == http.StatusOK && len(content) > 0 && !strings.HasPrefix(path, "/runs/") && !strings.HasPrefix(path, "/c/") {
					paths = append(paths, strings.Split(path, "/")[1])
				}
			}
			return paths
		}
		earlier := s.RunNow(id)
		awaitDeliveries(s.Client, earlier)
		require.ElementsMatch(t, []string{"d", "images", "reports"}, opened(hook.Calls()[0].Body))

		s.Do(`mutation($id: ID!) { updateDatabase(id: $id, input: {private: true}) { id } }`, obj{"id": database})
		later := s.RunNow(id)
		awaitDeliveries(s.Client, later)
		for i, runID := range []string{earlier, later} {
			assert.Empty(t, opened(hook.Calls()[i].Body))
			assert.Equal(t, "null", runField(s.Client, runID, "dashboardLink { url }").Get("dashboardLink").Raw)
		}
	})
}

func TestARotatedRefreshTokenOutlastsAFullDisk(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	// The new token is so long that it needs more room than the database's file has.
	rotated := strings.Repeat("r", 800_000)
	provider := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			execSQL(t, s.DB, "PRAGMA max_page_count = 1")
			time.AfterFunc(time.Second, func() { execSQL(t, s.DB, "PRAGMA max_page_count = 1000000") })
		}
		web.JSON(w, http.StatusOK, obj{"access_token": "access", "refresh_token": rotated, "expires_in": 1})
	})
	channel := mailByOAuth(s, provider.URL)
	sendTest(s, channel)
	sendTest(s, channel)
	require.Len(t, provider.Calls(), 2)
	assert.Contains(t, provider.Calls()[0].Body, "refresh_token=pasted")
	assert.True(t, strings.Contains(provider.Calls()[1].Body, rotated), "the second renewal has the rotated token")
}

func smtpByOAuth(port int, oauth obj) obj {
	return obj{"email": obj{"host": "127.0.0.1", "port": port, "from": "belfry@example.com", "security": "STARTTLS", "username": "belfry@example.com", "oauth": oauth}}
}

// mailByOAuth makes a channel that gets as far as its token: its server offers no STARTTLS.
func mailByOAuth(s *apptest.Server, tokenURL string) string {
	box, _ := mailChannel(s)
	return createChannel(s, "OAuth", smtpByOAuth(box.Port, obj{"tokenUrl": tokenURL, "clientId": "app", "clientSecret": "client-secret", "refreshToken": "pasted"}))
}

func sendTest(s *apptest.Server, channelID string) (failure string) {
	return s.Do(`mutation($id: ID!) { testChannel(id: $id) { error } }`, obj{"id": channelID}).Get("testChannel.error").Str
}

func TestMailKeepsARotatedRefreshToken(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		p := startProvider(t)
		p.granted.Store("pasted", true)
		p.life.Store(1)
		channel := mailByOAuth(s, p.URL+"/token")
		sendTest(s, channel)
		s = s.Restart()
		sendTest(s, channel)
		port := s.Do(`{ channels { settings { port } } }`).Get("channels.0.settings.port").Int()
		newSecret := smtpByOAuth(int(port), obj{"tokenUrl": p.URL + "/token", "clientId": "app", "clientSecret": "another"})
		s.Do(`mutation($id: ID!, $config: ChannelConfigInput) { updateChannel(id: $id, input: {config: $config}) { id } }`, obj{"id": channel, "config": newSecret})
		assert.NotContains(t, sendTest(s, channel), "lapsed")
		assert.Equal(t, int64(3), p.issued.Load())

		p.revoked.Store(true)
		assert.Contains(t, sendTest(s, channel), "lapsed (invalid_grant)")
		assert.Equal(t, `["OAuth"]`, alertsOf(s.Client, "SIGN_IN_LAPSED").Get("#.subject").Raw)
	})
}
