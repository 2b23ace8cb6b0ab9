package manifest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextIsReadByTheFormOfItsPlace(t *testing.T) {
	for _, c := range []struct {
		shape   shape
		written string
		want    any // nil for a refusal
	}{
		{shape{form: text}, "no", "no"},
		{shape{form: boolean}, "No", false},
		{shape{form: boolean}, "on", true},
		{shape{form: boolean}, "maybe", nil},
		{shape{form: integer}, "10_000", json.Number("10000")},
		{shape{form: integer}, "1.5", nil},
		{shape{form: number}, "inf", nil},
		{shape{form: duration}, "90", "1m30s"},
		{shape{form: duration}, "1d 12h", "1d12h"},
		{shape{form: duration}, "-5m", nil},
		{shape{form: instant}, "2027-01-31 09:00:00+01:00", "2027-01-31T08:00:00Z"},
		{shape{form: instant}, "2027-01-31T09:00:00", nil},
		{shape{form: choice, choices: []string{"run_all"}}, "Run-all", "run_all"},
	} {
		got, wanted := scalar(c.written, &c.shape)
		assert.Equal(t, c.want, got, c.written)
		assert.Equal(t, c.want == nil, wanted != "", c.written)
	}
}

func TestWhatAnUpdateLeavesOut(t *testing.T) {
	for _, c := range []struct {
		name           string
		wanted, stored any
		same           bool
	}{
		{"equal members", map[string]any{"a": []any{"x"}}, map[string]any{"a": []any{"x"}}, true},
		{"another order", []any{"x", "y"}, []any{"y", "x"}, false},
		{"a secret with no value", secret{env: "KEY"}, secret{env: "KEY"}, true},
		{"a secret with a value", secret{env: "KEY", value: "new", given: true}, secret{env: "KEY"}, false},
	} {
		assert.Equal(t, c.same, same(c.wanted, c.stored), c.name)
	}
}

func TestThingsThatShareANameAreNumbered(t *testing.T) {
	c := newCatalog()
	c.addAll("agent", []named{{ID: "a", Name: "Report"}, {ID: "b", Name: "Report"}, {ID: "c", Name: "Report #2"}})
	assert.Equal(t, map[string]string{"a": "Report", "b": "Report #3", "c": "Report #2"}, c.labels)

	_, err := c.id("agent", "Reprot", "target.agent")
	assert.ErrorContains(t, err, "there are Report, Report #2, Report #3")
}
