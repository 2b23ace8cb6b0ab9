package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/cli"
	"belfry/internal/db/dbtest"
	"belfry/internal/llm/llmtest"
)

type obj = apptest.V

// shell runs commands with one environment.
type shell struct {
	t       *testing.T
	environ []string
	in      string
}

func shellOf(t *testing.T, s *apptest.Server, more ...string) shell {
	return shell{t: t, environ: slices.Concat(s.Environ, []string{"BELFRY_URL=" + s.URL, "BELFRY_TOKEN=" + s.Token}, more)}
}

func (s shell) given(in string) shell { s.in = in; return s }

// exits requires an exit code, and returns standard output and standard error.
func (s shell) exits(code int, args ...string) (string, string) {
	s.t.Helper()
	var out, errs strings.Builder
	got := cli.Run(s.t.Context(), &cli.Console{In: strings.NewReader(s.in), Out: &out, Err: &errs, Environ: append(s.environ, "BELFRY_LOG_LEVEL=error")}, args)
	require.Equal(s.t, code, got, "%v\n%s%s", args, out.String(), errs.String())
	return out.String(), errs.String()
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	out, _ := s.exits(0, args...)
	return out
}

func TestOfflineCommands(t *testing.T) {
	sh := shell{t: t}
	assert.Equal(t, "Weekdays at 09:00, Berlin time\nMon 2027-03-29 09:00:00 CEST\n", sh.ok("next", "0 9 * * 1-5", "--tz", "Europe/Berlin", "-n", "1", "--after", "2027-03-27T00:00:00Z"))
	_, complaint := sh.exits(2, "next", "0 25 * * *")
	assert.Contains(t, complaint, "hour")
	assert.True(t, gjson.Get(sh.ok("schema"), "properties.schedules").Exists())
	assert.NotEmpty(t, gjson.Get(sh.ok("version", "--json"), "version").Str)
	sh.exits(2, "schedule", "lsit")
	noScheme := strings.TrimPrefix(apptest.NewReceiver(t, nil).URL, "http://")
	_, complaint = shell{t: t, environ: []string{"BELFRY_URL=" + noScheme}}.exits(2, "schedule", "list")
	assert.Contains(t, complaint, "BELFRY_URL")
	sh.exits(2, "run", "list", "--limit", "18446744073709551615")
}

func TestSchedulesAndRunsWithTheirExitCodes(t *testing.T) {
	s := apptest.New(t)
	sh := shellOf(t, s)
	modelID := s.CreateModel(llmtest.Script(t, llmtest.Say("All \x1b[31mgood."), llmtest.Refuse(404, "no such model")))
	s.CreateSchedule(obj{"name": "Briefing", "prompt": "Brief", "target": obj{"modelId": modelID}})
	assert.Equal(t, "All [31mgood.\n", sh.ok("schedule", "run", "briefing", "--wait"))
	_, complaint := sh.exits(6, "run", "logs", "--follow", strings.TrimSpace(sh.ok("schedule", "run", "Briefing")))
	assert.Contains(t, complaint, "no such model")
	completed := gjson.Get(sh.ok("run", "list", "--status", "completed", "--schedule", "Briefing", "--json"), "#.id").Array()
	require.Len(t, completed, 1)
	assert.Contains(t, sh.ok("run", "show", completed[0].Str), "10 tokens in")
	assert.Contains(t, sh.ok("schedule", "pause", "Briefing"), "paused")
	assert.Len(t, strings.Split(sh.ok("schedule", "list", "--state", "paused"), "\n"), 3)
	sh.ok("schedule", "run", "Briefing")
	sh.ok("schedule", "resume", "Briefing")
	sh.ok("doctor")
	sh.exits(5, "schedule", "show", "Nothing")
	shellOf(t, s, "BELFRY_TOKEN=wrong").exits(4, "schedule", "list")
	s.Do(`mutation($id: ID!) { deleteModel(id: $id) }`, obj{"id": modelID})
	report, _ := sh.exits(6, "doctor")
	assert.Contains(t, report, "no longer exists")
	s.Stop()
	sh.exits(3, "doctor")
}

