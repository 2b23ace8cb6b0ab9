// Package llm describes a call to a language model in terms that fit every provider.
// The packages below it translate to each vendor's SDK.
package llm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"belfry/internal/i18n"
)

// Kind is the protocol that a provider speaks.
type Kind string

// The protocols, spelled as in the API.
const (
	OpenAI           Kind = "OPENAI"
	OpenAICompatible Kind = "OPENAI_COMPATIBLE"
	Anthropic        Kind = "ANTHROPIC"
)

// Endpoint says where a provider is and how to sign in to it.
type Endpoint struct {
	Kind Kind
	// BaseURL is empty for the vendor's own address.
	BaseURL string
	APIKey  string
}

// Client talks to one provider. It never retries; a failure of the provider is an *Error.
type Client interface {
	// Complete streams one answer. onText gets each new piece of the visible text. All output is counted
	// in the Meter of ctx as it arrives. Beside an error, the response has only the Usage that the provider has told so far.
	Complete(ctx context.Context, req Request, onText func(string)) (Response, error)
	// Embed returns one vector per text, in order.
	Embed(ctx context.Context, model string, texts []string) ([][]float32, Usage, error)
	// Models lists what the provider offers.
	Models(ctx context.Context) ([]ModelInfo, error)
}

// Request is one call to a model.
type Request struct {
	Model    string
	System   string
	Messages []Message
	Tools    []Tool
	// Schema is the JSON Schema of the answer, or nil for free text. Providers enforce only
	// part of it, so the caller checks the answer too.
	Schema json.RawMessage
	// Effort is left to the provider when empty.
	Effort Effort
	// MaxOutputTokens includes reasoning. Zero leaves it to the provider where it can be left.
	MaxOutputTokens int
}

// Role says whose turn a message is.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one turn. It is journaled, so its JSON form must stay readable.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Images go with a user's turn.
	Images []Image `json:"images,omitempty"`
	// Calls are the tools that an assistant's turn asks for.
	Calls []ToolCall `json:"calls,omitempty"`
	// Native is an assistant's turn as its provider sent it, reasoning included.
	// It goes back in place of Text and Calls, and only to that provider.
	Native json.RawMessage `json:"native,omitempty"`
	// By is the id of the fallback model whose turn it was.
	By string `json:"by,omitempty"`
	// CallID and Failed belong to a tool's turn.
	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Image is a picture shown to a model.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// DataURL returns the image as a data: address.
func (i Image) DataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Tool describes a tool to a model.
type Tool struct {
	// Name has at most 64 letters, digits, underscores and hyphens.
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of the arguments, with an object at its root.
	Schema json.RawMessage `json:"schema"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be valid JSON.
	Arguments string `json:"arguments"`
}

// Stop says why a model ended its turn.
type Stop string

// The ways in which a turn ends.
const (
	// StopDone is an answer, or a request for tools.
	StopDone Stop = "done"
	// StopPaused asks to be sent the turn back, to go on with it.
	StopPaused Stop = "paused"
	// StopCutOff is an answer that hit the output cap or the context window.
	StopCutOff Stop = "cut_off"
	// StopRefused is a refusal by the model or by a filter.
	StopRefused Stop = "refused"
)

// Words that mark a server's stop reason as abnormal. The normal reasons have too many names to list.
var (
	cutReasons     = []string{"length", "max_", "context", "token_limit", "truncat", "incomplete"}
	brokenReasons  = []string{"error", "malformed", "insufficient_", "abort", "cancel", "timeout"}
	refusedReasons = []string{"filter", "refus", "safety", "recitation", "block", "prohibited", "spii", "sensitive", "guardrail"}
)

// StopOf reads a server's reason for ending a turn. The error is for a turn that the server did not finish.
func StopOf(reason string) (Stop, error) {
	says := func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(reason), word) })
	}
	switch {
	case reason == "":
		return "", ErrStreamEnded
	case reason == "pause_turn":
		return StopPaused, nil
	case says(cutReasons):
		return StopCutOff, nil
	case says(brokenReasons):
		return "", &Error{Message: i18n.Say("the provider broke the answer off (%s)", reason), Transient: true}
	case says(refusedReasons):
		return StopRefused, nil
	}
	return StopDone, nil
}

// Response is a model's finished turn. Its text never holds reasoning.
type Response struct {
	Message Message `json:"message"`
	Stop    Stop    `json:"stop"`
	// Detail is the provider's own words for a cut or a refusal.
	Detail string `json:"detail,omitempty"`
	Usage  Usage  `json:"usage"`
	// Cost is what the call was charged. Package inference sets it.
	Cost float64 `json:"cost,omitempty"`
}

// Usage counts the tokens of a call. Input includes cached tokens, and output includes reasoning.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	// Cached is the input that the provider says it read from a cache.
	Cached int `json:"cached,omitempty"`
}

// ModelInfo is an entry of a provider's list. Most providers tell only the name.
type ModelInfo struct {
	Name            string
	Efforts         []Effort
	Images          bool
	MaxOutputTokens int
}
