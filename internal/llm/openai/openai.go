// Package openai talks to OpenAI through Responses, and to compatible servers through Chat Completions.
// See https://developers.openai.com/api/docs.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/plainjson"
)

const (
	defaultBaseURL = "https://api.openai.com/v1"
	// schemaName is required by both protocols and shown nowhere.
	schemaName = "result"
)

// Client is an llm.Client. Only Responses goes through the SDK: compatible servers add to and
// depart from the other routes in ways that its types would drop.
type Client struct {
	endpoint llm.Endpoint
	base     url.URL
	header   http.Header
	// dialects holds, by model, the form of request that the server took.
	dialects sync.Map
}

var (
	// pastedRoute ends an address that was copied from an example of a call.
	pastedRoute = regexp.MustCompile(`(/chat/completions|/responses|/embeddings)?/*$`)
	deployment  = regexp.MustCompile(`^(.*)/deployments/([^/]+)$`)
)

// New returns a client for an endpoint of the kind OpenAI or OpenAICompatible.
func New(e llm.Endpoint) *Client {
	c := &Client{endpoint: e, header: http.Header{}}
	if base, err := url.Parse(cmp.Or(e.BaseURL, defaultBaseURL)); err == nil {
		c.base = *base
	}
	c.base.Path = pastedRoute.ReplaceAllString(c.base.Path, "")
	c.base.RawPath = ""
	if e.APIKey != "" {
		c.header.Set("Authorization", "Bearer "+e.APIKey)
		if c.base.Query().Has("api-version") || strings.HasSuffix(c.base.Hostname(), ".azure.com") {
			c.header.Set("Api-Key", e.APIKey)
		}
	}
	return c
}

type object = map[string]any

// send calls a path of the server: a POST with a body, else a GET.
func (c *Client) send(ctx context.Context, path string, body object) (*http.Response, error) {
	address := c.base
	address.Path = path
	method := http.MethodGet
	var content bytes.Buffer
	if body != nil {
		method = http.MethodPost
		encoded, err := plainjson.Marshal(body)
		if err != nil {
			return nil, err
		}
		content.Write(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), &content)
	if err != nil {
		return nil, err
	}
	req.Header = c.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Belfry")
	return llm.HTTPClient.Do(req)
}

func (c *Client) fetch(ctx context.Context, path string, body object) (gjson.Result, error) {
	res, err := c.send(ctx, path, body)
	if err != nil {
		return gjson.Result{}, c.endpoint.Explain(ctx, err)
	}
	defer func() { _ = res.Body.Close() }()
	whole, err := io.ReadAll(res.Body)
	if err == nil && !gjson.ValidBytes(whole) {
		err = &llm.Error{Message: i18n.Say("the provider's answer is not JSON; check its address")}
	}
	if err != nil {
		return gjson.Result{}, c.endpoint.Explain(ctx, err)
	}
	return gjson.ParseBytes(whole), nil
}

// Complete implements llm.Client.
func (c *Client) Complete(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	complete := c.respond
	// A deployment of Azure has no Responses.
	if c.endpoint.Kind == llm.OpenAICompatible || deployment.MatchString(c.base.Path) {
		complete = c.chat
	}
	res, err := complete(ctx, req, onText)
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		err = llm.ErrorFromBody(0, string(inStream.Event.Data))
	}
	if err != nil {
		return llm.Response{Usage: res.Usage}, c.endpoint.Explain(ctx, err)
	}
	return res, nil
}

// Embed implements llm.Client.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([][]float32, llm.Usage, error) {
	res, err := c.fetch(ctx, c.base.Path+"/embeddings", object{"model": model, "input": texts, "encoding_format": "float"})
	if err != nil {
		return nil, llm.Usage{}, err
	}
	vectors := make([][]float32, len(texts))
	for _, item := range res.Get("data").Array() {
		i := item.Get("index").Int()
		if i < 0 || i >= int64(len(texts)) {
			continue
		}
		if json.Unmarshal([]byte(item.Get("embedding").Raw), &vectors[i]) != nil {
			vectors[i] = nil
		}
	}
	for i, vector := range vectors {
		if len(vector) == 0 {
			return nil, llm.Usage{}, &llm.Error{Message: i18n.Say("the provider returned no embedding for text %d of %d", i+1, len(texts))}
		}
	}
	return vectors, llm.Usage{Input: int(res.Get("usage.prompt_tokens").Int())}, nil
}

// Models implements llm.Client. A deployment of Azure is one model; the list then only tries the key.
func (c *Client) Models(ctx context.Context) ([]llm.ModelInfo, error) {
	if parts := deployment.FindStringSubmatch(c.base.Path); parts != nil {
		if _, err := c.fetch(ctx, parts[1]+"/models", nil); err != nil {
			return nil, err
		}
		return []llm.ModelInfo{{Name: parts[2]}}, nil
	}
	list, err := c.fetch(ctx, c.base.Path+"/models", nil)
	if list.IsObject() {
		list = list.Get("data")
	}
	var models []llm.ModelInfo
	for _, model := range list.Array() {
		models = append(models, llm.ModelInfo{Name: model.Get("id").Str})
	}
	return models, err
}
