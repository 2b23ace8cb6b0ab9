//go:build unix

package app_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db/dbtest"
	"belfry/internal/target"
)

func TestDeviceRunsAScript(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		d := f.runner("one", 1)
		script := createThing(s.Client, "Script", apptest.V{
			"name": "Report", "inputs": []apptest.V{{"name": "WHO"}}, "secrets": []apptest.V{{"name": "KEY", "value": "open-sesame"}},
			"source": `printf '%s|%s|%s' "$WHO" "$KEY" "${BELFRY_RUNNER_TOKEN:-no token}"; echo "using $KEY" >&2; echo a,b > "$BELFRY_OUTPUT_DIR/rows.csv"`,
		})
		inputs := apptest.V{"inputs": []apptest.V{{"name": "WHO", "value": `{{schedule_name}} "$(echo x)"`}}}
		latest, pinned := f.schedule(script, inputs), f.schedule(script, inputs, apptest.V{"version": 1})
		run := s.RunNow(latest)
		assert.Regexp(t, `^Test "\$\(echo x\)"\|[^a-z]+\|no token$`, s.AwaitRun(run, "COMPLETED").Get("result").Str)
		assert.Contains(t, deviceExecutions(s.Client, run).Get("0.log.#(stderr==true)#.text").Raw, "using ")
		assert.NotContains(t, deviceExecutions(s.Client, run).Raw+readQuery(s.Client, "script", script, "secretNames").Raw, "open-sesame")
		if !s.DB.Postgres() {
			assert.NotContains(t, everyStoredRow(s), "open-sesame")
			assert.NotContains(t, everyStoredRow(s), d.token)
		}
		_, file := s.Request(http.MethodGet, "/files/"+readQuery(s.Client, "run", run, "attachments { id }").Get("attachments.0.id").Str, nil)
		assert.Equal(t, "a,b\n", string(file))

		s.Do(`mutation($id: ID!) { updateScript(id: $id, input: {source: "echo copying with $KEY; echo 'disk is full' >&2; exit 3"}) { id } }`, apptest.V{"id": script})
		failed := s.AwaitRun(s.RunNow(latest), "FAILED")
		assert.Equal(t, `["script_failed",1]`, failed.Get("[reason.code,attempts]").Raw)
		assert.Contains(t, failed.Get("reason.message").Str, "disk is full")
		lines := lastLinesOf(s, failed.Get("id").Str)
		assert.Regexp(t, `(?m)^copying with [^a-z]+$`, lines)
		assert.Contains(t, lines, "disk is full")
		assert.Equal(t, `[[2,3]]`, deviceExecutions(s.Client, failed.Get("id").Str).Get("#.[scriptVersion,exitCode]").Raw)
		s.AwaitRun(s.RunNow(pinned), "COMPLETED")

		long := f.schedule(createThing(s.Client, "Script", apptest.V{"name": "Long", "source": "yes 0123456789 | head -c 4400000"}))
		cut := s.AwaitRun(s.RunNow(long), "COMPLETED")
		assert.Equal(t, "output_cut", cut.Get("reason.code").Str)
		assert.True(t, strings.HasSuffix(cut.Get("result").Str, "limit of 4 MiB.]\n"))
	})
}

func TestDeviceStreamsCancelsAndTimesOut(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		d := f.runner("one", 1)
		id := f.schedule(f.gate("Gate", false))
		run := f.begin(id)
		live := s.Subscribe(`subscription($id: ID!) { executionLog(id: $id) { text } }`, apptest.V{"id": deviceExecutions(s.Client, run).Get("0.id").Str})
		live.Await("executionLog.0.text", "before\n")
		s.AwaitRun(run, "RUNNING")
		s.Do(`mutation($id: ID!) { cancelRun(id: $id) { id } }`, apptest.V{"id": run})
		s.AwaitRun(run, "CANCELLED")
		f.awaitChildGone(run)
		d.await(s, "state", "IDLE")

		s.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"policy": apptest.V{"timeout": 2000, "maxRetries": 0}}})
		assert.Equal(t, "timeout", s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.code").Str)

		s.Do(editMutation, apptest.V{"id": id, "input": apptest.V{"policy": apptest.V{"timeout": 600_000}}})
		run = f.begin(id)
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, apptest.V{"id": id})
		f.awaitChildGone(run)
		d.await(s, "state", "IDLE")
	})
}

