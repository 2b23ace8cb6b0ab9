package pin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/source/sqlread"
)

func december(day int) time.Time { return time.Date(2026, 12, day, 9, 0, 0, 0, time.UTC) }

func TestAFilterThatMayBelongToOneRowIsAskedWithAWarning(t *testing.T) {
	const albany, numbers = `{"store": "Albany"}`, "101 is Albany, 102 is Dunedin. Sales of the {{params.store}} store"
	stores := querying("SELECT id, name FROM stores ORDER BY id", `{"columns":["id","name"],"rows":[[1,"Napier"],[2,"Dunedin"],[3,"Albany"]]}`)
	own := querying("SELECT 1 FROM sales WHERE store = {{params.store}}", "")
	for _, c := range []struct {
		want string
		example
	}{
		{"101[keep]", example{where: "store = 101 AND day = {{yesterday}}", params: albany, prompt: numbers}},
		{"101[keep] 101[keep]", example{where: "id BETWEEN 101 AND 101", params: albany, prompt: numbers}},
		{"101[keep]", example{where: "id = 101 AND total > {{params.least}}", params: `{"store": "Albany", "least": 5}`, prompt: numbers}},
		{"stock_101[keep]", example{where: "id IN (SELECT id FROM stock_101)", params: albany, prompt: numbers + ", from stock_101 or stock_102"}},
		{"1[keep]", example{where: "branch = 1", params: albany}},
		{"3[keep] 3[keep]", example{where: "branch = 3 LIMIT 3", params: albany, prompt: "The 3 largest orders at {{params.store}}", before: []Call{stores}}},
		{"'South'[keep]", example{where: "region = 'South'", params: `{"store": 102}`, prompt: "{{params.store}} and its region (North or South)", before: []Call{own}}},
		{"2[keep]", example{where: "store = {{params.store}} AND rival = 2", params: albany, before: []Call{stores}}},
	} {
		c.audience = true
		draft := c.draft(t)
		require.Equal(t, c.want, questionsOf(draft), c.where)
		assert.Contains(t, draft.Questions[0].Choices[0].Meaning.String(), "everyone gets this row's data", c.where)
	}
}

func TestAValueOfAnyRowIsAskedThoughThePromptNamesIt(t *testing.T) {
	ranked := querying("SELECT store, region FROM sales WHERE active = TRUE ORDER BY total DESC", `{"columns":["store","region"],"rows":[[101,"North"],[1,"East"],[102,"South"]]}`)
	e := example{prompt: "Our stores are 1, 101 and 102, in North, East and South. Break the weakest down.", before: []Call{ranked}}
	for where, want := range map[string]string{
		"store = 102":      "102[steps.query_1.rows.2.store keep]",
		"branch = 1":       "1[steps.query_1.rows.1.store keep]",
		"region = 'South'": "'South'[steps.query_1.rows.2.region keep]",
	} {
		e.where = where
		assert.Equal(t, want, questionsOf(e.draft(t)))
	}

	e.where, e.after = "region = 'South'", []Call{charting("South by product")}
	assert.Equal(t, "{{steps.query_1.rows.2.region}} by product", titleOf(e.answered(t, "steps.query_1.rows.2.region")))
	e.where = "day = {{yesterday}}"
	assert.Equal(t, "South[steps.query_1.rows.2.region keep]", questionsOf(e.draft(t)))
	e.where, e.before, e.after = "store = 102", []Call{{Name: "search", Result: "The weakest is 102."}}, nil
	assert.Equal(t, "102[keep]", questionsOf(e.draft(t)))
}

