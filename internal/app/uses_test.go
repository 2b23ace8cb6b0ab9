package app_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

var publicCall = obj{"handler": obj{"name": "http", "config": obj{"url": "https://example.com/hook"}}}

const transferOne = `mutation($from: ID!, $to: ID!, $ids: [ID!]) {
	transferOwnership(fromUserId: $from, toUserId: $to, resourceIds: $ids) { schedules } }`

// expectBreak sends a change twice. It is first refused with a warning that names the schedule, and then brings the badge.
func expectBreak(s *apptest.Server, scheduleID, reason string, by *apptest.Client, mutation string, variables obj) {
	s.T.Helper()
	_, err := s.Schedules.Recheck(s.System())
	require.NoError(s.T, err)
	require.Equal(s.T, "[]", problems(s.Client, scheduleID))

	answer := post(by, "", obj{"query": mutation, "variables": variables, "extensions": obj{"refuseBreaking": true}})
	assert.Equal(s.T, `["`+scheduleID+`"]`, answer.Get("errors.0.extensions.breaks.schedules.#.id").Raw, answer.Raw)

	by.Do(mutation, variables)
	s.Until("the badge says "+reason, func() bool { return strings.Contains(problems(s.Client, scheduleID), reason) })
}

func TestLosingWhatAScheduleUsesIsWarnedOfAndShown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const (
			unshare        = `mutation($id: ID!) { setGrants(resourceId: $id, grants: []) { access } }`
			deleteDatabase = `mutation($id: ID!) { deleteDatabase(id: $id) }`
			deleteVariable = `mutation($id: ID!) { deleteVariable(id: $id) }`
		)
		ann := s.User("Ann")
		model := s.CreateModel(llmtest.Script(t))
		paused := func(input obj) string {
			input["paused"] = true
			if input["target"] == nil {
				input["target"] = publicCall
			}
			return ann.CreateSchedule(input)
		}
		shared := func(id string) string {
			shareWith(s.Client, id, grantTo(ann, "READ"))
			return id
		}

		leader := paused(obj{})
		expectBreak(s, paused(obj{"afterScheduleIds": []string{leader}}), "that it follows is deleted",
			ann, `mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": leader})

		leader = shared(s.CreateSchedule(obj{"paused": true, "target": publicCall}))
		expectBreak(s, paused(obj{"trigger": obj{"event": obj{"name": "run.failed:" + leader}}}), "that it follows",
			s.Client, unshare, obj{"id": leader})

		database := shared(salesDatabase(s.Client))
		query := obj{"databaseId": database, "query": "WITH net AS (SELECT 1 FROM json_each('[]'), (sales)) SELECT * FROM net"}
		audience := paused(obj{"audience": query})
		expectBreak(s, audience, "A database is deleted", s.Client, unshare, obj{"id": database})
		assert.NotContains(t, problems(ann, audience), "sales", "what is not shared with her is not named")
		ann.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": audience})

		shared(database)
		watch := paused(obj{"target": obj{"watch": obj{"source": obj{"sql": query}}}})
		expectBreak(s, watch, "reads the table “sales”",
			s.Client, `mutation($id: ID!) { deleteDatabaseTable(id: $id, table: "sales") { id } }`, obj{"id": database})

		watch = paused(obj{"target": obj{"watch": obj{"source": obj{"sql": obj{"databaseId": database, "query": "SELECT 1"}}}}})
		expectBreak(s, watch, "A database is deleted", s.Client, deleteDatabase, obj{"id": database})

		approval := obj{"key": "ok", "action": obj{"approval": obj{"message": "{{vars.IN_FLOW}}?"}}}
		for name, input := range map[string]func() obj{
			"IN_PROMPT": func() obj { return obj{"prompt": "{{vars.IN_PROMPT}}", "target": obj{"modelId": model}} },
			"IN_MESSAGE": func() obj {
				return obj{"notifications": []obj{{"url": "https://example.com", "message": "{{vars.IN_MESSAGE}}"}}}
			},
			"IN_FLOW": func() obj {
				return obj{"target": obj{"flowId": createNamed(ann, "Flow", obj{"name": "Ask", "steps": []obj{approval}})}}
			},
		} {
			variable := shared(createNamed(s.Client, "Variable", obj{"name": name, "value": "1"}))
			expectBreak(s, paused(input()), "vars."+name, s.Client, deleteVariable, obj{"id": variable})
		}
	})
}

func TestAParameterThatAFlowNewlyReadsIsWarnedOfAndShown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		north := obj{"region": "north"}
		for _, lacking := range []obj{{}, {"trigger": obj{"event": obj{"name": "order"}}}, {"audienceRows": []obj{north, {"city": "Ulm"}}}} {
			flow := createNamed(s.Client, "Flow", obj{"name": "Fetch", "steps": fetching("https://example.com")})
			create := func(input obj) string {
				input["paused"] = true
				input["target"] = obj{"flowId": flow}
				return s.CreateSchedule(input)
			}
			// These have the value, or may get it from their query, so the warning leaves them out.
			create(obj{"parameters": north})
			create(obj{"audienceRows": []obj{north}})
			create(obj{"audience": obj{"databaseId": salesDatabase(s.Client), "query": "SELECT 'north' AS region"}})

			id := create(lacking)
			expectBreak(s, id, "{{params.region}} has no value", s.Client, editFlowSteps, obj{"id": flow, "steps": fetching("https://example.com/{{params.region}}")})
			editSchedule(s.Client, id, obj{"parameters": north})
			assert.Equal(t, "[]", problems(s.Client, id))
		}
	})
}

func TestASchedulerUserWithNoPoolLeftIsShown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		pool := createNamed(s.Client, "Pool", obj{"name": "Servers"})
		role := createNamed(s.Client, "Group", obj{"name": "Robots"})
		through := createNamed(s.Client, "SchedulerUser", obj{
			"name": "Bots", "roleId": role, "pools": []obj{{"poolId": pool}},
			"runAsUserIds": []string{createNamed(s.Client, "RunAsUser", obj{"name": "Bot"})},
		})
		script := createNamed(s.Client, "Script", obj{"name": "Greet", "source": "echo Hello"})
		shareWith(s.Client, script, obj{"groupId": role, "access": "READ"})
		id := s.CreateSchedule(obj{"paused": true, "target": obj{"script": obj{"scriptId": script, "schedulerUserId": through}}})
		expectBreak(s, id, "has no pool", s.Client, `mutation($id: ID!) { deletePool(id: $id) }`, obj{"id": pool})
	})
}

func TestAnEditThatWaitsForApprovalIsShown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bo := s.User("Ann"), s.User("Bo")
		createNamed(ann, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true, "hosts": []string{"example.com"}})
		call := obj{"handler": obj{"name": "http", "config": obj{"url": "https://example.com/{{secrets.KEY}}"}}}
		id := ann.CreateSchedule(obj{"paused": true, "target": call})
		shareWith(ann, id, grantTo(bo, "WRITE"))
		expectBreak(s, id, "waits for approval", bo, `mutation($id: ID!) { updateSchedule(id: $id, input: {prompt: "New"}) { id } }`, obj{"id": id})

		_, err := s.Resolver.Edits.ApproveSchedule(s.As(ann), id, 2, nil)
		require.NoError(t, err)
		_, err = s.Schedules.Recheck(s.System())
		require.NoError(t, err)
		assert.Equal(t, "[]", problems(ann, id))
	})
}

func TestAnAdminsCallCanBeTransferredUnlessItsAddressIsPrivate(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ann, receiver := s.User("Ann"), apptest.NewReceiver(t, nil)
	public := s.CreateSchedule(obj{"paused": true, "target": publicCall})
	s.Do(transferOne, obj{"from": s.UserID, "to": ann.UserID, "ids": []string{public}})
	assert.Equal(t, "[]", problems(ann, public))

	inside := s.CreateSchedule(obj{"paused": true, "target": receiver.Target()})
	answer := post(s.Client, "", obj{"query": transferOne, "variables": obj{"from": s.UserID, "to": ann.UserID, "ids": []string{inside}}})
	assert.Contains(t, answer.Get("errors.0.message").Str, "private address")
}

func TestAVariableInAHeaderIsAUse(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	const deleteVariable = `mutation($id: ID!) { deleteVariable(id: $id) }`
	variable := createNamed(s.Client, "Variable", obj{"name": "TENANT", "value": "7"})
	call := obj{"name": "http", "config": obj{"url": "https://example.com", "headers": obj{"X-Tenant": "{{vars.TENANT}}"}}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"handler": call}})
	expectBreak(s, id, "vars.TENANT", s.Client, deleteVariable, obj{"id": variable})

	key := createNamed(s.Client, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true, "hosts": []string{"example.com"}})
	header := obj{"name": "Authorization", "value": "Bearer {{secrets.KEY}}", "secret": true}
	source := obj{"http": obj{"method": "GET", "url": "https://example.com", "headers": []obj{header}}}
	id = s.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": source}}})
	expectBreak(s, id, "may not be sent to example.com", s.Client,
		`mutation($id: ID!) { updateVariable(id: $id, input: {hosts: ["example.org"], value: "hush hush hush"}) { id } }`, obj{"id": key})
}

func TestARefusalNamesEveryObstacleThatItsReaderMayKnowOf(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bo, cy := s.User("Ann"), s.User("Bo"), s.User("Cy")
		createNamed(ann, "Variable", obj{"name": "SHOP", "value": "Köln"})
		leader := ann.CreateSchedule(obj{"name": "Nightly load", "paused": true, "target": publicCall})
		step := obj{"key": "read", "action": obj{"sql": obj{"databaseId": salesDatabase(ann), "query": "SELECT {{vars.SHOP}}"}}}
		flow := createNamed(ann, "Flow", obj{"name": "Margins", "steps": []obj{step}})
		first := ann.CreateSchedule(obj{"name": "First", "paused": true, "target": obj{"flowId": flow}})
		second := ann.CreateSchedule(obj{"name": "Second", "paused": true, "target": publicCall, "afterScheduleIds": []string{leader}})

		refusal := s.Refused(transferOne, obj{"from": ann.UserID, "to": cy.UserID, "ids": []string{first, second}}).Message
		for _, named := range []string{"“First”", "flow “Margins”", "database “sales”", "vars.SHOP", "“Second”", "schedule “Nightly load”"} {
			assert.Contains(t, refusal, named)
		}

		const copyTo = `mutation($id: ID!, $users: [ID!]!) { copySchedule(id: $id, userIds: $users) { id } }`
		shareWith(ann, first, grantTo(bo, "WRITE"))
		assert.Contains(t, ann.Refused(copyTo, obj{"id": first, "users": []string{cy.UserID}}).Message, "vars.SHOP")
		refusal = bo.Refused(copyTo, obj{"id": first, "users": []string{cy.UserID}}).Message
		assert.Contains(t, refusal, "The flow that it uses is deleted, or not shared with Cy")
		for _, hidden := range []string{"Margins", "sales", "SHOP"} {
			assert.NotContains(t, refusal, hidden)
		}
	})
}

func TestAScriptsSecretAndAnMCPServersPoolAreUses(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	pool := createNamed(s.Client, "Pool", obj{"name": "Servers"})
	script := createNamed(s.Client, "Script", obj{"name": "Greet", "source": "echo $KEY", "inputs": []obj{{"name": "KEY"}}})
	key := createNamed(s.Client, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true, "scriptIds": []string{script}})
	inputs := []obj{{"name": "KEY", "value": "{{secrets.KEY}}"}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"script": obj{"scriptId": script, "poolId": pool, "inputs": inputs}}})
	expectBreak(s, id, "may not be given to the script", s.Client,
		`mutation($id: ID!) { updateVariable(id: $id, input: {scriptIds: []}) { id } }`, obj{"id": key})

	pool = createNamed(s.Client, "Pool", obj{"name": "Tools"})
	server := createNamed(s.Client, "McpServer", obj{"name": "Files", "command": "files", "poolId": pool})
	agent := createNamed(s.Client, "Agent", obj{"name": "Clerk", "modelId": s.CreateModel(llmtest.Script(t)), "mcpServerIds": []string{server}})
	id = s.CreateSchedule(obj{"paused": true, "prompt": "Tidy up", "target": obj{"agentId": agent}})
	expectBreak(s, id, "pool of the MCP server", s.Client, `mutation($id: ID!) { deletePool(id: $id) }`, obj{"id": pool})
}

func TestAWatchOfAPrivateAddressIsShown(t *testing.T) {
	t.Parallel()
	ann := apptest.New(t).User("Ann")
	source := obj{"http": obj{"method": "GET", "url": apptest.NewReceiver(t, nil).URL}}
	id := ann.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": source}}})
	assert.Contains(t, problems(ann, id), "private address")
}

func TestAnEditOfAWatchOfAPrivateAddressIsWarnedOf(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	bo := s.User("Bo")
	source := obj{"http": obj{"method": "GET", "url": apptest.NewReceiver(t, nil).URL}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": source}}})
	shareWith(s.Client, id, grantTo(bo, "WRITE"))
	expectBreak(s, id, "waits for approval", bo, `mutation($id: ID!) { updateSchedule(id: $id, input: {prompt: "New"}) { id } }`, obj{"id": id})
}

func TestASecretThatNoRequestCanHaveIsShown(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	createNamed(s.Client, "Variable", obj{"name": "URL", "value": "https://example.com"})
	createNamed(s.Client, "Variable", obj{
		"name": "SHOP", "value": "hush hush hush", "secret": true, "hosts": []string{"example.com"},
		"oauth": obj{"clientId": "belfry", "tokenUrl": "https://example.com/token", "authUrl": "https://example.com/auth"},
	})
	for address, want := range map[string]string{"{{vars.URL}}": "whose host is a variable", "https://example.com": "Nobody has signed in"} {
		request := obj{"method": "GET", "url": address, "headers": []obj{{"name": "Key", "value": "{{secrets.SHOP}}"}}}
		id := s.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": obj{"http": request}}}})
		assert.Contains(t, problems(s.Client, id), want)
	}
}

func TestAnAdminsTrustIsNotCopied(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source := obj{"http": obj{"method": "GET", "url": apptest.NewReceiver(t, nil).URL}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": source}}})
	answer := post(s.Client, "", obj{
		"query":     `mutation($id: ID!, $users: [ID!]!) { copySchedule(id: $id, userIds: $users) { id } }`,
		"variables": obj{"id": id, "users": []string{s.User("Bo").UserID}},
	})
	assert.Contains(t, answer.Get("errors.0.message").Str, "private address", answer.Raw)
}

func TestAPrivateAddressInAVariableIsShown(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	address := createNamed(s.Client, "Variable", obj{"name": "URL", "value": "https://example.com"})
	source := obj{"http": obj{"method": "GET", "url": "{{vars.URL}}"}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"watch": obj{"source": source}}})
	expectBreak(s, id, "must be public", s.Client, `mutation($id: ID!, $value: String!) { updateVariable(id: $id, input: {value: $value}) { id } }`,
		obj{"id": address, "value": apptest.NewReceiver(t, nil).URL})
}

func TestATransferThatPartsAServerFromItsSecretIsRefused(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		heir := s.User("Ann")
		s.Do(`mutation($id: ID!) { updateUser(id: $id, input: {admin: true}) { id } }`, obj{"id": heir.UserID})
		createNamed(s.Client, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true})
		pool := createNamed(s.Client, "Pool", obj{"name": "Tools"})
		server := createNamed(s.Client, "McpServer", obj{"name": "Files", "command": "files", "poolId": pool, "secretNames": []string{"KEY"}})
		agent := createNamed(s.Client, "Agent", obj{"name": "Clerk", "modelId": s.CreateModel(llmtest.Script(t)), "mcpServerIds": []string{server}})
		id := s.CreateSchedule(obj{"paused": true, "prompt": "Tidy up", "target": obj{"agentId": agent}})

		answer := post(s.Client, "", obj{"query": transferOne, "variables": obj{"from": s.UserID, "to": heir.UserID, "ids": []string{id, server}}})
		assert.Contains(t, answer.Get("errors.0.message").Str, "A secret of the MCP server", answer.Raw)
	})
}

func TestALongNumberInABodySurvivesAnyClient(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	config := obj{"url": "https://example.com/hook", "body": obj{"id": int64(1234567890123456789)}}
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"handler": obj{"name": "http", "config": config}}})
	body := s.Do(`query($id: ID!) { schedule(id: $id) { input } }`, obj{"id": id}).Get("schedule.input.target.handler.config.body")
	assert.JSONEq(t, `"{\"id\":1234567890123456789}"`, body.Raw)
}

func TestAMissingVariableInAnyTemplateStopsTheRunAsItsBadgeSays(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	service, inbox := apptest.NewReceiver(t, nil), apptest.NewReceiver(t, nil)
	ids := []string{
		s.CreateSchedule(obj{"target": service.Target(), "titleTemplate": "{{vars.NOPE}}"}),
		s.CreateSchedule(obj{"target": service.Target(), "notifications": []obj{{"url": inbox.URL, "message": "{{vars.NOPE}}"}}}),
	}
	for _, id := range ids {
		assert.Contains(t, problems(s.Client, id), "vars.NOPE")
		assert.Contains(t, s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.message").Str, "vars.NOPE")
	}
	assert.Empty(t, service.Calls())

	createNamed(s.Client, "Variable", obj{"name": "NOPE", "value": "1"})
	for _, id := range ids {
		s.AwaitRun(s.RunNow(id), "COMPLETED")
	}
}

func TestAParameterInAHeaderOrAConditionNeedsAValue(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	condition := []obj{{"key": "big", "action": obj{"condition": obj{"expression": `params["least"] > 1`}}}}
	request := obj{"method": "GET", "url": "https://example.com"}
	for _, target := range []obj{
		{"handler": obj{"name": "http", "config": obj{"url": "https://example.com", "headers": obj{"X-Least": "{{params.least}}"}}}},
		{"flowId": createNamed(s.Client, "Flow", obj{"name": "Judge", "steps": condition})},
		{"watch": obj{"source": obj{"http": request}, "condition": "count > params.least"}},
	} {
		input := obj{"name": "Needy", "trigger": obj{"event": obj{"name": "never"}}, "target": target}
		assert.Contains(t, s.Refused(newSchedule, obj{"input": input}).Message, "needs a value for least")
	}
}

func TestTheWordSecretsInAFlowGuardsNothing(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ann, bo := s.User("Ann"), s.User("Bo")
	flow := createNamed(ann, "Flow", obj{"name": "Fetch", "steps": fetching("https://example.com")})
	shareWith(ann, flow, grantTo(bo, "WRITE"))
	bo.Do(editFlowSteps, obj{"id": flow, "steps": fetching("https://example.com/secrets.html")})
	assert.Equal(t, "[]", problems(ann, ann.CreateSchedule(obj{"paused": true, "target": obj{"flowId": flow}})))
}

func TestAllRequestsAreSavedByTheSameRules(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	const address = "https://example.com/{{secrets.KEY}}"
	for name, value := range map[string]string{
		"Content-Length": "5", "Host": "example.org", "X-Day": "{{yesterdy}}", "Authorization": "Bearer {{secret.KEY}}",
	} {
		header := obj{"name": name, "value": value, "secret": name == "Authorization"}
		saving := func(target obj) obj {
			return obj{"input": obj{"name": "Call", "trigger": obj{"event": obj{"name": "never"}}, "target": target}}
		}
		handler := obj{"handler": obj{"name": "http", "config": obj{"url": address, "headers": obj{name: value}}}}
		assert.Equal(t, "target.handler.config.headers."+name, s.Refused(newSchedule, saving(handler)).Field)

		watch := obj{"watch": obj{"source": obj{"http": obj{"method": "GET", "url": address, "headers": []obj{header}}}}}
		assert.Contains(t, s.Refused(newSchedule, saving(watch)).Field, "target.watch.source.http.headers.0.", name)

		flow := obj{"input": obj{"name": "Fetch", "steps": fetching(address, header)}}
		refusal := s.Refused(`mutation($input: CreateFlowInput!) { createFlow(input: $input) { id } }`, flow)
		assert.Contains(t, refusal.Field, "steps.0.action.http.headers.0.", name)
	}

	ann := s.User("Ann")
	key := obj{"name": "X-Key", "value": "open-sesame", "secret": true}
	flow := createNamed(ann, "Flow", obj{"name": "Fetch", "steps": fetching("https://example.com", key)})
	unticked := fetching("https://example.com", obj{"name": "X-Key", "secret": false})
	assert.Equal(t, "steps.0.action.http.headers.0.value", ann.Refused(editFlowSteps, obj{"id": flow, "steps": unticked}).Field)
	inside := fetching(apptest.NewReceiver(t, nil).URL)
	assert.Equal(t, "steps.0.action.http.url", ann.Refused(editFlowSteps, obj{"id": flow, "steps": inside}).Field)
}

func TestTextBesideASecretInAHeaderIsASecretToo(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	service := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("Hello open-sesame"))
	})
	key := createNamed(s.Client, "Variable", obj{"name": "KEY", "value": "hush hush hush", "secret": true, "hosts": []string{"127.0.0.1"}})
	config := obj{"url": service.URL, "headers": obj{"X-Login": "open-sesame:{{secrets.KEY}}"}}
	id := s.CreateSchedule(obj{"target": obj{"handler": obj{"name": "http", "config": config}}})
	assert.NotContains(t, scheduleField(s.Client, id, "input").Raw, "open-sesame")

	run := s.AwaitRun(s.RunNow(id), "COMPLETED")
	assert.Equal(t, "open-sesame:hush hush hush", service.Calls()[0].Header.Get("X-Login"))
	assert.Contains(t, run.Raw, "Hello ********")
	expectBreak(s, id, "may not be sent to", s.Client,
		`mutation($id: ID!) { updateVariable(id: $id, input: {hosts: ["example.org"], value: "hush hush hush"}) { id } }`, obj{"id": key})
}
