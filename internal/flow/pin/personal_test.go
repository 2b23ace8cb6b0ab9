package pin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/source/sqlread"
)

// forAlbany is a run for one row of an audience, whose query reads the row's parameter.
func forAlbany(rest string) example {
	return example{
		where: "store = {{params.store}} " + rest, params: `{"store": 101}`, audience: true,
		prompt: "Top 5 of {{params.store}}. 101 is Albany, in the South, open since 2026-06-15, with a target of 3000. 102 is Dunedin, with 100.",
	}
}

func TestAQueryThatReadsAParameterKeepsNoOtherValueUnasked(t *testing.T) {
	for rest, value := range map[string]string{
		"UNION SELECT * FROM sales WHERE region = 'South'": "'South'",
		"GROUP BY day HAVING sum(amount) < 3000":           "3000",
		"AND amount > 100":                                 "100",
		"AND day >= '2026-06-15'":                          "'2026-06-15'",
		"AND branch IS 7":                                  "7",
		"AND branch = 0":                                   "0",
		"AND currency = '€'":                               "'€'",
		"LIMIT 5":                                          "5",
		"UNION SELECT 'Albany' AS label":                   "'Albany'",
		"UNION SELECT printf('Albany: %d', n)":             "'Albany: %d'",
		"UNION SELECT sum(amount) - 100":                   "100",
		"UNION SELECT 1 AS branch":                         "1",
		"UNION SELECT sum(amount) AS albany":               "albany",
		"UNION SELECT * FROM sales_albany":                 "sales_albany",
	} {
		for _, audience := range []bool{true, false} {
			e := forAlbany(rest)
			e.audience = audience
			draft := e.draft(t)
			require.Equal(t, value+"[keep]", questionsOf(draft), rest)
			assert.Contains(t, draft.Questions[0].Choices[0].Meaning.String(), "everyone gets this row's data", rest)
		}
	}

	labelled := example{where: "store = 101 UNION SELECT {{params.name}} AS store_name", params: `{"name": "Albany"}`, prompt: "{{params.name}}. Albany is 101."}
	assert.Equal(t, "101[keep]", questionsOf(labelled.draft(t)))
}

func TestWhatOnlyShapesAResultIsKeptForEveryRow(t *testing.T) {
	e := forAlbany(`AND active = TRUE AND note <> '' AND amount > 0 AND day >= date({{date}}, 'start of month', '-1 year') AND EXISTS (SELECT 1 FROM stock)
		UNION SELECT count(1), round(100.0 * a / NULLIF(b, 0), 2), a / b - 1, printf('%.2f', a), CASE WHEN a THEN 1 ELSE 0 END LIMIT 1`)
	assert.Empty(t, questionsOf(e.draft(t)))
}

func TestKeepingComesFirstWhereAShapingNumberEqualsAParameter(t *testing.T) {
	for _, rest := range []string{"UNION SELECT CASE WHEN a THEN 1 END", "UNION SELECT count(1)", "UNION SELECT a * 1.0", "AND branch > round(x, 1)", "LIMIT 1"} {
		draft := example{where: "branch = {{params.branch}} " + rest, params: `{"branch": 1}`}.draft(t)
		assert.Regexp(t, `^1(\.0)?\[keep params.branch\]$`, questionsOf(draft), rest)
	}
}

func TestTheWordsOfARowsTitleAreAskedAbout(t *testing.T) {
	e := forAlbany("")
	e.after = []Call{charting("Albany: sales of 2026-12-16")}
	draft := e.draft(t)
	require.Equal(t, "Albany: sales of {{yesterday}}[keep]", questionsOf(draft))
	assert.Contains(t, draft.Questions[0].Choices[0].Meaning.String(), "the same for every row")
	assert.Equal(t, "Store {{params.store}}", titleOf(e.draft(t, Answer{Question: draft.Questions[0].ID, Text: new("Store {{params.store}}")})))

	e.after = []Call{charting("{{params.store}}, 2026-12-16")}
	assert.Empty(t, questionsOf(e.draft(t)))
}

func TestEqualDatesAreAskedInEachPlace(t *testing.T) {
	e := example{where: "day BETWEEN '2026-12-01' AND '2026-12-01'", at: december(2)}
	assert.Equal(t, "day BETWEEN '{{yesterday.month_start}}' AND '{{yesterday}}'", whereOf(e.answered(t, "yesterday.month_start", "yesterday")))
	assert.Regexp(t, `BETWEEN '2026-12-01' \(.*AND '2026-12-01' \(`, e.draft(t).Refusal())

	e = example{where: "at >= '2026-12-01'", at: december(2), before: []Call{querying("SELECT a FROM sales WHERE at >= '2026-12-01'", "")}}
	draft := e.answered(t, "yesterday", "months_ago.0")
	assert.Contains(t, draft.Steps[0].Action.SQL.Query, "{{yesterday}}")
	assert.Equal(t, "at >= '{{months_ago.0}}'", whereOf(draft))
}

func TestAnAliasOfDigitsIsAsked(t *testing.T) {
	for _, alias := range []string{`"2026"`, `'2026'`, "`2026`", `"2026-12"`, `"12"`} {
		assert.Equal(t, alias+"[keep]", questionsOf(example{where: "a IN (SELECT sum(b) AS " + alias + ")"}.draft(t)))
	}
}

func TestPostgresNowInANamedZoneIsTheInstantOfTheTick(t *testing.T) {
	draft := example{where: "at < now() AT TIME ZONE 'UTC'", engine: sqlread.Postgres, zone: time.FixedZone("Auckland", 13*3600)}.draft(t)
	assert.Empty(t, questionsOf(draft))
	assert.Equal(t, "at < CAST({{scheduled_at_utc}} AS timestamptz) AT TIME ZONE 'UTC'", whereOf(draft))
}

func TestAPinnedQueryDividesNoWholeNumbersWhereTheRunDidNot(t *testing.T) {
	written := example{where: "amount/1000.0 > 0", params: `{"target":1000}`}.answered(t, "params.target")
	assert.Equal(t, "amount/(1.0 * {{params.target}}) > 0", whereOf(written))
	named := example{where: "amount/{{params.fte}} > 0", params: `{"fte":2.5}`}.draft(t)
	assert.Equal(t, "amount/(1.0 * {{params.fte}}) > 0", whereOf(named))
}
