//go:build unix

package runner

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"belfry/internal/runner/wire"
)

const patience = 30 * time.Second

func begin(t *testing.T, job wire.Job) *execution {
	job.ID = rand.Text()
	if job.Interpreter == "" {
		job.Interpreter = wire.Sh
	}
	if job.TimeoutMillis == 0 {
		job.TimeoutMillis = 2 * patience.Milliseconds()
	}
	ctx, stop := context.WithCancelCause(t.Context())
	e := newExecution(&job, stop)
	go e.run(ctx, "", "the-device-token")
	t.Cleanup(func() { <-e.ended })
	return e
}

func finish(t *testing.T, job wire.Job) *execution {
	e := begin(t, job)
	<-e.ended
	return e
}

func (e *execution) text(stderr bool) string {
	var text strings.Builder
	for _, piece := range e.output.since(0) {
		if piece.Stderr == stderr {
			text.WriteString(piece.Text)
		}
	}
	return text.String()
}

func (e *execution) awaitLines(t *testing.T, n int) []string {
	require.Eventually(t, func() bool { return strings.Count(e.text(false), "\n") >= n }, patience, 5*time.Millisecond)
	return strings.Fields(e.text(false))
}

// requireGone takes a zombie for gone: in a container nobody may collect it.
func requireGone(t *testing.T, pids []string) {
	if runtime.GOOS != "linux" {
		t.Skip("processes are looked up in /proc")
	}
	require.NotEmpty(t, pids)
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}, patience, 5*time.Millisecond, "process %s lives on", pid)
	}
}

func TestOutputAndExitCodeAreReported(t *testing.T) {
	t.Parallel()
	e := finish(t, wire.Job{Source: "echo out; echo err >&2; exit 3"})
	require.Equal(t, wire.Done{ID: e.job.ID, Ending: wire.Exited, ExitCode: 3, Detail: "exit status 3"}, e.done)
	require.Equal(t, "out\n", e.text(false))
	require.Equal(t, "err\n", e.text(true))
}

