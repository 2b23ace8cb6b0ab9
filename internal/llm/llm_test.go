package llm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEffortIsClampedToTheNearestOffered(t *testing.T) {
	offered := []Effort{"LOW", "HIGH"}
	for stored, want := range map[Effort]Effort{"NONE": "LOW", "LOW": "LOW", "MEDIUM": "LOW", "MAX": "HIGH", "": ""} {
		assert.Equal(t, want, stored.Clamp(offered), stored)
	}
	assert.Empty(t, Effort("HIGH").Clamp(nil))
}

func TestPortableSchemaDropsBoundsAndClosesObjects(t *testing.T) {
	portable, allRequired := PortableSchema(json.RawMessage(`{"type":"object","required":["minimum"],"properties":{
		"minimum":{"type":"array","minItems":2,"items":{"type":"object","properties":{"s":{"type":"string","pattern":"a"}}}}}}`))
	encoded, err := json.Marshal(portable)
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","required":["minimum"],"additionalProperties":false,"properties":{
		"minimum":{"type":"array","items":{"type":"object","additionalProperties":false,"properties":{"s":{"type":"string"}}}}}}`, string(encoded))
	assert.False(t, allRequired)
}

func TestSchemaThatCannotBeReducedIsNotSent(t *testing.T) {
	for _, schema := range []string{
		``, `true`, `{"type":"array","items":{"type":"string"}}`, `{"type":"object"}`,
		`{"type":"object","properties":{"a":{"$ref":"#"}}}`,
		`{"type":"object","properties":{"a":{}}}`,
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["b"]}`,
		`{"type":"object","properties":{"a":{"type":"string"}},"additionalProperties":{"type":"number"}}`,
	} {
		portable, _ := PortableSchema(json.RawMessage(schema))
		assert.Nil(t, portable, schema)
	}
}

func TestWithoutThinking(t *testing.T) {
	for text, want := range map[string]string{
		"plain": "plain", "\n<think>a</think>\n\nb": "b", "<think>not ended": "", "I should add 10 and 32.\n</think>\n\nTotal: 42": "Total: 42", "hm</think>42": "42", "<thinking>a</thinking>b": "b", "[THINK]a[/THINK]b": "b",
		"a\n<think>x</think>\nb": "a\nb", "Close it with `</think>`.": "Close it with `</think>`.", "It ends in </think> always": "It ends in </think> always",
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b": "b", "Use <think> tags": "Use <think> tags",
	} {
		assert.Equal(t, want, WithoutThinking(text), text)
	}
}

func TestOnlyWhatMeansCutOrRefusedIs(t *testing.T) {
	for reason, want := range map[string]Stop{
		"eos": StopDone, "STOP": StopDone, "end_turn": StopDone, "eos_token": StopDone, "stop_sequence": StopDone, "function_call": StopDone,
		"length": StopCutOff, "MAX_TOKENS": StopCutOff, "model_length": StopCutOff, "content_filter": StopRefused, "SAFETY": StopRefused, "error": "", "": "",
	} {
		got, err := StopOf(reason)
		assert.Equal(t, want, got, reason)
		assert.Equal(t, want == "", err != nil, reason)
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	offered := []Tool{{Name: "q"}}
	for _, text := range []string{
		"Let me look.\n<tool_call>\n{\"name\": \"q\", \"arguments\": {\"a\":1}}\n</tool_call>", `[TOOL_CALLS][{"name":"q","arguments":"{\"a\":1}"}]`,
		"```json\n{\"name\":\"q\",\"parameters\":{\"a\":1}}\n```",
	} {
		_, calls := WrittenCalls(text, offered)
		assert.Equal(t, []ToolCall{{Name: "q", Arguments: `{"a":1}`}}, calls, text)
	}
	for text, want := range map[string]bool{
		"<tool_call>\n<function=q>\n<parameter=a>1</parameter>": true, `<tool_call>{"name": "q", "argu`: true,
		"Qwen writes `<tool_call>{…}`.": false, `{"name":"Ann","arguments":"none"}`: false, "Use <tool_call> tags.": false,
	} {
		assert.Equal(t, want, HasWrittenCall(text, offered), text)
	}
}

func TestAToolHasOneObjectAtItsRoot(t *testing.T) {
	tool := Tool{Schema: json.RawMessage(`{"properties":{"a":{}},"required":["a"],"$defs":{"c":{"properties":{"c":{}}}},"anyOf":[{"properties":{"b":{}},"required":["b"]},{"$ref":"#/$defs/c"}]}`)}
	encoded, err := json.Marshal(tool.Parameters())
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","properties":{"a":{},"b":{},"c":{}},"required":["a"],"$defs":{"c":{"properties":{"c":{}}}}}`, string(encoded))
}

func FuzzText(f *testing.F) {
	f.Add("<think>a</think>\n<think></think><tool_call>{\"name\":\"q\"}</think>")
	f.Fuzz(func(t *testing.T, text string) {
		before, _ := WrittenCalls(WithoutThinking(text), []Tool{{Name: "q"}})
		require.LessOrEqual(t, len(before), len(text))
	})
}
