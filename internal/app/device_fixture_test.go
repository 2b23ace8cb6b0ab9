//go:build unix

package app_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/cli"
	"belfry/internal/runner"
)

// deviceAsCommand makes the test binary behave as belfry.
const deviceAsCommand = "TEST_AS_BELFRY_RUNNER=1"

func init() {
	if slices.Contains(os.Environ(), deviceAsCommand) {
		os.Exit(cli.Main(os.Args[1:]))
	}
}

// deviceRunner is an enrolled device, and the process of its runner.
type deviceRunner struct {
	id, token string
	cmd       *exec.Cmd
	exited    chan struct{}
}

func deviceEnroll(s *apptest.Server, name, poolID string, capacity int) *deviceRunner {
	s.T.Helper()
	enrolled := s.Do(`mutation($input: EnrollDeviceInput!) { enrollDevice(input: $input) { token device { id } } }`,
		apptest.V{"input": apptest.V{"name": name, "poolId": poolID, "capacity": capacity}}).Get("enrollDevice")
	return &deviceRunner{id: enrolled.Get("device.id").Str, token: enrolled.Get("token").Str}
}

// start runs `belfry runner` against an address until the test ends, and waits for it to connect.
func (d *deviceRunner) start(s *apptest.Server, address string, flags ...string) *deviceRunner {
	s.T.Helper()
	self, err := os.Executable()
	require.NoError(s.T, err)
	// Another account must be able to pass through it.
	work, err := os.MkdirTemp("", "belfry-runner-")
	require.NoError(s.T, err)
	require.NoError(s.T, os.Chmod(work, 0o711))
	cmd, exited := exec.Command(self, append([]string{"runner", "--server", address, "--work-dir", work}, flags...)...), make(chan struct{})
	cmd.Env = append(os.Environ(), deviceAsCommand, runner.TokenVariable+"="+d.token)
	require.NoError(s.T, cmd.Start())
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the outcome is in ProcessState
	}()
	s.T.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		<-exited
		_ = os.RemoveAll(work)
	})
	d.cmd, d.exited = cmd, exited
	d.await(s, "online", "true")
	return d
}

func (d *deviceRunner) await(s *apptest.Server, field, want string) {
	s.T.Helper()
	s.Until("the device's "+field+" is "+want, func() bool { return readQuery(s.Client, "device", d.id, field).Get(field).String() == want })
}

// end signals the runner and waits for its process to end.
func (d *deviceRunner) end(s *apptest.Server, signal syscall.Signal) {
	require.NoError(s.T, d.cmd.Process.Signal(signal))
	<-d.exited
}

// testFleet is a pool, with a script that notes each start and then waits to be let go.
type testFleet struct {
	*apptest.Server
	pool, dir string
}

func newFleet(s *apptest.Server) *testFleet {
	return &testFleet{Server: s, pool: createThing(s.Client, "Pool", apptest.V{"name": "Bots"}), dir: s.T.TempDir()}
}

func (f *testFleet) runner(name string, capacity int) *deviceRunner {
	return deviceEnroll(f.Server, name, f.pool, capacity).start(f.Server, f.URL)
}

const deviceGate = `echo before
sleep 600 &
echo $! > "$DIR/$BELFRY_RUN_ID.child"
echo "$BELFRY_RUN_ID" >> "$DIR/starts"
until [ -e "$DIR/$BELFRY_RUN_ID" ] || [ -e "$DIR/all" ]; do sleep 0.1; done
kill $!
echo after
touch "$DIR/$BELFRY_RUN_ID.ended"`

func (f *testFleet) gate(name string, safeToRepeat bool) string {
	return createThing(f.Client, "Script", apptest.V{
		"name": name, "source": deviceGate, "safeToRepeat": safeToRepeat, "inputs": []apptest.V{{"name": "DIR", "default": f.dir}},
	})
}

// schedule runs a script on the pool, any number of times at once.
func (f *testFleet) schedule(scriptID string, options ...apptest.V) string {
	target := apptest.V{"scriptId": scriptID, "poolId": f.pool}
	for _, more := range options {
		maps.Copy(target, more)
	}
	return f.CreateSchedule(apptest.V{"target": apptest.V{"script": target}, "policy": apptest.V{"overlap": "ALLOW", "retryDelay": 1000}})
}

// starts lists the runs whose script has started, in order.
func (f *testFleet) starts() []string {
	content, _ := os.ReadFile(filepath.Join(f.dir, "starts")) // none before the first
	return strings.Fields(string(content))
}

// begin starts a run, and waits for its script to start.
func (f *testFleet) begin(scheduleID string) string {
	f.T.Helper()
	run := f.RunNow(scheduleID)
	f.Until("the script has started", func() bool { return slices.Contains(f.starts(), run) })
	return run
}

// queue starts a run, and waits for it to be in the queue.
func (f *testFleet) queue(scheduleID string) string {
	f.T.Helper()
	return f.AwaitRun(f.RunNow(scheduleID), "WAITING").Get("id").Str
}

func (f *testFleet) release(run string) {
	require.NoError(f.T, os.WriteFile(filepath.Join(f.dir, run), nil, 0o600))
}

// awaitChildGone waits until the process that a run's script left in the background has ended.
func (f *testFleet) awaitChildGone(run string) {
	f.T.Helper()
	content, err := os.ReadFile(filepath.Join(f.dir, run+".child"))
	require.NoError(f.T, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(content)))
	require.NoError(f.T, err)
	f.Until("the script's child has ended", func() bool {
		// In a container nobody may collect an orphan, which then stays a zombie.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func deviceExecutions(c *apptest.Client, run string) gjson.Result {
	c.T.Helper()
	return readQuery(c, "run", run, `executions {
		id status deviceName runAsUserName routedBy schedulerUserName scriptVersion exitCode lost wait { place obstacle { kind } } log { stderr text }
	}`).Get("executions")
}

// cable is a TCP proxy that can be cut.
type cable struct {
	url string

	mu sync.Mutex
	// to is empty while the line is cut.
	to   string
	open []net.Conn
}

func newCable(t testing.TB, to string) *cable {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &cable{url: "http://" + listener.Addr().String()}
	l.lead(to)
	t.Cleanup(func() {
		_ = listener.Close()
		l.lead("")
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.join(near)
		}
	}()
	return l
}

func (l *cable) join(near net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.to == "" {
		_ = near.Close()
		return
	}
	far, err := net.Dial("tcp", l.to)
	if err != nil {
		_ = near.Close()
		return
	}
	l.open = append(l.open, near, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1])
			_ = ends[0].Close()
		}()
	}
}

// lead drops every connection, and leads new ones to a server's URL, or with "" nowhere.
func (l *cable) lead(to string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.to, l.open = strings.TrimPrefix(to, "http://"), nil
}
