package sqltmpl_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

func TestBindKeepsValuesOutOfTheQuery(t *testing.T) {
	vars := &tmpl.Vars{Extra: map[string]json.RawMessage{"item": []byte(`{"name": "O'Neil'; --", "id": 9007199254740993}`)}}
	query, params := sqltmpl.Bind(`SELECT 1 WHERE a = '{{item.name}}' AND b = {{ item.id }}::bigint`, vars)
	assert.Equal(t, `SELECT 1 WHERE a = :p1  AND b = :p2 ::bigint`, query)
	assert.Equal(t, map[string]any{"p1": "O'Neil'; --", "p2": int64(9007199254740993)}, params)
}

func TestCheck(t *testing.T) {
	for query, refusal := range map[string]string{
		`SELECT {{date}}`:                          "",
		`SELECT '{{date}}', 'it''s', {{date}}`:     "",
		"SELECT 1 -- it's\nWHERE d = {{date}}":     "",
		`SELECT /* "a */ {{date}}`:                 "",
		`SELECT '--', '{{1,2},{3,4}}', {{date}}`:   "",
		`SELECT 1 WHERE a LIKE '%{{date}}%'`:       "",
		`SELECT "{{date}}"`:                        "inside quotes",
		`SELECT {{date}}, 'from {{yesterday}} on'`: "",
		" \n": "must not be empty",
		strings.Repeat("x", sqltmpl.MaxQuery+1) + "": "the limit is",
	} {
		if err := sqltmpl.Check("query", query); refusal == "" {
			assert.NoError(t, err, query)
		} else {
			assert.ErrorContains(t, err, refusal)
		}
	}
}

func FuzzBind(f *testing.F) {
	f.Add(`SELECT '{{item}}' /* {{item}} */, "a" -- '`, "'; DROP TABLE t; --")
	f.Add(`WITH p(a) AS (VALUES ({{item}}), (1)) SELECT CASE WHEN a THEN {{item}} WHEN b IN ({{item}}) THEN min(a, 1) END a FROM p`, "1.50")
	f.Add(`THEN {{item}} WHEN`, "")
	f.Fuzz(func(t *testing.T, query, value string) {
		if err := sqltmpl.Check("query", query); err != nil {
			require.NotNil(t, apperr.As(err))
			return
		}
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		with, _ := sqltmpl.Bind(query, &tmpl.Vars{Extra: map[string]json.RawMessage{"item": encoded}})
		without, _ := sqltmpl.Bind(query, &tmpl.Vars{})
		require.Equal(t, without, with)
	})
}

func TestAStringWithVariablesIsOneParameter(t *testing.T) {
	vars := &tmpl.Vars{Extra: map[string]json.RawMessage{"x": []byte(`"a'b"`), "from_utc": []byte(`"2027-03-01 15:00:00"`)}}
	query, params := sqltmpl.Bind(`SELECT {{x}}, '{{x}}' -- it's
WHERE a LIKE '%{{x}}''s%' AND b >= {{from_utc}}`, vars)
	assert.Equal(t, "SELECT :p1 , :p1  -- it's\nWHERE a LIKE :p2  AND b >= :p3 ", query)
	assert.Equal(t, map[string]any{"p1": "a'b", "p2": "%a'b's%", "p3": sqlread.UTC("2027-03-01 15:00:00")}, params)
}
