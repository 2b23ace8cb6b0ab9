package app_test

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/access/ownable"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/llm/llmtest"
)

const editMutation = `mutation($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { version } }`

func grantTo(c *apptest.Client, access string) apptest.V {
	return apptest.V{"userId": c.UserID, "access": access}
}

func shareWith(c *apptest.Client, id string, grants ...apptest.V) {
	c.T.Helper()
	c.Do(`mutation($id: ID!, $grants: [GrantInput!]!) { setGrants(resourceId: $id, grants: $grants) { access } }`,
		apptest.V{"id": id, "grants": append([]apptest.V{}, grants...)})
}

func updateUser(s *apptest.Server, c *apptest.Client, input apptest.V) {
	s.T.Helper()
	s.Do(`mutation($id: ID!, $input: UpdateUserInput!) { updateUser(id: $id, input: $input) { id } }`, apptest.V{"id": c.UserID, "input": input})
}

// createThing returns the id of a new thing of a type such as Group.
func createThing(c *apptest.Client, what string, input apptest.V) string {
	c.T.Helper()
	return c.Do(`mutation($input: Create`+what+`Input!) { it: create`+what+`(input: $input) { id } }`, apptest.V{"input": input}).Get("it.id").Str
}

func readQuery(c *apptest.Client, field, id, selection string) gjson.Result {
	c.T.Helper()
	return c.Do(`query($id: ID!) { it: `+field+`(id: $id) { `+selection+` } }`, apptest.V{"id": id}).Get("it")
}

func mustExec(s *apptest.Server, statement string, args ...any) {
	s.T.Helper()
	require.NoError(s.T, s.DB.Tx(s.T.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(s.T.Context(), statement, args...)
		return err
	}))
}

func awaitClosed(live *apptest.Subscription) {
	for closed := false; !closed; {
		closed = live.Message().Get("type").Str == "closed"
	}
}

// emptyDatabase returns the path of a SQLite file.
func emptyDatabase(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "empty.db")
	conn, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.ExecContext(t.Context(), "CREATE TABLE t (n)")
	require.NoError(t, err)
	return path
}

// askingModel is the input of a schedule that asks a model.
func askingModel(modelID string) apptest.V {
	return apptest.V{"prompt": "Check.", "target": apptest.V{"modelId": modelID}}
}

func TestPermissionsComeFromUserThenGroupsThenDefaults(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		model := llmtest.Script(t, llmtest.Say("Fine"))
		input := askingModel(s.CreateModel(model))
		ada := s.User("Ada")
		id := ada.CreateSchedule(input)
		input["name"], input["trigger"] = "Another", apptest.V{"once": "2100-01-01T00:00:00Z"}
		mayCreate := func() bool {
			return !ada.Try(`mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`, apptest.V{"input": input}).Get("errors").Exists()
		}
		permit := func(permissions apptest.V) { updateUser(s, ada, apptest.V{"permissions": permissions}) }

		permit(apptest.V{})
		assert.False(t, mayCreate(), "the default is read")
		ada.AwaitRun(ada.RunNow(id), "COMPLETED")
		s.Do(`mutation { setDefaultPermissions(input: {schedules: WRITE}) { schedules } }`)
		assert.True(t, mayCreate())
		createThing(s.Client, "Group", apptest.V{"name": "Guests", "permissions": apptest.V{"schedules": "NONE"}, "userIds": []string{ada.UserID}})
		assert.Zero(t, ada.Do(`{ schedules { totalCount } }`).Get("schedules.totalCount").Int(), "none hides even one's own")
		createThing(s.Client, "Group", apptest.V{"name": "Authors", "permissions": apptest.V{"schedules": "WRITE"}, "userIds": []string{ada.UserID}})
		assert.True(t, mayCreate(), "the highest among groups")

		permit(apptest.V{"scheduledTasks": false})
		assert.False(t, mayCreate())
		expectUnavailable(s, id, "owner_unavailable")
		assert.Len(t, model.Requests(), 1)
	})
}

// expectUnavailable makes a schedule tick once, and expects the run to fail.
func expectUnavailable(s *apptest.Server, id, code string) {
	s.T.Helper()
	s.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"trigger": apptest.V{"interval": apptest.V{"every": 1000}}}})
	s.Until("a run has failed", func() bool { return len(s.History(id, "FAILED")) > 0 })
	assert.Equal(s.T, code, s.History(id, "FAILED")[0].Get("reason.code").Str)
}

