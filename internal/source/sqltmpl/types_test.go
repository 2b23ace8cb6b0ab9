package sqltmpl

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

func TestATypedAmountKeepsItsZeroOnlyAsText(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"n":"1200.50","zip":"007"}`)}
	for query, want := range map[string]any{
		"sum(amount)>{{params.n}}":               1200.5,
		"{{ params.n }} <= sum(amount)":          1200.5,
		"sum(amount) / ({{params.n}})":           1200.5,
		"sum(amount) BETWEEN 0 AND {{params.n}}": 1200.5,
		"version = {{params.n}} -- the latest":   "1200.50",
		"version <> {{params.n}}":                "1200.50",
		"x AND {{params.n}} <> version":          "1200.50",
		"sum(amount) >= '{{params.n}}'":          1200.5,
		"SELECT {{params.n}} AS label":           "1200.50",
		"WITH p AS (SELECT {{params.n}} AS target) SELECT 1 FROM r, p WHERE revenue >= p.target": 1200.5,
		"WITH p AS (SELECT {{params.n}} target) SELECT revenue >= (SELECT target FROM p) FROM r": 1200.5,
		"WITH p(a, target) AS (VALUES (1, {{params.n}})) SELECT revenue >= target FROM r, p":     1200.5,
		"WITH p(rel, a) AS (SELECT {{params.n}}, 1) SELECT a * 2 FROM w, p WHERE version = rel":  "1200.50",
		"SELECT revenue / target FROM r, (VALUES ({{params.n}})) AS p(target)":                   1200.5,
		"WITH p AS (SELECT {{params.n}} AS a), q AS (SELECT a AS b FROM p) SELECT x > b FROM q":  1200.5,
		"WITH p AS (SELECT {{params.n}} AS rel) SELECT x / 2 FROM w JOIN p ON w.version = p.rel": "1200.50",
		"WITH p AS (SELECT {{params.n}} AS version) SELECT x / 2 FROM w JOIN p USING (version)":  "1200.50",
		"version IN (SELECT {{params.n}})":                                                       "1200.50",
		"version = coalesce({{params.n}}, '1.0')":                                                "1200.50",
		"CASE version WHEN {{params.n}} THEN 1 END * 2":                                          "1200.50",
		"length({{params.n}}) > 3":                                    "1200.50",
		"x BETWEEN 1 AND 2 AND {{params.n}} IN (a, b)":                "1200.50",
		"sum(x) >= coalesce({{params.n}}, 0)":                         1200.5,
		"sum(x) >= CASE WHEN a THEN {{params.n}} ELSE 0 END":          1200.5,
		"HAVING sum(x) = {{params.n}}":                                1200.5,
		"SELECT round({{params.n}}, 1)":                               1200.5,
		"SELECT {{params.n}}::numeric":                                1200.5,
		"x / nullif({{params.n}}, 0)":                                 1200.5,
		"version IN ('1.0', {{params.n}})":                            "1200.50",
		"'v' || {{params.n}}":                                         "1200.50",
		"version = cast({{params.n}} as text)":                        "1200.50",
		"SELECT {{params.n}} AS release WHERE version = {{params.n}}": "1200.50",
		"CASE WHEN {{params.n}} = 0 THEN 0 ELSE x / {{params.n}} END": 1200.5,
		"sum(x) filter (where version = {{params.n}}) / sum(x)":       "1200.50",
		"SELECT min(sum(x), {{params.n}})":                            1200.5,
		"WITH p AS (SELECT {{params.n}} AS version) SELECT 1 FROM v, p WHERE v.version = p.version AND v.version >= '2'": "1200.50",
		"SELECT (SELECT max(version) FROM v WHERE version < {{params.n}}) FROM v WHERE version = {{params.n}}":           "1200.50",
		"WITH g(k, lim) AS (VALUES ('a', NULL), ('b', {{params.n}})) SELECT x >= lim FROM g":                             1200.5,
		"SELECT 'Actual', sum(x) FROM t UNION ALL SELECT 'Target', {{params.n}}":                                         1200.5,
		"SELECT version FROM t UNION ALL SELECT {{params.n}}":                                                            "1200.50",
		"SELECT r = {{params.n}} FROM (SELECT sum(x) r FROM t)":                                                          1200.5,
		"CASE WHEN max(x) > {{params.n}} THEN 'over ' || {{params.n}} END":                                               1200.5,
		"x > {{params.n}} OR {{params.n}} = ''":                                                                          1200.5,
		"zip >= {{params.zip}}":                                                                                          "007",
	} {
		_, params := Bind(query, vars)
		assert.Equal(t, want, params["p1"], query)
	}
}

func TestANumberIsComparedWithATextAsText(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"y":2026,"m":9,"all":true}`)}
	asText := "2026"
	for query, want := range map[string]any{
		"strftime('%Y', day) = '{{params.y}}'":                                                                  asText,
		"substr(day, 1, 4) >= {{params.y}}":                                                                     asText,
		"{{params.y}} = to_char(day, 'YYYY')":                                                                   asText,
		"strftime('%Y', day) NOT IN ('1', {{params.y}})":                                                        asText,
		"strftime('%Y', day) BETWEEN '1' AND {{params.y}}":                                                      asText,
		"WITH m AS (SELECT strftime('%Y', day) y FROM t) SELECT 1 FROM m WHERE m.y = {{params.y}}":              asText,
		"version = '{{params.y}}'":                                                                              sqlread.Quoted{Text: "2026", Number: int64(2026)},
		"strftime('%m', day) >= {{params.m}}":                                                                   "09",
		"to_char(day, 'mm') = '{{params.m}}'":                                                                   "09",
		"substr(day, 6, 2) = CAST({{params.m}} AS TEXT)":                                                        "09",
		"CASE strftime('%Y', day) WHEN '{{params.y}}' THEN 1 END":                                               asText,
		"SELECT printf('%.2f', r) AS r FROM (SELECT sum(x) AS r FROM t) WHERE r > {{params.y}}":                 int64(2026),
		"SELECT substr(r, 1, 5) AS r FROM t WHERE r > {{params.y}}":                                             int64(2026),
		"WITH p AS (SELECT '{{params.y}}' AS store) SELECT 1 FROM s JOIN p ON s.store = p.store":                int64(2026),
		"store = {{params.y}}":                                                                                  int64(2026),
		"period > '{{params.y}}'":                                                                               sqlread.Quoted{Text: "2026", Number: int64(2026)},
		"code LIKE '{{params.y}}'":                                                                              sqlread.Quoted{Text: "2026", Number: int64(2026)},
		"substr(sku, 1, 5) = {{params.y}}":                                                                      asText,
		"substr(zip, 1, 2) BETWEEN '{{params.m}}' AND '19'":                                                     "9",
		"WITH a AS (SELECT substr(zip, 1, 2) area FROM t) SELECT area AS area FROM a WHERE area = {{params.m}}": "9",
		"month = '{{params.y}}-{{params.m}}'":                                                                   "2026-09",
		"invoice = '{{params.m}}-{{params.y}}'":                                                                 "9-2026",
		"CASE '{{params.m}}' WHEN '9' THEN 1 END":                                                               "9",
		"'{{params.m}}' IN ('9', '10')":                                                                         "9",
		"{{params.m}} IN (9, 10)":                                                                               int64(9),
		"'{{params.all}}' = 'true'":                                                                             "true",
		"period = '{{params.y}}{{params.m}}'":                                                                   "202609",
		"trim(zip) = {{params.m}}":                                                                              "9",
		"coalesce(zip, '') = {{params.m}}":                                                                      "9",
		"coalesce(store, 0) = {{params.m}}":                                                                     int64(9),
		"WITH a AS (SELECT strftime('%m', day) AS m), g(m) AS (VALUES (9)) SELECT 1 FROM g WHERE g.m = {{params.m}}": int64(9),
		"CAST(strftime('%Y', day) AS integer) = {{params.y}}":                                                        int64(2026),
		"substr(day, 1, 4)::int = {{params.y}}":                                                                      int64(2026),
		"strftime('%Y', day) + 0 = {{params.y}}":                                                                     int64(2026),
		"substr(day, {{params.y}}, 2) = '01' LIMIT {{params.y}}":                                                     int64(2026),
	} {
		_, params := Bind(query, vars)
		assert.Equal(t, want, params["p1"], query)
	}
}

