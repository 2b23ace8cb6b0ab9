// Package llmtest is a scripted model provider on loopback, for tests. One server speaks
// Chat Completions, Responses and Anthropic's Messages, and serves embeddings and a model list.
package llmtest

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/tidwall/gjson"

	"belfry/internal/llm"
)

// Kinds lists the protocols, for tests that run on each.
var Kinds = []llm.Kind{llm.OpenAI, llm.OpenAICompatible, llm.Anthropic}

// Model is the name that the server lists. It answers to any name.
const Model = "test-model"

// Reply is what the server answers to one call.
type Reply struct {
	Text  string
	Calls []llm.ToolCall
	// Thinking is sent as reasoning, in the protocol's own way.
	Thinking string
	// Stop is llm.StopDone when empty.
	Stop llm.Stop
	// Usage is 10 tokens in and 5 out when zero.
	Usage llm.Usage
	// Status, when set, refuses the call with Body and Header.
	Status int
	Body   string
	Header map[string]string
	// Drop ends the stream before it says why the model stopped.
	Drop bool
	// Hold, when set, keeps the stream open after the text until it is closed or the caller leaves.
	Hold <-chan struct{}
}

// Say is an answer in words.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a request for one tool; arguments is JSON.
func Call(name, arguments string) Reply {
	return Reply{Calls: []llm.ToolCall{{Name: name, Arguments: arguments}}}
}

// Refuse is an HTTP error with a message.
func Refuse(status int, message string) Reply {
	body, _ := json.Marshal(object{"error": object{"message": message}})
	return Reply{Status: status, Body: string(body)}
}

// Server is a running provider.
type Server struct {
	url    string
	answer func(Request) Reply

	mu       sync.Mutex
	requests []Request
}

// Script starts a server that gives the replies in order, and the last one from then on.
func Script(t testing.TB, replies ...Reply) *Server {
	return Start(t, func(r Request) Reply { return replies[min(r.Number, len(replies))-1] })
}

// Start starts a server that asks answer for each reply, possibly from several goroutines.
// It stops with the test.
func Start(t testing.TB, answer func(Request) Reply) *Server {
	s := &Server{answer: answer}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.complete(llm.OpenAICompatible, streamChat))
	mux.Handle("POST /v1/responses", s.complete(llm.OpenAI, streamResponses))
	mux.Handle("POST /v1/messages", s.complete(llm.Anthropic, streamMessages))
	mux.HandleFunc("POST /v1/embeddings", embed)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"object": "list", "data": []object{{"id": Model}}})
	})
	server := httptest.NewUnstartedServer(mux)
	// The test's context ends before its clean-up, and with it every answer that hangs, also one that is asked for just then.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL
	return s
}

// BaseURL is the address to give a provider of that kind.
func (s *Server) BaseURL(kind llm.Kind) string {
	if kind == llm.Anthropic {
		return s.url
	}
	return s.url + "/v1"
}

// Requests returns the completion calls so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) complete(kind llm.Kind, send func(*stream, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		req := parse(kind, string(body))
		req.Header = r.Header
		s.mu.Lock()
		req.Number = len(s.requests) + 1
		s.requests = append(s.requests, req)
		s.mu.Unlock()

		reply := Refuse(http.StatusBadRequest, "a tool call and its result do not match")
		if req.paired() {
			reply = s.answer(req)
		}
		for name, value := range reply.Header {
			w.Header().Set(name, value)
		}
		if reply.Status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(reply.Status)
			_, _ = io.WriteString(w, reply.Body)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send(&stream{w: w, ctx: r.Context()}, reply.withDefaults(req.Number))
	}
}

// embed hashes words into a vector, so that texts which share words lie close together.
func embed(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var data []object
	tokens := 0
	for i, text := range gjson.GetBytes(body, "input").Array() {
		vector := make([]float32, 64)
		for _, word := range strings.FieldsFunc(strings.ToLower(text.Str), func(r rune) bool { return !unicode.IsLetter(r) }) {
			hash := fnv.New32a()
			_, _ = hash.Write([]byte(word))
			vector[int(hash.Sum32()>>1)%len(vector)]++
			tokens++
		}
		data = append(data, object{"index": i, "embedding": vector})
	}
	writeJSON(w, object{"data": data, "usage": object{"prompt_tokens": tokens}})
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}
