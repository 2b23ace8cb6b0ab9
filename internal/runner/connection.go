package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"belfry/internal/runner/wire"
)

// connect serves one connection, and returns why it ended.
func (r *runner) connect(ctx context.Context) error {
	conn, err := r.dial(ctx)
	if err != nil {
		return err
	}
	var senders sync.WaitGroup
	defer senders.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, conn.Close)

	held := r.heldIDs()
	welcome, err := r.greet(conn, held)
	if err != nil {
		return err
	}
	r.Log.Info("connected", "device", welcome.Device)
	// A failed send closes the connection, so the loop below is the one place that sees errors.
	report := func(e *execution, from int) {
		senders.Go(func() { _ = e.report(ctx, conn, from) })
	}
	for _, id := range held {
		report(r.find(id), welcome.Stored[id])
	}
	senders.Go(func() { r.beat(ctx, conn) })

	for {
		m, err := conn.Receive()
		switch {
		case err != nil:
			return err
		case m.Offer != "" && !r.isLeaving():
			_ = conn.Send(wire.Message{Accept: m.Offer})
		case m.Start != nil:
			if e := r.start(m.Start); e != nil {
				report(e, 0)
			}
		case m.Stop != "":
			if e := r.find(m.Stop); e != nil {
				e.stop(errStopped)
			}
		case m.Line != nil:
			go func() { _ = conn.Send(wire.Message{Reply: r.converse(ctx, m.Line)}) }()
		case m.Release != "":
			r.release(m.Release)
		}
	}
}

func (r *runner) dial(ctx context.Context) (*wire.Conn, error) {
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: wire.SilenceLimit}
	socket, response, err := dialer.DialContext(ctx, r.endpoint, http.Header{"Authorization": {"Bearer " + r.Token}})
	switch {
	case err == nil:
		return wire.NewConn(socket), nil
	case response == nil:
		return nil, err
	case response.StatusCode == http.StatusUnauthorized:
		return nil, ErrTokenRefused
	default:
		return nil, fmt.Errorf("the server answered %s instead of opening a WebSocket", response.Status)
	}
}

func (r *runner) greet(conn *wire.Conn, held []string) (*wire.Welcome, error) {
	hostname, _ := os.Hostname() // only shown
	err := conn.Send(wire.Message{Hello: &wire.Hello{
		Session: r.session, Version: r.Version, Hostname: hostname, Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Capacity: r.Capacity, Interpreters: installedInterpreters(), Held: held, Leaving: r.isLeaving(),
	}})
	if err != nil {
		return nil, err
	}
	m, err := conn.Receive()
	if err == nil && m.Welcome == nil {
		err = errors.New(cmp.Or(m.Refusal, "the server sent no welcome"))
	}
	return m.Welcome, err
}

// beat sends heartbeats, and says so when the runner begins to shut down.
func (r *runner) beat(ctx context.Context, conn *wire.Conn) {
	ticker := time.NewTicker(wire.HeartbeatInterval)
	defer ticker.Stop()
	leaving := r.leaving
	for {
		select {
		case <-ctx.Done():
			return
		case <-leaving:
			leaving = nil
			_ = conn.Send(wire.Message{Leaving: true})
		case <-ticker.C:
			_ = conn.Send(wire.Message{Heartbeat: true})
		}
	}
}