func TestOneValueIsOneParameter(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"o":"Other"}`)}
	_, params := Bind("SELECT coalesce(r, '{{params.o}}') AS r FROM t WHERE r <> 'x' GROUP BY coalesce(r, '{{params.o}}')", vars)
	assert.Equal(t, map[string]any{"p1": "Other"}, params)
}

func TestADecimalStaysOneInAQueryThatDivides(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"fte":2.5,"size":10}`)}
	for query, want := range map[string]string{
		"sum(x)/{{params.fte}}, {{params.fte}} AS fte": "sum(x)/(1.0 * {{params.fte}}), {{params.fte}} AS fte",
		"SELECT x/n FROM (SELECT {{params.fte}} AS n)": "SELECT x/n FROM (SELECT (1.0 * {{params.fte}}) AS n)",
		"sum(x)/(1.0 * {{params.fte}})":                "sum(x)/(1.0 * {{params.fte}})",
		"x/{{params.size}}, '{{params.fte}} people'":   "x/{{params.size}}, '{{params.fte}} people'",
		"x/24 WHERE lower(v) = lower({{params.fte}})":  "x/24 WHERE lower(v) = lower({{params.fte}})",
		"x > {{params.fte}}":                           "x > {{params.fte}}",
	} {
		assert.Equal(t, want, KeepDecimals(query, vars))
	}
}
