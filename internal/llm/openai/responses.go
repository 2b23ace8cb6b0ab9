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
	output := outputCount{meter: llm.MeterOf(ctx)}
	for stream.Next() {
		event := stream.Current()
		output.add(event)
		switch event.Type {
		case "response.output_text.delta":
			onText(event.Delta)
		case "response.output_item.done":
			// Only here does a reasoning item come with its encrypted content.
			items = append(items, event.Item)
		case "error":
			return llm.Response{}, llm.ErrorFromBody(0, event.RawJSON())
		case "response.failed":
			failure := llm.ErrorFromBody(0, cmp.Or(event.Response.Error.RawJSON(), "the response failed"))
			return llm.Response{Usage: responseUsage(event.Response)}, failure
		case "response.completed", "response.incomplete", "response.cancelled":
			if len(items) < len(event.Response.Output) {
				items = event.Response.Output
			}
			return finishResponse(event.Response, items)
		}
	}
	if err := stream.Err(); err != nil {
		return llm.Response{}, err
	}
	return llm.Response{}, llm.ErrStreamEnded
}

// outputCount meters a stream of Responses. An item comes in pieces, and then once more as a whole; some come only whole.
type outputCount struct {
	meter *llm.Meter
	// pieces holds the bytes that have come of each unfinished item, by its place in the output.
	pieces map[int64]int
	total  int
}

func (o *outputCount) add(event responses.ResponseStreamEventUnion) {
	if o.pieces == nil {
		o.pieces = map[int64]int{}
	}
	size := 0
	switch {
	case strings.HasSuffix(event.Type, ".delta"):
		size = len(event.Delta)
		o.pieces[event.OutputIndex] += size
	case event.Type == "response.output_item.done":
		size = max(0, itemSize(event.Item)-o.pieces[event.OutputIndex])
		delete(o.pieces, event.OutputIndex)
	case len(event.Response.Output) > 0:
		for _, item := range event.Response.Output {
			size += itemSize(item)
		}
		size = max(0, size-o.total)
	}
	o.total += size
	o.meter.Add(size)
}

// itemSize is the bytes of text, reasoning and arguments in an item. Reasoning is often there only in encrypted form.
func itemSize(item responses.ResponseOutputItemUnion) int {
	return writtenSize(gjson.Get(item.RawJSON(), "[content,summary,encrypted_content,name,arguments]"))
}

func responseUsage(final responses.Response) llm.Usage {
	usage := final.Usage
	return llm.Usage{
		Input:  int(usage.InputTokens),
		Output: int(max(usage.OutputTokens, usage.TotalTokens-usage.InputTokens)),
		Cached: int(usage.InputTokensDetails.CachedTokens),
	}
}

func finishResponse(final responses.Response, items []responses.ResponseOutputItemUnion) (llm.Response, error) {
	res := llm.Response{Message: llm.Message{Role: llm.RoleAssistant}, Stop: llm.StopDone, Usage: responseUsage(final)}
	if final.Status != responses.ResponseStatusCompleted {
		res.Stop = llm.StopCutOff
		res.Detail = cmp.Or(final.IncompleteDetails.Reason, string(final.Status))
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
					res.Stop = llm.StopRefused
					res.Detail = part.Refusal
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
