package app_test

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// editor sends the update mutation of one thing.
type editor struct {
	*apptest.Client
	kind, id, selection string
}

func (e editor) mutation() string {
	return `mutation($id: ID!, $input: Update` + e.kind + `Input!) {
		it: update` + e.kind + `(id: $id, input: $input) {` + e.selection + `} }`
}

func (e editor) edit(input obj) gjson.Result {
	e.T.Helper()
	return e.Do(e.mutation(), obj{"id": e.id, "input": input}).Get("it")
}

// refusedField returns the field for which an edit is refused.
func (e editor) refusedField(input obj) string {
	e.T.Helper()
	return e.Refused(e.mutation(), obj{"id": e.id, "input": input}).Field
}

func deletion(kind string) string { return `mutation($id: ID!) { delete` + kind + `(id: $id) }` }

func TestANewAddressMakesAnMCPServerForgetItsTokens(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		first, _ := ticketServer(t, 0, new(atomic.Bool))
		second, _ := ticketServer(t, 0, new(atomic.Bool))
		id := createNamed(s.Client, "McpServer", obj{"name": "Tickets", "url": first, "token": "shared-token"})
		server := editor{s.Client, "McpServer", id, "name description address private hasToken"}

		renamed := server.edit(obj{"name": "Desk", "description": "Support", "url": first})
		assert.Equal(t, `["Desk","Support",true]`, renamed.Get("[name,description,hasToken]").Raw)
		assert.Equal(t, "tokenHeader", server.refusedField(obj{"tokenHeader": "not a header"}))
		assert.Equal(t, "command", server.refusedField(obj{"command": "tickets --stdio"}))

		moved := server.edit(obj{"url": second})
		assert.Contains(t, second, moved.Get("address").Str)
		assert.False(t, moved.Get("hasToken").Bool())

		assert.True(t, server.edit(obj{"personal": true}).Get("private").Bool())
		s.Do(`mutation($id: ID!) { setMcpServerToken(id: $id, token: "own-token") { id } }`, obj{"id": id})
		assert.True(t, server.edit(obj{}).Get("hasToken").Bool())
		assert.False(t, server.edit(obj{"url": first}).Get("hasToken").Bool())
	})
}

func TestAnEditedRunAsUserKeepsToTheLicences(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		device := deviceEnroll(s, "Desk", newFleet(s).pool, 1).id
		s.Do(`mutation { updateDeviceSettings(input: {licenses: 1}) { licenses } }`)
		const selection = "name licensed defaultDeviceId credentials { account }"
		first := editor{s.Client, "RunAsUser", createNamed(s.Client, "RunAsUser", obj{"name": "First"}), selection}
		second := editor{s.Client, "RunAsUser", createNamed(s.Client, "RunAsUser", obj{"name": "Second", "licensed": false}), selection}

		assert.Equal(t, "licensed", second.refusedField(obj{"licensed": true}))
		first.edit(obj{"licensed": false})
		second.edit(obj{"licensed": true, "defaultDeviceId": device, "credentials": []obj{{"deviceId": device, "account": "bot"}}})
		assert.Equal(t, "name", second.refusedField(obj{"name": "First"}))

		renamed := second.edit(obj{"name": "Bot"})
		assert.Equal(t, `["Bot",true,["bot"]]`, renamed.Get("[name,licensed,credentials.#.account]").Raw)
		assert.Equal(t, device, renamed.Get("defaultDeviceId").Str)
		cleared := second.edit(obj{"defaultDeviceId": "", "credentials": []obj{}})
		assert.Equal(t, `[null,[]]`, cleared.Get("[defaultDeviceId,credentials]").Raw)
	})
}

