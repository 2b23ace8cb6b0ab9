// Package channeltest has local stand-ins for the services that Belfry delivers to.
// Each refuses what its service is documented to refuse.
package channeltest

import (
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Post is a request to a Service.
type Post struct {
	*http.Request
	// JSON is the body, or the payload_json of an upload.
	JSON []byte
	// Files are the uploads by field name.
	Files map[string][]byte
	// Text is what a reader would see, with the service's markup and escapes undone.
	Text string
}

// Rules are a service's manners.
type Rules struct {
	// Status and Answer are the reply to a good request.
	Status int
	Answer string
	// Read returns what a reader would see, or why the service refuses the request.
	Read func(Post) (string, error)
}

// Service is a local server that follows Rules.
type Service struct {
	Rules
	// URL ends in Token, which stands for the secret part of a real address.
	URL string

	mu        sync.Mutex
	calls     int
	accepted  []Post
	intercept func(call int, w http.ResponseWriter, r *http.Request) bool
}

// Token is the secret in a Service's URL.
const Token = "T0ps3cretT0ken"

// Start serves until the test ends.
func Start(t testing.TB, rules Rules) *Service {
	s := &Service{Rules: rules}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/hooks/" + Token
	return s
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	post, err := readPost(r)
	s.mu.Lock()
	s.calls++
	call := s.calls
	intercept := s.intercept
	s.mu.Unlock()
	if intercept != nil && intercept(call, w, r) {
		return
	}
	if err == nil {
		post.Text, err = s.Read(post)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.accepted = append(s.accepted, post)
	s.mu.Unlock()
	w.WriteHeader(s.Status)
	_, _ = io.WriteString(w, s.Answer)
}

func readPost(r *http.Request) (post Post, err error) {
	post = Post{Request: r, Files: map[string][]byte{}}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "multipart/form-data" {
		post.JSON, err = io.ReadAll(r.Body)
		return post, err
	}
	if err := r.ParseMultipartForm(32 << 20); err != nil {
		return post, err
	}
	post.JSON = []byte(r.FormValue("payload_json"))
	for name, headers := range r.MultipartForm.File {
		file, err := headers[0].Open()
		if err != nil {
			return post, err
		}
		post.Files[name], err = io.ReadAll(file)
		if err != nil {
			return post, err
		}
	}
	return post, nil
}

// Intercept lets f see each call first, counted from 1. When it returns true, it has answered.
func (s *Service) Intercept(f func(call int, w http.ResponseWriter, r *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Refuse answers the given calls, or all when none is given, with a status and a body.
func (s *Service) Refuse(status int, body string, calls ...int) {
	s.Intercept(func(call int, w http.ResponseWriter, _ *http.Request) bool {
		if len(calls) > 0 && !slices.Contains(calls, call) {
			return false
		}
		http.Error(w, body, status)
		return true
	})
}

// Calls counts the requests so far, refused ones included.
func (s *Service) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Accepted returns the requests that the service took, in order.
func (s *Service) Accepted() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.accepted)
}
