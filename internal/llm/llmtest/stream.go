package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belfry/internal/llm"
)

func (r Reply) withDefaults(number int) Reply {
	r.Stop = cmp.Or(r.Stop, llm.StopDone)
	r.Usage = cmp.Or(r.Usage, llm.Usage{Input: 10, Output: 5})
	r.Calls = slices.Clone(r.Calls)
	for i := range r.Calls {
		r.Calls[i].ID = cmp.Or(r.Calls[i].ID, fmt.Sprintf("call_%d_%d", number, i))
	}
	return r
}

// pieces splits text after each space, as a stream delivers it.
func pieces(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(piece string) bool { return piece == "" })
}

type stream struct {
	w   http.ResponseWriter
	ctx context.Context
}

func (s *stream) data(value object) {
	encoded, _ := json.Marshal(value)
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", encoded)
}

func (s *stream) event(name string, value object) {
	value["type"] = name
	_, _ = fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(value)
}

// ends waits for the reply's Hold, and reports whether the stream gets its proper end.
func (s *stream) ends(r Reply) bool {
	if r.Hold != nil {
		_ = http.NewResponseController(s.w).Flush()
		select {
		case <-r.Hold:
		case <-s.ctx.Done():
			return false
		}
	}
	return !r.Drop
}

func streamChat(s *stream, r Reply) {
	delta := func(d object) { s.data(object{"choices": []object{{"index": 0, "delta": d}}}) }
	delta(object{"role": "assistant", "reasoning_content": r.Thinking})
	for _, piece := range pieces(r.Text) {
		delta(object{"content": piece})
	}
	finish := map[llm.Stop]string{llm.StopDone: "stop", llm.StopCutOff: "length", llm.StopRefused: "content_filter"}[r.Stop]
	for i, call := range r.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}})
		for _, piece := range pieces(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
		if r.Stop == llm.StopDone {
			finish = "tool_calls"
		}
	}
	if !s.ends(r) {
		return
	}
	s.data(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}})
	s.data(object{"choices": []object{}, "usage": object{"prompt_tokens": r.Usage.Input, "completion_tokens": r.Usage.Output}})
	_, _ = fmt.Fprint(s.w, "data: [DONE]\n\n")
}

func streamResponses(s *stream, r Reply) {
	var output []object
	item := func(value object) {
		s.event("response.output_item.done", object{"output_index": len(output), "item": value})
		output = append(output, value)
	}
	if r.Thinking != "" {
		item(object{"type": "reasoning", "id": "rs_1", "summary": []object{}, "encrypted_content": r.Thinking})
	}
	for _, piece := range pieces(r.Text) {
		s.event("response.output_text.delta", object{"output_index": len(output), "delta": piece})
	}
	part := object{"type": "output_text", "text": r.Text}
	if r.Stop == llm.StopRefused {
		part = object{"type": "refusal", "refusal": r.Text}
	}
	if r.Text != "" || r.Stop == llm.StopRefused {
		item(object{"type": "message", "role": "assistant", "content": []object{part}})
	}
	for _, call := range r.Calls {
		for _, piece := range pieces(call.Arguments) {
			s.event("response.function_call_arguments.delta", object{"output_index": len(output), "delta": piece})
		}
		item(object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	if !s.ends(r) {
		return
	}
	response := object{"status": "completed", "output": output, "usage": object{"input_tokens": r.Usage.Input, "output_tokens": r.Usage.Output}}
	if r.Stop == llm.StopCutOff {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	s.event(fmt.Sprint("response.", response["status"]), object{"response": response})
}

func streamMessages(s *stream, r Reply) {
	usage := object{"input_tokens": r.Usage.Input, "output_tokens": 1}
	s.event("message_start", object{"message": object{"role": "assistant", "content": []object{}, "usage": usage}})
	index := 0
	block := func(start object, deltaType, field, text string) {
		s.event("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range pieces(text) {
			s.event("content_block_delta", object{"index": index, "delta": object{"type": deltaType, field: piece}})
		}
		s.event("content_block_stop", object{"index": index})
		index++
	}
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": "signed"}, "thinking_delta", "thinking", r.Thinking)
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	}
	reason := map[llm.Stop]string{
		llm.StopDone: "end_turn", llm.StopPaused: "pause_turn", llm.StopCutOff: "max_tokens", llm.StopRefused: "refusal",
	}[r.Stop]
	for _, call := range r.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
		if r.Stop == llm.StopDone {
			reason = "tool_use"
		}
	}
	if !s.ends(r) {
		return
	}
	s.event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": r.Usage.Output}})
	s.event("message_stop", object{})
}
