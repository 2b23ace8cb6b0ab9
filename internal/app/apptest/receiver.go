package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Call is a request that a Receiver got.
type Call struct {
	At     time.Time
	Path   string
	Header http.Header
	Body   string
}

// Receiver is an HTTP server on loopback that keeps its calls.
type Receiver struct {
	URL   string
	mu    sync.Mutex
	calls []Call
}

// NewReceiver answers with answer, which gets the call's number, from 1. With nil it answers "ok".
func NewReceiver(t testing.TB, answer func(n int, w http.ResponseWriter, r *http.Request)) *Receiver {
	rc := &Receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := Call{At: time.Now(), Path: r.URL.RequestURI(), Header: r.Header}
		body, _ := io.ReadAll(r.Body) // a call that breaks off is kept as far as it came
		call.Body = string(body)
		rc.mu.Lock()
		rc.calls = append(rc.calls, call)
		n := len(rc.calls)
		rc.mu.Unlock()
		if answer == nil {
			_, _ = io.WriteString(w, "ok")
		} else {
			answer(n, w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); _ = server.Config.Close() })
	rc.URL = server.URL
	return rc
}

// Calls returns the calls so far.
func (rc *Receiver) Calls() []Call {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clone(rc.calls)
}

// Target is the input of an http handler that calls the receiver.
func (rc *Receiver) Target() V { return V{"handler": V{"name": "http", "config": V{"url": rc.URL}}} }