func TestTheDemoRunsAndItsExportRebuildsIt(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		sh := shellOf(t, s)
		sh.ok("demo")
		assert.Contains(t, sh.ok("schedule", "run", "--wait", "Demo: weekly dashboard"), "Revenue")
		assert.Contains(t, sh.ok("schedule", "run", "--wait", "Demo: sales check"), "Best sellers")
		assert.Contains(t, sh.ok("schedule", "run", "--wait", "Demo: a report for each region"), "One report for each of 4 rows")
		s.CreateModel(llmtest.Script(t, llmtest.Call("query_database", `{"database":"Demo sales","sql":"SELECT count(*) FROM sales"}`), llmtest.Say("Up.")))
		assert.Contains(t, sh.ok("demo"), "Created the agent")
		assert.Equal(t, "Up.\n", sh.ok("schedule", "run", "--wait", "Demo: yesterday's sales"))

		exported := sh.ok("export")
		assert.NotRegexp(t, `sch_|dbs_|mdl_`, exported)
		assert.Equal(t, "0 created, 0 updated, 0 deleted, 8 unchanged\n", sh.given(exported).ok("apply", "-f", "-"))
		assert.Contains(t, sh.given(strings.Replace(exported, "30 8 * * *", "45 8 * * *", 1)).ok("apply", "-f", "-", "--dry-run"), "45 8 * * *")
		assert.Equal(t, exported, sh.ok("export"))
		assert.Contains(t, sh.given("schedules: []").ok("apply", "-f", "-", "--prune"), "8 deleted")
		sh.given("\ufeff"+strings.ReplaceAll(exported, "\n", "\r\n")).ok("apply", "-f", "-")
		assert.Equal(t, exported, sh.ok("export"))
	})
}

func TestApplyIsAllOrNothingAndKeepsSecretsOutOfFiles(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		sh, receiver := shellOf(t, s, "KEY=hush"), apptest.NewReceiver(t, nil)
		one := func(name, cron string) string {
			return "  - name: " + name + "\n    trigger: {cron: {expression: '" + cron + "'}}\n" +
				"    target: {handler: {name: http, config: {url: '" + receiver.URL + "', headers: {X-Key: {env: KEY}}}}}\n"
		}
		file := filepath.Join(t.TempDir(), "belfry.yaml")
		require.NoError(t, os.WriteFile(file, []byte("schedules:\n"+one("Good", "0 9 1 1 *")+one("Bad", "0 25 * * *")), 0o600))
		_, complaint := sh.exits(2, "apply", "-f", file)
		assert.Contains(t, complaint, file+":6")
		sh.exits(5, "schedule", "show", "Good")

		sh.given("schedules:\n"+one("Good", "0 9 1 1 *")).ok("apply", "-f", "-")
		exported := sh.ok("export")
		assert.NotContains(t, exported, "hush")
		assert.Contains(t, shellOf(t, s).given(exported).ok("apply", "-f", "-"), "1 unchanged")
		sh.ok("schedule", "run", "--wait", "Good")
		assert.Equal(t, "hush", receiver.Calls()[0].Header.Get("X-Key"))
	})
}

func TestImportsStartPausedAndListWhatIsLeft(t *testing.T) {
	s := apptest.New(t)
	sh := shellOf(t, s)
	_, notes := sh.given("CRON_TZ=Europe/Berlin\n# Nightly dump\n@daily pg_dump app\n@reboot warm-cache\n").exits(6, "import", "crontab")
	assert.Contains(t, notes, "@reboot")
	const workflow = `{"name":"2 hours","nodes":[{"name":"When","type":"n8n-nodes-base.scheduleTrigger","parameters":{"rule":{"interval":[{"field":"hours","hoursInterval":2}]}}}]}`
	sh.given(workflow).ok("import", "n8n", "--tz", "UTC", "--url", apptest.NewReceiver(t, nil).URL)
	assert.Equal(t, `["UTC","Europe/Berlin"]`, gjson.Get(sh.ok("schedule", "list", "--state", "paused", "--json"), "#.timeZone|@ugly").Raw)
}

