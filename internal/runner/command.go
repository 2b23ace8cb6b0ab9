package runner

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"belfry/internal/runner/wire"
)

// commandIdle ends a command that its server has forgotten.
const commandIdle = 15 * time.Minute

// command is a program that is spoken to in lines of JSON-RPC.
type command struct {
	input   *os.File
	stop    context.CancelFunc
	idle    *time.Timer
	answers chan string
	// complaint is the end of its standard error, and can be read once answers is closed.
	complaint tail
}

// tail keeps the last bytes that were written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(0, len(*t)-4000):]
	return len(more), nil
}

func (r *runner) converse(ctx context.Context, line *wire.Line) *wire.Reply {
	text, err := r.exchange(ctx, line)
	if err != nil {
		return &wire.Reply{ID: line.ID, Error: err.Error()}
	}
	return &wire.Reply{ID: line.ID, Text: text}
}

func (r *runner) exchange(ctx context.Context, line *wire.Line) (string, error) {
	if line.Start != nil {
		if err := r.startCommand(line.Session, line.Start); err != nil {
			return "", err
		}
	}
	found, ok := r.commands.Load(line.Session)
	if !ok {
		return "", errors.New("the command has ended")
	}
	c := found.(*command)
	c.idle.Reset(commandIdle)
	if line.Text == "" {
		c.stop()
		return "", nil
	}
	// If the write fails, the command has ended. The select below then reports why.
	_, err := io.WriteString(c.input, line.Text)
	if err == nil && !line.Await {
		return "", nil
	}
	select {
	case answer, open := <-c.answers:
		if !open {
			return "", fmt.Errorf("the command has ended: %s", bytes.TrimSpace(c.complaint))
		}
		return answer, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (r *runner) startCommand(session string, job *wire.Job) error {
	place, err := newWorkspace(r.WorkDir, nil)
	if err != nil {
		return err
	}
	cmd, err := place.command(job)
	if err != nil {
		return errors.Join(err, place.remove())
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return errors.Join(err, place.remove())
	}
	ctx, stop := context.WithCancel(r.scripts)
	c := &command{input: input, stop: stop, idle: time.AfterFunc(commandIdle, stop), answers: make(chan string)}
	output, stdout := io.Pipe()
	cmd.Stdin = stdin
	r.commands.Store(session, c)
	context.AfterFunc(ctx, func() { r.commands.Delete(session) })
	r.running.Go(func() {
		if _, err := supervise(ctx, cmd, nil, executionVariable+"="+job.ID, stdout, &c.complaint); err != nil {
			c.complaint = tail(err.Error())
		}
		_ = stdout.Close()
		closeAll([]*os.File{stdin, input})
		_ = place.remove()
	})
	go c.listen(ctx, output)
	return nil
}

// listen passes on the command's answers. It drops the command's own requests and notifications, and lines that are not JSON.
func (c *command) listen(ctx context.Context, output io.Reader) {
	defer close(c.answers)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, wire.MaxLine)
	for lines.Scan() {
		var message struct{ ID, Method json.RawMessage }
		if json.Unmarshal(lines.Bytes(), &message) == nil && message.ID != nil && message.Method == nil {
			select {
			case c.answers <- lines.Text():
			case <-ctx.Done():
			}
		}
	}
	if lines.Err() != nil {
		c.stop()
		_, _ = io.Copy(io.Discard, output)
		c.complaint = fmt.Appendf(nil, "an answer was over %d MiB", wire.MaxLine>>20)
	}
}
