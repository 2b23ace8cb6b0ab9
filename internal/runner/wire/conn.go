package wire

import (
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// maxMessage leaves room for the largest script, inputs and secrets after JSON's escaping.
const maxMessage = 16 << 20

// Conn carries messages. Any goroutine may send or close; one receives.
type Conn struct {
	socket  *websocket.Conn
	sending sync.Mutex
}

// NewConn takes over an open WebSocket.
func NewConn(socket *websocket.Conn) *Conn {
	socket.SetReadLimit(maxMessage)
	return &Conn{socket: socket}
}

// Send writes a message. After an error the connection is closed, so that Receive fails too.
func (c *Conn) Send(m Message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	err := c.socket.SetWriteDeadline(time.Now().Add(SilenceLimit))
	if err == nil {
		err = c.socket.WriteJSON(m)
	}
	if err != nil {
		c.Close()
	}
	return err
}

// Receive waits for the next message, for SilenceLimit at most.
func (c *Conn) Receive() (Message, error) {
	var m Message
	if err := c.socket.SetReadDeadline(time.Now().Add(SilenceLimit)); err != nil {
		return m, err
	}
	err := c.socket.ReadJSON(&m)
	return m, err
}

// Close drops the connection. It may be called more than once.
func (c *Conn) Close() {
	_ = c.socket.Close()
}