func TestShareWithGroupsAndUnits(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo, cy := s.User("Ada"), s.User("Bo"), s.User("Cy")
		top := createThing(s.Client, "OrgUnit", apptest.V{"name": "Europe"})
		below := createThing(s.Client, "OrgUnit", apptest.V{"name": "Berlin", "parentId": top})
		updateUser(s, bo, apptest.V{"orgUnitId": below})
		group := createThing(s.Client, "Group", apptest.V{"name": "Finance", "userIds": []string{cy.UserID}})
		id := ada.CreateSchedule(askingModel(s.CreateModel(llmtest.Script(t, llmtest.Say("Fine")))))
		counts := func(c *apptest.Client) string {
			return c.Do(`{ health { active } schedules(filter: {search: "test"}) { totalCount } }`).Get("[health.active,schedules.totalCount]").Raw
		}
		assert.Equal(t, "[0,0]", counts(bo))

		shareWith(ada, id, apptest.V{"orgUnitId": top, "access": "READ"}, apptest.V{"groupId": group, "access": "WRITE"})
		assert.Equal(t, "[1,1]", counts(bo))
		assert.Equal(t, `{"canEdit":false}`, readQuery(bo, "schedule", id, "canEdit").Raw)
		assert.Equal(t, `{"canEdit":true}`, readQuery(cy, "schedule", id, "canEdit").Raw)
		assert.Contains(t, s.Refused(`mutation($id: ID!, $parent: ID) { updateOrgUnit(id: $id, input: {parentId: $parent}) { id } }`,
			apptest.V{"id": top, "parent": below}).Field, "parentId")

		s.Do(`mutation($id: ID!) { deleteGroup(id: $id) }`, apptest.V{"id": group})
		updateUser(s, bo, apptest.V{"orgUnitId": ""})
		assert.Equal(t, "[0,0]", counts(bo))
		assert.Equal(t, "[0,0]", counts(cy))
		assert.Len(t, ada.Do(`query($id: ID!) { sharing(resourceId: $id) { grants { principal { name } } } }`, apptest.V{"id": id}).Get("sharing.grants").Array(), 1)
	})
}

func TestTargetIsCheckedAtEachRun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		model := llmtest.Script(t, llmtest.Say("Fine"))
		agent := ada.CreateAgent(s.CreateModel(model))
		shareWith(ada, agent, grantTo(bo, "READ"))
		id := bo.CreateSchedule(apptest.V{"prompt": "Check.", "target": apptest.V{"agentId": agent}})
		shareWith(ada, agent)
		expectUnavailable(s, id, "agent_unavailable")
		assert.Empty(t, model.Requests())
	})
}

func TestDeletingLeavesNoUsableGrant(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		serial := 0
		w := &accessWorld{Server: s, owner: s.User("Owner"), writer: s.User("Writer"), reader: s.User("Reader"), things: accessOutside(t), serial: &serial}
		things := [][2]string{
			{"Schedule", "$schedule"}, {"Agent", "$agent"}, {"Model", "$model"}, {"Flow", "$flow"}, {"Dashboard", "$dashboard"},
			{"Database", "$database"}, {"KnowledgeBase", "$knowledge"}, {"McpServer", "$mcp"}, {"Script", "$script"},
			{"ScriptFolder", "$folder"}, {"SchedulerUser", "$schedulerUser"}, {"RunAsUser", "$runAs"}, {"Pool", "$pool"}, {"Variable", "$variable"},
		}
		require.Len(t, things, len(ownable.Kinds))
		for _, thing := range things {
			w.mutate(s.Client, "delete"+thing[0]+"(id: "+thing[1]+")")
			assert.Nil(t, w.writer.Do(w.fill(`{ sharing(resourceId: `+thing[1]+`) { access } }`)).Get("sharing").Value(), thing[0])
		}
		assert.False(t, w.writer.Do(`{ deviceSettings { poolAdmin } }`).Get("deviceSettings.poolAdmin").Bool())
		kept := w.thing("$personalMcp")
		_, err := s.Resolver.Shares.Sweep(s.System())
		require.NoError(t, err)
		left, err := s.DB.Strings(t.Context(), "SELECT DISTINCT resource_id FROM grants")
		require.NoError(t, err)
		assert.Equal(t, []string{kept}, left)
	})
}

func TestRevokedGrantEndsEvents(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		input := askingModel(s.CreateModel(llmtest.Script(t, llmtest.Say("Fine"))))
		shared, own := ada.CreateSchedule(input), bo.CreateSchedule(input)
		shareWith(ada, shared, grantTo(bo, "READ"))
		live := bo.Subscribe(`subscription { runChanged { id status } }`)
		ada.AwaitRun(ada.RunNow(shared), "COMPLETED")
		live.Await("runChanged.status", "COMPLETED")

		shareWith(ada, shared)
		hidden := ada.AwaitRun(ada.RunNow(shared), "COMPLETED").Get("id").Str
		for last, seen := bo.RunNow(own), ""; seen != last; {
			seen = live.Next().Get("runChanged.id").Str
			require.NotEqual(t, hidden, seen)
		}
	})
}

