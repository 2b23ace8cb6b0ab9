// Package confine runs work that cannot be bounded from within in a child process of the same binary,
// with a cap on memory and time. Children are kept for a while, so that small work stays cheap.
package confine

import (
	"context"
	"encoding/gob"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// asked names, in a child's environment, the task that it serves.
const asked = "BELFRY_CONFINED"

const idleLimit = 15 * time.Second

// Task is one kind of work. Its input and output travel as gob. Its package calls Serve from init.
type Task[In, Out any] struct {
	Name string
	// Memory is a child's cap in bytes, and AtOnce the most children.
	Memory, AtOnce int
	// Exceeded makes the error for work that passed a limit, which it gets in words.
	Exceeded func(limit i18n.Text) error
	Work     func(ctx context.Context, in In) (Out, error)

	prepare sync.Once
	places  chan struct{}
	mu      sync.Mutex
	idle    []*child
}

// Overtime wraps the error of Exceeded when the limit was that of time.
type Overtime struct{ error }

func (o Overtime) Unwrap() error { return o.error }

type answer[Out any] struct {
	Out     Out
	Refusal *apperr.Error
	Fault   i18n.Text
}

// Serve does not return in a child that was started for this task.
func (t *Task[In, Out]) Serve() {
	if os.Getenv(asked) != t.Name {
		return
	}
	// The parent decides when a child ends, also when both get a signal.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	capMemory(t.Memory)
	requests := make(chan In)
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var in In
			if decoder.Decode(&in) != nil {
				os.Exit(0)
			}
			requests <- in
		}
	}()
	for encoder := gob.NewEncoder(os.Stdout); ; {
		out, err := t.Work(context.Background(), <-requests)
		a := answer[Out]{Out: out, Refusal: apperr.As(err)}
		if err != nil {
			a.Fault = i18n.Of(err)
		}
		if encoder.Encode(a) != nil {
			os.Exit(1)
		}
	}
}

// Run does the work in a child. The time limit counts from when one is free.
func (t *Task[In, Out]) Run(ctx context.Context, limit time.Duration, in In) (out Out, err error) {
	t.prepare.Do(func() { t.places = make(chan struct{}, t.AtOnce) })
	select {
	case t.places <- struct{}{}:
		defer func() { <-t.places }()
	case <-ctx.Done():
		return out, ctx.Err()
	}
	c, err := t.take()
	if err != nil {
		return out, fmt.Errorf("starting a process for %s: %w", t.Name, err)
	}
	limited, cancel := context.WithTimeout(ctx, limit*time.Duration(overhead()))
	defer cancel()
	spare := context.AfterFunc(limited, c.kill)
	var a answer[Out]
	if err = c.in.Encode(in); err == nil {
		err = c.out.Decode(&a)
	}
	if spare() && err == nil {
		t.keep(c)
	} else {
		c.end()
	}
	switch {
	case err == nil && a.Refusal != nil:
		return a.Out, a.Refusal
	case err == nil && a.Fault != "":
		return a.Out, i18n.Errorf("%s", a.Fault)
	case err == nil:
		return a.Out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	case limited.Err() != nil:
		return out, Overtime{t.Exceeded(i18n.Say("time limit of %s", limit))}
	}
	slog.Warn("a confined process died", "task", t.Name, "said", c.said.String())
	return out, t.Exceeded(i18n.Say("memory limit of %d MiB", t.Memory>>20))
}

func (t *Task[In, Out]) take() (*child, error) {
	t.mu.Lock()
	for len(t.idle) > 0 {
		c := t.idle[len(t.idle)-1]
		t.idle = t.idle[:len(t.idle)-1]
		if c.retire.Stop() {
			t.mu.Unlock()
			return c, nil
		}
	}
	t.mu.Unlock()
	return start(t.Name)
}

func (t *Task[In, Out]) keep(c *child) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.retire, t.idle = time.AfterFunc(idleLimit, c.end), append(t.idle, c)
}
