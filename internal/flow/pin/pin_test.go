package pin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/flow/plan"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// tick is a Thursday in the middle of a month.
var tick = time.Date(2026, 12, 17, 9, 0, 0, 0, time.UTC)

func querying(sql, result string) Call {
	return Call{Name: "query_database", Arguments: string(plan.Encode(map[string]string{"database": "Shop", "sql": sql})), Result: result}
}

func charting(title string) Call {
	return Call{Name: "create_chart", Arguments: string(plan.Encode(map[string]string{"kind": "bar", "title": title}))}
}

// example is a run whose last query is SELECT * FROM sales WHERE, followed by where.
type example struct {
	where         string
	params, event string
	prompt        string
	engine        sqlread.Kind
	at            time.Time
	zone          *time.Location
	before, after []Call
}

const selecting = "SELECT * FROM sales WHERE "

func (e example) run() Run {
	named := func(name string) (string, bool) { return "7500", name == "goal" }
	return Run{
		Vars:      &tmpl.Vars{ScheduledAt: cmp.Or(e.at, tick), Location: e.zone, Params: json.RawMessage(e.params), Event: json.RawMessage(e.event), Named: named},
		Prompt:    e.prompt,
		ModelID:   "model",
		Databases: map[string]Database{"shop": {ID: "shop", Engine: cmp.Or(e.engine, sqlread.SQLite)}},
		Calls:     append(append(e.before, querying(selecting+e.where, "")), e.after...),
	}
}

func (e example) draft(t *testing.T, answers ...Answer) *Draft {
	t.Helper()
	draft, err := Make(e.run(), answers)
	require.NoError(t, err)
	_, err = plan.Compile(plan.Definition{Steps: draft.Steps})
	require.NoError(t, err)
	return draft
}

// answered takes, for the questions in their order, the choices with these keys.
func (e example) answered(t *testing.T, keys ...string) *Draft {
	t.Helper()
	var answers []Answer
	for _, key := range keys {
		open := e.draft(t, answers...).Open()
		require.NotEmpty(t, open)
		answers = append(answers, Answer{Question: open[0].ID, Choice: &key})
	}
	draft := e.draft(t, answers...)
	require.NoError(t, draft.Refusal())
	return draft
}

func whereOf(d *Draft) string {
	last, _, _ := lo.FindLastIndexOf(d.Steps, func(s plan.Step) bool { return s.Action.SQL != nil })
	return strings.TrimPrefix(last.Action.SQL.Query, selecting)
}

func titleOf(d *Draft) string { return d.Steps[len(d.Steps)-2].Action.Chart.Title }

func questionsOf(d *Draft) string {
	var all []string
	for _, q := range d.Questions {
		all = append(all, fmt.Sprint(q.Value, lo.Map(q.Choices, func(c Choice, _ int) string { return c.Key })))
	}
	return strings.Join(all, " ")
}

