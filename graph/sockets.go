package graph

import (
	"io"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gorilla/websocket"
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