func TestDeviceThreeScriptsOnTwoSlots(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		f.runner("one", 1)
		f.runner("two", 1)
		id := f.schedule(f.gate("Gate", false))
		first, second, third := f.begin(id), f.begin(id), f.queue(id)
		assert.Contains(t, s.Run(third).Get("reason.message").Str, "Number 1 in the queue")
		assert.JSONEq(t, `{"place":1,"obstacle":{"kind":"DEVICES_BUSY"}}`, deviceExecutions(s.Client, third).Get("0.wait").Raw)
		assert.Equal(t, "[2,1]", s.Do(`{ scriptQueue { running { id } waitingCount } }`).Get("scriptQueue.[running.#,waitingCount]").Raw)

		f.release(second)
		f.release(third)
		s.AwaitRun(third, "COMPLETED")
		on := func(run string) string { return deviceExecutions(s.Client, run).Get("0.deviceName").Str }
		assert.Equal(t, on(second), on(third))
		assert.NotEqual(t, on(first), on(second))
		assert.Equal(t, []string{first, second, third}, f.starts())
	})
}

func TestDeviceQueueKeepsItsOrderOverARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		d := f.runner("one", 1)
		gate := f.gate("Gate", false)
		plain, urgent := f.schedule(gate), f.schedule(gate, apptest.V{"priority": 10})
		running, older, newer, first := f.begin(plain), f.queue(plain), f.queue(plain), f.queue(urgent)

		f.Server = s.Restart()
		d.await(f.Server, "state", "BUSY")
		f.release("all")
		for _, run := range []string{running, first, older, newer} {
			assert.Equal(t, "before\nafter\n", f.AwaitRun(run, "COMPLETED").Get("result").Str)
		}
		assert.Equal(t, []string{running, first, older, newer}, f.starts())
	})
}

func TestDeviceDrainAndTheWaitThatEnds(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		d := f.runner("one", 2)
		gate := f.gate("Gate", false)
		running := f.begin(f.schedule(gate))
		const drain = `mutation($id: ID!, $on: Boolean) { updateDevice(id: $id, input: {drained: $on}) { state } }`
		assert.Equal(t, "DRAINING", s.Do(drain, apptest.V{"id": d.id, "on": true}).Get("updateDevice.state").Str)
		patient := f.queue(f.schedule(gate))
		failed := s.AwaitRun(s.RunNow(f.schedule(gate, apptest.V{"queueTimeout": 1000})), "FAILED")
		assert.Equal(t, "runner_unavailable", failed.Get("reason.code").Str)
		assert.Contains(t, failed.Get("reason.message").Str, "drained")

		f.release("all")
		s.AwaitRun(running, "COMPLETED")
		d.await(s, "state", "DRAINED")
		s.Do(drain, apptest.V{"id": d.id, "on": false})
		s.AwaitRun(patient, "COMPLETED")
		assert.Len(t, f.starts(), 2)
	})
}

func TestDeviceCutOffFinishesAndReportsLater(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f, line := newFleet(s), newCable(t, s.URL)
		d := deviceEnroll(s, "far", f.pool, 1).start(s, line.url)
		run := f.begin(f.schedule(f.gate("Gate", true)))
		f.runner("spare", 1)

		line.lead("")
		d.await(s, "state", "OFFLINE")
		f.release(run)
		s.Until("the script has ended", func() bool {
			_, err := os.Stat(filepath.Join(f.dir, run+".ended"))
			return err == nil
		})
		assert.Equal(t, "RUNNING", s.Run(run).Get("status").Str)
		line.lead(s.URL)
		assert.Equal(t, "before\nafter\n", s.AwaitRun(run, "COMPLETED").Get("result").Str)
		assert.Equal(t, []string{run}, f.starts())
	})
}

func TestDeviceDies(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.Do(`mutation { updateDeviceSettings(input: {lostAfter: 20000}) { lostAfter } }`)
		f, line := newFleet(s), newCable(t, s.URL)
		unsafe, safe := f.schedule(f.gate("Pay", false)), f.schedule(f.gate("Count", true))
		deviceEnroll(s, "far", f.pool, 1).start(s, line.url)
		unheard := f.begin(unsafe)
		doomed := f.runner("doomed", 2)
		once, again := f.begin(unsafe), f.begin(safe)
		f.runner("spare", 3)

		line.lead("")
		doomed.end(s, syscall.SIGKILL)
		f.awaitChildGone(once)
		f.awaitChildGone(again)
		f.release("all")
		assert.Equal(t, "outcome_unknown", s.AwaitRun(once, "FAILED").Get("reason.code").Str)
		assert.EqualValues(t, 2, s.AwaitRun(again, "COMPLETED").Get("attempts").Int())
		assert.Equal(t, `["doomed","spare"]`, deviceExecutions(s.Client, again).Get("#.deviceName").Raw)

		// One that was only out of reach tells what happened, though its run has failed.
		assert.Equal(t, "outcome_unknown", s.AwaitRun(unheard, "FAILED").Get("reason.code").Str)
		line.lead(s.URL)
		s.Until("the outcome is known", func() bool {
			return deviceExecutions(s.Client, unheard).Get("0.[status,lost,exitCode]").Raw == `["COMPLETED",true,0]`
		})
		assert.Equal(t, []string{unheard, once, again, again}, f.starts())
	})
}

