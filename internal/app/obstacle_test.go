package app_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
)

func problems(c *apptest.Client, id string) string {
	return c.Do(`query($id: ID!) { schedule(id: $id) { problems { kind reason } } }`, obj{"id": id}).Get("schedule.problems").Raw
}

// post sends a request as the app does, and returns the whole answer.
func post(c *apptest.Client, language string, request obj) gjson.Result {
	body, _ := json.Marshal(request)
	_, answer := c.Request(http.MethodPost, "/graphql", body, "Content-Type", "application/json", "Belfry-Language", language)
	return gjson.ParseBytes(answer)
}

func TestWhatAChangeWouldBreakIsNamedAndThenShown(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := s.CreateModel(llmtest.Script(t))
		server := s.Do(`mutation { createMcpServer(input: {name: "Tools", url: "http://127.0.0.1:1"}) { id } }`).Get("createMcpServer.id").Str
		agent := s.CreateAgent(model, obj{"mcpServerIds": []string{server}})
		id := s.CreateSchedule(obj{"name": "Daily", "prompt": "Go", "target": obj{"agentId": agent}})
		remove := obj{"query": `mutation($id: ID!) { deleteMcpServer(id: $id) }`, "variables": obj{"id": server}, "extensions": obj{"refuseBreaking": true}}

		refusal := post(s.Client, "de", remove).Get("errors.0.extensions.breaks")
		assert.Equal(t, "Daily", refusal.Get("schedules.0.name").Str)
		assert.Contains(t, refusal.Get("schedules.0.reason").Str, "einen MCP-Server")
		assert.Equal(t, "[]", problems(s.Client, id))

		delete(remove, "extensions")
		require.False(t, post(s.Client, "", remove).Get("errors").Exists())
		s.Until("the badge shows", func() bool { return strings.Contains(problems(s.Client, id), "CANNOT_RUN") })
		assert.EqualValues(t, 1, s.Do(`{ health { notRunnable } }`).Get("health.notRunnable").Int())

		s.Do(`mutation($id: ID!) { updateAgent(id: $id, input: {mcpServerIds: []}) { id } }`, obj{"id": agent})
		s.Until("the badge goes", func() bool { return problems(s.Client, id) == "[]" })
	})
}

func TestAFollowerKnowsWhomItFollows(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := obj{"handler": obj{"name": "maintenance"}}
		first := s.CreateSchedule(obj{"name": "First", "target": target})
		second := s.CreateSchedule(obj{"name": "Second", "target": target, "trigger": obj{"event": obj{"name": "run.completed:" + first}}})
		assert.JSONEq(t, `{"a":{"followers":[{"name":"Second"}]},"b":{"follows":{"name":"First"}}}`,
			s.Do(`query($a: ID!, $b: ID!) { a: schedule(id: $a) { followers { name } } b: schedule(id: $b) { follows { name } } }`, obj{"a": first, "b": second}).Raw)
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": first})
		assert.Contains(t, problems(s.Client, second), "that it follows is deleted")
	})
}

func TestAnEditorCannotPickWhatTheOwnerMayNotUse(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, model := s.User("Ann"), s.CreateModel(llmtest.Script(t))
		id := ann.CreateSchedule(obj{"prompt": "Go", "target": obj{"modelId": model}})
		assert.Contains(t, s.Refused(`mutation($id: ID!, $agent: ID!) { updateSchedule(id: $id, input: {target: {agentId: $agent}}) { id } }`, obj{"id": id, "agent": s.CreateAgent(model)}).Message, "would not run for Ann")
	})
}

func TestAStaleEditIsRefused(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.User("Ann").UserID
		const update = `mutation($id: ID!, $input: UpdateUserInput!) { updateUser(id: $id, input: $input) { revision } }`
		seen := s.Do(`query($id: ID!) { user(id: $id) { revision } }`, obj{"id": ann}).Get("user.revision").Str
		next := s.Do(update, obj{"id": ann, "input": obj{"disabled": true, "expectedRevision": seen}}).Get("updateUser.revision").Str
		assert.Contains(t, s.Refused(update, obj{"id": ann, "input": obj{"name": "Anne", "expectedRevision": seen}}).Message, "someone saved this after you opened it")
		assert.Equal(t, "Ann", s.Do(`query($id: ID!) { user(id: $id) { name } }`, obj{"id": ann}).Get("user.name").Str)
		s.Do(update, obj{"id": ann, "input": obj{"name": "Anne", "expectedRevision": next}})

		for _, search := range []string{"disabled the user", "deaktiviert"} {
			assert.Equal(t, `["Disabled the user “Ann”"]`,
				s.Do(`query($q: String) { auditLog(filter: {search: $q}) { nodes { sentence } } }`, obj{"q": search}).Get("auditLog.nodes.#.sentence").Raw)
		}
	})
}