func TestAValueWithOneReadingIsReplaced(t *testing.T) {
	for want, e := range map[string]example{
		"store = {{params.store}}":                                        {where: "store = 101", params: `{"store": 101}`},
		"s.store_id = {{params.store}} ORDER BY 1":                        {where: "s.store_id = 1 ORDER BY 1", params: `{"store": 1}`},
		"{{params.store}} = id":                                           {where: "101 = id", params: `{"store": 101}`},
		"store = CAST({{params.store}} AS NUMERIC)":                       {where: "store = 101", params: `{"store": "101"}`},
		"store = CAST({{params.store}} AS TEXT)":                          {where: "store = '101'", params: `{"store": 101}`},
		"name LIKE '%{{params.region}}%'":                                 {where: "name LIKE '%North%'", params: `{"region": "North"}`},
		"lower(name) LIKE lower('{{params.region}}%')":                    {where: "lower(name) LIKE 'north%'", params: `{"region": "North"}`},
		"region = {{params.region}}":                                      {where: "region = 'Hawke''s Bay'", params: `{"region": "Hawke's Bay"}`},
		"a = {{params.region}}":                                           {where: `a = 'Hawke\'s Bay' # it's`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.MySQL},
		"b = {{params.region}}":                                           {where: `b = "Hawke's Bay"`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.MySQL},
		"c = {{params.region}}":                                           {where: `c = $$Hawke's Bay$$`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.Postgres},
		"id = {{event.order.id}}":                                         {where: "id = 4711", event: `{"order": {"id": 4711}}`},
		"total > {{vars.goal}}":                                           {where: "total > 7500.0", prompt: "Over {{vars.goal}}"},
		"day = '{{yesterday}}'":                                           {where: "day = '2026-12-16' -- 2026-12-16"},
		"d = '{{yesterday}}'":                                             {where: "d = '2026-12-31'", at: tick.AddDate(0, 0, 15), prompt: "Sales of {{yesterday}}"},
		"at >= '{{days_ago.7}} 00:00:00'":                                 {where: "at >= '2026-12-10 00:00:00'"},
		"day = CAST('{{date.year}}{{date.month}}{{date.day}}' AS BIGINT)": {where: "day = 20261217"},
		"day BETWEEN '{{months_ago.1}}' AND '{{month_end.1}}'":            {where: "day BETWEEN '2026-11-01' AND '2026-11-30'", at: tick.AddDate(0, 0, 1)},
		"day LIKE '{{months_ago.1.year}}-{{months_ago.1.month}}%'":        {where: "day LIKE '2026-11%'"},
		"day = date({{date}},'-1 day')":                                   {where: "day = date('now','-1 day')"},
		"at > datetime({{scheduled_at_utc}}, '-1 hour')":                  {where: "at > datetime('now', '-1 hour')"},
		"day = CAST({{date}} AS date) - 1":                                {where: "day = current_date - 1", engine: sqlread.Postgres},
		"day >= {{days_ago.7}} AND n = {{params.n}}":                      {where: "day >= {{days_ago.7}} AND n = {{params.n}}", params: `{"n": 7}`},

		// These mean the same in every run.
		"status = 'paid' AND total > 5000 AND gone = '9999-12-31' LIMIT 10": {where: "status = 'paid' AND total > 5000 AND gone = '9999-12-31' LIMIT 10", params: `{"store": 101}`},
		"day >= '2026-06-15'":          {where: "day >= '2026-06-15'", prompt: "Since 2026-06-15"},
		`note = '{{"{{"}}vars.goal}}'`: {where: "note = '{{vars.goal}}'"},
	} {
		draft := e.draft(t)
		assert.Empty(t, questionsOf(draft), e.where)
		assert.Equal(t, want, whereOf(draft))
	}
}

var best = querying("SELECT region, SUM(total) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 2", `{"columns":["region","SUM(total)"],"rows":[["North",1234.567],["South",800]]}`)

func TestAnyOtherValueIsAQuestion(t *testing.T) {
	eighth := time.Date(2026, 12, 8, 9, 0, 0, 0, time.UTC)
	for want, e := range map[string]example{
		"'2026-12-01'[days_ago.7 months_ago.0 keep]":               {where: "day >= '2026-12-01'", at: eighth},
		"'2026-12-14'[days_ago.3 weeks_ago.0 keep]":                {where: "day >= '2026-12-14'"},
		"'2026-10-01'[months_ago.2 quarters_ago.0 keep]":           {where: "day >= '2026-10-01'"},
		"'2026-11-17'[days_ago.30 months_ago.1+date keep]":         {where: "day <= '2026-11-17'"},
		"'2026-06-16'[days_ago.184 keep]":                          {where: "day >= '2026-06-16'"},
		"'2026-12-17 08:00'[date keep]":                            {where: "at >= '2026-12-17 08:00'"},
		"'2026-12'[months_ago.0 yesterday keep]":                   {where: "strftime('%Y-%m', day) = '2026-12'"},
		"11[months_ago.1 keep] 2025[years_ago.1 keep]":             {where: "EXTRACT(MONTH FROM day) = 11 AND EXTRACT(YEAR FROM day) = 2025", engine: sqlread.Postgres},
		"'December'[keep] 1797465600[keep]":                        {where: "month = 'December' AND at > 1797465600"},
		"now()[scheduled_at scheduled_at_utc keep]":                {where: "at > now()", engine: sqlread.Postgres, zone: time.FixedZone("Seoul", 9*3600)},
		"101[params.store params.manager keep]":                    {where: "id = 101", params: `{"store": 101, "manager": 101}`},
		"10[params.store keep]":                                    {where: "store = 10 LIMIT 10", params: `{"store": 10}`},
		"101[params.store keep]":                                   {where: "store = 101 AND total > 101", params: `{"store": 101}`},
		"'North'[params.region keep]":                              {where: "region IN ('North', 'South')", params: `{"region": "North"}`},
		"'-7 days'[params.span keep]":                              {where: "day > date({{date}}, '-7 days')", params: `{"span": 7}`},
		"'AKL'[params.city keep]":                                  {where: "code = 'AKL'", params: `{"city": "Auckland"}`, prompt: "For {{params.city}}"},
		"'North'[steps.query_1.rows.0.region keep]":                {where: "region = 'North'", before: []Call{best}},
		"1234.57[steps.query_1.rows.0.1 keep]":                     {where: "total / 1234.57 > 0.5", before: []Call{best}},
		"1358[keep]":                                               {where: "total > 1358", before: []Call{best}},
		"'South', 'North'[steps.query_1.region keep]":              {where: "region IN ('South', 'North')", before: []Call{best}},
		"'ACME'[keep]":                                             {where: "name = 'ACME'", before: []Call{{Name: "search", Result: "The customer is ACME."}}},
		"'2026-12-16'[yesterday steps.query_1.rows.0.latest keep]": {where: "day = '2026-12-16'", before: []Call{querying("SELECT max(day) AS latest FROM sales", `{"columns":["latest"],"rows":[["2026-12-16"]]}`)}},
	} {
		draft := e.draft(t)
		assert.Equal(t, want, questionsOf(draft))
		assert.ErrorContains(t, draft.Refusal(), want[:strings.Index(want, "[")])
	}
}

