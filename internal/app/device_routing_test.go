//go:build unix

package app_test

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
)

// runAs adds a run-as user with an account on each of the devices; "" is that of the test.
func (f *testFleet) runAs(name, account string, devices ...*deviceRunner) string {
	self, err := user.Current()
	require.NoError(f.T, err)
	credentials := []apptest.V{}
	for _, d := range devices {
		credentials = append(credentials, apptest.V{"deviceId": d.id, "account": cmp.Or(account, self.Username)})
	}
	return createThing(f.Client, "RunAsUser", apptest.V{"name": name, "credentials": credentials})
}

func (f *testFleet) update(what, id string, input apptest.V) {
	f.T.Helper()
	f.Do(`mutation($id: ID!, $input: Update`+what+`Input!) { update`+what+`(id: $id, input: $input) { id } }`, apptest.V{"id": id, "input": input})
}

func TestDevicePlacesRunAsUsers(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		small, large := f.runner("small", 1), f.runner("large", 3)
		homed, free := f.runAs("homed", "", small, large), f.runAs("free", "", small, large)
		f.update("RunAsUser", homed, apptest.V{"defaultDeviceId": small.id})
		gate := f.gate("Gate", false)
		asHomed, asFree := f.schedule(gate, apptest.V{"runAsUserIds": []string{homed}}), f.schedule(gate, apptest.V{"runAsUserIds": []string{free}})
		anywhere, home := f.begin(asFree), f.begin(asHomed)
		assert.Equal(t, `["large","free"]`, deviceExecutions(s.Client, anywhere).Get("0.[deviceName,runAsUserName]").Raw)
		assert.Equal(t, `["small","homed"]`, deviceExecutions(s.Client, home).Get("0.[deviceName,runAsUserName]").Raw)

		next := f.queue(asHomed)
		assert.Equal(t, "RUN_AS_USER_BUSY", deviceExecutions(s.Client, next).Get("0.wait.obstacle.kind").Str)
		f.release("all")
		s.AwaitRun(next, "COMPLETED")

		s.Do(`mutation { updateDeviceSettings(input: {licenses: 2}) { licenses } }`)
		assert.Equal(t, "LIMIT_EXCEEDED", s.Refused(`mutation { createRunAsUser(input: {name: "third"}) { id } }`).Code)
		assert.Equal(t, "INVALID_INPUT", s.Refused(`mutation { updateDeviceSettings(input: {licenses: 1}) { licenses } }`).Code)
	})
}

func TestDeviceSwitchesTheAccount(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	f := newFleet(s)
	d := f.runner("one", 1)
	whoami := createThing(s.Client, "Script", apptest.V{"name": "Who", "source": "id -un"})
	as := func(account string) string {
		return s.RunNow(f.schedule(whoami, apptest.V{"runAsUserIds": []string{f.runAs(account, account, d)}}))
	}
	assert.Contains(t, s.AwaitRun(as("no-such-account"), "FAILED").Get("reason.message").Str, "no account named")
	if os.Geteuid() == 0 {
		assert.Equal(t, "nobody\n", s.AwaitRun(as("nobody"), "COMPLETED").Get("result").Str)
	} else {
		assert.Contains(t, s.AwaitRun(as("nobody"), "FAILED").Get("reason.message").Str, "may not switch")
	}
}

func TestDeviceLooksUpTheSchedulerUser(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f, ada := newFleet(s), s.User("Ada")
		bot := f.runAs("bot", "", f.runner("one", 1))
		role := createThing(s.Client, "Group", apptest.V{"name": "Schedulers"})
		team := createThing(s.Client, "Group", apptest.V{"name": "Finance", "userIds": []string{ada.UserID}})
		script := createThing(ada, "Script", apptest.V{"name": "Hello", "source": "echo hello"})
		shareWith(ada, script, apptest.V{"groupId": role, "access": "READ"})
		add := func(name string, input apptest.V) string {
			maps.Copy(input, apptest.V{"name": name, "roleId": role, "runAsUserIds": []string{bot}, "pools": []apptest.V{{"poolId": f.pool}}})
			return createThing(s.Client, "SchedulerUser", input)
		}
		routing := func(id string) string {
			run := ada.AwaitRun(ada.RunNow(id), "COMPLETED").Get("id").Str
			return deviceExecutions(ada, run).Get("0.[routedBy,schedulerUserName]").Raw
		}

		add("everybody's", apptest.V{"global": true})
		id := ada.CreateSchedule(apptest.V{"target": apptest.V{"script": apptest.V{"scriptId": script}}})
		assert.Equal(t, `["GLOBAL","everybody's"]`, routing(id))
		add("the script's", apptest.V{"processIds": []string{script}})
		assert.Equal(t, `["PROCESS","the script's"]`, routing(id))
		add("the team's", apptest.V{"teamIds": []string{team}})
		assert.Equal(t, `["TEAM","the team's"]`, routing(id))

		named := add("named", apptest.V{})
		edit := apptest.V{"id": id, "input": apptest.V{"target": apptest.V{"script": apptest.V{"scriptId": script, "schedulerUserId": named}}}}
		assert.Contains(t, ada.Refused(editMutation, edit).Message, "not available to the owner")
		shareWith(s.Client, named, grantTo(ada, "READ"))
		ada.Do(editMutation, edit)
		assert.Equal(t, `["SCHEDULER_USER","named"]`, routing(id))
		assert.Equal(t, "[[],[],[]]", ada.Do(`{ devices { id } pools { id } runAsUsers { id } }`).Get("[devices,pools,runAsUsers]").Raw)
	})
}

