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
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// tick is a Thursday in the middle of a month.
var tick = time.Date(2026, 12, 17, 9, 0, 0, 0, time.UTC)

func querying(sql, result string) Call {
	return Call{Name: "query_database", Arguments: string(plainjson.Encode(map[string]string{"database": "Shop", "sql": sql})), Result: result}
}

func charting(title string) Call {
	return Call{Name: "create_chart", Arguments: string(plainjson.Encode(map[string]string{"kind": "bar", "title": title}))}
}

// example is a run whose last query is SELECT * FROM sales WHERE, followed by where.
type example struct {
	where         string
	params, event string
	prompt        string
	audience      bool
	engine        sqlread.Kind
	at            time.Time
	zone          *time.Location
	before, after []Call
}

const selecting = "SELECT * FROM sales WHERE "

func (e example) run() Run {
	named := func(name string) (string, bool) { return "7500", name == "goal" }
	return Run{
		Vars:        &tmpl.Vars{ScheduledAt: cmp.Or(e.at, tick), Location: e.zone, Params: json.RawMessage(e.params), Event: json.RawMessage(e.event), Named: named},
		Prompt:      e.prompt,
		HasAudience: e.audience,
		ModelID:     "model",
		Databases:   map[string]Database{"shop": {ID: "shop", Engine: cmp.Or(e.engine, sqlread.SQLite)}},
		Calls:       append(append(e.before, querying(selecting+e.where, "")), e.after...),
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
		"store = {{params.store}}":                                         {where: "store = 101", params: `{"store": 101}`},
		"s.store_id = {{params.store}} ORDER BY 1":                         {where: "s.store_id = 1 ORDER BY 1", params: `{"store": 1}`},
		"{{params.store}} = id":                                            {where: "101 = id", params: `{"store": 101}`},
		"store = CAST({{params.store}} AS NUMERIC)":                        {where: "store = 101", params: `{"store": "101"}`},
		"store = CAST({{params.store}} AS TEXT)":                           {where: "store = '101'", params: `{"store": 101}`},
		"name LIKE '%{{params.region}}%'":                                  {where: "name LIKE '%North%'", params: `{"region": "North"}`},
		"lower(name) LIKE lower('{{params.region}}%')":                     {where: "lower(name) LIKE 'north%'", params: `{"region": "North"}`},
		"region = {{params.region}}":                                       {where: "region = 'Hawke''s Bay'", params: `{"region": "Hawke's Bay"}`},
		"a = {{params.region}}":                                            {where: `a = 'Hawke\'s Bay' # it's`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.MySQL},
		"b = {{params.region}}":                                            {where: `b = "Hawke's Bay"`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.MySQL},
		"at >= '{{yesterday}} 00:00:00+00'":                                {where: "at >= '2026-12-16 00:00:00+00'", engine: sqlread.Postgres},
		"c = '{{params.region}}'":                                          {where: `c = $$Hawke's Bay$$`, params: `{"region": "Hawke's Bay"}`, engine: sqlread.Postgres},
		"id = {{event.order.id}}":                                          {where: "id = 4711", event: `{"order": {"id": 4711}}`},
		"total > {{vars.goal}}":                                            {where: "total > 7500.0", prompt: "Over {{vars.goal}}"},
		"day = '{{yesterday}}'":                                            {where: "day = '2026-12-16' -- 2026-12-16"},
		"at >= '{{yesterday}} 00:00:00'":                                   {where: "at >= '2026-12-16 00:00:00'"},
		"day = CAST('{{date.year}}{{date.month}}{{date.day}}' AS INTEGER)": {where: "day = 20261217"},
		"day >= '{{months_ago.1}}'":                                        {where: "day >= '2026-11-01'", at: tick.AddDate(0, 0, 1)},
		"day LIKE '{{months_ago.1.year}}-{{months_ago.1.month}}%'":         {where: "day LIKE '2026-11%'"},
		"day = date({{date}},'-1 day')":                                    {where: "day = date('now','-1 day')"},
		"at > datetime({{scheduled_at_utc}}, '-1 day')":                    {where: "at > datetime('now', '-1 day')"},
		"day = CAST({{date}} AS date) - 1":                                 {where: "day = current_date - 1", engine: sqlread.Postgres},
		"day >= {{days_ago.7}} AND n = {{params.n}}":                       {where: "day >= {{days_ago.7}} AND n = {{params.n}}", params: `{"n": 7}`},

		// These mean the same in every run.
		"status = 'paid' AND total > 5000 AND gone = '9999-12-31' LIMIT 10": {where: "status = 'paid' AND total > 5000 AND gone = '9999-12-31' LIMIT 10", prompt: "The top 10 over 5000"},
		"day >= '2026-06-15'":          {where: "day >= '2026-06-15'", prompt: "Since 2026-06-15"},
		`note = '{{"{{"}}vars.goal}}'`: {where: "note = '{{vars.goal}}'"},
	} {
		draft := e.draft(t)
		assert.Empty(t, questionsOf(draft), e.where)
		assert.Equal(t, want, whereOf(draft))
	}
}

