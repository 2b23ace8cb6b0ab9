// Package anthropic talks to Anthropic's Messages API. See https://platform.claude.com/docs/en/api.
package anthropic

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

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
	service := sdk.NewMessageService(c.options...)
	stream := service.NewStreaming(ctx, params(req))
	defer func() { _ = stream.Close() }()

	var message sdk.Message
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return llm.Response{}, c.explain(ctx, err)
		}
		if event.Delta.Type == "text_delta" {
			onText(event.Delta.Text)
		}
	}
	if err := stream.Err(); err != nil {
		return llm.Response{}, c.explain(ctx, err)
	}
	return response(message)
}

func response(message sdk.Message) (llm.Response, error) {
	usage := message.Usage
	res := llm.Response{
		Message: llm.Message{Role: llm.RoleAssistant},
		Usage: llm.Usage{
			Input:  int(usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens),
			Output: int(usage.OutputTokens),
		},
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			res.Message.Text += block.Text
		case "tool_use":
			res.Message.Calls = append(res.Message.Calls, llm.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	switch message.StopReason {
	case "":
		return llm.Response{}, llm.ErrStreamEnded
	case sdk.StopReasonEndTurn, sdk.StopReasonStopSequence, sdk.StopReasonToolUse:
		res.Stop = llm.StopDone
	case sdk.StopReasonPauseTurn:
		res.Stop = llm.StopPaused
	case sdk.StopReasonRefusal:
		res.Stop, res.Detail = llm.StopRefused, cmp.Or(message.StopDetails.Explanation, string(message.StopReason))
		return res, nil
	default:
		res.Stop, res.Detail = llm.StopCutOff, string(message.StopReason)
		return res, nil
	}
	var err error
	res.Message.Native, err = json.Marshal(message.ToParam())
	return res, err
}

func params(req llm.Request) sdk.MessageNewParams {
	p := sdk.MessageNewParams{Model: req.Model, MaxTokens: int64(cmp.Or(req.MaxOutputTokens, defaultMaxTokens))}
	p.OutputConfig.Effort = sdk.OutputConfigEffort(strings.ToLower(string(req.Effort)))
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
	if m.Text != "" {
		out = append(out, sdk.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		out = append(out, sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	return out
}

// Embed implements llm.Client. It always fails.
func (c *Client) Embed(context.Context, string, []string) ([][]float32, llm.Usage, error) {
	return nil, llm.Usage{}, &llm.Error{Message: "Anthropic has no embedding models"}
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