func TestAnInstallationSurvivesBackupRotationAndTheMoveToPostgres(t *testing.T) {
	s, receiver := apptest.New(t), apptest.NewReceiver(t, nil)
	id := s.CreateSchedule(obj{"target": obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "headers": obj{"X-Key": "hush"}}}}})
	s.AwaitRun(s.RunNow(id), "COMPLETED")
	file := filepath.Join(t.TempDir(), "backup.db")
	shellOf(t, s).ok("backup", file)
	s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": id})
	shellOf(t, s).exits(1, "restore", "--replace", file)
	s.Stop()
	shellOf(t, s).ok("restore", "--replace", file)

	const key = "another key, also of 32 characters or more"
	shellOf(t, s, "BELFRY_NEW_SECRET_KEY="+key).ok("rotate-key")
	_, complaint := shellOf(t, s).exits(1, "serve")
	assert.Contains(t, complaint, "BELFRY_SECRET_KEY")

	at := dbtest.EmptyPostgres(t)
	shellOf(t, s, "BELFRY_SECRET_KEY="+key).ok("migrate-to-postgres", "--to", at.URL)
	moved := apptest.Start(t, at, "BELFRY_SECRET_KEY="+key)
	moved.AwaitRun(moved.RunNow(id), "COMPLETED")
	assert.Len(t, moved.History(id), 2)
	assert.Equal(t, "hush", receiver.Calls()[1].Header.Get("X-Key"))
}

func TestAMistakenFolderIsNotTakenForAnEmptyInstallation(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "typo")
	sh := shell{t: t, environ: []string{"BELFRY_DATA_DIR=" + dir, "BELFRY_NEW_SECRET_KEY=" + apptest.SecretKey}}
	for _, args := range [][]string{
		{"backup", dir + ".db"},
		{"rotate-key"},
		{"demo"},
		{"migrate-to-postgres", "--to", "postgres:///unused"},
		{"token", "create", "--email", "a@example.com", "--name", "a"},
		{"user", "reset", "--email", "a@example.com"},
	} {
		_, complaint := sh.exits(2, args...)
		assert.Contains(t, complaint, "no installation in "+dir)
		assert.NoDirExists(t, dir)
	}
}

func TestABackupReplacesOnlyABackup(t *testing.T) {
	s := apptest.New(t)
	sh, dir := shellOf(t, s), t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o600))
	for path, want := range map[string]string{s.DB.Path(): "the database itself", notes: "not a backup", dir: "not a backup"} {
		_, complaint := sh.exits(2, "backup", path)
		assert.Contains(t, complaint, want)
	}
	for range 2 {
		sh.ok("backup", filepath.Join(dir, "backup.db"))
	}
}

func TestApplyReadsAllFilesAsOneAndLeavesAloneWhatTheyDoNotSay(t *testing.T) {
	s := apptest.New(t)
	sh, dir := shellOf(t, s), t.TempDir()
	agent := obj{"agentId": s.CreateAgent(s.CreateModel(llmtest.Script(t)))}
	s.CreateSchedule(obj{"name": "Stored", "target": agent, "autonomy": "FULL", "paused": true, "trigger": obj{"event": obj{"name": "go"}}})
	write := func(name, schedule string) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte("schedules: [{name: "+schedule+", target: {agent: Analyst}, trigger: {event: {name: go}}}]"), 0o600))
		return path
	}
	a, b := write("a,1.yaml", "Stored"), write("b.YML", "New")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "agent.yaml"), []byte("agents: [{name: Analyst, model: "+llmtest.Model+"}]"), 0o600))
	assert.Contains(t, sh.ok("apply", "-f", a, "-f", b), "1 created, 0 updated, 0 deleted, 1 unchanged")
	assert.Contains(t, sh.ok("apply", "-f", dir, "--prune"), "0 created, 0 updated, 0 deleted, 3 unchanged")
	assert.Equal(t, `[["New","ACTIVE","ASK","QUEUE"],["Stored","PAUSED","FULL","QUEUE"]]`,
		s.Do(`{ schedules(filter: {sources: [USER]}) { nodes { name state autonomy policy { overlap } } } }`).Get("schedules.nodes.#.[name,state,autonomy,policy.overlap]").Raw)
	assert.Contains(t, sh.ok("export"), "autonomy: full")

	_, complaint := sh.exits(2, "apply", "-f", a, "-f", write("c.yaml", "Stored"))
	assert.Regexp(t, `c.yaml:1: .* line 1 of .*a,1.yaml`, complaint)
	_, complaint = sh.exits(2, "next", "* * * * *", "--tz", "UTC", "--tz", "Asia/Seoul")
	assert.Contains(t, complaint, "--tz is given twice")
}