func TestAnEditedSchedulerUserRoutesScripts(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		create := func(name string) editor {
			id := createNamed(s.Client, "SchedulerUser", obj{
				"name":         name,
				"roleId":       createNamed(s.Client, "Group", obj{"name": name}),
				"runAsUserIds": []string{createNamed(s.Client, "RunAsUser", obj{"name": name})},
				"pools":        []obj{{"poolId": createNamed(s.Client, "Pool", obj{"name": name})}},
			})
			return editor{s.Client, "SchedulerUser", id, "name role { name } runAsUsers { name } pools { name role }"}
		}
		day, night := create("Day"), create("Night")
		script := createNamed(s.Client, "Script", obj{"name": "Export", "source": "true"})
		check := func() gjson.Result {
			return s.Do(`query($id: ID!) { it: checkScriptTarget(target: {scriptId: $id}) { schedulerUserName obstacles { message } } }`,
				obj{"id": script}).Get("it")
		}
		assert.Contains(t, check().Get("obstacles.0.message").Str, "to this script or to everyone")

		day.edit(obj{"global": true})
		assert.Equal(t, "Day", check().Get("schedulerUserName").Str)
		assert.Equal(t, "global", night.refusedField(obj{"global": true}))
		night.edit(obj{"processIds": []string{script}})
		assert.Equal(t, "Night", check().Get("schedulerUserName").Str)

		assert.Equal(t, "pools", night.refusedField(obj{"pools": []obj{}}))
		assert.Equal(t, "runAsUserIds", night.refusedField(obj{"runAsUserIds": []string{}}))
		spare := createNamed(s.Client, "Pool", obj{"name": "Spare"})
		edited := night.edit(obj{"name": "Late", "pools": []obj{{"poolId": spare, "role": "OWNER"}}})
		assert.JSONEq(t,
			`{"name":"Late","role":{"name":"Night"},"runAsUsers":[{"name":"Night"}],"pools":[{"name":"Spare","role":"OWNER"}]}`, edited.Raw)
		assert.Equal(t, "Late", check().Get("schedulerUserName").Str)
	})
}

func TestAScriptFolderIsRenamedAndMovedButNotIntoItself(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		outer := editor{s.Client, "ScriptFolder", createNamed(s.Client, "ScriptFolder", obj{"name": "Finance"}), "name parentId"}
		inner := editor{s.Client, "ScriptFolder", createNamed(s.Client, "ScriptFolder", obj{"name": "Tax"}), "name parentId"}

		inner.edit(obj{"parentId": outer.id})
		assert.Equal(t, `["Taxes","`+outer.id+`"]`, inner.edit(obj{"name": "Taxes"}).Get("[name,parentId]").Raw)
		assert.Equal(t, "parentId", outer.refusedField(obj{"parentId": inner.id}))
		assert.Equal(t, "parentId", outer.refusedField(obj{"parentId": outer.id}))
		assert.Contains(t, s.Refused(deletion("ScriptFolder"), obj{"id": outer.id}).Message, "not empty")

		assert.Equal(t, `["Taxes",null]`, inner.edit(obj{"parentId": ""}).Get("[name,parentId]").Raw)
		s.Do(deletion("ScriptFolder"), obj{"id": outer.id})
		assert.Equal(t, `["Taxes"]`, s.Do(`{ scriptFolders { name } }`).Get("scriptFolders.#.name").Raw)
	})
}

func TestRenewingATokenOrDeletingADeviceCutsOffItsRunner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		awaitExit := func(d *deviceRunner) {
			s.Until("the runner has given up", func() bool {
				select {
				case <-d.exited:
					return true
				default:
					return false
				}
			})
		}
		old := f.runner("Desk", 1)
		run := f.begin(f.schedule(f.gate("Export", false)))

		token := s.Do(`mutation($id: ID!) { renewDeviceToken(id: $id) { token } }`, obj{"id": old.id}).Get("renewDeviceToken.token").Str
		assert.NotEqual(t, old.token, token)
		assert.Equal(t, "outcome_unknown", s.AwaitRun(run, "FAILED").Get("reason.code").Str)
		awaitExit(old)

		renewed := (&deviceRunner{id: old.id, token: token}).start(s, s.URL)
		s.Do(deletion("Device"), obj{"id": old.id})
		awaitExit(renewed)
		assert.Empty(t, s.Do(`{ devices { id } }`).Get("devices").Array())
	})
}

func TestAProviderIsTestedAndDeletedWithItsModels(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		server := llmtest.Script(t)
		provider := s.CreateProvider(server, llm.OpenAICompatible)
		test := func(input obj) gjson.Result {
			return s.Do(`mutation($input: TestProviderInput!) { testProvider(input: $input) { error models { name } } }`,
				obj{"input": input}).Get("testProvider")
		}
		assert.JSONEq(t, `{"error":null,"models":[{"name":"test-model"}]}`, test(obj{"id": provider}).Raw)
		assert.Contains(t, test(obj{"id": provider, "baseUrl": server.BaseURL(llm.OpenAICompatible) + "/wrong"}).Get("error").Str, "404")

		model := createNamed(s.Client, "Model", obj{"providerId": provider, "name": llmtest.Model})
		schedule := s.CreateSchedule(obj{"prompt": "Hello", "target": obj{"modelId": model}})
		s.Do(deletion("Provider"), obj{"id": provider})
		assert.Equal(t, `{"providers":[],"models":[]}`, s.Do(`{ providers { id } models { id } }`).Raw)
		refusal := s.Refused(`mutation($id: ID!) { runNow(scheduleId: $id) { id } }`, obj{"id": schedule})
		assert.Contains(t, refusal.Message, "no longer exists")
	})
}

