package web

import (
	"net"
	"slices"
	"time"
)

const (
	// A client has patience to take each piece of an answer.
	piece    = 64 << 10
	patience = 30 * time.Second
)

// Impatient returns a listener whose connections fail when their client has stopped reading, so that none holds an answer for ever.
func Impatient(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		return conn{tcp, tcp}, err
	}
	return c, err
}

// conn keeps CloseWrite, by which net/http lets a refusal arrive, and hides ReadFrom, which would bypass Write.
type conn struct {
	net.Conn
	halfCloser
}

type halfCloser interface{ CloseWrite() error }

func (c conn) Write(p []byte) (written int, err error) {
	for chunk := range slices.Chunk(p, piece) {
		if err := c.SetWriteDeadline(time.Now().Add(patience)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
