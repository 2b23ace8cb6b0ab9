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
		"plain": "plain", "\n<think>a</think>\n\nb": "b", "<think>not ended": "", "<thi": "", "Use <think> tags": "Use <think> tags",
	} {
		assert.Equal(t, want, WithoutThinking(text), text)
	}
}
