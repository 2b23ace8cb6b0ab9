package document_test

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/table"
)

func TestAChartsTableHasOnlyWhatIsDrawn(t *testing.T) {
	columns := []string{"region", "revenue", "margin", "customer"}
	rows := [][]any{{"Süd", 1.25, 7.0, "Ada"}, {"Nord", 9.0, 8.0, "Bo"}, {"Süd", 2.5, nil, "Cy"}}
	for kind, want := range map[chart.Kind][][]string{
		chart.Bar: {{"Süd", "3.75", "7"}, {"Nord", "9.00", "8"}},
		chart.Pie: {{"Nord", "9.00"}, {"Süd", "3.75"}},
	} {
		drawing := &chart.Drawing{Spec: chart.Spec{Kind: kind}, Columns: columns, Rows: rows}
		assert.Equal(t, want, document.OfDrawing(drawing, table.Locale{}).Rows, kind)
	}

	dots := &chart.Drawing{Spec: chart.Spec{Kind: chart.Scatter, X: "revenue"}, Columns: columns, Rows: rows}
	assert.Equal(t, []string{"1.25", "7"}, document.OfDrawing(dots, table.Locale{}).Rows[0])

	bins := document.OfDrawing(&chart.Drawing{Spec: chart.Spec{Kind: chart.Histogram}, Columns: columns, Rows: rows}, table.Locale{})
	assert.Equal(t, []string{"≥ 0, < 2", "1"}, bins.Rows[0])
	assert.Equal(t, "Count", bins.Columns[1].Label)

	split := &chart.Drawing{Spec: chart.Spec{Kind: chart.Line, Series: "customer"}, Columns: columns, Rows: rows}
	assert.Equal(t, [][]string{{"Süd", "Ada", "1.25"}, {"Süd", "Cy", "2.50"}, {"Nord", "Bo", "9.00"}}, document.OfDrawing(split, table.Locale{}).Rows)
}

func TestDaysThatComeAsMidnightsStayTheirOwnDays(t *testing.T) {
	in := table.Locale{Zone: lo.Must(time.LoadLocation("America/New_York"))}
	columns := []string{"month", "revenue"}
	for second, want := range map[string][]string{
		"2027-01-01 00:00:00+00": {"2026-12-01", "2027-01-01"},
		"2026-12-01 01:00:00+00": {"2026-11-30 19:00", "2026-11-30 20:00"},
	} {
		rows := [][]any{{"2026-12-01 00:00:00+00", 1.0}, {second, 2.0}}
		drawing := &chart.Drawing{Spec: chart.Spec{Kind: chart.Line, Zone: in.Zone.String()}, Columns: columns, Rows: rows}
		for _, written := range []*document.Table{document.NewTable(columns, rows, 10, in), document.OfDrawing(drawing, in)} {
			assert.Equal(t, want, []string{written.Rows[0][0], written.Rows[1][0]})
		}
	}
}

func TestANullAmongKeyNumbersIsANumberWithNoData(t *testing.T) {
	block := document.OfRows([]string{"orders", "refunds"}, [][]any{{int64(3), nil}}, table.Locale{})
	assert.Equal(t, []document.Number{{Label: "Orders", Value: "3"}, {Label: "Refunds"}}, block.Numbers)
}
