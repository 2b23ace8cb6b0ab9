package watch

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/flow/plan"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
)

// judged decides a condition on rows, or on the body of an answer.
func judged(t *testing.T, w spec, language, data string) (decide.Verdict, error) {
	root := "body"
	if data[0] == '[' {
		root = "rows"
		w.Source.SQL = &plan.SQL{}
	}
	c := &check{spec: w, name: "Refunds", language: language, vars: &tmpl.Vars{Params: json.RawMessage(`{"most":20}`)}}
	return c.judge(t.Context(), reading{fields: map[string]json.RawMessage{root: json.RawMessage(data), "status": json.RawMessage("503")}})
}

func TestAVerdictIsASentence(t *testing.T) {
	for _, c := range []struct {
		condition, data string
		holds           bool
		want            string
	}{
		{"rows[0].n > 20", `[{"n":23}]`, true, "Refunds is 23, above 20"},
		{"rows[0].n > 20", `[{"n":5}]`, false, "Refunds is 5, not above 20"},
		{"params.most <= rows[0].open_orders", `[{"open_orders":12345}]`, true, "Open orders is 12,345, at least 20"},
		{"rows[0].rate > 0.2", `[{"rate":0.20004}]`, true, "Rate is 0.20004, above 0.2"},
		{"rows[0].bad / rows[0].all > 0.25", `[{"bad":1,"all":3}]`, true, "bad / all is 0.3333, above 0.25"},
		{"rows[0].total < 100", `[{"total":null}]`, true, "Total is empty, which counts as 0, below 100"},
		{"rows[0].total > 100", `[]`, false, "Total is empty, which counts as 0, not above 100"},
		{"rows[0].total == 0", `[{"total":null}]`, true, "Total is empty, which counts as 0"},
		{"rows[0].total == nil", `[{"total":null}]`, true, "Total is empty"},
		{`rows[0].day < "2027-01-01"`, `[{"day":null}]`, true, "Day is empty, below “2027-01-01”"},
		{"sum(rows, .amount) > 1", `[{"amount":null},{"amount":2}]`, true, "sum(rows, .amount) is 2, above 1"},
		{"status != 200 || body.queueLength > 9", `{"queueLength":3}`, true, "The status of the answer is 503, not 200"},
		{`body.queueLength > 2 && !(body.state == "ok")`, `{"queueLength":3,"state":"slow"}`, true, "Queue length is 3, above 2. State is “slow”, not “ok”"},
		{`body contains "Sold out"`, `"Tea is in stock"`, false, "The answer does not contain “Sold out”"},
		{"body.down", `{"down":true}`, true, "Down is true"},
		{`any(body.jobs, .state == "failed")`, `{"jobs":[{},{"state":"ok"}]}`, false, `The condition any(body.jobs, .state == "failed") does not hold`},
		{`body.stat != "ok"`, `{"state":"ok"}`, true, "Stat is empty, not “ok”"},
		{`body?.error == "full" || body.warning != nil || (body.late ?? 0) > 0`, `{"ok":true}`, false,
			"Error is empty, not “full”. Warning is empty. late ?? 0 is 0, not above 0"},
	} {
		verdict, err := judged(t, spec{Condition: c.condition}, "en", c.data)
		require.NoError(t, err, c.condition)
		assert.Equal(t, c.holds, verdict.Holds, c.condition)
		assert.Equal(t, c.want, verdict.Sentence.String(), c.condition)
	}

	verdict, err := judged(t, spec{Condition: "rows[0].n > 1000 && rows[0].sum > 0", Label: "Umsatz"}, "de", `[{"n":1234.5,"sum":7}]`)
	require.NoError(t, err)
	assert.Equal(t, "Umsatz ist 1.234,5, über 1.000. Sum ist 7, über 0", verdict.Sentence.In("de"))
	assert.JSONEq(t, `{"n":1234.5,"sum":7}`, string(verdict.Values))
}

func TestAMistypedFieldIsNotQuiet(t *testing.T) {
	for condition, data := range map[string]string{
		"rows[0].stat > 20":                    `[{"state":1}]`,
		`rows[0].stat == "down"`:               `[{"state":"down"}]`,
		`any(rows, .stat == "down")`:           `[{"state":"down"},{"state":"up"}]`,
		`body.stat == "down"`:                  `{"state":"down"}`,
		`body.stat.code > 1`:                   `{"state":{"code":2}}`,
		`count(body.all, .stat == "down") > 0`: `{"all":[{"state":"down"}]}`,
	} {
		_, err := judged(t, spec{Condition: condition}, "en", data)
		assert.ErrorContains(t, err, "reads the field stat, but there are only state", condition)
	}
}