func TestCopy(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo, cy := s.User("Ada"), s.User("Bo"), s.User("Cy")
		updateUser(s, bo, apptest.V{"permissions": apptest.V{}})
		agent := ada.CreateAgent(s.CreateModel(llmtest.Script(t, llmtest.Say("Fine"))))
		shareWith(ada, agent, grantTo(bo, "READ"))
		_, toSlack := chatChannel(s, "slack")
		direct := apptest.NewReceiver(t, nil)
		id := ada.CreateSchedule(apptest.V{
			"prompt": "Check.", "target": apptest.V{"agentId": agent}, "policy": apptest.V{"maxRetries": 7},
			"notifications": []apptest.V{toSlack, {"url": direct.URL}},
		})
		shareWith(ada, id, grantTo(cy, "READ"))
		awaitDeliveries(ada, ada.RunNow(id))

		both := apptest.V{"id": id, "users": []string{bo.UserID, cy.UserID}}
		preview := ada.Do(`query($id: ID!, $users: [ID!]!) { previewCopy(id: $id, userIds: $users) { directUrls problems { user { name } obstacle } } }`, both)
		assert.JSONEq(t, `{"directUrls":1,"problems":[{"user":{"name":"Cy"},"obstacle":"TARGET_UNREADABLE"}]}`, preview.Get("previewCopy").Raw)
		const copying = `mutation($id: ID!, $users: [ID!]!, $urls: Boolean! = false) { copySchedule(id: $id, userIds: $users, includeDirectUrls: $urls) { id } }`
		assert.Contains(t, ada.Refused(copying, both).Message, "Cy")
		assert.Zero(t, bo.Do(`{ schedules { totalCount } }`).Get("schedules.totalCount").Int())

		toBo := apptest.V{"id": id, "users": []string{bo.UserID}}
		plain, full := ada.Do(copying, toBo).Get("copySchedule.0.id").Str, ada.Do(copying, toBo, apptest.V{"urls": true}).Get("copySchedule.0.id").Str
		assert.JSONEq(t, `{"owner":{"name":"Bo"},"prompt":"Check.","policy":{"maxRetries":7},"lastRun":null,"notifications":[{"kind":"SLACK"}],
			"copiedFrom":{"ownerName":"Ada","scheduleId":"`+id+`"}}`,
			readQuery(bo, "schedule", plain, "owner { name } prompt policy { maxRetries } lastRun { id } notifications { kind } copiedFrom { ownerName scheduleId }").Raw)
		assert.Nil(t, readQuery(ada, "schedule", plain, "id").Value())
		assert.Nil(t, readQuery(cy, "schedule", plain, "id").Value())

		ada.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, toBo)
		assert.Equal(t, `["SENT","SENT"]`, awaitDeliveries(bo, bo.RunNow(full)).Get("#.status").Raw)
		assert.Len(t, direct.Calls(), 2)
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestOwnerLeaves(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		model := llmtest.Script(t, llmtest.Say("Fine"))
		agent := ada.CreateAgent(s.CreateModel(model))
		browser, live := authSetPassword(s, ada), ada.Subscribe(`subscription { unreadAlerts }`)
		live.Next()
		id := ada.CreateSchedule(apptest.V{
			"prompt": "Report.", "target": apptest.V{"agentId": agent}, "policy": apptest.V{"deadLetterAfter": 1},
			"trigger": apptest.V{"interval": apptest.V{"every": 8000, "anchor": "ACTIVATION"}},
		})
		s.Until("the run is pending", func() bool { return len(s.History(id, "PENDING")) > 0 })
		pending := s.History(id, "PENDING")[0].Get("id").Str

		updateUser(s, ada, apptest.V{"disabled": true})
		awaitClosed(live)
		assert.Nil(t, browser.viewer().Value())
		assert.Equal(t, "UNAUTHENTICATED", ada.Refused(`{ viewer { id } }`).Code)
		assert.Equal(t, "owner_unavailable", s.AwaitRun(pending, "FAILED").Get("reason.code").Str)
		assert.Empty(t, model.Requests())
		assert.Contains(t, inboxOf(s.Client).Get("#.kind").Raw, "DEAD_LETTER", "the admins are told in the owner's place")
		assert.Equal(t, `[["Ada",1]]`, s.Do(`{ users(filter: {disabled: true, ownsSchedules: true}) { nodes { name account { scheduleCount } } } }`).
			Get("users.nodes.#.[name,account.scheduleCount]").Raw)
		assert.Equal(t, "CONFLICT", s.Refused(`mutation($id: ID!) { deleteUser(id: $id) }`, apptest.V{"id": ada.UserID}).Code)

		const transfer = `mutation($from: ID!, $to: ID!, $only: [ID!]) { transferOwnership(fromUserId: $from, toUserId: $to, resourceIds: $only) { schedules others } }`
		parties := apptest.V{"from": ada.UserID, "to": bo.UserID}
		assert.Contains(t, s.Refused(transfer, parties, apptest.V{"only": []string{id}}).Message, "is not shared with")
		assert.JSONEq(t, `{"schedules":1,"others":1}`, s.Do(transfer, parties).Get("transferOwnership").Raw)
		assert.Equal(t, "ACTIVE", readQuery(bo, "schedule", id, "state").Get("state").Str)
		bo.AwaitRun(bo.RunNow(id), "COMPLETED")
		assert.Equal(t, "FAILED", bo.Run(pending).Get("status").Str, "history is kept")
		s.Do(`mutation($id: ID!) { deleteUser(id: $id) }`, apptest.V{"id": ada.UserID})
		assert.Equal(t, 1, int(readQuery(bo, "schedule", id, "versions { number author { name } }").Get("versions.#").Int()))
	})
}

