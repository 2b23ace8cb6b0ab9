package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"belfry/internal/runner/wire"
)

// The reasons for which the runner stops a script.
var (
	errStopped     = errors.New("stopped by the server")
	errTimedOut    = errors.New("timed out")
	errInterrupted = errors.New("the runner is shutting down")
)

// flushInterval is the longest that output waits to be sent.
const flushInterval = 200 * time.Millisecond

// execution is one start of a script. It keeps what the script made until the server has stored it,
// however many connections that takes.
type execution struct {
	job    *wire.Job
	stop   context.CancelCauseFunc
	output transcript

	// ended is closed once done and files are set and output is complete.
	ended chan struct{}
	done  wire.Done
	files []outputFile
}

func newExecution(job *wire.Job, stop context.CancelCauseFunc) *execution {
	return &execution{job: job, stop: stop, ended: make(chan struct{})}
}

func (e *execution) run(ctx context.Context, workDir, token string) wire.Done {
	defer close(e.ended)
	e.done = wire.Done{ID: e.job.ID, ExitCode: -1}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(e.job.TimeoutMillis)*time.Millisecond, errTimedOut)
	defer cancel()
	if err := e.perform(ctx, workDir, token); err != nil {
		e.done.Ending = wire.NotStarted
		e.done.Detail = err.Error()
	}
	return e.done
}

// perform returns an error only when the script did not start.
func (e *execution) perform(ctx context.Context, workDir, token string) error {
	who, err := lookUpAccount(e.job.Account)
	if err != nil {
		return err
	}
	space, err := newWorkspace(workDir, who)
	if err != nil {
		return err
	}
	defer func() {
		if err := space.remove(); err != nil {
			e.done.Notes = append(e.done.Notes, "The script's folder could not be removed: "+err.Error()+".")
		}
	}()
	cmd, err := space.command(e.job)
	if err != nil {
		return err
	}
	secrets := append(slices.Collect(maps.Values(e.job.Secrets)), token)
	stdout := newStream(&e.output, false, wire.MaxStdout, secrets)
	stderr := newStream(&e.output, true, wire.MaxStderr, secrets)

	stopped, err := supervise(ctx, cmd, who, executionVariable+"="+e.job.ID, stdout, stderr)
	if err != nil {
		return err
	}
	e.done.Ending = wire.Exited
	e.done.Detail = cmd.ProcessState.String()
	e.done.ExitCode = cmd.ProcessState.ExitCode()
	switch {
	case errors.Is(stopped, errTimedOut):
		e.done.Ending = wire.TimedOut
	case errors.Is(stopped, errStopped):
		e.done.Ending = wire.Stopped
	case stopped != nil:
		e.done.Ending = wire.Interrupted
	}
	e.files, e.done.Notes = space.collect()
	e.done.Notes = slices.Concat(stdout.close(), stderr.close(), e.done.Notes)
	if stdout.cut || stderr.cut {
		e.output.addEnd()
	}
	e.done.StdoutCut = stdout.cut
	e.done.StdoutMasked = stdout.masker.Masked()
	return nil
}

// report sends output from the given piece on, as it comes, and then the files and the outcome.
func (e *execution) report(ctx context.Context, conn *wire.Conn, next int) error {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-e.ended:
			ended = true
		case <-ticker.C:
		}
		for _, piece := range e.output.since(next) {
			piece.ID = e.job.ID
			if err := conn.Send(wire.Message{Output: &piece}); err != nil {
				return err
			}
			next++
		}
	}
	for _, file := range e.files {
		// The condition sends an empty file as one empty part.
		for at := 0; at == 0 || at < len(file.data); at += wire.MaxPart {
			part := wire.File{ID: e.job.ID, Name: file.name, Data: file.data[at:min(at+wire.MaxPart, len(file.data))]}
			if err := conn.Send(wire.Message{File: &part}); err != nil {
				return err
			}
		}
	}
	return conn.Send(wire.Message{Done: &e.done})
}