func TestARestoreDoesNotRunTheTicksSinceTheBackup(t *testing.T) {
	s, receiver := apptest.New(t), apptest.NewReceiver(t, nil)
	id := s.CreateSchedule(obj{"trigger": obj{"interval": obj{"every": 1000}}, "target": receiver.Target(), "policy": obj{"catchUp": "ALL"}})
	file := filepath.Join(t.TempDir(), "backup.db")
	shellOf(t, s).ok("backup", file)
	s.Until("ticks have run since", func() bool { return len(s.History(id, "COMPLETED")) > 2 })
	s.Stop()
	before, old := receiver.Calls(), s.Client
	assert.Contains(t, shellOf(t, s).ok("restore", "--replace", "--revoke-tokens", file), "recorded as missed")
	s = s.Restart()
	assert.Equal(t, "UNAUTHENTICATED", old.Refused(`{ viewer { id } }`).Code)
	s.Until("new ticks run", func() bool { return len(receiver.Calls()) > len(before) })
	last := before[len(before)-1].Header
	assert.Greater(t, receiver.Calls()[len(before)].Header.Get("Belfry-Scheduled-At"), last.Get("Belfry-Scheduled-At"))
	assert.Equal(t, "restored", s.History(id, "MISSED")[0].Get("reason.code").Str)

	s.Do(`mutation($id: ID!, $at: Time!) { backfill(scheduleId: $id, from: $at, to: $at, confirmCount: 1) }`, obj{"id": id, "at": last.Get("Belfry-Scheduled-At")})
	s.Until("the tick comes again under its key", func() bool {
		return slices.ContainsFunc(receiver.Calls()[len(before):], func(c apptest.Call) bool { return c.Header.Get("Idempotency-Key") == last.Get("Idempotency-Key") })
	})
}

func TestManyRunsAreRestartedAndCancelledAtOnce(t *testing.T) {
	s := apptest.New(t)
	sh := shellOf(t, s)
	receiver := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, r *http.Request) {
		if n > 3 {
			<-r.Context().Done()
		}
		http.Error(w, "Out of paper", http.StatusInternalServerError)
	})
	for range 3 {
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": receiver.Target(), "policy": obj{"maxRetries": 0}})), "FAILED")
	}
	assert.Equal(t, int64(3), gjson.Get(sh.ok("run", "list", "--search", "PAPER", "--json"), "#").Int())
	sh.exits(2, "run", "restart")
	restarted := strings.Fields(sh.ok("run", "restart", "--reason", "http_error", "--since", "1h"))
	require.Len(t, restarted, 3)
	out, notes := sh.exits(0, "run", "restart", "--reason", "http_error")
	assert.Empty(t, out)
	assert.Contains(t, notes, "No run matches")
	assert.ElementsMatch(t, restarted, strings.Fields(sh.ok("run", "cancel", "--since", "1h")))
	assert.Len(t, gjson.Get(sh.ok("run", "list", "--status", "cancelled", "--json"), "#.id").Array(), 3)
}
