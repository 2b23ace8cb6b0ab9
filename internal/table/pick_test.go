package flow

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/flow/plan"
)

func TestAChartTakesTheColumnsThatItNames(t *testing.T) {
	output, err := plan.Table([]string{"Region", "id", "Sales"}, [][]any{{"North", 7, 1.5}})
	require.NoError(t, err)

	columns, rows, err := pickColumns(gjson.ParseBytes(output), []string{"sales", "region"})
	require.NoError(t, err)
	assert.Equal(t, []string{"Sales", "Region"}, columns)
	assert.Equal(t, [][]any{{1.5, "North"}}, rows)

	columns, _, err = pickColumns(gjson.ParseBytes(output), nil)
	require.NoError(t, err)
	assert.Len(t, columns, 3)

	_, _, err = pickColumns(gjson.ParseBytes(output), []string{"cost"})
	assert.ErrorContains(t, err, "no column cost")
}