func TestDeviceRunnerEnds(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	f := newFleet(s)
	d := f.runner("one", 1)
	id := f.schedule(f.gate("Gate", false))

	run := f.begin(id)
	d.end(s, syscall.SIGKILL)
	d.await(s, "online", "false")
	d.start(s, s.URL, "--grace", "0s")
	assert.Contains(t, s.AwaitRun(run, "FAILED").Get("reason.message").Str, "restarted")

	run = f.begin(id)
	d.end(s, syscall.SIGTERM)
	assert.Equal(t, "script_interrupted", s.AwaitRun(run, "FAILED").Get("reason.code").Str)
	assert.Zero(t, d.cmd.ProcessState.ExitCode())
	d.await(s, "online", "false")

	d.start(s, s.URL, "--grace", "10m")
	run = f.begin(id)
	require.NoError(t, d.cmd.Process.Signal(syscall.SIGTERM))
	d.await(s, "state", "DRAINING")
	f.release(run)
	s.AwaitRun(run, "COMPLETED")
	d.await(s, "online", "false")

	d.start(s, s.URL)
	run = f.begin(id)
	s.Do(`mutation($id: ID!) { revokeDeviceToken(id: $id) { id } }`, apptest.V{"id": d.id})
	<-d.exited
	assert.NotZero(t, d.cmd.ProcessState.ExitCode())
	f.awaitChildGone(run)
	assert.Contains(t, s.AwaitRun(run, "FAILED").Get("reason.message").Str, "revoked")
	assert.Len(t, f.starts(), 4)
}

func TestDeviceStartsOnceWithTwoServers(t *testing.T) {
	t.Parallel()
	at := dbtest.Postgres(t)
	servers := []*apptest.Server{apptest.Start(t, at), apptest.Start(t, at)}
	f := newFleet(servers[1])
	var lines []*cable
	for i := range 4 {
		lines = append(lines, newCable(t, servers[i%2].URL))
		deviceEnroll(f.Server, fmt.Sprint("device ", i), f.pool, 2).start(f.Server, lines[i].url)
	}
	id := f.schedule(f.gate("Gate", false))
	var runs []string
	for i := range 60 {
		runs = append(runs, servers[i%2].RunNow(id))
	}
	f.Until("every slot is taken", func() bool { return len(f.starts()) >= 8 })
	assert.Len(t, f.starts(), 8)

	// The runners are thrown from server to server while the queue empties, and then one server stops.
	f.release("all")
	moves := 0
	f.Until("half have started", func() bool {
		moves++
		lines[moves%4].lead(servers[moves/4%2].URL)
		return len(f.starts()) >= 30
	})
	servers[0].Stop()
	for _, line := range lines {
		line.lead(f.URL)
	}
	for _, run := range runs {
		assert.Equal(t, "before\nafter\n", f.AwaitRun(run, "COMPLETED").Get("result").Str)
	}
	assert.ElementsMatch(t, runs, f.starts())
}

func TestDeviceScriptAsAFlowsStep(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		f := newFleet(s)
		d := deviceEnroll(s, "one", f.pool, 1)
		double := createThing(s.Client, "Script", apptest.V{"name": "Double", "source": `printf %s "$N$N"`, "inputs": []apptest.V{{"name": "N"}}})
		step := func(value string) apptest.V {
			return apptest.V{"script": apptest.V{"scriptId": double, "poolId": f.pool, "inputs": []apptest.V{{"name": "N", "value": value}}}}
		}
		flow := createThing(s.Client, "Flow", apptest.V{"name": "Twice", "steps": []apptest.V{
			{"key": "first", "action": step("ab")}, {"key": "second", "after": []string{"first"}, "action": step("{{steps.first}}")},
		}})
		run := f.queue(s.CreateSchedule(apptest.V{"target": apptest.V{"flowId": flow}}))
		d.start(s, s.URL)
		assert.Equal(t, "abababab", s.AwaitRun(run, "COMPLETED").Get("result").Str)
		assert.Equal(t, `["COMPLETED","COMPLETED"]`, deviceExecutions(s.Client, run).Get("#.status").Raw)
	})
}

func lastLinesOf(s *apptest.Server, runID string) string {
	return target.MetaOf(s.DB.Read.Run.GetX(s.System(), runID)).LastLines
}
