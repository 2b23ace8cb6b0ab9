// Package anthropic talks to Anthropic's Messages API. See https://platform.claude.com/docs/en/api.
package anthropic

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"belfry/internal/i18n"
	"belfry/internal/llm"
)

const (
	defaultBaseURL = "https://api.anthropic.com"
	// defaultMaxTokens stands in for a model with no cap set, since the API requires one.
	defaultMaxTokens = 16384
	maxListedModels  = 1000
)

// Client is an llm.Client. It uses the SDK's services and not its client, which would link
// all of the SDK and read credentials from the server's environment.
type Client struct {
	endpoint llm.Endpoint
	options  []option.RequestOption
	// plain holds the models that take an effort and refuse adaptive thinking.
	plain sync.Map
}

// New returns a client for the endpoint.
func New(e llm.Endpoint) *Client {
	// The SDK adds the version itself, and people paste addresses with it.
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(e.BaseURL, defaultBaseURL), "/"), "/v1")
	options := []option.RequestOption{option.WithBaseURL(base), option.WithHTTPClient(llm.HTTPClient), option.WithMaxRetries(0)}
	if e.APIKey != "" {
		options = append(options, option.WithAPIKey(e.APIKey))
	}
	return &Client{endpoint: e, options: options}
}

// Complete implements llm.Client.
func (c *Client) Complete(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	_, plain := c.plain.Load(req.Model)
	res, err := c.stream(ctx, params(req, !plain), onText)
	if !plain && refusesAdaptiveThinking(err) {
		c.plain.Store(req.Model, true)
		return c.stream(ctx, params(req, false), onText)
	}
	return res, err
}

func refusesAdaptiveThinking(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	return ok && refusal.Status == http.StatusBadRequest && strings.Contains(refusal.Message.String(), "adaptive")
}

func (c *Client) stream(ctx context.Context, p sdk.MessageNewParams, onText func(string)) (llm.Response, error) {
	service := sdk.NewMessageService(c.options...)
	stream := service.NewStreaming(ctx, p)
	defer func() { _ = stream.Close() }()

	meter := llm.MeterOf(ctx)
	var message sdk.Message
	broken := func(err error) (llm.Response, error) {
		return llm.Response{Usage: usageOf(message)}, c.explain(ctx, err)
	}
	for stream.Next() {
		event := stream.Current()
		meter.Add(outputSize(event))
		if err := message.Accumulate(event); err != nil {
			return broken(err)
		}
		if event.Delta.Type == "text_delta" {
			onText(event.Delta.Text)
		}
	}
	if err := stream.Err(); err != nil {
		return broken(err)
	}
	res, err := response(message)
	if err != nil {
		return broken(err)
	}
	return res, nil
}

// outputSize is the bytes of text, reasoning and tool calls in an event.
func outputSize(event sdk.MessageStreamEventUnion) int {
	block, delta := event.ContentBlock, event.Delta
	return len(block.Text) + len(block.Thinking) + len(block.Data) + len(block.Name) +
		len(delta.Text) + len(delta.Thinking) + len(delta.PartialJSON)
}

func usageOf(message sdk.Message) llm.Usage {
	usage := message.Usage
	return llm.Usage{
		Input:  int(usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens),
		Output: int(usage.OutputTokens),
	}
}