func TestACountIsAsked(t *testing.T) {
	for want, e := range map[string]example{
		"30.0[keep yesterday.day month_end.1.day]": {where: "total / 30.0", at: december(1)},
		"6.0[keep months_ago.1.month]":             {where: "total / 6.0", at: december(1).AddDate(0, -5, 0)},
		"14.0[keep]":                               {where: "total / 14.0", at: december(18)},
		"1.0[keep yesterday.day]":                  {where: "total / 1.0", at: december(2)},
		"10.0[keep yesterday.day]":                 {where: "total / 10.0 LIMIT 10", at: december(11), prompt: "Top 10"},
		"9[keep yesterday.day]":                    {where: "total > 0 LIMIT 9", at: december(10)},
		"'-2 days'[keep]":                          {where: "day >= date({{yesterday}}, '-2 days')", prompt: "Top 2"},
		"'-1 day'[keep]":                           {where: "day >= date({{yesterday}}, '-1 day')", at: december(9)},
		"'-2 months'[keep]":                        {where: "day >= date({{months_ago.0}}, '-2 months')"},
		"'-1 month'[keep]":                         {where: "day >= date({{months_ago.0}}, '-1 month')", at: tick.AddDate(0, -1, 0)},
		"'4 hours'[keep]":                          {where: "at - interval '4 hours' > {{date}}", engine: sqlread.Postgres},
		"1[keep]":                                  {where: "at + INTERVAL 1 HOUR > {{date}}", engine: sqlread.MySQL},
	} {
		assert.Equal(t, want, questionsOf(e.draft(t)))
	}
	average := example{where: "total / 30.0", at: december(1)}.answered(t, "month_end.1.day")
	assert.Equal(t, "total / (CAST('{{month_end.1.day}}' AS INTEGER) * 1.0)", whereOf(average))
}

func TestABusinessDayOrThePreviousTickIsAsked(t *testing.T) {
	assert.Equal(t, "'2026-12-04'[days_ago.3 business_days_ago.1 keep]", questionsOf(example{where: "day = '2026-12-04'", at: december(7)}.draft(t)))

	const want = "'2026-12-08'[yesterday business_days_ago.1 keep]"
	wednesday := example{where: "day = '2026-12-08'", at: december(9)}
	run := wednesday.run()
	run.SkipsDays, run.PreviousDay = true, time.Date(2026, 12, 8, 0, 0, 0, 0, time.UTC)
	draft, err := Make(run, nil)
	require.NoError(t, err)
	assert.Equal(t, want, questionsOf(draft))

	for _, prompt := range []string{"The previous business day's sales", "Umsatz des letzten Werktags", "직전 영업일 매출"} {
		wednesday.prompt = prompt
		assert.Equal(t, want, questionsOf(wednesday.draft(t)), prompt)
		assert.Equal(t, "'-1 day'[keep]", questionsOf(example{where: "day = date('now', '-1 day')", prompt: prompt}.draft(t)))
	}
}

func TestAMonthToDateMayStartInYesterdaysMonth(t *testing.T) {
	e := example{where: "day BETWEEN '2026-12-01' AND '2026-12-09'", at: december(10)}
	assert.Equal(t, "'2026-12-01'[days_ago.9 months_ago.0 yesterday.month_start keep]", questionsOf(e.draft(t)))
	e = example{where: "day BETWEEN '2026-11-01' AND '2026-11-30'", at: december(1)}
	assert.Equal(t, "day BETWEEN '{{yesterday.month_start}}' AND '{{yesterday}}'", whereOf(e.answered(t, "yesterday.month_start", "yesterday")))
}

func TestATitleWithAPartOfAPickedValueIsAsked(t *testing.T) {
	const cell = "steps.query_1.rows.0.product"
	e := example{where: "product = 'Desk Pro'", before: []Call{bestProduct}, after: []Call{charting("Desk trend")}}
	assert.Equal(t, "{{"+cell+"}} trend", titleOf(e.answered(t, cell, cell)))
	assert.Equal(t, "Desk trend", titleOf(e.answered(t, Keep)))
}

func TestADateIsAskedWhenTheRunIsToldItsPeriod(t *testing.T) {
	for params, want := range map[string]string{
		`{"year": 2026, "month": 11}`:   "'2026-11'[{{params.year}}-{{params.month}} months_ago.1 keep]",
		`{"berichtsmonat": "November"}`: "'2026-11'[months_ago.1 keep]",
		`{"period": "last month"}`:      "'2026-11'[months_ago.1 keep]",
		`{"store": "Albany"}`:           "",
	} {
		assert.Equal(t, want, questionsOf(example{where: "strftime('%Y-%m', day) = '2026-11'", params: params}.draft(t)), params)
	}
}

func TestTheEdgesOfAGivenMonthFollowIt(t *testing.T) {
	for where, want := range map[string]string{
		"day >= '2026-11-01'": "'{{params.month}}-01'",
		"day <= '2026-11-30'": "date('{{params.month}}-01', '+1 month', '-1 day')",
		"day < '2026-12-01'":  "date('{{params.month}}-01', '+1 month')",
	} {
		draft := example{where: where, params: `{"month": "2026-11"}`}.draft(t)
		assert.Equal(t, want, draft.Questions[0].Choices[0].Text)
	}
}
