package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"belfry/internal/llm"
)

// options are all that the SDK's service gets. The SDK's client would add the keys in the server's environment.
func (c *Client) options() []option.RequestOption {
	base := c.base
	base.RawQuery = ""
	options := []option.RequestOption{option.WithBaseURL(base.String()), option.WithHTTPClient(llm.HTTPClient), option.WithMaxRetries(0)}
	for name, values := range c.base.Query() {
		options = append(options, option.WithQuery(name, values[0]))
	}
	for name, values := range c.header {
		options = append(options, option.WithHeader(name, values[0]))
	}
	return options
}

func (c *Client) respond(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	service := responses.NewResponseService(c.options()...)
	stream := service.NewStreaming(ctx, responseParams(req))
	defer func() { _ = stream.Close() }()

	var items []responses.ResponseOutputItemUnion
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta":
			onText(event.Delta)
		case "response.output_item.done":
			// Only here does a reasoning item come with its encrypted content.
			items = append(items, event.Item)
		case "error":
			return llm.Response{}, llm.ErrorFromBody(0, event.RawJSON())
		case "response.failed":
			return llm.Response{}, llm.ErrorFromBody(0, cmp.Or(event.Response.Error.RawJSON(), "the response failed"))
		case "response.completed", "response.incomplete", "response.cancelled":
			if len(items) < len(event.Response.Output) {
				items = event.Response.Output
			}
			return finishResponse(event.Response, items)
		}
	}
	return llm.Response{}, cmp.Or[error](stream.Err(), llm.ErrStreamEnded)
}

func finishResponse(final responses.Response, items []responses.ResponseOutputItemUnion) (llm.Response, error) {
	res := llm.Response{
		Message: llm.Message{Role: llm.RoleAssistant},
		Stop:    llm.StopDone,
		Usage: llm.Usage{
			Input: int(final.Usage.InputTokens), Output: int(max(final.Usage.OutputTokens, final.Usage.TotalTokens-final.Usage.InputTokens)),
			Cached: int(final.Usage.InputTokensDetails.CachedTokens),
		},
	}
	if final.Status != responses.ResponseStatusCompleted {
		res.Stop, res.Detail = llm.StopCutOff, cmp.Or(final.IncompleteDetails.Reason, string(final.Status))
		if res.Detail == "content_filter" {
			res.Stop = llm.StopRefused
		}
	}
	native := make([]json.RawMessage, len(items))
	for i, item := range items {
		native[i] = json.RawMessage(item.RawJSON())
		switch item.Type {
		case "function_call":
			call := item.AsFunctionCall()
			res.Message.Calls = append(res.Message.Calls, llm.ToolCall{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		case "message":
			for _, part := range item.Content {
				if item.Phase != "commentary" && part.Type != "reasoning_text" {
					res.Message.Text += part.Text
				}
				if part.Type == "refusal" {
					res.Stop, res.Detail = llm.StopRefused, part.Refusal
				}
			}
		}
	}
	var err error
	res.Message.Native, err = json.Marshal(native)
	return res, err
}

func responseParams(req llm.Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:   req.Model,
		Store:   param.NewOpt(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	params.Reasoning.Effort = shared.ReasoningEffort(strings.ToLower(string(req.Effort)))
	if req.System != "" {
		params.Instructions = param.NewOpt(req.System)
	}
	if req.MaxOutputTokens > 0 {
		params.MaxOutputTokens = param.NewOpt(int64(req.MaxOutputTokens))
	}
	for _, m := range req.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(m)...)
	}
	for _, tool := range req.Tools {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: param.NewOpt(tool.Description), Parameters: tool.Parameters(), Strict: param.NewOpt(false),
		}})
	}
	if schema, strict := llm.PortableSchema(req.Schema); schema != nil {
		params.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{
			Name: schemaName, Schema: schema, Strict: param.NewOpt(strict),
		}
	}
	return params
}

func inputItems(m llm.Message) (items []responses.ResponseInputItemUnionParam) {
	switch {
	case m.Native != nil:
		for _, item := range gjson.ParseBytes(m.Native).Array() {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.Raw)))
		}
	case m.Role == llm.RoleTool:
		item := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
		item.OfFunctionCallOutput.CallID = param.NewOpt(m.CallID)
		items = append(items, item)
	case len(m.Images) > 0:
		parts := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(m.Text)}
		for _, image := range m.Images {
			part := responses.ResponseInputContentParamOfInputImage(responses.ResponseInputImageDetailAuto)
			part.OfInputImage.ImageURL = param.NewOpt(image.DataURL())
			parts = append(parts, part)
		}
		items = append(items, responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser))
	default:
		if m.Text != "" {
			items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role)))
		}
		for _, call := range m.Calls {
			items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
		}
	}
	return items
}
