package dashboard

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
	"belfry/internal/dashboard/layout"
	"belfry/internal/dashboard/period"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqlread"
)

func TestATextPanelIsChecked(t *testing.T) {
	for text, valid := range map[string]bool{"Sales": true, " ": false, strings.Repeat("a", maxText+1): false} {
		panel := &api.DashboardPanel{Kind: api.DashboardPanelKindText, Text: &text, Query: new("SELECT 1")}
		err := checkTextPanel(panel)
		assert.Equal(t, valid, err == nil, "%.20q", text)
		assert.Nil(t, panel.Query, "a text panel keeps no query")
	}
}

func TestAPanelIsFilledFromItsRows(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	vars := period.Of("YESTERDAY", now, time.UTC).Vars()
	spec := &api.DashboardPanel{Title: "Orders", Kind: layout.Number, Query: new("SELECT count(*) AS n FROM orders")}
	for _, c := range []struct {
		name   string
		rows   [][]any
		number string
	}{
		{name: "one number", rows: [][]any{{int64(12345)}}, number: "12,345"},
		{name: "a quiet day"},
	} {
		query := func(context.Context, string, datasource.Query) (*datasource.Result, error) {
			result := &datasource.Result{}
			result.Columns = []string{"n"}
			result.Rows = c.rows
			return result, nil
		}
		panel, err := fill(t.Context(), spec, vars, "en", sqlread.DefaultTimeout, query)
		require.NoError(t, err, c.name)
		assert.Equal(t, c.number, panel.Number, c.name)
	}
}
