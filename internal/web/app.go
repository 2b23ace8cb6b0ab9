package web

import (
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

// policy lets a page load nothing from another origin. Mantine and CodeMirror need inline styles.
const policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; " +
	"worker-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Guarded sets the security headers of every answer. A route may replace them.
func Guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		next.ServeHTTP(w, r)
	})
}

// App serves the built app. Any path that names no file is one of its screens.
func App(files fs.FS) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.NotFound(w, r)
			return
		}
		name := strings.TrimPrefix(path.Clean(r.URL.Path), "/")
		caching := "no-cache"
		switch {
		case name == "playground":
			name = "playground.html"
		case isFile(files, name) && strings.Contains(name, "assets/"):
			caching = "public, max-age=31536000, immutable" // its name holds its hash
		case isFile(files, name):
		case path.Ext(name) != "":
			http.NotFound(w, r)
			return
		default:
			name = "index.html"
		}
		if !isFile(files, name) {
			http.Error(w, "This binary was built without its app. Run make build.", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", caching)
		http.ServeFileFS(w, r, files, name)
	}))
}

func isFile(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && !info.IsDir()
}