func TestAnAnswerSettlesTheQueryTheTitleAndThePrompt(t *testing.T) {
	e := example{
		where: "day >= '2026-12-01' AND region = 'North' AND store = 101", params: `{"store": 101}`, at: tick.AddDate(0, 0, -9),
		before: []Call{best}, after: []Call{charting("Store 101, North, since 2026-12-01 {{vars.goal}}")},
	}
	draft := e.answered(t, "months_ago.0", "steps.query_1.rows.0.region")
	assert.Equal(t, "day >= '{{months_ago.0}}' AND region = '{{steps.query_1.rows.0.region}}' AND store = {{params.store}}", whereOf(draft))
	assert.Equal(t, `Store {{params.store}}, {{steps.query_1.rows.0.region}}, since {{months_ago.0}} {{"{{"}}vars.goal}}`, titleOf(draft))
	assert.NotRegexp(t, "2026|North|101", draft.Steps[3].Action.Model.Prompt)

	assert.Contains(t, titleOf(e.answered(t, Keep, Keep)), "North, since 2026-12-01")

	first := e.draft(t).Questions[0].ID
	assert.Contains(t, whereOf(e.draft(t, Answer{Question: first, Text: new("{{years_ago.0}}")})), "day >= {{years_ago.0}} AND")
	assert.ErrorContains(t, e.draft(t, Answer{Question: first, Choice: new("misspelt")}).Refusal(), "'2026-12-01'")
}

func TestATitleOfItsOwnIsAskedAbout(t *testing.T) {
	for title, want := range map[string]string{
		"Sales by region":             "",
		"Sales of 2026-12-16":         "",
		"Sales, December 16, 2026":    "December 16, 2026[yesterday yesterday.month keep]",
		"Umsatz am 16. Dezember 2026": "16. Dezember 2026[yesterday yesterday.month keep]",
		"2026년 12월 16일 매출":            "2026년 12월 16일[yesterday yesterday.month keep]",
		"North leads":                 "North[steps.query_1.rows.0.region keep]",
	} {
		e := example{where: "day = {{yesterday}}", before: []Call{best}, after: []Call{charting(title)}}
		assert.Equal(t, want, questionsOf(e.draft(t)), title)
	}
}

func TestAChartOfCopiedPointsIsKeptOnlyWhenAQueryGivesThem(t *testing.T) {
	draw := func(points string) *Draft {
		call := Call{Name: "create_chart", Arguments: `{"kind":"bar","title":"Sales","columns":["Region","Total"],"rows":` + points + `}`}
		return example{where: "true", before: []Call{best}, after: []Call{call}}.draft(t)
	}
	assert.Equal(t, "query_1", draw(`[["N",1234.57],["S",800]]`).Steps[2].Action.Chart.Step)
	assert.Equal(t, []string{"The chart “Sales” is left out: no query gives its rows."}, draw(`[["North",61],["South",39]]`).Notes)
}

func FuzzNoQueryReachesAVariableOfTheInstallation(f *testing.F) {
	for _, seed := range []string{"a = {{/*'*/vars.goal}}", `a = "{{vars.goal}}"`, "a IN ('2026-12-16', -101) AND date('now'", "a = $x${{secrets.A}}", "'%' LIKE '%%' AND ''"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, where string) {
		for _, engine := range []sqlread.Kind{sqlread.SQLite, sqlread.Postgres, sqlread.MySQL} {
			draft, err := Make(example{where: where, params: `{"a": 101}`, engine: engine, before: []Call{best}, after: []Call{charting(where)}}.run(), nil)
			if err != nil {
				continue
			}
			for _, root := range []string{"vars", "secrets"} {
				require.Empty(t, tmpl.Below(root, whereOf(draft), titleOf(draft), draft.Steps[len(draft.Steps)-1].Action.Model.Prompt))
			}
		}
	})
}
