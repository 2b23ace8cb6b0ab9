package runner

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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

// onlyZombies reports whether every process of a group has ended. In a container, often nobody collects them.
func onlyZombies(group int) bool {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	return !slices.ContainsFunc(stats, func(path string) bool {
		stat, _ := os.ReadFile(path)
		// After the name come the state, the parent and the group.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		return len(fields) > 2 && fields[0] != "Z" && fields[2] == strconv.Itoa(group)
	})
}
