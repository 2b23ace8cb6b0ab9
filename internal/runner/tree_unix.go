//go:build unix

package runner

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// guardScript kills a process group when its standard input closes. The kernel closes that pipe
// however the runner ends, so a runner that is killed takes its scripts with it.
const guardScript = `read -r group || exit; read -r _; kill -s KILL -- "-$group"`

// tree is a script's process group.
type tree struct {
	group  int
	marker string
	guard  *exec.Cmd
}

func startTree(cmd *exec.Cmd, who *account, marker string) (*tree, error) {
	t := &tree{marker: marker, guard: exec.Command("/bin/sh", "-c", guardScript)}
	t.guard.Env = []string{}
	t.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := t.guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := t.guard.Start(); err != nil {
		return nil, err
	}

	// A session of its own is a new process group with no terminal to read from or write to.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if who != nil {
		cmd.SysProcAttr.Credential = &who.ids
	}
	if err := cmd.Start(); err != nil {
		t.dismissGuard()
		if who != nil && errors.Is(err, syscall.EACCES) {
			err = fmt.Errorf("%w: account %q must be able to reach the interpreter and the runner's work folder", err, who.Username)
		}
		return nil, err
	}
	t.group = cmd.Process.Pid
	_, _ = io.WriteString(lifeline, fmt.Sprintln(t.group)) // the script runs all the same
	return t, nil
}

// alive reports whether the group has a process left.
func (t *tree) alive() bool { return syscall.Kill(-t.group, 0) == nil && !onlyZombies(t.group) }

func (t *tree) interrupt() {
	_ = syscall.Kill(-t.group, syscall.SIGTERM)
}

// kill ends the group, and the processes that have left it.
func (t *tree) kill() {
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	killStrays(t.marker)
}

// close ends what the script left running in its group.
func (t *tree) close() {
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	t.dismissGuard()
}

func (t *tree) dismissGuard() {
	_ = t.guard.Process.Kill()
	_ = t.guard.Wait()
}