func TestTheUsersOfADeletedUnitMoveUp(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		sales := createNamed(s.Client, "OrgUnit", obj{"name": "Sales"})
		north := createNamed(s.Client, "OrgUnit", obj{"name": "North", "parentId": sales})
		ada := createNamed(s.Client, "User", obj{"name": "Ada", "email": "ada@example.com", "orgUnitId": north})

		assert.Contains(t, s.Refused(deletion("OrgUnit"), obj{"id": sales}).Message, "has units below it")
		s.Do(deletion("OrgUnit"), obj{"id": north})
		assert.Equal(t, "Sales", readQuery(s.Client, "user", ada, "account { orgUnit { name } }").Get("account.orgUnit.name").Str)
	})
}

func TestEndingASessionSignsOutOnlyThatBrowser(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		createNamed(s.Client, "User", obj{"name": "Ada", "email": "ada@example.com", "password": "correct horse"})
		signIn := func() (cookie string) {
			res, _ := s.Anonymous().Request(http.MethodPost, "/auth/sign-in", []byte(`{"email":"ada@example.com","password":"correct horse"}`))
			require.Len(t, res.Cookies(), 1)
			return res.Cookies()[0].Name + "=" + res.Cookies()[0].Value
		}
		ask := func(cookie, query string) gjson.Result {
			body, err := json.Marshal(obj{"query": query})
			require.NoError(t, err)
			_, answer := s.Anonymous().Request(http.MethodPost, "/graphql", body, "Cookie", cookie, "Content-Type", "application/json")
			return gjson.GetBytes(answer, "data")
		}
		laptop, phone := signIn(), signIn()

		other := ask(laptop, `{ sessions { id current } }`).Get("sessions.#(current==false).id").Str
		ask(laptop, `mutation { endSession(id: "`+other+`") }`)
		assert.Equal(t, "Ada", ask(laptop, `{ viewer { name } }`).Get("viewer.name").Str)
		assert.Empty(t, ask(phone, `{ viewer { name } }`).Get("viewer.name").Str)
	})
}

func TestOneNoteTableOrRouteIsDeletedAndTheOthersStay(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		schedule := s.CreateSchedule(obj{"prompt": "Hello", "target": obj{"agentId": s.CreateAgent(s.CreateModel(llmtest.Script(t)))}})
		note := func(text string) string {
			return s.Do(`mutation($id: ID!, $text: String!) { createMemory(scheduleId: $id, text: $text) { id } }`,
				obj{"id": schedule, "text": text}).Get("createMemory.id").Str
		}
		note("Kept")
		s.Do(deletion("Memory"), obj{"id": note("Deleted")})
		assert.Equal(t, `["Kept"]`, readQuery(s.Client, "schedule", schedule, "memories { text }").Get("memories.#.text").Raw)

		database := salesDatabase(s.Client)
		s.Do(importTables, obj{"input": obj{"databaseId": database, "uploadId": uploadFile(s.Client, "stock.csv", "Item,Count\nBolt,7\n")}})
		left := s.Do(`mutation($id: ID!) { it: deleteDatabaseTable(id: $id, table: "sales") { schema { tables { name } } } }`, obj{"id": database})
		assert.Equal(t, `["stock"]`, left.Get("it.schema.tables.#.name").Raw)

		channel := createChannel(s, "Hook", obj{"webhook": obj{"url": apptest.NewReceiver(t, nil).URL}})
		route := func(name string) string {
			return createNamed(s.Client, "AlertRoute", obj{"name": name, "channelId": channel})
		}
		route("Kept")
		s.Do(deletion("AlertRoute"), obj{"id": route("Deleted")})
		assert.Equal(t, `["Kept"]`, s.Do(`{ alertRoutes { name } }`).Get("alertRoutes.#.name").Raw)
	})
}
