package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"belfry/internal/llm"
)

// chatTurn gathers an answer of Chat Completions.
type chatTurn struct {
	onText        func(string)
	meter         *llm.Meter
	text, refusal strings.Builder
	// answering is set once any reasoning at the head of text has ended.
	answering bool
	calls     []*chatCall
	finish    string
	usage     llm.Usage
	// reasoning holds the texts that came beside the content, and extras the other values, by field.
	// A server may demand them back, and another refuse them.
	reasoning map[string]*strings.Builder
	extras    object
}

type chatCall struct {
	index     int64
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

// read takes a stream, or the whole answer of a server that does not stream.
func (t *chatTurn) read(res *http.Response) error {
	t.reasoning = map[string]*strings.Builder{}
	t.extras = object{}
	if res.Header.Get("Content-Type") == "application/json" {
		whole, err := io.ReadAll(res.Body)
		answer := gjson.ParseBytes(whole)
		if err == nil && !answer.Get("choices.0.message").Exists() {
			err = llm.ErrorFromBody(res.StatusCode, answer.Raw)
		}
		t.finish = "stop"
		t.add(answer, "message")
		return err
	}
	events := ssestream.NewDecoder(res)
	for events.Next() {
		chunk := gjson.ParseBytes(events.Event().Data)
		if llm.IsError(chunk) {
			return llm.ErrorFromBody(0, chunk.Raw)
		}
		t.add(chunk, "delta")
	}
	return events.Err()
}

func (t *chatTurn) add(chunk gjson.Result, field string) {
	if usage := chunk.Get("usage"); usage.IsObject() {
		t.usage = usageOf(usage, int(chunk.Get("timings.cache_n").Int()))
	}
	choice := chunk.Get("choices.0")
	t.finish = cmp.Or(choice.Get("finish_reason").Str, t.finish)
	piece := choice.Get(field)
	t.meter.Add(outputSize(piece))
	for key, value := range piece.ForEach {
		switch name := key.Str; {
		case value.Type == gjson.Null:
		case name == "content":
			for _, part := range value.Array() {
				if kind := part.Get("type").Str; kind == "" || kind == "text" || kind == "output_text" {
					t.addText(cmp.Or(part.Str, part.Get("text").Str))
				}
			}
		case name == "refusal":
			t.refusal.WriteString(value.Str)
		case name == "tool_calls":
			for _, part := range value.Array() {
				t.addCall(part)
			}
		case name == "reasoning_content", name == "reasoning":
			if t.reasoning[name] == nil {
				t.reasoning[name] = &strings.Builder{}
			}
			t.reasoning[name].WriteString(value.Str)
		case name == "reasoning_details":
			details, _ := t.extras[name].([]json.RawMessage)
			for _, detail := range value.Array() {
				details = append(details, json.RawMessage(detail.Raw))
				t.extras[name] = details
			}
		case name == "extra_content":
			t.extras[name] = json.RawMessage(value.Raw)
		}
	}
}

// outputSize is the bytes of text, reasoning and tool calls in a piece of a message.
func outputSize(piece gjson.Result) int {
	size, reasoning := 0, 0
	for key, value := range piece.ForEach {
		switch key.Str {
		case "content", "refusal", "tool_calls":
			size += writtenSize(value)
		case "reasoning", "reasoning_content", "reasoning_details":
			// A server may send the same reasoning in several of these.
			reasoning = max(reasoning, writtenSize(value))
		}
	}
	return size + reasoning
}

// writtenSize is the bytes of the strings in a value, but for those that the server adds to label them.
func writtenSize(value gjson.Result) int {
	if value.Type != gjson.JSON {
		return len(value.Str)
	}
	size := 0
	for key, inner := range value.ForEach {
		switch key.Str {
		case "id", "type", "format", "signature", "extra_content":
		default:
			size += writtenSize(inner)
		}
	}
	return size
}

// usageOf counts as output whatever of the total is not input: some servers count thinking only there.
func usageOf(usage gjson.Result, cached int) llm.Usage {
	count := func(path string) int { return int(usage.Get(path).Int()) }
	input := count("prompt_tokens")
	output := count("completion_tokens")
	total := count("total_tokens")
	cached = max(cached, count("prompt_tokens_details.cached_tokens"), count("cache_read_input_tokens"), count("prompt_cache_hit_tokens"))
	// Some servers leave the cached tokens out of the input.
	if cached > input || total == input+cached+output {
		input += cached
	}
	return llm.Usage{Input: input, Output: max(output, total-input), Cached: cached}
}

// continuedBy reports whether a piece with this id and name belongs to the call. Some servers give all calls
// the same index, so a piece with a name starts a new call if its id is new or, without ids, if the arguments are complete.
func (c *chatCall) continuedBy(id, name string) bool {
	switch {
	case name == "":
		return true
	case id != "":
		return id == c.id
	}
	return !gjson.Valid(c.arguments.String())
}

// addCall adds a piece of a tool call.
func (t *chatTurn) addCall(part gjson.Result) {
	index := part.Get("index").Int()
	id := part.Get("id").Str
	name := part.Get("function.name").Str
	var call *chatCall
	for _, open := range t.calls {
		if open.index == index {
			call = open
		}
	}
	if call == nil || !call.continuedBy(id, name) {
		call = &chatCall{index: index, id: id}
		t.calls = append(t.calls, call)
	}
	call.name = cmp.Or(name, call.name)
	call.arguments.WriteString(part.Get("function.arguments").String())
	if extra := part.Get("extra_content"); extra.IsObject() {
		call.extra = json.RawMessage(extra.Raw)
	}
}

func (t *chatTurn) addText(piece string) {
	longReasoning := t.text.Len() > 1024
	t.text.WriteString(piece)
	if !t.answering {
		// Searching long reasoning again for each piece would be slow, so skip the pieces that cannot end a mark.
		if longReasoning && !strings.ContainsAny(piece, ">]▷") {
			return
		}
		if llm.Thinking(t.text.String()) {
			return
		}
		t.answering = true
		piece = llm.WithoutThinking(t.text.String())
	}
	if piece != "" {
		t.onText(piece)
	}
}

func (t *chatTurn) response(req llm.Request) (res llm.Response, err error) {
	res.Usage = t.usage
	res.Stop, err = llm.StopOf(t.finish)
	if err != nil {
		return res, err
	}
	if t.refusal.Len() > 0 {
		res.Stop = llm.StopRefused
	}
	if res.Stop != llm.StopDone {
		res.Detail = cmp.Or(t.refusal.String(), t.finish)
	}
	m := llm.Message{Role: llm.RoleAssistant, Text: llm.WithoutThinking(t.text.String())}
	for _, call := range t.calls {
		m.Calls = append(m.Calls, llm.ToolCall{ID: call.id, Name: call.name, Arguments: call.arguments.String()})
	}
	if len(m.Calls) == 0 {
		m.Text, m.Calls = llm.WrittenCalls(m.Text, req.Tools)
	}
	for i := range m.Calls {
		// Nine letters and digits, as Mistral demands.
		m.Calls[i].ID = cmp.Or(m.Calls[i].ID, fmt.Sprintf("c%05d%03d", len(req.Messages), i))
	}
	if len(req.Tools) > 0 {
		m.Native, err = t.native(m)
	}
	res.Message = m
	return res, err
}

// native returns the turn with the reasoning and other fields that the server added, or nil if it added none.
func (t *chatTurn) native(m llm.Message) (json.RawMessage, error) {
	message := chatMessage(m)
	more := len(t.reasoning)+len(t.extras) > 0
	for name, text := range t.reasoning {
		message[name] = text.String()
	}
	maps.Copy(message, t.extras)
	for i, call := range t.calls {
		if call.extra != nil {
			calls := message["tool_calls"].([]object)
			calls[i]["extra_content"] = call.extra
			more = true
		}
	}
	if !more {
		return nil, nil
	}
	return json.Marshal(message)
}