func TestDeviceSaysWhyAScriptCannotRun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f, ada := newFleet(s), s.User("Ada")
		top := createThing(s.Client, "ScriptFolder", apptest.V{"name": "Finance"})
		folder := createThing(s.Client, "ScriptFolder", apptest.V{"name": "Monthly", "parentId": top})
		script := createThing(s.Client, "Script", apptest.V{"name": "Close", "source": "echo closed", "folderId": folder})
		shareWith(s.Client, top, grantTo(ada, "READ"))
		target := apptest.V{"scriptId": script}
		input := apptest.V{"name": "Close", "trigger": apptest.V{"once": "2100-01-01T00:00:00Z"}, "target": apptest.V{"script": target}}
		first := func() gjson.Result {
			return ada.Do(`query($target: ScriptTargetInput!) { checkScriptTarget(target: $target) { obstacles { kind message blocking } } }`,
				apptest.V{"target": target}).Get("checkScriptTarget.obstacles.0")
		}
		blockedBy := func(kind string) {
			t.Helper()
			obstacle := first()
			require.Equal(t, kind, obstacle.Get("kind").Str)
			refused := ada.Refused(`mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }`, apptest.V{"input": input})
			assert.Contains(t, refused.Message, obstacle.Get("message").Str)
		}
		blockedBy("NO_SCHEDULER_USER")

		bot, role := f.runAs("bot", ""), createThing(s.Client, "Group", apptest.V{"name": "Schedulers"})
		f.update("RunAsUser", bot, apptest.V{"licensed": false})
		through := createThing(s.Client, "SchedulerUser", apptest.V{
			"name": "Nightly", "global": true, "roleId": role, "runAsUserIds": []string{bot}, "pools": []apptest.V{{"poolId": f.pool}},
		})
		toRole := apptest.V{"groupId": role, "access": "READ"}
		shareWith(s.Client, script, toRole)
		blockedBy("NO_PERMISSION")
		shareWith(s.Client, top, grantTo(ada, "READ"), toRole)
		blockedBy("NO_LICENSE")
		f.update("RunAsUser", bot, apptest.V{"licensed": true})
		assert.Equal(t, `["NO_DEVICE",false]`, first().Get("[kind,blocking]").Raw, "a device may yet come")
		d := deviceEnroll(s, "one", f.pool, 1)
		blockedBy("NO_CREDENTIAL")
		f.update("RunAsUser", bot, apptest.V{"credentials": []apptest.V{{"deviceId": d.id, "account": "bot"}}})
		assert.Equal(t, `["ONLINE"]`, readQuery(s.Client, "schedulerUser", through, "checklist { item done }").Get("checklist.#(done==false)#.item").Raw)

		// A right that is taken away during the wait counts.
		id := ada.CreateSchedule(input)
		waiting := ada.AwaitRun(ada.RunNow(id), "WAITING")
		assert.Contains(t, waiting.Get("reason.message").Str, "offline")
		shareWith(s.Client, top, grantTo(ada, "READ"))
		d.start(s, s.URL)
		for _, run := range []string{waiting.Get("id").Str, ""} {
			if run == "" {
				run = ada.RunNow(id)
			}
			reason := ada.AwaitRun(run, "FAILED").Get("reason")
			assert.Equal(t, "runner_unavailable", reason.Get("code").Str)
			assert.Contains(t, reason.Get("message").Str, "Monthly/")
		}
	})
}
