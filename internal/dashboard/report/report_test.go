package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/dashboard/report"
)

func filled(t *testing.T, kind string, columns []string, rows ...[]any) report.Panel {
	t.Helper()
	p := report.Panel{Title: kind, Kind: kind}
	require.NoError(t, p.Fill(columns, rows, false))
	return p
}

func TestNumber(t *testing.T) {
	p := filled(t, report.Number, []string{"now", "before"}, []any{12345.678, int64(10000)})
	assert.Equal(t, "12,345.68", p.Number)
	assert.Equal(t, "+23.5%", p.Change)
	assert.Equal(t, "+50.0%", filled(t, report.Number, []string{"a", "b"}, []any{-5.0, -10.0}).Change)
	assert.Empty(t, filled(t, report.Number, []string{"a", "b"}, []any{5.0, int64(0)}).Change)
	assert.Empty(t, filled(t, report.Number, []string{"sum"}, []any{nil}).Number)

	assert.ErrorContains(t, p.Fill([]string{"a"}, [][]any{{"North"}}, false), `"North", which is not a number`)
	assert.ErrorContains(t, p.Fill([]string{"a"}, [][]any{{1.0}}, true), "several rows")
}

func TestTableFormatsEachColumnAlike(t *testing.T) {
	p := filled(t, report.Table, []string{"order_id", "units", "amount", "rate"},
		[]any{int64(10234), int64(1200), 1999.5, 0.00425}, []any{int64(7), nil, 20.0, 0.5})
	assert.Equal(t, [][]string{{"10234", "1,200", "1,999.50", "0.00425"}, {"7", "", "20.00", "0.50"}}, p.Rows)
}

func TestAChartOfPartOfTheRowsIsRefused(t *testing.T) {
	p := report.Panel{Kind: "BAR"}
	assert.ErrorContains(t, p.Fill([]string{"a", "b"}, [][]any{{"x", 1.0}}, true), "over 10000 rows")
}

func TestExportIsSelfContainedAndKeepsTextAsText(t *testing.T) {
	const hostile = `<script>alert(1)</script>`
	r := report.Report{
		Title: "Umsätze " + hostile, TimeRange: "2027-03-01",
		Summary: &report.Panel{Title: "Summary", Kind: report.Text, Text: "**Up** ![x](https://example.com/x.png) [y](javascript:alert(1)) " + hostile},
		Panels: []report.Panel{
			filled(t, "BAR", []string{"region", "amount"}, []any{"서울", 3.0}, []any{"Köln", 2.0}),
			filled(t, report.Table, []string{hostile}, []any{"a|b " + hostile}),
			filled(t, "LINE", []string{"day", "amount"}),
			{Title: "Stock", Kind: report.Table, Error: "took too long " + hostile},
		},
	}
	content, err := r.HTML()
	require.NoError(t, err)
	html := string(content)
	for _, want := range []string{`src="data:image/png;base64,iVBOR`, "<strong>Up</strong>", "<td>서울</td>", "Could not be filled: Stock.", "No data in this time range."} {
		assert.Contains(t, html, want)
	}
	for _, unwanted := range []string{"<script", "example.com", "javascript:"} {
		assert.NotContains(t, html, unwanted)
	}
	assert.Contains(t, r.Digest(), `| a\|b \<script\>`)
	assert.Contains(t, r.Digest(), "- **Stock:** failed (took too long")
	assert.Contains(t, r.Figures(), "| 서울 | 3 |")
}