var best = querying("SELECT region, SUM(total) FROM sales GROUP BY 1 ORDER BY 2 DESC", `{"columns":["region","SUM(total)"],"rows":[["North",1234.567],["South",800]]}`)

func TestAnyOtherValueIsAQuestion(t *testing.T) {
	eighth := time.Date(2026, 12, 8, 9, 0, 0, 0, time.UTC)
	for want, e := range map[string]example{
		"'2026-12-01'[days_ago.7 months_ago.0 yesterday.month_start keep]":       {where: "day >= '2026-12-01'", at: eighth},
		"'2026-12-14'[days_ago.3 weeks_ago.0 yesterday.week_start keep]":         {where: "day >= '2026-12-14'"},
		"'2026-10-01'[months_ago.2 quarters_ago.0 yesterday.quarter_start keep]": {where: "day >= '2026-10-01'"},
		"'2026-11-17'[days_ago.30 months_ago.1+date keep]":                       {where: "day <= '2026-11-17'"},
		"'2026-06-16'[days_ago.184 keep]":                                        {where: "day >= '2026-06-16'"},
		"'2026-12-17 08:00'[keep]":                                               {where: "at >= '2026-12-17 08:00'"},
		"'2026-12'[months_ago.0 yesterday keep]":                                 {where: "strftime('%Y-%m', day) = '2026-12'"},
		"11[months_ago.1 keep] 2025[years_ago.1 keep]":                           {where: "EXTRACT(MONTH FROM day) = 11 AND EXTRACT(YEAR FROM day) = 2025", engine: sqlread.Postgres},
		"'December'[keep] 1797465600[keep]":                                      {where: "month = 'December' AND at > 1797465600"},
		"now()[scheduled_at scheduled_at_utc keep]":                              {where: "day = now()::date", engine: sqlread.Postgres, zone: time.FixedZone("Seoul", 9*3600)},
		"now()[scheduled_at_utc scheduled_at keep]":                              {where: "at > now()", engine: sqlread.MySQL, zone: time.FixedZone("Seoul", 9*3600)},
		"101[params.store params.manager keep]":                                  {where: "id = 101", params: `{"store": 101, "manager": 101}`},
		"10[params.store keep]":                                                  {where: "store = 10 LIMIT 10", params: `{"store": 10}`},
		"101[params.store keep]":                                                 {where: "store = 101 AND total > 101", params: `{"store": 101}`},
		"'North'[params.region keep] 'South'[keep]":                              {where: "region IN ('North', 'South')", params: `{"region": "North"}`},
		"'-7 days'[params.span keep]":                                            {where: "day > date({{date}}, '-7 days')", params: `{"span": 7}`},
		"'AKL'[keep]":                                                            {where: "code = 'AKL'", params: `{"city": "Auckland"}`, prompt: "For {{params.city}}"},
		"'North'[steps.query_1.rows.0.region keep]":                              {where: "region = 'North'", before: []Call{best}},
		"1234.57[steps.query_1.rows.0.1 keep] 0.5[keep]":                         {where: "total / 1234.57 > 0.5", before: []Call{best}},
		"1358[keep]": {where: "total > 1358", before: []Call{best}},
		"'South', 'North'[steps.query_1.region keep]": {where: "region IN ('South', 'North')", before: []Call{best}},
		"'ACME'[keep]": {where: "name = 'ACME'", before: []Call{{Name: "search", Result: "The customer is ACME."}}},
		"'2026-12-16'[yesterday steps.query_1.rows.0.latest keep]": {where: "day = '2026-12-16'", before: []Call{querying("SELECT max(day) AS latest FROM sales", `{"columns":["latest"],"rows":[["2026-12-16"]]}`)}},
	} {
		draft := e.draft(t)
		assert.Equal(t, want, questionsOf(draft))
		assert.ErrorContains(t, draft.Refusal(), want[:strings.Index(want, "[")])
	}
}

var (
	tenth = time.Date(2026, 12, 10, 9, 0, 0, 0, time.UTC)
	byDay = querying("SELECT day, SUM(total) AS revenue FROM sales WHERE day BETWEEN {{days_ago.3}} AND {{yesterday}} GROUP BY day ORDER BY day",
		`{"columns":["day","revenue"],"rows":[["2026-12-07",428.33],["2026-12-08",900],["2026-12-09",1]]}`)
	bestProduct = querying("SELECT product FROM sales ORDER BY total DESC LIMIT 1", `{"columns":["product"],"rows":[["Desk Pro"]]}`)
)

