package tmpl

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStepsAreLookedUpOneByOne(t *testing.T) {
	vars := &Vars{Steps: map[string]json.RawMessage{
		"read":    []byte(`{"body":[{"a*":"<b>"}],"text":"{\"a\":1}"}`),
		"text":    []byte(`"{\"a\":1}"`),
		"skipped": nil,
	}}
	assert.Equal(t, "<b>", vars.Lookup("steps.read.body.0.a*").Text)
	assert.Equal(t, "null", vars.Lookup("steps.skipped").JSON)
	assert.Contains(t, vars.Lookup("steps").JSON, `"<b>"`)
	for _, absent := range []string{"read.body.#", "read.b*", "read.body.@reverse", "read.text.a", "text.a", "skipped.a", "other"} {
		assert.False(t, vars.Lookup("steps."+absent).Found, absent)
	}
}

func BenchmarkLookupBesideLargeSteps(b *testing.B) {
	large := []byte(`{"status":200,"body":"` + strings.Repeat("x", 1<<20) + `"}`)
	for name, output := range map[string]json.RawMessage{"small": []byte(`{"status":200}`), "large": large} {
		vars := &Vars{Steps: map[string]json.RawMessage{"first": output, "second": output}}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				vars.Lookup("steps.second.status")
			}
		})
	}
}
