package layout_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
	"belfry/internal/dashboard/layout"
)

func filled(t *testing.T, kind string, columns []string, rows ...[]any) layout.Panel {
	t.Helper()
	p := layout.Panel{Title: kind, Kind: kind}
	require.NoError(t, p.Fill(columns, rows, false))
	return p
}

func TestNumber(t *testing.T) {
	p := filled(t, layout.Number, []string{"now", "before"}, []any{12345.678, int64(10000)})
	assert.Equal(t, "12,345.678", p.Number)
	assert.Equal(t, "+23.5%", p.Change)
	assert.Equal(t, "+50.0%", filled(t, layout.Number, []string{"a", "b"}, []any{-5.0, -10.0}).Change)
	assert.Empty(t, filled(t, layout.Number, []string{"a", "b"}, []any{5.0, int64(0)}).Change)
	assert.Empty(t, filled(t, layout.Number, []string{"sum"}, []any{nil}).Number)

	assert.ErrorContains(t, p.Fill([]string{"a"}, [][]any{{"North"}}, false), `"North", which is not a number`)
	assert.ErrorContains(t, p.Fill([]string{"a"}, [][]any{{1.0}}, true), "several rows")
}

func TestTableFormatsEachColumnAlike(t *testing.T) {
	p := filled(t, layout.Table, []string{"order_id", "units", "amount", "rate"},
		[]any{int64(10234), int64(1200), 1999.5, 0.00425}, []any{int64(7), nil, 20.0, 0.5})
	assert.Equal(t, [][]string{{"10234", "1,200", "1,999.50", "0.00425"}, {"7", "", "20.00", "0.50000"}}, p.Rows)
}

func TestAChartOfPartOfTheRowsIsRefused(t *testing.T) {
	p := layout.Panel{Kind: "BAR"}
	assert.ErrorContains(t, p.Fill([]string{"a", "b"}, [][]any{{"x", 1.0}}, true), "over 10000 rows")
}

func TestExportIsSelfContainedAndKeepsTextAsText(t *testing.T) {
	const hostile = `<script>alert(1)</script>`
	r := layout.Report{
		Title: "Umsätze " + hostile, TimeRange: "2027-03-01",
		Summary: &layout.Panel{Title: "Summary", Kind: layout.Text, Text: "**Up** ![x](https://example.com/x.png) [y](javascript:alert(1)) " + hostile},
		Panels: []layout.Panel{
			filled(t, "BAR", []string{"region", "amount"}, []any{"서울", 3.0}, []any{"Köln", 2.0}),
			filled(t, layout.Table, []string{hostile}, []any{"a|b " + hostile}),
			filled(t, "LINE", []string{"day", "amount"}),
			{Title: "Stock", Kind: layout.Table, Error: "took too long " + hostile},
		},
	}
	content, err := r.HTML()
	require.NoError(t, err)
	html := string(content)
	for _, want := range []string{"<svg", "<b>Up</b>", ">서울</td>", "Could not be filled: Stock.", "No data in this time range."} {
		assert.Contains(t, html, want)
	}
	for _, unwanted := range []string{"<script", `src="http`, `href="javascript:`, "took too long"} {
		assert.NotContains(t, html, unwanted)
	}
	assert.Contains(t, r.Digest(), `| a\|b \<script\>`)
	assert.Contains(t, r.Digest(), "- **Stock:** This part could not be filled.")
	assert.NotContains(t, r.Digest()+r.Figures(), "took too long")
	assert.Contains(t, r.Figures(), "| 서울 | 3 |")
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	tenth := 0.1
	for _, c := range []struct {
		column string
		cells  []any
		want   string
	}{
		{"rate", []any{1.0845, 1.0791}, "1.0845 1.0791"},
		{"uptime", []any{99.996}, "99.996"},
		{"uptime", []any{299.99 / 3}, "99.997"},
		{"balance", []any{tenth + 0.2 - 0.3, 1200.5}, "0.00 1,200.50"},
		{"mean", []any{1000.0 / 3, -2000.0 / 3}, "333.33 -666.67"},
		{"dose", []any{2.5e-9}, "0.000000002500"},
		{"n", []any{int64(9007199254740993), int64(-123456)}, "9,007,199,254,740,993 -123,456"},
		{"Geschäftsjahr", []any{int64(2027)}, "2027"},
		{"last_year", []any{int64(52027)}, "52,027"},
		{"우편번호", []any{int64(48058)}, "48058"},
		{"orderNumber", []any{int64(100234)}, "100234"},
		{"number_of_orders", []any{int64(100234)}, "100,234"},
		{"postcode", []any{"01067"}, "01067"},
	} {
		p := filled(t, layout.Table, []string{c.column}, lo.Chunk(c.cells, 1)...)
		assert.Equal(t, c.want, strings.Join(lo.Flatten(p.Rows), " "))
	}
	p := layout.Panel{Kind: layout.Table, Formats: []*api.ColumnFormat{{Column: "Share", Style: api.ColumnStylePercent}, {Column: "n", Style: api.ColumnStylePlain, Decimals: new(1)}}}
	require.NoError(t, p.Fill([]string{"share", "n"}, [][]any{{0.125, 1234.56}}, false))
	assert.Equal(t, [][]string{{"12.5%", "1234.6"}}, p.Rows)
	assert.ErrorContains(t, p.Fill([]string{"share"}, [][]any{{1.0}}, false), `column "n"`)
}

func TestAnEarlierValueLosesNoDigit(t *testing.T) {
	p := &layout.Panel{Kind: layout.Number}
	require.NoError(t, p.Fill([]string{"rate", "before"}, [][]any{{0.02, 0.004}}, false))
	assert.Equal(t, []string{"0.02", "0.004"}, []string{p.Number, p.Before})
}
