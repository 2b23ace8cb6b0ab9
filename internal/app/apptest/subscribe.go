package apptest

import (
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Subscription is one subscription on a WebSocket of its own.
type Subscription struct {
	client *Client
	Conn   *websocket.Conn
}

// Subscribe starts a subscription. The server sets it up a moment later, so a change made at once can precede it.
func (c *Client) Subscribe(query string, variables ...V) *Subscription {
	c.T.Helper()
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := dialer.DialContext(c.T.Context(), "ws"+strings.TrimPrefix(c.URL, "http")+"/graphql", nil) //nolint:bodyclose // it needs none
	require.NoError(c.T, err)
	c.T.Cleanup(func() { _ = conn.Close() })
	s := &Subscription{client: c, Conn: conn}
	require.NoError(c.T, conn.WriteJSON(V{"type": "connection_init", "payload": V{"Authorization": "Bearer " + c.Token}}))
	require.Equal(c.T, "connection_ack", s.Message().Get("type").Str)
	require.NoError(c.T, conn.WriteJSON(V{"type": "subscribe", "id": "1", "payload": operation(query, variables)}))
	time.Sleep(100 * time.Millisecond)
	return s
}

// Message returns the next message that is no ping or pong. Once the socket has closed, its type is "closed".
func (s *Subscription) Message() gjson.Result {
	s.client.T.Helper()
	require.NoError(s.client.T, s.Conn.SetReadDeadline(time.Now().Add(Patience)))
	for {
		_, content, err := s.Conn.ReadMessage()
		if err != nil {
			require.NotContains(s.client.T, err.Error(), "timeout")
			return gjson.Parse(`{"type": "closed"}`)
		}
		if message := gjson.ParseBytes(content); message.Get("type").Str != "ping" && message.Get("type").Str != "pong" {
			return message
		}
	}
}

// Next returns the data of the next event.
func (s *Subscription) Next() gjson.Result {
	s.client.T.Helper()
	message := s.Message()
	require.True(s.client.T, message.Get("type").Str == "next" && !message.Get("payload.errors").Exists(), message.Raw)
	return message.Get("payload.data")
}

// Await skips events until the value at a path is want, and returns that event.
func (s *Subscription) Await(path, want string) gjson.Result {
	s.client.T.Helper()
	for {
		if data := s.Next(); data.Get(path).String() == want {
			return data
		}
	}
}
