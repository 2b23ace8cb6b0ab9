package web

import (
	"io"
	"net/http"
	"time"
)

// lingerLimit is how long the rest of a refused request's body may take to arrive.
const lingerLimit = 2 * time.Second

// Lingering discards the body that next left unread. A connection that is closed on unread bytes
// is reset, and a client that is still sending would see that instead of the refusal.
func Lingering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := r.Body
		next.ServeHTTP(w, r)
		// A client that sent Expect waits for the answer before it sends the body.
		if r.ContentLength == 0 || r.Header.Get("Expect") != "" {
			return
		}
		control := http.NewResponseController(w)
		if control.SetReadDeadline(time.Now().Add(lingerLimit)) != nil {
			return
		}
		if _, err := io.Copy(io.Discard, body); err == nil {
			_ = control.SetReadDeadline(time.Time{}) // it could be set a moment ago
		}
	})
}
