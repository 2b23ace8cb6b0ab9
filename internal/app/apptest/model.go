package apptest

import (
	"maps"

	"belfry/internal/llm"
	"belfry/internal/llm/llmtest"
)

// CreateProvider registers a scripted provider as one of that kind, and returns its id.
func (s *Server) CreateProvider(provider *llmtest.Server, kind llm.Kind, input ...V) string {
	s.T.Helper()
	return s.create("Provider", V{"name": "Scripted", "kind": kind, "baseUrl": provider.BaseURL(kind)}, input)
}

// CreateModel adds a model that everyone may use, and returns its id. Unless the input names
// a provider, it registers the scripted one as OPENAI_COMPATIBLE.
func (s *Server) CreateModel(provider *llmtest.Server, input ...V) string {
	s.T.Helper()
	model := V{"name": llmtest.Model, "everyone": true}
	if len(input) == 0 || input[0]["providerId"] == nil {
		model["providerId"] = s.CreateProvider(provider, llm.OpenAICompatible)
	}
	return s.create("Model", model, input)
}

// CreateAgent returns the id of a new agent on that model.
func (c *Client) CreateAgent(modelID string, input ...V) string {
	c.T.Helper()
	return c.create("Agent", V{"name": "Analyst", "modelId": modelID}, input)
}

func (c *Client) create(what string, input V, changes []V) string {
	c.T.Helper()
	for _, change := range changes {
		maps.Copy(input, change)
	}
	return c.Do(`mutation($input: Create`+what+`Input!) { it: create`+what+`(input: $input) { id } }`, V{"input": input}).Get("it.id").Str
}
