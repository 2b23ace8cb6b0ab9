package structured

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

func TestParse(t *testing.T) {
	schema, err := Compile("s", json.RawMessage(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer","maximum":3}}}`))
	require.NoError(t, err)
	for _, text := range []string{`{"n": 2}`, "```json\n{\"n\": 2}\n```\n", "```\n{\"n\": 2}```"} {
		data, err := schema.Parse(text)
		require.NoError(t, err, text)
		assert.JSONEq(t, `{"n":2}`, string(data))
	}
	for text, fault := range map[string]string{
		`Two.`:         "it is not JSON",
		`{"n": 2} yes`: "it is not JSON",
		`{}`:           "missing property 'n'",
		`{"n": 4}`:     "at '/n': maximum: got 4, want 3",
	} {
		_, err := schema.Parse(text)
		assert.EqualError(t, err, fault, text)
	}
}

func TestBrokenSchemasAreRefusedWithTheCause(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"type":"object"}`), 0o600))
	for source, cause := range map[string]string{
		`"object"`:                       "must be a JSON object",
		`{"type":"objekt"}`:              "at '/type'",
		`{"pattern":"("}`:                "pattern",
		`{"$ref":"#/nowhere"}`:           "nowhere",
		`{"$ref":"file://` + file + `"}`: "may refer only to itself",
		strings.Repeat(`{"items":`, 50) + "{}" + strings.Repeat("}", 50): "levels deep",
		`{"title":"` + strings.Repeat("a", MaxSize) + `"}`:               "the limit is",
	} {
		_, err := Compile("outputSchema", json.RawMessage(source))
		require.ErrorContains(t, err, cause)
		assert.Equal(t, "outputSchema", apperr.As(err).Field)
	}
}
