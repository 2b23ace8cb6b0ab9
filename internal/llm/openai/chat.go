package openai

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"belfry/internal/llm"
)

// dialect is how a server wants its requests. The zero value is the usual form.
type dialect struct {
	noStreamOptions bool
	// newCap is max_completion_tokens, which Ollama ignores and some of OpenAI's models demand.
	newCap bool
	format format
}

// format is how an answer's schema is asked for. The system prompt has it in any case.
type format int

const (
	jsonSchema format = iota
	jsonObject
	promptOnly
)

var (
	refusesOptions = regexp.MustCompile(`stream_options|include_usage`)
	refusesCap     = regexp.MustCompile(`(?is)max_completion_tokens|` +
		`(unsupported|unknown|unrecognized|extra).*max_tokens|` +
		`max_tokens.*not (supported|permitted|allowed)`)
	refusesFormat = regexp.MustCompile(`(?i)response[_ ]format|json[_ ](schema|object|mode)|structured.output`)
)

// next returns the dialect to try after a server refused body, if its error message points to one.
func (d dialect) next(body object, err error) (_ dialect, ok bool) {
	refusal, refused := errors.AsType[*llm.Error](err)
	if !refused || refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity {
		return d, false
	}
	switch {
	case body["stream_options"] != nil && refusesOptions.MatchString(refusal.Message.String()):
		d.noStreamOptions = true
	case body["max_tokens"] != nil && refusesCap.MatchString(refusal.Message.String()):
		d.newCap = true
	case body["response_format"] != nil && refusesFormat.MatchString(refusal.Message.String()):
		d.format++
	default:
		return d, false
	}
	return d, true
}

func (c *Client) chat(ctx context.Context, req llm.Request, onText func(string)) (llm.Response, error) {
	stored, _ := c.dialects.Load(req.Model)
	known, _ := stored.(dialect)
	d := known
	var res *http.Response
	for {
		body := d.request(req)
		var err error
		res, err = c.send(ctx, c.base.Path+"/chat/completions", body)
		if err == nil {
			break
		}
		other, ok := d.next(body, err)
		if !ok {
			return llm.Response{}, err
		}
		d = other
	}
	defer func() { _ = res.Body.Close() }()
	if d != known {
		c.dialects.Store(req.Model, d)
	}
	turn := chatTurn{onText: onText, meter: llm.MeterOf(ctx)}
	if err := turn.read(res); err != nil {
		return llm.Response{Usage: turn.usage}, err
	}
	return turn.response(req)
}

func (d dialect) request(req llm.Request) object {
	body := object{"model": req.Model, "stream": true}
	if !d.noStreamOptions {
		body["stream_options"] = object{"include_usage": true}
	}
	if req.Effort != "" {
		body["reasoning_effort"] = strings.ToLower(string(req.Effort))
	}
	if req.MaxOutputTokens > 0 && d.newCap {
		body["max_completion_tokens"] = req.MaxOutputTokens
	} else if req.MaxOutputTokens > 0 {
		body["max_tokens"] = req.MaxOutputTokens
	}
	var messages, tools []any
	if req.System != "" {
		messages = append(messages, object{"role": "system", "content": req.System})
	}
	for _, m := range req.Messages {
		if m.Native != nil {
			messages = append(messages, m.Native)
		} else {
			messages = append(messages, chatMessage(m))
		}
	}
	body["messages"] = messages
	for _, tool := range req.Tools {
		function := object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters()}
		tools = append(tools, object{"type": "function", "function": function})
	}
	schema, strict := llm.PortableSchema(req.Schema)
	switch {
	case tools != nil:
		// The schema is left out. With one, these servers call no tool, and the model invents an answer that fits.
		body["tools"] = tools
	case schema != nil && d.format == jsonSchema:
		named := object{"name": schemaName, "schema": schema, "strict": strict}
		body["response_format"] = object{"type": "json_schema", "json_schema": named}
	case schema != nil && d.format == jsonObject:
		body["response_format"] = object{"type": "json_object"}
	}
	return body
}

func chatMessage(m llm.Message) object {
	message := object{"role": m.Role, "content": m.Text}
	if m.Role == llm.RoleTool {
		message["tool_call_id"] = m.CallID
	}
	var calls []object
	for _, call := range m.Calls {
		// Servers parse the arguments of earlier calls, and refuse the whole request over broken ones.
		if !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	if len(m.Images) > 0 {
		parts := []object{{"type": "text", "text": m.Text}}
		for _, image := range m.Images {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": image.DataURL()}})
		}
		message["content"] = parts
	}
	return message
}
