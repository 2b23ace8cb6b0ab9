package runner

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// hideEnvironment keeps scripts that run under the runner's own account from reading its token in /proc.
func hideEnvironment() error {
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// killStrays ends the processes that inherited marker in their environment: those of a script
// that left its process group, as a daemon does.
func killStrays(marker string) {
	entry := []byte(marker + "\x00")
	processes, _ := os.ReadDir("/proc")
	for _, p := range processes {
		pid, err := strconv.Atoi(p.Name())
		if err != nil {
			continue
		}
		if environment, _ := os.ReadFile("/proc/" + p.Name() + "/environ"); bytes.Contains(environment, entry) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}
