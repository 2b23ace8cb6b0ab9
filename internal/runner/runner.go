// Package runner is the program on a device: it dials a server, runs the scripts that it is given,
// and reports on them. It needs no database and no cgo.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"belfry/internal/runner/wire"
)

// TokenVariable is the environment variable that holds the device's token.
const TokenVariable = "BELFRY_RUNNER_TOKEN"

const (
	firstBackoff = 250 * time.Millisecond
	// lastBackoff stays well under the shortest wait after which a server gives a device up.
	lastBackoff = 5 * time.Second
	// reportWait is how long a runner that is shutting down tries to report the scripts it stopped.
	reportWait = killDelay + 5*time.Second
)

// ErrTokenRefused means that the server does not know the token, or has revoked it.
var ErrTokenRefused = errors.New("the server refused the token: it is wrong or revoked; issue a new one for this device")

// Config is what a runner is started with.
type Config struct {
	// Server is the http or https address of Belfry.
	Server string
	Token  string
	// Capacity replaces the device's enrolled capacity, unless it is 0.
	Capacity int
	// WorkDir holds one folder for each running script; empty means the system's temporary folder.
	WorkDir string
	// Grace is how long scripts may go on after the runner is told to shut down.
	Grace   time.Duration
	Version string
	Log     *slog.Logger
}

type runner struct {
	Config
	endpoint string
	session  string
	// scripts is the parent of every script's context.
	scripts context.Context
	running sync.WaitGroup
	// leaving is closed when the runner takes no more work.
	leaving <-chan struct{}
	// released is signalled whenever held shrinks.
	released chan struct{}

	mu   sync.Mutex
	held map[string]*execution
	// commands holds a *command by its session.
	commands sync.Map
}

// Run serves until ctx ends and the running scripts are reported, or until the token is refused.
// No script outlives it.
func Run(ctx context.Context, cfg Config) error {
	endpoint, err := cfg.check()
	if err != nil {
		return err
	}
	if err := hideEnvironment(); err != nil {
		return fmt.Errorf("hide the token from scripts: %w", err)
	}
	scripts, stopScripts := context.WithCancelCause(context.WithoutCancel(ctx))
	r := &runner{
		Config: cfg, endpoint: endpoint, session: rand.Text(), scripts: scripts,
		leaving: ctx.Done(), released: make(chan struct{}, 1), held: map[string]*execution{},
	}
	defer r.running.Wait()
	defer stopScripts(errInterrupted)

	online, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	shutDown := func() {
		if !r.waitIdle(online, r.Grace) {
			stopScripts(errInterrupted)
			r.waitIdle(online, reportWait)
		}
		disconnect()
	}
	cancelShutDown := context.AfterFunc(ctx, shutDown)
	defer cancelShutDown()
	return r.stayConnected(online)
}

// check validates the settings and returns the WebSocket's address.
func (c *Config) check() (string, error) {
	u, err := url.Parse(c.Server)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", fmt.Errorf("--server must be an http or https address, not %q", c.Server)
	}
	c.Token = strings.TrimSpace(c.Token)
	if c.Token == "" {
		return "", fmt.Errorf("%s is not set: enroll the device to get its token", TokenVariable)
	}
	if c.Capacity < 0 || c.Capacity > wire.MaxCapacity {
		return "", fmt.Errorf("--capacity must be from 0 to %d", wire.MaxCapacity)
	}
	if c.WorkDir != "" {
		// Other accounts must be able to pass through, to the folders made for them.
		if err := os.MkdirAll(c.WorkDir, 0o711); err != nil {
			return "", fmt.Errorf("--work-dir: %w", err)
		}
	}
	u.Scheme = strings.Replace(u.Scheme, "http", "ws", 1)
	return u.JoinPath(wire.Path).String(), nil
}

func (r *runner) stayConnected(ctx context.Context) error {
	backoff := firstBackoff
	for {
		began := time.Now()
		err := r.connect(ctx)
		if errors.Is(err, ErrTokenRefused) {
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
		if time.Since(began) > lastBackoff {
			backoff = firstBackoff
		}
		// The jitter keeps a fleet from returning all at once after a server's restart.
		wait := backoff/2 + mathrand.N(backoff/2)
		r.Log.Warn("not connected", "error", err, "retry_in", wait.Round(time.Millisecond))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		backoff = min(2*backoff, lastBackoff)
	}
}

// waitIdle reports whether every execution was released within limit.
func (r *runner) waitIdle(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for len(r.heldIDs()) > 0 {
		select {
		case <-r.released:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (r *runner) isLeaving() bool {
	select {
	case <-r.leaving:
		return true
	default:
		return false
	}
}

func (r *runner) heldIDs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.held))
}

func (r *runner) find(id string) *execution {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.held[id]
}

// start runs a job. It returns nil, and does nothing, when the job was started before.
func (r *runner) start(job *wire.Job) *execution {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held[job.ID] != nil {
		return nil
	}
	ctx, stop := context.WithCancelCause(r.scripts)
	e := newExecution(job, stop)
	r.held[job.ID] = e
	r.running.Go(func() {
		defer stop(nil)
		r.Log.Info("script starting", "execution", job.ID, "account", job.Account)
		done := e.run(ctx, r.WorkDir, r.Token)
		r.Log.Info("script ended", "execution", job.ID, "ending", done.Ending, "detail", done.Detail)
	})
	return e
}

func (r *runner) release(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.held, id)
	select {
	case r.released <- struct{}{}:
	default:
	}
}
