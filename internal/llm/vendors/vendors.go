// Package vendors picks the client for an endpoint. Only the wiring imports it, so that
// other packages build without the vendors' SDKs.
package vendors

import (
	"belfry/internal/llm"
	"belfry/internal/llm/anthropic"
	"belfry/internal/llm/openai"
)

// Client returns a client for the endpoint. It makes no connection yet.
func Client(e llm.Endpoint) llm.Client {
	if e.Kind == llm.Anthropic {
		return anthropic.New(e)
	}
	return openai.New(e)
}
