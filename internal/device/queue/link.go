package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"belfry/ent"
	entdevice "belfry/ent/device"
	"belfry/ent/execution"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/runner/wire"
	"belfry/internal/web"
)

var errReplaced = errors.New("the token was revoked, or the runner has connected anew")

// link is one connection of a runner. The database says what the runner should be doing, and the link
// repeats those orders until the runner follows them. So nothing is lost when a new connection replaces it.
type link struct {
	*Service
	conn *wire.Conn
	// id is stored with the device for as long as this is its connection.
	id, deviceID, session string
	// look is signalled when the device or its executions may have changed.
	look chan struct{}
	// heard is the time of the last message.
	heard atomic.Pointer[time.Time]
	// printing counts the pieces of output that are not stored yet. outputLost is set when storing one has failed.
	printing   sync.WaitGroup
	outputLost atomic.Bool
	// held has the executions that the runner has started and that are not released, with the files received so far.
	held map[string]*upload
}

// ServeHTTP accepts a runner.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := access.System(r.Context())
	tokenHash := fleet.HashToken(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	deviceID, err := s.db.Read.Device.Query().Where(entdevice.TokenHash(tokenHash)).OnlyID(ctx)
	if ent.IsNotFound(err) {
		err = apperr.Unauthenticated()
	}
	if err != nil {
		web.Error(w, err)
		return
	}
	if !s.admit() {
		web.ErrorStatus(w, http.StatusServiceUnavailable, apperr.Conflict("the server is starting or stopping"))
		return
	}
	defer s.open.Done()
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	l := &link{
		Service: s, conn: wire.NewConn(socket), id: rand.Text(), deviceID: deviceID,
		look: make(chan struct{}, 1), held: map[string]*upload{},
	}
	defer l.conn.Close()
	cancelClose := context.AfterFunc(ctx, l.conn.Close)
	defer cancelClose()
	err = l.serve(ctx, tokenHash)
	if ctx.Err() == nil {
		slog.Info("a runner's connection ended", "device", deviceID, "cause", err)
	}
}

// admit counts a connection, unless the service is not serving.
func (s *Service) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links != nil {
		s.open.Add(1)
	}
	return s.links != nil
}

func (s *Service) setLinks(links map[string]*link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = links
}

// register makes l the link that hears of its device's changes, until the returned function is called.
func (l *link) register() (unregister func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.links[l.deviceID]; old != nil {
		old.conn.Close()
	}
	if l.links != nil {
		l.links[l.deviceID] = l
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.links[l.deviceID] == l {
			delete(l.links, l.deviceID)
		}
	}
}

func (l *link) serve(ctx context.Context, tokenHash string) error {
	first, err := l.receive()
	if err != nil {
		return err
	}
	if first.Hello == nil {
		return errors.New("the runner did not say hello")
	}
	welcome, err := l.arrive(ctx, tokenHash, first.Hello)
	if refused := apperr.As(err); refused != nil {
		_ = l.conn.Send(wire.Message{Refusal: refused.Message.String()}) // the connection ends either way
	}
	if err != nil {
		return err
	}
	defer func() {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if err := l.depart(limited); err != nil {
			slog.Error("could not record that a runner left", "error", err)
		}
	}()
	unregister := l.register()
	defer unregister()
	if err := l.conn.Send(wire.Message{Welcome: welcome}); err != nil {
		return err
	}

	return l.exchange(ctx)
}

// exchange handles the runner's messages and sends it orders, until the connection fails.
func (l *link) exchange(ctx context.Context) error {
	messages := make(chan wire.Message)
	broken := make(chan error, 1)
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		for {
			m, err := l.receive()
			if err != nil {
				broken <- err
				return
			}
			select {
			case messages <- m:
			case <-ended:
				return
			}
		}
	}()
	err := l.direct(ctx)
	for err == nil {
		select {
		case err = <-broken:
		case <-l.look:
			err = l.direct(ctx)
		case m := <-messages:
			err = l.handle(ctx, m)
		}
	}
	return err
}

func (l *link) receive() (wire.Message, error) {
	m, err := l.conn.Receive()
	if err == nil {
		l.heard.Store(new(time.Now()))
	}
	return m, err
}

func (l *link) handle(ctx context.Context, m wire.Message) error {
	switch {
	case m.Heartbeat:
		signal(l.look) // makes up for an announcement that was lost
		return l.conn.Send(m)
	case m.Leaving:
		return l.leave(ctx)
	case m.Accept != "":
		return l.start(ctx, m.Accept)
	case m.Output != nil:
		return l.print(ctx, m.Output)
	case m.File != nil:
		return l.held[m.File.ID].add(m.File)
	case m.Reply != nil:
		return l.reply(ctx, m.Reply)
	case m.Done != nil:
		return l.done(ctx, m.Done)
	}
	return nil
}

// direct offers the runner what it should start, and names what it should stop.
func (l *link) direct(ctx context.Context) error {
	type duty struct {
		id, status sql.NullString
		stopping   sql.NullBool
	}
	duties, err := db.Collect(ctx, l.db.Conn, func(d *duty) []any { return []any{&d.id, &d.status, &d.stopping} },
		`SELECT e.id, e.status, e.stopping FROM devices d
		LEFT JOIN executions e ON e.device_id = d.id AND e.status IN ('ASSIGNED', 'RUNNING')
		WHERE d.id = $1 AND d.connection = $2 ORDER BY e.priority DESC, e.id`, l.deviceID, l.id)
	if err != nil {
		return err
	}
	if len(duties) == 0 {
		return errReplaced
	}
	var orders []wire.Message
	wanted := map[string]bool{}
	for _, d := range duties {
		wanted[d.id.String] = d.status.String == string(execution.StatusRUNNING) && !d.stopping.Bool
		// An execution can be RUNNING and not held, if its start was lost with an earlier connection. It is offered again.
		if d.id.Valid && l.held[d.id.String] == nil {
			orders = append(orders, wire.Message{Offer: d.id.String})
		}
	}
	for id := range l.held {
		if !wanted[id] {
			orders = append(orders, wire.Message{Stop: id})
		}
	}
	commands, err := l.commands(ctx)
	if err != nil {
		return err
	}
	for _, m := range append(orders, commands...) {
		if err := l.conn.Send(m); err != nil {
			return err
		}
	}
	return nil
}