func TestWhatIsNotPlainlyConstantIsAQuestion(t *testing.T) {
	for where, want := range map[string]string{
		"day = '2026-12-08'": "'2026-12-08'[days_ago.2 keep]",
		"day = '2026-12-09'": "'2026-12-09'[yesterday keep]",

		"CASE WHEN day >= {{months_ago.0}} THEN 'Dezember' END":  "'Dezember'[months_ago.0 months_ago.0.month days_ago.3 days_ago.3.month yesterday yesterday.month keep]",
		"EXTRACT(dow FROM day) = 3 OR strftime('%w', day) = '1'": "3[keep] '1'[keep]",
		"total / 9.0 * 31":                      "9.0[keep yesterday.day] 31[keep month_end.0.day]",
		"strftime('%m-%d', day) = '12-09'":      "'12-09'[keep]",
		"day >= date({{date}}, '-9 days')":      "'-9 days'[keep]",
		"name IN ('수요일', 'Mi', 'wednesday')":    "'수요일'[keep] 'Mi'[keep] 'wednesday'[keep]",
		"to_char(day, 'IYYY-IW') = '2026-49'":   "'2026-49'[keep]",
		"to_char(day, 'IYYY-IW') = '2026-11'":   "'2026-11'[keep]",
		"a = '2026-W48' OR b = '2026-Q4'":       "'2026-W48'[keep] '2026-Q4'[keep]",
		"a = '{{date.year}}-12-01'":             "'{{date.year}}-12-01'[keep]",
		"day >= make_date(2026, 12, 1)":         "2026[years_ago.0 yesterday months_ago.1 keep] 12[months_ago.0 yesterday keep] 1[keep]",
		"dec_9 > last_wednesday ORDER BY dec_9": "dec_9[keep] last_wednesday[keep]",
		"id IN (SELECT id FROM sales_2026_12)":  "sales_2026_12[keep]",
		"lower(product) = 'desk pro'":           "'desk pro'[steps.query_2.rows.0.product keep]",
		"product LIKE 'Desk%' AND amount > 430": "'Desk%'[keep] 430[keep]",
	} {
		assert.Equal(t, want, questionsOf(example{where: where, at: tenth, before: []Call{byDay, bestProduct}}.draft(t)), where)
	}

	picked := example{where: "day = '2026-12-08'", at: tenth, before: []Call{byDay}}.draft(t)
	assert.Contains(t, picked.Questions[0].Choices[1].Meaning.String(), "no choice here follows it")
	bestStore := querying("SELECT id FROM stores ORDER BY total DESC LIMIT 1", `{"columns":["id"],"rows":[[1]]}`)
	assert.Equal(t, "1[steps.query_1.rows.0.id keep]", questionsOf(example{where: "store = 1 LIMIT 1", before: []Call{bestStore}}.draft(t)))
	recased := example{where: "lower(product) = 'desk pro'", before: []Call{bestProduct}}.answered(t, "steps.query_1.rows.0.product")
	assert.Equal(t, "lower(product) = lower('{{steps.query_1.rows.0.product}}')", whereOf(recased))
}

func TestADayThatThePromptNamesMayStillStartAPeriod(t *testing.T) {
	for want, e := range map[string]example{
		"'2026-12-01'[yesterday months_ago.0 yesterday.month_start keep]": {where: "date_trunc('month', day) = '2026-12-01'", at: tenth.AddDate(0, 0, -8)},
		"'2026-12-07'[yesterday weeks_ago.0 yesterday.week_start keep]":   {where: "period = '2026-12-07'", at: tenth.AddDate(0, 0, -2)},
		"'2026-12-01'[date months_ago.0 keep]":                            {where: "month = '2026-12-01'", at: tenth.AddDate(0, 0, -9)},
	} {
		e.prompt = "Today is {{date}}. Report on {{yesterday}}."
		assert.Equal(t, want, questionsOf(e.draft(t)))
	}
}

