package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestYearsAreSeriesAndNotAddedUp(t *testing.T) {
	for _, name := range []string{"year", "Jahr", "연도", "period"} {
		table, err := newTable(Spec{Kind: GroupedBar}, []string{"region", name, "sales"},
			[][]any{{"North", 2026, 30}, {"North", 2027, 45}, {"South", 2026, 20}, {"South", 2027, 25}})
		require.NoError(t, err)
		g, err := table.grid(maxSeries)
		require.NoError(t, err)
		assert.Equal(t, []string{"2026", "2027"}, g.series)
		assert.Equal(t, [][]float64{{30, 20}, {45, 25}}, g.values)
	}
}

func TestALineStandsWhereItsValuesAre(t *testing.T) {
	assert.Equal(t, []float64{1, 2, 100}, positions([]string{"1", "2", "100"}))
	days := positions([]string{"2027-03-01", "2027-03-02", "2027-03-11"})
	assert.InDelta(t, 10, (days[2]-days[0])/(days[1]-days[0]), 0)
	months := positions([]string{"202611", "202612", "202701"})
	assert.InDelta(t, 2, (months[2]-months[0])/(months[1]-months[0]), 0.1)
	assert.Nil(t, positions([]string{"51", "52", "1", "2"}))
	assert.Nil(t, positions([]string{"Jan", "Feb"}))
}
