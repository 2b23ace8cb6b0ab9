package llm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A server that does not know a model's way to call tools passes the call on as text.
var (
	callMark = regexp.MustCompile(`<(?:\w+:)?tool_calls?>\s*(?:[{\[<]|[\w-]+\s*<)|<function(?:=|_calls>)|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>|` +
		`<\|tool_call|<｜(?:tool▁call|DSML)|\bto=functions\.`)
	// callFrame is what stands around calls that are written as JSON.
	callFrame = regexp.MustCompile("^(?:\\s|</?tool_calls?>|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|```(?:json)?)*")
)

// writtenAt returns where a tool call starts in text, outside code, or -1.
func writtenAt(text string) int {
	if !strings.Contains(text, "<") && !strings.Contains(text, "[TOOL") && !strings.Contains(text, "to=") {
		return -1 // most answers, for which the pattern would be slow
	}
	for _, at := range callMark.FindAllStringIndex(text, 20) {
		if !inCode(text[:at[0]]) {
			return at[0]
		}
	}
	return -1
}

// WrittenCalls reads the tool calls that end a text, and returns them with what precedes them. They have no ids.
// With no mark, only a text that is nothing but calls of the offered tools counts.
func WrittenCalls(text string, offered []Tool) (before string, calls []ToolCall) {
	if len(offered) == 0 {
		return text, nil
	}
	marked := writtenAt(text)
	start := max(marked, 0)
	rest := text[start:]
	for {
		rest = rest[len(callFrame.FindString(rest)):]
		if rest == "" && len(calls) > 0 {
			return strings.TrimSpace(text[:start]), calls
		}
		value := gjson.Get("["+rest, "0")
		if value.Type != gjson.JSON || !strings.HasPrefix(rest, value.Raw) || !gjson.Valid(value.Raw) {
			break
		}
		for _, written := range value.Array() {
			if inner := written.Get("function"); inner.IsObject() {
				written = inner
			}
			arguments := cmp.Or(written.Get("arguments").String(), written.Get("parameters").String())
			call := ToolCall{Name: written.Get("name").Str, Arguments: arguments}
			known := slices.ContainsFunc(offered, func(t Tool) bool { return t.Name == call.Name })
			plausible := marked >= 0 || (known && call.Arguments != "")
			if call.Name == "" || !plausible {
				return text, nil
			}
			calls = append(calls, call)
		}
		rest = rest[len(value.Raw):]
	}
	return text, nil
}

// HasWrittenCall reports whether text holds a tool call, whether or not it can be read.
func HasWrittenCall(text string, offered []Tool) bool {
	_, calls := WrittenCalls(text, offered)
	return len(calls) > 0 || writtenAt(text) >= 0
}
