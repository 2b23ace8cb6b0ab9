package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// killDelay is how long a script has to clean up after it is asked to stop.
	killDelay = 3 * time.Second
	// drainLimit ends the reading of a pipe that a process outside the tree keeps open.
	drainLimit = 2 * time.Second
)

// supervise runs cmd until its process group is empty. It returns ctx's cause when that ended
// the script, and an error only when the script did not start. marker is an entry of cmd's
// environment that no other process tree has.
func supervise(ctx context.Context, cmd *exec.Cmd, who *account, marker string, stdout, stderr io.Writer) (stopped, err error) {
	// With pipes of its own making, Wait returns when the script does, not when its last child does.
	var pipes pipeSet
	defer pipes.drain()
	cmd.Stdout, err = pipes.open(stdout)
	if err != nil {
		return nil, err
	}
	cmd.Stderr, err = pipes.open(stderr)
	if err != nil {
		return nil, err
	}
	tree, err := startTree(cmd, who, marker)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	defer tree.close()

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(exited)
	}()
	if awaitTree(ctx, exited, tree) {
		return nil, nil
	}
	tree.interrupt()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), killDelay)
	defer cancel()
	awaitTree(grace, exited, tree)
	tree.kill()
	<-exited
	return context.Cause(ctx), nil
}

// awaitTree reports whether a script, and then all that it started in the background, ended before ctx.
func awaitTree(ctx context.Context, exited <-chan struct{}, tree *tree) bool {
	select {
	case <-exited:
	case <-ctx.Done():
		return false
	}
	for pause := 5 * time.Millisecond; tree.alive(); pause = min(2*pause, 250*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// pipeSet copies what a process tree writes.
type pipeSet struct {
	readers, writers []*os.File
	copies           sync.WaitGroup
}

func (p *pipeSet) open(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("open a pipe: %w", err)
	}
	p.readers = append(p.readers, r)
	p.writers = append(p.writers, w)
	p.copies.Go(func() { _, _ = io.Copy(to, r) })
	return w, nil
}

func (p *pipeSet) drain() {
	closeAll(p.writers)
	limit := time.AfterFunc(drainLimit, func() { closeAll(p.readers) })
	p.copies.Wait()
	limit.Stop()
	closeAll(p.readers)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