func TestAPartOfARowsValueIsKeptOnlyKnowingly(t *testing.T) {
	for where, value := range map[string]string{
		"id IN (SELECT id FROM stock_101)":          "stock_101",
		`id IN (SELECT id FROM shop."stock_north")`: `"stock_north"`,
		"region LIKE 'North%'":                      "'North%'",
		"sales_north > 0":                           "sales_north",
		"code = 'NTL'":                              "'NTL'",
	} {
		own := querying("SELECT 1 FROM sales WHERE store = {{params.store}} AND area = {{params.area}}", "")
		run := example{where: where, params: `{"store": 101, "area": "Northland"}`, prompt: "{{params.store}} in {{params.area}}", before: []Call{own}}.run()
		run.HasAudience = true
		draft, err := Make(run, nil)
		require.NoError(t, err)
		require.Equal(t, value+"[keep]", questionsOf(draft))
		assert.Contains(t, draft.Questions[0].Choices[0].Meaning.String(), "everyone gets this row's data")

		kept, err := Make(run, []Answer{{Question: draft.Questions[0].ID, Choice: new(Keep)}})
		require.NoError(t, err)
		assert.Contains(t, kept.Notes[0].String(), value+" is kept for every row")
	}
}

func TestAnEverydayReportWithoutParametersRaisesNoQuestion(t *testing.T) {
	for _, where := range []string{
		"status <> 'refunded' AND active = TRUE AND total > 250 AND day = ({{date}})::date - 1 ORDER BY 2 DESC LIMIT 5",
		"round(100.0 * a / NULLIF(b, 0), 2) > 0 AND CAST(a AS numeric(10, 2)) * 1.0 > coalesce(b, 0) / 100",
		"day >= {{days_ago.7}} AND day > {{date}} - interval '1 year' AND day < date({{date}}, 'start of month', '+1 month')",
		"to_char(day, 'Mon') = to_char({{yesterday}}, 'Mon') AND strftime('%Y-%m-01', day) = date_trunc('month', {{yesterday}})",
		"at BETWEEN '{{yesterday}} 00:00:00' AND '{{yesterday}} 23:59:59' AND day >= '{{date.year}}-01-01'",
		"EXISTS (SELECT 'Total' AS label, avg(t1.total) OVER (ROWS 1 PRECEDING) AS last_7_days FROM order_items t1)",
		"CASE strftime('%w', day) WHEN '0' THEN 'Sun' WHEN '1' THEN 'Mon' WHEN '2' THEN 'Tue' WHEN '3' THEN 'Wed' WHEN '4' THEN 'Thu' WHEN '5' THEN 'Fri' ELSE 'Sat' END",
	} {
		for _, at := range []time.Time{tenth, tenth.AddDate(0, 0, 4)} {
			own := querying("SELECT name FROM stores LIMIT 5", "")
			e := example{
				where: where, at: at, prompt: "The top 5 orders over 250, in the last 7 days",
				before: []Call{own, byDay, bestProduct}, after: []Call{charting("Top 5, last 7 days")},
			}
			assert.Empty(t, questionsOf(e.draft(t)), where)
		}
	}
}

func TestTheWriterSeesEachQueryAsItIsRun(t *testing.T) {
	e := example{where: "region = {{params.region}} AND at <= '{{yesterday}} 23:59'", params: `{"region": "Hawke's Bay"}`}
	prompt := tmpl.Render(e.draft(t).Steps[1].Action.Model.Prompt, e.run().Vars)
	assert.Contains(t, prompt, "region = :p1  AND at <= :p2\n-- :p1 is Hawke's Bay\n-- :p2 is 2026-12-16 23:59")
}

func TestAnAnswerSettlesTheQueryTheTitleAndThePrompt(t *testing.T) {
	e := example{
		where: "day >= '2026-12-01' AND region = 'North' AND store = 101", params: `{"store": 101}`, at: tick.AddDate(0, 0, -9),
		before: []Call{best}, after: []Call{charting("Store 101, North, since 2026-12-01 {{vars.goal}}")},
	}
	draft := e.answered(t, "months_ago.0", "steps.query_1.rows.0.region", Keep)
	assert.Equal(t, "day >= '{{months_ago.0}}' AND region = '{{steps.query_1.rows.0.region}}' AND store = {{params.store}}", whereOf(draft))
	assert.Equal(t, `Store {{params.store}}, {{steps.query_1.rows.0.region}}, since {{months_ago.0}} {{"{{"}}vars.goal}}`, titleOf(draft))
	assert.NotRegexp(t, "2026|North|101", draft.Steps[3].Action.Model.Prompt)

	assert.Contains(t, titleOf(e.answered(t, Keep, Keep, Keep)), "North, since 2026-12-01")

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
		"Revenue 11/2026":             "11/2026[keep]",
		"Revenue 11/30":               "11/30[keep]",
		"FY26 revenue":                "FY26[yesterday yesterday.month keep]",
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
	assert.Equal(t, []i18n.Text{i18n.Say("The chart “%s” is left out: no query gives its rows.", "Sales")}, draw(`[["North",61],["South",39]]`).Notes)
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
