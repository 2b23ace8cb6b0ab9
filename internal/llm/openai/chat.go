package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"belfry/internal/llm"
)

func (c *Client) chat(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	service := sdk.NewChatCompletionService(c.options...)
	stream := service.NewStreaming(ctx, chatParams(req))
	defer func() { _ = stream.Close() }()

	turn := chatTurn{onText: onText, callAt: map[int64]*chatCall{}}
	for stream.Next() {
		turn.add(stream.Current())
	}
	if err := stream.Err(); err != nil {
		return llm.Response{}, err
	}
	return turn.response(len(req.Messages))
}

// chatTurn gathers a stream. The SDK's accumulator is not used: it drops chunks whose id changes,
// and merges calls that share an index, and compatible servers send both.
type chatTurn struct {
	onText        func(string)
	text, refusal strings.Builder
	// answering is set once any reasoning at the head of text has ended.
	answering bool
	calls     []*chatCall
	callAt    map[int64]*chatCall
	finish    string
	usage     llm.Usage
}

type chatCall struct {
	id, name  string
	arguments strings.Builder
}

func (t *chatTurn) add(chunk sdk.ChatCompletionChunk) {
	if chunk.JSON.Usage.Valid() {
		t.usage = llm.Usage{Input: int(chunk.Usage.PromptTokens), Output: int(chunk.Usage.CompletionTokens)}
	}
	for _, choice := range chunk.Choices {
		t.finish = cmp.Or(choice.FinishReason, t.finish)
		t.refusal.WriteString(choice.Delta.Refusal)
		t.addText(choice.Delta.Content)
		for _, part := range choice.Delta.ToolCalls {
			call := t.callAt[part.Index]
			if call == nil || part.Function.Name != "" && part.ID != "" && part.ID != call.id {
				call = &chatCall{id: part.ID}
				t.calls, t.callAt[part.Index] = append(t.calls, call), call
			}
			call.name = cmp.Or(part.Function.Name, call.name)
			call.arguments.WriteString(part.Function.Arguments)
		}
	}
}

func (t *chatTurn) addText(piece string) {
	t.text.WriteString(piece)
	if !t.answering && piece != "" {
		piece = llm.WithoutThinking(t.text.String())
		t.answering = piece != ""
	}
	if piece != "" {
		t.onText(piece)
	}
}

// response ends the turn; position is its place in the conversation, to name calls that have no id.
func (t *chatTurn) response(position int) (llm.Response, error) {
	res := llm.Response{
		Message: llm.Message{Role: llm.RoleAssistant, Text: llm.WithoutThinking(t.text.String())},
		Stop:    llm.StopDone,
		Usage:   t.usage,
	}
	for i, call := range t.calls {
		id := cmp.Or(call.id, fmt.Sprintf("call_%d_%d", position, i))
		res.Message.Calls = append(res.Message.Calls, llm.ToolCall{ID: id, Name: call.name, Arguments: call.arguments.String()})
	}
	switch {
	case t.finish == "":
		return llm.Response{}, llm.ErrStreamEnded
	case t.refusal.Len() > 0 || t.finish == "content_filter":
		res.Stop, res.Detail = llm.StopRefused, cmp.Or(t.refusal.String(), t.finish)
	case t.finish != "stop" && t.finish != "tool_calls":
		res.Stop, res.Detail = llm.StopCutOff, t.finish
	}
	return res, nil
}

func chatParams(req llm.Request) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{
		Model:           req.Model,
		ReasoningEffort: effort(req.Effort),
		StreamOptions:   sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	if req.MaxOutputTokens > 0 {
		// Ollama ignores the newer max_completion_tokens.
		params.MaxTokens = sdk.Int(int64(req.MaxOutputTokens))
	}
	if req.System != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(req.System))
	}
	for _, m := range req.Messages {
		params.Messages = append(params.Messages, chatMessage(m))
	}
	for _, tool := range req.Tools {
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: tool.Name, Description: sdk.String(tool.Description), Parameters: tool.Parameters(),
		}))
	}
	// On these servers a schema silences the tools, and the model invents a valid answer.
	if schema, strict := llm.PortableSchema(req.Schema); schema != nil && len(req.Tools) == 0 {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: schemaName, Schema: schema, Strict: sdk.Bool(strict)},
		}
	}
	return params
}

func chatMessage(m llm.Message) sdk.ChatCompletionMessageParamUnion {
	switch {
	case m.Role == llm.RoleTool:
		return sdk.ToolMessage(m.Text, m.CallID)
	case m.Role == llm.RoleAssistant:
		turn := sdk.AssistantMessage(m.Text)
		for _, call := range m.Calls {
			// Servers parse the arguments of earlier calls, and refuse the whole request over broken ones.
			if !json.Valid([]byte(call.Arguments)) {
				call.Arguments = "{}"
			}
			turn.OfAssistant.ToolCalls = append(turn.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
					ID:       call.ID,
					Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
				},
			})
		}
		return turn
	case len(m.Images) == 0:
		return sdk.UserMessage(m.Text)
	}
	parts := []sdk.ChatCompletionContentPartUnionParam{sdk.TextContentPart(m.Text)}
	for _, image := range m.Images {
		parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: image.DataURL()}))
	}
	return sdk.UserMessage(parts)
}
