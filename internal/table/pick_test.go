package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/table"
)

func TestPickTakesTheColumnsThatAreNamed(t *testing.T) {
	names, all := []string{"Region", "id", "Sales"}, [][]any{{"North", 7, 1.5}}

	columns, rows, err := table.Pick(names, all, []string{"sales", "region"})
	require.NoError(t, err)
	assert.Equal(t, []string{"Sales", "Region"}, columns)
	assert.Equal(t, [][]any{{1.5, "North"}}, rows)

	columns, _, err = table.Pick(names, all, nil)
	require.NoError(t, err)
	assert.Equal(t, names, columns)

	_, _, err = table.Pick(names, all, []string{"cost"})
	assert.ErrorContains(t, err, `no column "cost"`)
}
