package sqltmpl

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/tmpl"
)

func TestATypedAmountKeepsItsZeroOnlyAsText(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"n":"1200.50","zip":"007"}`)}
	for query, want := range map[string]any{
		"sum(amount)>{{params.n}}":                                    1200.5,
		"{{ params.n }} <= sum(amount)":                               1200.5,
		"sum(amount) / ({{params.n}})":                                1200.5,
		"sum(amount) BETWEEN 0 AND {{params.n}}":                      1200.5,
		"version = {{params.n}} -- the latest":                        "1200.50",
		"version <> {{params.n}}":                                     "1200.50",
		"x AND {{params.n}} <> version":                               "1200.50",
		"sum(amount) >= '{{params.n}}'":                               1200.5,
		"SELECT {{params.n}} AS target":                               1200.5,
		"x / nullif({{params.n}}, 0)":                                 1200.5,
		"version IN ('1.0', {{params.n}})":                            "1200.50",
		"'v' || {{params.n}}":                                         "1200.50",
		"version = cast({{params.n}} as text)":                        "1200.50",
		"SELECT {{params.n}} AS release WHERE version = {{params.n}}": "1200.50",
		"CASE WHEN {{params.n}} = 0 THEN 0 ELSE x / {{params.n}} END": 1200.5,
		"sum(x) filter (where version = {{params.n}}) / sum(x)":       "1200.50",
		"zip >= {{params.zip}}":                                       "007",
	} {
		_, params := Bind(query, vars)
		assert.Equal(t, want, params["p1"], query)
	}
}

func TestADecimalStaysOneInAQueryThatDivides(t *testing.T) {
	vars := &tmpl.Vars{Params: []byte(`{"fte":2.5,"size":10}`)}
	for query, want := range map[string]string{
		"sum(x)/{{params.fte}}, {{params.fte}} AS fte": "sum(x)/(1.0 * {{params.fte}}), (1.0 * {{params.fte}}) AS fte",
		"sum(x)/(1.0 * {{params.fte}})":                "sum(x)/(1.0 * {{params.fte}})",
		"x/{{params.size}}, '{{params.fte}} people'":   "x/{{params.size}}, '{{params.fte}} people'",
		"x/24 WHERE lower(v) = lower({{params.fte}})":  "x/24 WHERE lower(v) = lower({{params.fte}})",
		"x > {{params.fte}}":                           "x > {{params.fte}}",
	} {
		assert.Equal(t, want, KeepDecimals(query, vars))
	}
}