func TestVersionsConflictsAndAudit(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		hook := apptest.NewReceiver(t, nil)
		input := askingModel(s.CreateModel(llmtest.Script(t, llmtest.Say("Fine"))))
		input["name"], input["notifications"] = "=Disks", []apptest.V{{"url": hook.URL + "/s3cret-path"}}
		id := ada.CreateSchedule(input)
		shareWith(ada, id, grantTo(bo, "WRITE"))
		bo.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"prompt": "Check twice.", "notifications": []apptest.V{}, "expectedVersion": 1}})
		assert.Equal(t, "CONFLICT", ada.Refused(editMutation, apptest.V{"id": id, "input": apptest.V{"prompt": "Lost?", "expectedVersion": 1}}).Code)
		run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str

		versions := readQuery(bo, "schedule", id, "versions { number author { name } definition changes { field before after } }").Get("versions")
		assert.Equal(t, `[[2,"Bo"],[1,"Ada"]]`, versions.Get("#.[number,author.name]").Raw)
		assert.Equal(t, `["Check.","Check twice."]`, versions.Get(`0.changes.#(field=="prompt").[before,after]`).Raw)
		assert.NotContains(t, versions.Raw, "s3cret-path")
		restored := ada.Do(`mutation($id: ID!) { restoreScheduleVersion(id: $id, version: 1, expectedVersion: 2) { version prompt } }`, apptest.V{"id": id})
		assert.JSONEq(t, `{"version":3,"prompt":"Check."}`, restored.Get("restoreScheduleVersion").Raw)
		assert.EqualValues(t, 2, readQuery(ada, "run", run, "scheduleVersion").Get("scheduleVersion").Int())
		assert.Equal(t, `["SENT"]`, awaitDeliveries(ada, ada.RunNow(id)).Get("#.status").Raw, "a restored version has its direct address")

		// Of many edits from one version, one wins.
		var edits sync.WaitGroup
		for i := range 8 {
			edits.Go(func() {
				ada.Try(editMutation, apptest.V{"id": id, "input": apptest.V{"maxRuns": 10 + i, "expectedVersion": 3}})
			})
		}
		edits.Wait()
		assert.EqualValues(t, 4, readQuery(ada, "schedule", id, "version").Get("version").Int())

		ada.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, apptest.V{"id": id})
		log := func(filter apptest.V) gjson.Result {
			return s.Do(`query($filter: AuditFilter) { auditLog(filter: $filter) { nodes { action actorEmail resourceName } } }`, apptest.V{"filter": filter}).Get("auditLog.nodes")
		}
		assert.Equal(t, `["deleteSchedule","updateSchedule","runNow","restoreScheduleVersion","runNow","updateSchedule","setGrants","createSchedule"]`,
			log(apptest.V{"resourceId": id}).Get("#.action").Raw)
		assert.JSONEq(t, `[{"action":"updateSchedule","actorEmail":"bo@example.com","resourceName":"=Disks"}]`, log(apptest.V{"actorId": bo.UserID}).Raw)
		assert.Len(t, log(apptest.V{"search": "disks", "action": "setGrants"}).Array(), 1)
		assert.Empty(t, log(apptest.V{"from": time.Now().Add(time.Hour)}).Array())

		_, exported := s.Request(http.MethodGet, "/export/audit.csv?actorId="+bo.UserID, nil)
		rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(exported, []byte("\uFEFF")))).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 2)
		assert.Contains(t, rows[1], "'=Disks", "a name is no formula")
		refused, _ := ada.Request(http.MethodGet, "/export/audit.csv", nil)
		assert.Equal(t, http.StatusForbidden, refused.StatusCode)
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}
