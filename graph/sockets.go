package graph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// sockets puts gqlgen's transport on gorilla/websocket.
type sockets struct{}

// Accept leaves the origin to the caller of ServeHTTP and to SignIn: it matters only with a cookie.
func (sockets) Accept(w http.ResponseWriter, r *http.Request, options transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	upgrader := websocket.Upgrader{
		Subprotocols: options.Subprotocols, ReadBufferSize: 1024, WriteBufferSize: 1024,
		CheckOrigin: func(*http.Request) bool { return true },
	}
	conn, err := upgrader.Upgrade(w, r, options.ResponseHeader)
	if err != nil {
		return nil, err
	}
	if conn.Subprotocol() == "graphql-transport-ws" {
		return &strictSocket{socket: socket{conn}, running: map[string]bool{}}, nil
	}
	return socket{conn}, nil
}

type socket struct{ *websocket.Conn }

func (s socket) NextReader() (int, io.Reader, error) {
	kind, reader, err := s.Conn.NextReader()
	if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseNoStatusReceived, websocket.CloseGoingAway) {
		err = transport.ErrWebsocketClosed
	}
	return kind, reader, err
}

func (s socket) WriteJSON(message any) error {
	err := s.Conn.WriteJSON(message)
	if err != nil {
		_ = s.Close() // which ends the reader, and with it the subscriptions
	}
	return err
}

func (s socket) WriteClose(code int, reason string) error {
	return s.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(time.Second))
}

// The close codes of graphql-transport-ws.
const (
	closeBadMessage   = 4400
	closeUnauthorized = 4401
	closeForbidden    = 4403
	closeInitTimeout  = 4408
	closeDuplicateID  = 4409
	closeSecondInit   = 4429
)

// strictSocket keeps those rules of graphql-transport-ws that gqlgen does not: its close codes, and no complete after an error.
type strictSocket struct {
	socket
	mu          sync.Mutex
	initialised bool
	running     map[string]bool
}

// NextReader answers a ping itself, since gqlgen takes none before connection_init.
func (s *strictSocket) NextReader() (int, io.Reader, error) {
	for {
		kind, reader, err := s.socket.NextReader()
		if err != nil {
			return kind, nil, err
		}
		message, err := io.ReadAll(reader)
		if err != nil {
			return kind, nil, err
		}
		switch code, reason, pass := s.admit(message); {
		case code != 0:
			return kind, nil, errors.Join(transport.ErrWebsocketClosed, s.socket.WriteClose(code, reason), s.Close())
		case pass:
			return kind, bytes.NewReader(message), nil
		}
	}
}

func (s *strictSocket) admit(message []byte) (code int, reason string, pass bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fields := gjson.GetManyBytes(message, "type", "id", "payload")
	kind, id := fields[0].Str, fields[1].Str
	payload := fields[2]
	switch {
	case !json.Valid(message), payload.Type != gjson.Null && !payload.IsObject():
		return closeBadMessage, "Invalid message", false
	case kind == "connection_init" && s.initialised:
		return closeSecondInit, "Too many initialisation requests", false
	case kind == "connection_init":
		s.initialised = true
	case kind == "ping" && !s.initialised:
		_ = s.socket.WriteJSON(map[string]string{"type": "pong"}) // a failed write ends the next read
		return 0, "", false
	case kind == "ping", kind == "pong":
		return 0, "", s.initialised
	case kind != "subscribe" && kind != "complete", id == "", kind == "subscribe" && payload.Get("query").Type != gjson.String:
		return closeBadMessage, "Invalid message", false
	case !s.initialised:
		return closeUnauthorized, "Unauthorized", false
	case kind == "complete":
		delete(s.running, id)
	case s.running[id]:
		return closeDuplicateID, fmt.Sprintf("Subscriber for %.20s already exists", id), false
	default:
		s.running[id] = true
	}
	return 0, "", true
}

// WriteJSON drops what follows the end of an operation.
func (s *strictSocket) WriteJSON(message any) error {
	encoded, err := json.Marshal(message)
	if err != nil {
		return err
	}
	fields := gjson.GetManyBytes(encoded, "type", "id")
	if kind, id := fields[0].Str, fields[1].Str; id != "" {
		s.mu.Lock()
		running := s.running[id]
		if kind != "next" {
			delete(s.running, id)
		}
		s.mu.Unlock()
		if !running {
			return nil
		}
	}
	return s.socket.WriteJSON(json.RawMessage(encoded))
}

// WriteClose gives gqlgen's timeout the protocol's code.
func (s *strictSocket) WriteClose(code int, reason string) error {
	if strings.Contains(reason, "initialisation timeout") {
		code = closeInitTimeout
	}
	return s.socket.WriteClose(code, reason)
}