func TestAMembershipMovesTheRevisionOfBothSides(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const (
			updateUser  = `mutation($id: ID!, $input: UpdateUserInput!) { it: updateUser(id: $id, input: $input) { revision } }`
			updateGroup = `mutation($id: ID!, $input: UpdateGroupInput!) { it: updateGroup(id: $id, input: $input) { revision } }`
			stale       = "someone saved this after you opened it"
		)
		ann := s.User("Ann").UserID
		finance := s.Do(`mutation { createGroup(input: {name: "Finance"}) { id } }`).Get("createGroup.id").Str
		join := func(seen string) obj {
			return obj{"id": ann, "input": obj{"groupIds": []string{finance}, "expectedRevision": seen}}
		}
		leave := func(seen string) obj {
			return obj{"id": finance, "input": obj{"removeUserIds": []string{ann}, "expectedRevision": seen}}
		}
		groupRevision := func() string {
			return s.Do(`query($id: ID!) { group(id: $id) { revision } }`, obj{"id": finance}).Get("group.revision").Str
		}

		ofEmptyGroup := groupRevision()
		ofMember := s.Do(updateUser, join("")).Get("it.revision").Str
		assert.Contains(t, s.Refused(updateGroup, leave(ofEmptyGroup)).Message, stale)

		ofFullGroup := groupRevision()
		ofMember = s.Do(updateUser, join(ofMember)).Get("it.revision").Str
		assert.Equal(t, ofFullGroup, groupRevision(), "its members are the same")

		s.Do(updateGroup, leave(ofFullGroup))
		assert.Contains(t, s.Refused(updateUser, join(ofMember)).Message, stale)
	})
}

func TestAKeyMakesACallSafeToRepeat(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		const create = `mutation($name: String!) { createSchedule(input: {key: "k", name: $name, paused: true, trigger: {cron: {expression: "@daily"}}, target: {handler: {name: "maintenance"}}}) { id } }`
		id := s.Do(create, obj{"name": "Once"}).Get("createSchedule.id").Str
		assert.Equal(t, id, s.Do(create, obj{"name": "Once"}).Get("createSchedule.id").Str)
		assert.Equal(t, id, s.Do(`{ scheduleByKey(key: "k") { id } }`).Get("scheduleByKey.id").Str)
		assert.Nil(t, s.User("Ann").Do(`{ scheduleByKey(key: "k") { id } }`).Get("scheduleByKey").Value())
		assert.Contains(t, s.Refused(create, obj{"name": "Other"}).Message, "from other content")

		const run = `mutation($id: ID!) { runNow(scheduleId: $id, key: "press") { id } }`
		first := s.Do(run, obj{"id": id}).Get("runNow.id").Str
		s.AwaitRun(first, "COMPLETED")
		assert.Equal(t, first, s.Do(run, obj{"id": id}).Get("runNow.id").Str)
		assert.JSONEq(t, `{"state":"PAUSED","runCount":1}`, s.Do(`query($id: ID!) { schedule(id: $id) { state runCount } }`, obj{"id": id}).Get("schedule").Raw)
	})
}

func TestADeletedChannelIsToldAndLeavesVersionsRestorable(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann := s.User("Ann")
		channel := s.Do(`mutation { createChannel(input: {name: "Hook", config: {webhook: {url: "http://127.0.0.1:1"}}}) { id } }`).Get("createChannel.id").Str
		id := ann.CreateSchedule(obj{"prompt": "Go", "target": obj{"modelId": s.CreateModel(llmtest.Script(t))}, "notifications": []obj{{"channelId": channel}}})
		s.Do(`mutation($id: ID!) { deleteChannel(id: $id, withNotifications: true) }`, obj{"id": channel})
		assert.Contains(t, ann.Do(`{ alerts { nodes { detail } } }`).Raw, "Admin deleted the channel “Hook”")
		assert.Equal(t, `["Ann","Admin","Ann"]`, ann.Do(`mutation($id: ID!) { restoreScheduleVersion(id: $id, version: 1) { versions { author { name } } } }`,
			obj{"id": id}).Get("restoreScheduleVersion.versions.#.author.name").Raw)
	})
}

func TestTheManualNamesEveryFieldOfAWebhook(t *testing.T) {
	t.Parallel()
	s, receiver := apptest.New(t), apptest.NewReceiver(t, nil)
	s.RunNow(s.CreateSchedule(obj{"target": obj{"handler": obj{"name": "maintenance"}}, "notifications": []obj{{"url": receiver.URL}}}))
	s.Until("it arrives", func() bool { return len(receiver.Calls()) > 0 })
	manual, err := os.ReadFile("../../docs/reference/delivery.md")
	require.NoError(t, err)
	for name := range gjson.Get(receiver.Calls()[0].Body, "data").Map() {
		assert.True(t, bytes.Contains(manual, []byte(`"`+name+`":`)), name)
	}
}
