package watch

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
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
		{"sum(rows, .amount) > 1", `[{"amount":null},{"amount":"2"}]`, true, "sum(rows, .amount) is 2, above 1"},
		{"status != 200 || body.queueLength > 9", `{"queueLength":3}`, true, "The status of the answer is 503, not 200"},
		{`body.queueLength > 2 && !(body.state == "ok")`, `{"queueLength":3,"state":"slow"}`, true, "Queue length is 3, above 2. State is “slow”, not “ok”"},
		{`body contains "Sold out"`, `"Tea is in stock"`, false, "The answer does not contain “Sold out”"},
		{"body.down", `{"down":true}`, true, "Down is true"},
		{`any(body.jobs, .state == "failed")`, `{"jobs":[{},{"state":"ok"}]}`, false, "No item matches"},
		{`!all(body.jobs, .up)`, `{"jobs":[{"up":false},{"up":true}]}`, true, "1 item does not match"},
		{`count(rows, .n > 1) >= 2`, `[{"n":2},{"n":0},{"n":"2"}]`, true, "The number of matching items is 2, at least 2"},
		{"body.errors != 0", `{"errors":"0"}`, false, "Errors is 0"},
		{"body.price == 19.99", `{"price":"19.99"}`, true, "Price is 19.99"},
		{"body.version != 1.2", `{"version":"1.10"}`, true, "Version is “1.10”, not 1.2"},
		{"body < 50", `"42"`, true, "The answer is 42, below 50"},
		{"rows[0].price < 20", `[{"price":" 19.90"}]`, true, "Price is 19.9, below 20"},
		{"body.used > body.most", `{"used":"9","most":"10"}`, false, "Used is 9, not above 10"},
		{"body.a + body.b * 2 > 5", `{"a":"1","b":"2"}`, false, "a + b * 2 is 5, not above 5"},
		{`body.zip == "01067"`, `{"zip":"1067"}`, false, "Zip is “1067”, not “01067”"},
		{"body.ok != true or status != 200", `"Down"`, true, "The status of the answer is 503, not 200"},
		{"body?.error != nil or status != 200", `"Down"`, true, "The status of the answer is 503, not 200"},
		{"body.n > 5 and status == 200", `"Down"`, false, "The status of the answer is 503, not 200"},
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

func TestTheFirstMatchIsCalledTheValue(t *testing.T) {
	c := &check{spec: spec{Condition: "items[0] < 1500"}, name: "Price of the lamp", language: "en", vars: &tmpl.Vars{}}
	verdict, err := c.judge(t.Context(), reading{parts: []decide.Reading{{Items: []extract.Item{{Value: json.RawMessage(`"$1,299.00"`)}}}}})
	require.NoError(t, err)
	assert.Equal(t, "The value is 1,299, below 1,500", verdict.Sentence.String())
}

