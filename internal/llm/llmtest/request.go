package llmtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/llm"
)

// Request is a call as it arrived, read alike for all protocols.
type Request struct {
	// Number counts the server's calls from 1.
	Number int
	Header http.Header
	// Body is the JSON as it was sent.
	Body   string
	Model  string
	System string
	// Messages holds text, calls and results; images and reasoning are only in Body.
	Messages []llm.Message
	// Tools holds the names of the tools offered.
	Tools []string
	// Effort is in lower case, or empty when none was sent.
	Effort string
	// Schema is the JSON Schema that the answer is held to, or empty.
	Schema string
}

// Last returns the latest message.
func (r Request) Last() llm.Message { return r.Messages[len(r.Messages)-1] }

// Results returns the tool results in the request, oldest first.
func (r Request) Results() []llm.Message {
	return slices.DeleteFunc(slices.Clone(r.Messages), func(m llm.Message) bool { return m.Role != llm.RoleTool })
}

// paired reports whether each tool call has its result and each result its call, as providers demand.
func (r Request) paired() bool {
	var calls, results []string
	for _, m := range r.Messages {
		for _, call := range m.Calls {
			calls = append(calls, call.ID)
		}
		if m.Role == llm.RoleTool {
			results = append(results, m.CallID)
		}
	}
	return slices.Equal(calls, results)
}

func parse(kind llm.Kind, body string) Request {
	doc := gjson.Parse(body)
	r := Request{
		Body:   body,
		Model:  doc.Get("model").Str,
		System: cmp.Or(doc.Get("instructions").Str, textOf(doc.Get("system"))),
		Effort: cmp.Or(doc.Get("reasoning_effort").Str, doc.Get("reasoning.effort").Str, doc.Get("output_config.effort").Str),
		Schema: cmp.Or(doc.Get("response_format.json_schema.schema").Raw, doc.Get("text.format.schema").Raw,
			doc.Get("output_config.format.schema").Raw),
	}
	for _, tool := range doc.Get("tools").Array() {
		r.Tools = append(r.Tools, cmp.Or(tool.Get("name").Str, tool.Get("function.name").Str))
	}
	if kind == llm.OpenAI {
		for _, item := range doc.Get("input").Array() {
			r.addItem(item)
		}
	}
	for _, message := range doc.Get("messages").Array() {
		r.addMessage(message)
	}
	return r
}

// addItem reads an item of the Responses protocol.
func (r *Request) addItem(item gjson.Result) {
	id := item.Get("call_id").Str
	switch item.Get("type").Str {
	case "reasoning":
	case "function_call":
		call := llm.ToolCall{ID: id, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str}
		r.Messages = append(r.Messages, llm.Message{Role: llm.RoleAssistant, Calls: []llm.ToolCall{call}})
	case "function_call_output":
		r.Messages = append(r.Messages, llm.Message{Role: llm.RoleTool, CallID: id, Text: textOf(item.Get("output"))})
	default:
		r.addMessage(item)
	}
}

func (r *Request) addMessage(message gjson.Result) {
	m := llm.Message{Role: llm.Role(message.Get("role").Str), Text: textOf(message.Get("content")), CallID: message.Get("tool_call_id").Str}
	for _, call := range message.Get("tool_calls").Array() {
		m.Calls = append(m.Calls, llm.ToolCall{
			ID: call.Get("id").Str, Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").Str,
		})
	}
	for _, block := range message.Get(`content.#(type=="tool_use")#`).Array() {
		m.Calls = append(m.Calls, llm.ToolCall{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: block.Get("input").Raw})
	}
	results := message.Get(`content.#(type=="tool_result")#`).Array()
	for _, block := range results {
		r.Messages = append(r.Messages, llm.Message{Role: llm.RoleTool, CallID: block.Get("tool_use_id").Str, Text: textOf(block.Get("content"))})
	}
	if m.Role == "system" {
		r.System = m.Text
	} else if len(results) == 0 || m.Text != "" {
		r.Messages = append(r.Messages, m)
	}
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(cmp.Or(part.Str, part.Get("text").Str))
	}
	return text.String()
}
