package confine

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

type child struct {
	cmd    *exec.Cmd
	in     *gob.Encoder
	out    *gob.Decoder
	said   firstWords
	retire *time.Timer
}

func ownProgram() (string, error) {
	if runtime.GOOS == "linux" {
		// This path still leads to the running binary after an upgrade has replaced the file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// start gives the child none of the server's settings, since they hold secrets.
func start(task string) (*child, error) {
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(self)}
	c.cmd.Env = []string{asked + "=" + task, "TMPDIR=" + os.TempDir(), "GOMAXPROCS=2"}
	c.cmd.Stderr = &c.said
	in, err := c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.in, c.out = gob.NewEncoder(in), gob.NewDecoder(out)
	return c, c.cmd.Start()
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // it may have died already

func (c *child) end() {
	c.kill()
	_ = c.cmd.Wait()
}

// firstWords keeps the start of what a dying child says, without its stack.
type firstWords struct{ strings.Builder }

func (w *firstWords) Write(p []byte) (int, error) {
	w.Builder.Write(p[:min(len(p), 200-w.Len())])
	return len(p), nil
}

// overhead is the factor by which the limits are widened. The race detector takes that much memory and time for itself.
var overhead = sync.OnceValue(func() int {
	build, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 4
	}
	return 1
})

// capMemory makes allocations fail once this process has grown by limit bytes. Linux enforces it;
// elsewhere only the collector heeds it.
func capMemory(limit int) {
	debug.SetMemoryLimit(int64(limit) / 2)
	var other, dataPages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages); err == nil {
		total := dataPages*uint64(os.Getpagesize()) + uint64(limit*overhead())
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: total, Max: total}) // it fails only if a lower limit is in force
	}
}