func TestAmountsAndListsAreReadAsNumbers(t *testing.T) {
	for condition, data := range map[string]string{
		`body == 1299 && body > "500"`:   `"$1,299.00"`,
		"body == 1299":                   `"1.299,00\u00a0€"`,
		"body == 1499":                   `"$1,499"`,
		"body == 19.99":                  `"19,99 €"`,
		"body == 12900":                  `"₩12,900"`,
		"body == 0.399":                  `"0.399"`,
		"float(body) == 1.399":           `"1.399"`,
		"body.n == 1.399":                `{"n":"1.399"}`,
		`body < "20,00"`:                 `"9,99"`,
		`body > "2026" && body < "soon"`: `"2027-01-01"`,
		"body.jobs.length == 2 && body?.jobs?.length == 2 && body?.no?.length == nil": `{"jobs":[1,2]}`,
		"rows.length == 0": `[]`,
		"min(body.all) == 9 && max(body.all) == 20.5 && sum(body.all) == 29.5": `{"all":["20,50 €","9"]}`,
	} {
		verdict, err := judged(t, spec{Condition: condition}, "en", data)
		require.NoError(t, err, condition)
		assert.True(t, verdict.Holds, condition)
	}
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

func TestWhatAConditionCannotReadIsNamed(t *testing.T) {
	for _, c := range []struct{ condition, data, want string }{
		{"body.price < 20", `{"price":"1,799 €"}`, "needs a number, but body.price is “1,799 €”"},
		{`body < "500"`, `"1,299"`, "needs a number, but body is “1,299”"},
		{`body < "500"`, `"from $1,299.00"`, "needs a number, but body is “from $1,299.00”"},
		{"body < 500", `"1.399"`, "needs a number, but body is “1.399”"},
		{`body < "500"`, `"1.399"`, "needs a number, but body is “1.399”"},
		{"body < 500", `"$1.2 M"`, "needs a number"},
		{"body < 500", `"(12)"`, "needs a number"},
		{"body.price < 20", `{"price":null}`, "body.price is empty"},
		{`"2027-01-01" < body.day`, `{"day":null}`, "body.day is empty"},
		{"body.price + 1 < 20", `{"price":null}`, "body.price is empty"},
		{"body.jobs > 1", `{"jobs":[1]}`, "body.jobs is “[1]”"},
		{"body.jobs.n > 1", `{"jobs":[{"n":2}]}`, "reads the field n of a list"},
		{"min(body.all) < 20", `{"all":["5","none"]}`, "body.all[1] is “none”"},
		{"0 != rows[0].errors", `[{"errors":"none"}]`, "needs a number, but rows[0].errors is “none”"},
		{"any(rows, .n * 2 > 1)", `[{"n":"NaN"}]`, "needs a number, but .n is “NaN”"},
		{"body?.error != nil", `"Sign in"`, "is not JSON, and so has no field error"},
		{"body.ok != true or status == 200", `"Sign in"`, "is not JSON, and so has no field ok"},
	} {
		_, err := judged(t, spec{Condition: c.condition}, "en", c.data)
		assert.ErrorContains(t, err, c.want, c.condition)
	}
}

func TestAMistypedColumnIsFoundWithoutRows(t *testing.T) {
	empty := reading{fields: map[string]json.RawMessage{"rows": json.RawMessage(`[]`), "columns": json.RawMessage(`["amount"]`)}}
	judge := func(condition string) error {
		c := &check{spec: spec{Source: source{SQL: &plan.SQL{}}, Condition: condition}, vars: &tmpl.Vars{}}
		_, err := c.judge(t.Context(), empty)
		return err
	}
	for _, condition := range []string{"rows[0].amont > 1", "any(rows, .amont > 1)", "sum(filter(rows, .amount > 0), .amont) > 1", "count > 0 && last(rows).amont > 1"} {
		assert.ErrorContains(t, judge(condition), "reads the field amont, but there are only amount", condition)
	}
	assert.NoError(t, judge("rows[0].amount > 1 || any(rows, .amount > 1) || rows[0]?.other == 1"))
}

func TestAMailboxTellsEachMailThatMatches(t *testing.T) {
	told := func(condition string, checks ...[]string) (last string) {
		c := &check{spec: spec{Source: source{Mailbox: &mailbox{}}, Condition: condition}, vars: &tmpl.Vars{}}
		for _, subjects := range checks {
			mails := lo.Map(subjects, func(subject string, _ int) extract.Item {
				return extract.NewItem("", plainjson.Encode(map[string]string{"subject": subject}), subject)
			})
			parts := []decide.Reading{{Shape: decide.Arrivals, Items: mails}}
			verdict, err := c.judge(t.Context(), reading{parts: parts})
			require.NoError(t, err)
			next := decide.Next(c.rules, c.state, decide.Observation{Readings: parts, Verdict: &verdict}, time.Now())
			c.state = next.Told(next.Message())
			last = write(next.Message(), "en")
		}
		return last
	}
	const failed = `any(items, .subject contains "FAILED")`
	first, second := []string{"Hello", "A FAILED", "B FAILED"}, []string{"C FAILED", "Lunch"}
	assert.Equal(t, "**Alarm:** 2 items match\n\n- A FAILED\n- B FAILED", told(failed, first))
	assert.Equal(t, "**Still in alarm:** 1 item matches\n\n- C FAILED", told(failed, first, second))
	assert.Contains(t, told("count > 0", first, second), "Lunch")
	for _, missing := range []string{"count < 5", `none(items, .subject == "OK")`} {
		assert.Empty(t, told(missing, first, second), missing)
	}
}