func response(message sdk.Message) (llm.Response, error) {
	res := llm.Response{Message: llm.Message{Role: llm.RoleAssistant}, Usage: usageOf(message)}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			res.Message.Text += block.Text
		case "tool_use":
			res.Message.Calls = append(res.Message.Calls, llm.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	stop, err := llm.StopOf(string(message.StopReason))
	if err != nil {
		return llm.Response{}, err
	}
	res.Stop = stop
	if res.Stop == llm.StopCutOff || res.Stop == llm.StopRefused {
		res.Detail = cmp.Or(message.StopDetails.Explanation, string(message.StopReason))
		return res, nil
	}
	// The API sends empty text blocks, and refuses to take them back.
	message.Content = slices.DeleteFunc(message.Content, func(block sdk.ContentBlockUnion) bool {
		return block.Type == "text" && strings.TrimSpace(block.Text) == ""
	})
	res.Message.Native, err = json.Marshal(message.ToParam())
	return res, err
}

var efforts = []llm.Effort{"LOW", "MEDIUM", "HIGH", "XHIGH", "MAX"}

func params(req llm.Request, thinks bool) sdk.MessageNewParams {
	p := sdk.MessageNewParams{Model: req.Model, MaxTokens: int64(cmp.Or(req.MaxOutputTokens, defaultMaxTokens))}
	if req.Effort != "" && req.Effort != "NONE" {
		p.OutputConfig.Effort = sdk.OutputConfigEffort(strings.ToLower(string(req.Effort.Clamp(efforts))))
		// Some models think only when asked to, whatever the effort.
		if thinks {
			p.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{}
		}
	}
	p.OutputConfig.Format.Schema, _ = llm.PortableSchema(req.Schema)
	if req.System != "" {
		p.System = []sdk.TextBlockParam{{Text: req.System}}
	}
	for _, tool := range req.Tools {
		p.Tools = append(p.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name:        tool.Name,
			Description: sdk.String(tool.Description),
			InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Parameters()),
		}})
	}
	for i, m := range req.Messages {
		switch {
		case m.Native != nil:
			p.Messages = append(p.Messages, param.Override[sdk.MessageParam](m.Native))
		case m.Role == llm.RoleAssistant:
			p.Messages = append(p.Messages, sdk.NewAssistantMessage(blocks(m)...))
		case i > 0 && req.Messages[i-1].Role == llm.RoleTool:
			// The results of one turn's calls share one message.
			last := p.Messages[len(p.Messages)-1].OfUser
			last.Content = append(last.Content, blocks(m)...)
		default:
			p.Messages = append(p.Messages, sdk.NewUserMessage(blocks(m)...))
		}
	}
	return p
}

func blocks(m llm.Message) (out []sdk.ContentBlockParamUnion) {
	if m.Role == llm.RoleTool {
		return append(out, sdk.NewToolResultBlock(m.CallID, m.Text, m.Failed))
	}
	for _, image := range m.Images {
		out = append(out, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
	}
	if strings.TrimSpace(m.Text) != "" {
		out = append(out, sdk.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		out = append(out, sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	return out
}

// Embed implements llm.Client. It always fails.
func (c *Client) Embed(context.Context, string, []string) ([][]float32, llm.Usage, error) {
	return nil, llm.Usage{}, &llm.Error{Message: i18n.Say("Anthropic has no embedding models")}
}

// Models implements llm.Client.
func (c *Client) Models(ctx context.Context) ([]llm.ModelInfo, error) {
	service := sdk.NewModelService(c.options...)
	page, err := service.List(ctx, sdk.ModelListParams{Limit: sdk.Int(maxListedModels)})
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	models := make([]llm.ModelInfo, len(page.Data))
	for i, model := range page.Data {
		models[i] = llm.ModelInfo{Name: model.ID, Images: model.Capabilities.ImageInput.Supported, MaxOutputTokens: int(model.MaxTokens)}
		e := model.Capabilities.Effort
		offered := map[llm.Effort]sdk.CapabilitySupport{"LOW": e.Low, "MEDIUM": e.Medium, "HIGH": e.High, "XHIGH": e.Xhigh, "MAX": e.Max}
		for _, level := range llm.Efforts {
			if offered[level].Supported {
				models[i].Efforts = append(models[i].Efforts, level)
			}
		}
	}
	return models, nil
}

func (c *Client) explain(ctx context.Context, err error) error {
	if inStream, ok := errors.AsType[*sdk.Error](err); ok {
		err = llm.ErrorFromBody(0, inStream.RawJSON())
	}
	return c.endpoint.Explain(ctx, err)
}