func TestEachInstalledInterpreterRuns(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{
		wire.Sh: `echo "grüße $WHO"`, wire.Bash: `[[ 1 ]] && echo "grüße $WHO"`,
		wire.Python: `import os; print("grüße", os.environ["WHO"])`, wire.PowerShell: `Write-Output "grüße $env:WHO"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := finish(t, wire.Job{Interpreter: name, Source: source, Env: map[string]string{"WHO": "세계"}})
			if slices.Contains(installedInterpreters(), name) {
				require.Equal(t, "grüße 세계\n", e.text(false), e.text(true))
			} else {
				require.Equal(t, wire.NotStarted, e.done.Ending)
				require.Contains(t, e.done.Detail, "is not on the runner's PATH")
			}
		})
	}
}

func TestScriptStartsInAFreshFolderThatIsRemoved(t *testing.T) {
	t.Parallel()
	lines := strings.Fields(finish(t, wire.Job{Source: "pwd; ls -A . output; touch left"}).text(false))
	require.Equal(t, []string{".:", "output", "output:"}, lines[1:])
	require.NoDirExists(t, filepath.Dir(lines[0]))
}

func TestInputsStayTextAndSecretsAreMasked(t *testing.T) {
	t.Setenv(TokenVariable, "the-device-token")
	e := finish(t, wire.Job{
		Source:  `printf '%s|%s|%s|%s|the-device-token' "$IN" "$KEY" "${#KEY}" "$BELFRY_RUNNER_TOKEN"; echo "$KEY" >&2`,
		Env:     map[string]string{"IN": "$(echo no); `echo no`"},
		Secrets: map[string]string{"KEY": "hunter2"},
	})
	require.Equal(t, "$(echo no); `echo no`|***|7||***", e.text(false))
	require.Equal(t, "***\n", e.text(true))
}

func TestStopEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	e := begin(t, wire.Job{Source: `
		trap 'echo cleaned up >&2; exit 1' TERM
		sh -c 'trap "" TERM; echo $$; exec sleep 300' &
		setsid sh -c 'echo $$; exec sleep 300' &
		wait`})
	pids := e.awaitLines(t, 2)
	e.stop(errStopped)
	<-e.ended
	require.Equal(t, wire.Stopped, e.done.Ending)
	require.Equal(t, "cleaned up\n", e.text(true))
	requireGone(t, pids)
}

func TestScriptThatIgnoresTheRequestToStopIsKilled(t *testing.T) {
	t.Parallel()
	e := begin(t, wire.Job{Source: `trap "" TERM; echo $$; sleep 300`})
	pids := e.awaitLines(t, 1)
	e.stop(errStopped)
	<-e.ended
	require.Equal(t, "signal: killed", e.done.Detail)
	requireGone(t, pids)
}

func TestTimeoutStopsTheScript(t *testing.T) {
	t.Parallel()
	require.Equal(t, wire.TimedOut, finish(t, wire.Job{Source: "sleep 300", TimeoutMillis: 50}).done.Ending)
}

func TestTheRunWaitsForBackgroundJobsWithinItsTimeout(t *testing.T) {
	t.Parallel()
	e := finish(t, wire.Job{Source: "nohup sh -c 'sleep 0.3; echo late' &"})
	require.Equal(t, wire.Exited, e.done.Ending)
	require.Equal(t, "late\n", e.text(false))

	e = finish(t, wire.Job{Source: "sleep 300 & echo $!", TimeoutMillis: 2000})
	require.Equal(t, wire.TimedOut, e.done.Ending)
	requireGone(t, strings.Fields(e.text(false)))
}

func TestEndlessOutputIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	e := finish(t, wire.Job{Source: "yes | head -c 20000000"})
	require.Equal(t, 0, e.done.ExitCode)
	require.Len(t, e.text(false), wire.MaxStdout)
	require.True(t, e.done.StdoutCut)
	require.Equal(t, []string{"Standard output was cut at its limit of 4 MiB."}, e.done.Notes)
}

func TestOutputFilesAreCollectedAndTheRestIsNamed(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "outside")
	require.NoError(t, os.WriteFile(outside, []byte("private"), 0o600))
	e := finish(t, wire.Job{Env: map[string]string{"OUTSIDE": outside}, Source: `
		cd "$BELFRY_OUTPUT_DIR"; mkdir sub; printf a,b > sub/report.csv; : > empty
		ln -s "$OUTSIDE" link; mkfifo pipe; dd if=/dev/null of=huge bs=1048576 seek=26`})
	require.Equal(t, []outputFile{{"empty", []byte{}}, {"sub/report.csv", []byte("a,b")}}, e.files)
	require.Len(t, e.done.Notes, 3)
	require.Contains(t, e.done.Notes[0], `"huge" is not attached: output files are limited to 25 MiB`)
	require.Contains(t, e.done.Notes[1], `"link" is not attached`)
	require.Contains(t, e.done.Notes[2], `"pipe" is not attached: it is not a regular file`)

	e = finish(t, wire.Job{Source: `for i in $(seq 51); do : > output/$i; done`})
	require.Len(t, e.files, wire.MaxFiles)
	require.Equal(t, []string{"Only the first 50 output files are attached."}, e.done.Notes)
}

func TestAccountIsSwitchedOrRefused(t *testing.T) {
	t.Setenv("RUNNERS_OWN", "private")
	e := finish(t, wire.Job{Account: "nobody", Source: `echo "$(id -un) $USER [$RUNNERS_OWN]"; echo x > output/mine`})
	if os.Geteuid() != 0 {
		require.Equal(t, wire.NotStarted, e.done.Ending)
		require.Contains(t, e.done.Detail, `may not switch to account "nobody"`)
		return
	}
	require.Equal(t, "nobody nobody []\n", e.text(false), e.done.Detail)
	require.Equal(t, []outputFile{{"mine", []byte("x\n")}}, e.files)
}

func TestUnknownAccountStartsNothing(t *testing.T) {
	t.Parallel()
	e := finish(t, wire.Job{Account: "no-such-account", Source: "echo ran"})
	require.Equal(t, wire.NotStarted, e.done.Ending)
	require.Equal(t, `the device has no account named "no-such-account"`, e.done.Detail)
	require.Empty(t, e.text(false))
}
