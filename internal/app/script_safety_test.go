//go:build unix

package app_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

func TestAScriptsFilesAreAttachedToMailAndLinkedElsewhere(t *testing.T) {
	t.Parallel()
	f := newFleet(apptest.New(t))
	f.runner("One", 1)
	box, toMail := mailChannel(f.Server)
	slack, toSlack := chatChannel(f.Server, "slack")
	id := f.schedule(createThing(f.Client, "Script", obj{"name": "Export", "source": `printf a,b > "$BELFRY_OUTPUT_DIR/sales.csv"; echo done`}))
	editSchedule(f.Client, id, obj{"notifications": []obj{toMail, toSlack}})
	awaitDeliveries(f.Client, f.RunNow(id))
	assert.Equal(t, "a,b", box.Mails()[0].Parts["sales.csv"])
	assert.Regexp(t, `/reports/run_\w+/\d+/[\w-]+/att_\w+\|sales.csv`, string(slack.Accepted()[0].JSON))
}

func TestAScriptsEditorGetsNoneOfItsSecrets(t *testing.T) {
	t.Parallel()
	f := newFleet(apptest.New(t))
	f.runner("One", 1)
	bo := f.User("Bo")
	script := createThing(f.Client, "Script", obj{"name": "Sync", "source": "echo ok", "secrets": []obj{{"name": "KEY", "value": "very-secret"}}})
	latest, pinned := f.schedule(script), f.schedule(script, obj{"version": 1})
	shareWith(f.Client, script, grantTo(bo, "WRITE"))
	assert.Equal(t, `["Test"]`, update(bo, "Script", script, obj{"source": `echo "$KEY" | base64`}))
	assert.Equal(t, "private_source_refused", f.AwaitRun(f.RunNow(latest), "FAILED").Get("reason.code").Str)
	f.AwaitRun(f.RunNow(pinned), "COMPLETED")
	f.Do(approveSchedule, obj{"id": latest})
	f.AwaitRun(f.RunNow(latest), "COMPLETED")
}

func TestOneTickWaitsForADeviceAndCountsAsOverdue(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		f.runner("One", 1)
		script := f.gate("Long", false)
		f.begin(f.schedule(script))
		id := f.schedule(script)
		editSchedule(s.Client, id, obj{"trigger": eachSecond})
		awaitHistory(s, id, 2, "SKIPPED")
		waiting := s.History(id, "WAITING")
		require.Len(t, waiting, 1)
		execSQL(t, s.DB, "UPDATE runs SET scheduled_at = $2 WHERE id = $1", waiting[0].Get("id").Str, time.Now().Add(-2*time.Minute))
		assert.EqualValues(t, 1, s.Do(`{ health { overdue } }`).Get("health.overdue").Int())
	})
}

func TestADeviceThatSchedulesDependOnIsMissed(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		s.Do(`mutation { updateDeviceSettings(input: {lostAfter: 20000}) { lostAfter } }`)
		needed, spare := f.runner("Needed", 1), deviceEnroll(s, "Spare", createThing(s.Client, "Pool", obj{"name": "Idle"}), 1).start(s, s.URL)
		f.schedule(f.gate("Job", false))
		needed.end(s, syscall.SIGKILL)
		spare.end(s, syscall.SIGKILL)
		s.Until("it is told", func() bool { return len(alertsOf(s.Client, "DEVICE_OFFLINE").Array()) > 0 })
		needed.start(s, s.URL)
		assert.Equal(t, `[["Needed",1,true]]`, alertsOf(s.Client, "DEVICE_OFFLINE").Get("#.[subject,occurrences,recovered]").Raw)
	})
}
