package cli_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"belfry/internal/app/apptest"
	"belfry/internal/cli"
	"belfry/internal/manifest"
)

func TestAnInstallationIsRebuiltFromItsExport(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		file, err := os.ReadFile("testdata/installation.yaml")
		require.NoError(t, err)
		database, receiver := filepath.Join(t.TempDir(), "shop.db"), apptest.NewReceiver(t, nil)
		require.NoError(t, os.WriteFile(database, nil, 0o600))
		sh := shellOf(t, s, "SERVICE="+receiver.URL, "KEY=hush-hush", "SHOP=sqlite://"+database, "STAGE=staging")
		s.User("Bo")
		sh.given(string(file)).exits(6, "apply", "-f", "-", "--fail-on-drift")
		sh.given(string(file)).ok("apply", "-f", "-")
		sh.given(string(file)).ok("apply", "-f", "-", "--fail-on-drift")
		exported := sh.ok("export", "--installation")
		assert.NotContains(t, exported, "hush")
		for _, want := range []string{"providers:", "fallbackModel: small", "slackBot:", "alertRoutes:", "maintenanceWindows:", "databases:", "mcpServers:", "pools:", "groups:", "value: staging", "user: bo@example.com", "afterSchedules:", "condition:"} {
			assert.Contains(t, exported, want)
		}

		empty := apptest.New(t)
		empty.User("Bo")
		secrets := lo.Map(manifest.SecretNames(exported), func(name string, _ int) string {
			return name + "=" + lo.If(strings.Contains(name, "DATABASE"), "sqlite://"+database).ElseIf(strings.HasSuffix(name, "URL"), receiver.URL+"/topic").Else("hush-hush")
		})
		shellOf(t, empty, secrets...).given(exported).ok("apply", "-f", "-")
		assert.Equal(t, exported, shellOf(t, empty).ok("export", "--installation"))

		runID := strings.TrimSpace(sh.ok("schedule", "run", "Ping"))
		s.AwaitRun(runID, "COMPLETED")
		renamed := strings.Replace(strings.Replace(string(file), "[Ping]", "[Pong]", 1), "- name: Ping\n", "- name: Pong\n    formerly: Ping\n", 1)
		assert.Contains(t, sh.given(renamed).ok("apply", "-f", "-"), "0 created, 2 updated, 0 deleted")
		assert.Contains(t, sh.ok("run", "list", "--schedule", "Pong"), runID)
		sh.given(renamed).ok("apply", "-f", "-", "--fail-on-drift")
	})
}

func TestOneMachineRunsItsCrontabWithNoFleet(t *testing.T) {
	s := apptest.New(t)
	bo := s.User("Bo")
	s.Stop()
	sh := shellOf(t, s)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		assert.Zero(t, cli.Run(ctx, &cli.Console{Out: io.Discard, Err: io.Discard, Environ: sh.environ}, []string{"serve", "--runner"}))
	})
	defer serving.Wait()
	defer stop()
	s.Until("the server listens", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		return err == nil && conn.Close() == nil
	})
	s.Until("its device is online", func() bool { return s.Do(`{ devices { online } }`).Get("devices.0.online").Bool() })
	sh.given("@daily echo \"hello$BELFRY_SECRET_KEY\"\n").ok("import", "crontab")
	assert.Equal(t, "hello", strings.TrimSpace(sh.ok("schedule", "run", "--wait", gjson.Get(sh.ok("schedule", "list", "--state", "paused", "--json"), "0.id").Str)))
	assert.Empty(t, bo.Do(`{ pools { id } }`).Get("pools").Array())
}

func TestTheManualsCIJobAppliesAFolderAndFailsOnDrift(t *testing.T) {
	s, folder := apptest.New(t), t.TempDir()
	page, err := os.ReadFile("../../docs/reference/cli.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "sync.yaml"), blocks[0][1], 0o600))
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	job := regexp.MustCompile("```yaml\n([^`]*jobs:[^`]*)```").FindSubmatch(page)
	require.NoError(t, yaml.Unmarshal(job[1], &workflow))
	sh := shellOf(t, s, "SYNC_TOKEN=hush")
	step := func(n, code int) {
		sh.exits(code, strings.Fields(strings.Replace(workflow.Jobs["belfry"].Steps[n].Run, "-f belfry", "-f "+folder, 1))[1:]...)
	}
	step(2, 6)
	step(1, 0)
	step(2, 0)
	id := gjson.Get(sh.ok("schedule", "show", "Nightly sync", "--json"), "id").Str
	s.Do(`mutation($id: ID!) { updateSchedule(id: $id, input: {trigger: {once: "2100-01-01T00:00:00Z"}}) { id } }`, obj{"id": id})
	step(2, 6)
}
