package sqltmpl

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
		"version > '{{params.n}}'":               "1200.50",
		"zip >= {{params.zip}}":                  "007",
	} {
		_, params := Bind(query, vars)
		assert.Equal(t, want, params["p1"], query)
	}
}
