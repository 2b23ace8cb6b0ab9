// Package openai talks to OpenAI through Responses, and to compatible servers through Chat Completions.
// See https://developers.openai.com/api/docs.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/shared"

	"belfry/internal/llm"
)

const defaultBaseURL = "https://api.openai.com/v1"

// Client is an llm.Client. It builds each of the SDK's services on its own, because the SDK's
// client would send the keys and headers in the server's environment to any base address.
type Client struct {
	endpoint llm.Endpoint
	options  []option.RequestOption
}

// New returns a client for an endpoint of the kind OpenAI or OpenAICompatible.
func New(e llm.Endpoint) *Client {
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(e.BaseURL, defaultBaseURL)),
		option.WithHTTPClient(llm.HTTPClient),
		option.WithMaxRetries(0),
	}
	if e.APIKey != "" {
		options = append(options, option.WithAPIKey(e.APIKey))
	}
	return &Client{endpoint: e, options: options}
}

// Complete implements llm.Client.
func (c *Client) Complete(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	complete := c.respond
	if c.endpoint.Kind == llm.OpenAICompatible {
		complete = c.chat
	}
	res, err := complete(ctx, req, onText)
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		err = llm.ErrorFromBody(0, string(inStream.Event.Data))
	}
	if err != nil {
		return llm.Response{}, c.endpoint.Explain(ctx, err)
	}
	return res, nil
}

// Embed implements llm.Client.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([][]float32, llm.Usage, error) {
	service := sdk.NewEmbeddingService(c.options...)
	res, err := service.New(ctx, sdk.EmbeddingNewParams{
		Model:          model,
		Input:          sdk.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		EncodingFormat: sdk.EmbeddingNewParamsEncodingFormatFloat,
	})
	if err != nil {
		return nil, llm.Usage{}, c.endpoint.Explain(ctx, err)
	}
	vectors := make([][]float32, len(texts))
	for _, item := range res.Data {
		if item.Index < 0 || item.Index >= int64(len(texts)) {
			continue
		}
		vectors[item.Index] = make([]float32, len(item.Embedding))
		for i, value := range item.Embedding {
			vectors[item.Index][i] = float32(value)
		}
	}
	for i, vector := range vectors {
		if len(vector) == 0 {
			return nil, llm.Usage{}, &llm.Error{Message: fmt.Sprintf("the provider returned no embedding for text %d of %d", i+1, len(texts))}
		}
	}
	return vectors, llm.Usage{Input: int(res.Usage.PromptTokens)}, nil
}

// Models implements llm.Client.
func (c *Client) Models(ctx context.Context) ([]llm.ModelInfo, error) {
	service := sdk.NewModelService(c.options...)
	page, err := service.List(ctx)
	if err != nil {
		return nil, c.endpoint.Explain(ctx, err)
	}
	models := make([]llm.ModelInfo, len(page.Data))
	for i, model := range page.Data {
		models[i].Name = model.ID
	}
	return models, nil
}

func effort(e llm.Effort) shared.ReasoningEffort {
	return shared.ReasoningEffort(strings.ToLower(string(e)))
}

// schemaName is required by both protocols and shown nowhere.
const schemaName = "result"
