package app_test

import (
	"testing"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

func TestASocketEndsAsItsProtocolSays(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	hello := `{"type":"connection_init","payload":{"Authorization":"Bearer ` + s.Token + `"}}`
	const follow = `{"type":"subscribe","id":"1","payload":{"query":"subscription { unreadAlerts }"}}`
	for code, messages := range map[int][]string{4400: {hello, `{"type":"nonsense"}`}, 4401: {follow}, 4408: {}, 4409: {hello, follow, follow}, 4429: {hello, hello}} {
		conn, _, err := (&websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}).Dial("ws"+s.URL[4:]+"/graphql", nil) //nolint:bodyclose // it needs none
		require.NoError(t, err)
		for _, message := range messages {
			require.NoError(t, conn.WriteMessage(websocket.TextMessage, []byte(message)))
		}
		for err == nil {
			_, _, err = conn.ReadMessage()
		}
		assert.True(t, websocket.IsCloseError(err, code), "%d: %v", code, err)
		require.NoError(t, conn.Close())
	}

	refused := s.Subscribe(`subscription { nothing }`)
	assert.Equal(t, "error", refused.Message().Get("type").Str)
	require.NoError(t, refused.Conn.WriteMessage(websocket.TextMessage, []byte(follow)))
	assert.Equal(t, "next", refused.Message().Get("type").Str, "no complete follows an error")
}
