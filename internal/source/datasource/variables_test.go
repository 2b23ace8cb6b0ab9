package datasource

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/tmpl"
)

func TestAModelsVariablesBecomeParameters(t *testing.T) {
	row := &ent.Database{Kind: database.KindUPLOAD}
	vars := &tmpl.Vars{ScheduledAt: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Params: []byte(`{"region":"it's north"}`)}
	for query, want := range map[string][]any{
		"SELECT 1":                             {},
		"SELECT 1 WHERE day = {{yesterday}}":   {"2026-02-28"},
		"SELECT 1 WHERE r = {{params.region}}": {"it's north"},
	} {
		statement, params, err := bindForModel(row, query, vars)
		require.NoError(t, err, query)
		assert.NotContains(t, statement, "{{")
		assert.ElementsMatch(t, want, lo.Values(params), query)
	}
	_, _, err := bindForModel(row, "SELECT {{vars.password}}", vars)
	assert.Error(t, err)
}

func TestDatabasesOfOneNameAreNumberedInTheAgentsOrder(t *testing.T) {
	rows := []*ent.Database{{ID: "a", Name: "Sales"}, {ID: "b", Name: "SALES"}}
	assert.Equal(t, map[string]string{"sales": "b", "sales 2": "a"}, Names([]string{"b", "a"}, rows))
}

func TestOnlyAnAnswerFromATableIsEvidence(t *testing.T) {
	const answer = `{"rows":[[42]]}`
	assert.Equal(t, answer, Evidence("k", "Sales", "SELECT count(*) FROM orders", answer, &tmpl.Vars{}).Text)
	assert.Empty(t, Evidence("k", "Sales", "SELECT 42", answer, &tmpl.Vars{}).Text)
	assert.True(t, Evidence("k", "Sales", "SELECT n FROM orders", `{"rows":[]}`, &tmpl.Vars{}).Empty)
}
