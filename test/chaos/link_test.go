//go:build unix

package chaos

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// link is a proxy on loopback between one instance and PostgreSQL, which a test can cut.
type link struct {
	// url is the database's address through the proxy.
	url string

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func newLink(t *testing.T, databaseURL string) *link {
	address, err := url.Parse(databaseURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	database := address.Host
	address.Host = listener.Addr().String()
	l := &link{url: address.String()}
	t.Cleanup(func() {
		_ = listener.Close()
		l.setDown(true)
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.pass(conn, database)
		}
	}()
	return l
}

// setting has an instance connect through the link.
func (l *link) setting() string { return "BELFRY_DATABASE_URL=" + l.url }

func (l *link) pass(instance net.Conn, address string) {
	defer func() { _ = instance.Close() }()
	database, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = database.Close() }()
	if !l.admit(instance, database) {
		return
	}
	go func() {
		_, _ = io.Copy(database, instance)
		_ = database.Close()
	}()
	_, _ = io.Copy(instance, database)
}

func (l *link) admit(conns ...net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		return false
	}
	l.conns = append(l.conns, conns...)
	return true
}

func (l *link) setDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
	for _, conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
}

// cut closes the instance's connections, and for a while its new ones. To the database, that looks just like a death.
func (l *link) cut(length time.Duration) {
	l.setDown(true)
	time.Sleep(length)
	l.setDown(false)
}
