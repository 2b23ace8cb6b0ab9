package tabular

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// formatted is a number with its format.
type formatted struct {
	value  float64
	format string
}

// workbookOf has one column, with a name and values.
func workbookOf(values ...any) *excelize.File {
	book := excelize.NewFile()
	for i, value := range values {
		cell := lo.Must(excelize.CoordinatesToCellName(1, i+1))
		if number, ok := value.(formatted); ok {
			value = number.value
			lo.Must0(book.SetCellStyle("Sheet1", cell, cell, lo.Must(book.NewStyle(&excelize.Style{CustomNumFmt: &number.format}))))
		}
		lo.Must0(book.SetCellValue("Sheet1", cell, value))
	}
	return book
}

func TestAWorkbooksOwnNumbersHaveOneReading(t *testing.T) {
	t.Parallel()
	comma := answer{"decimalMark", SheetOptions{DecimalMark: Comma}}
	for _, c := range []struct {
		values []any
		answer answer
		want   string
	}{
		{[]any{12.5, "1.200", 800.25}, comma, "2012.75"},
		{[]any{1.125, "1.200,50", 800, "13,20"}, unasked, "2014.825"},
		{[]any{12.5, "1.200,50", 800.25, "13,20"}, unasked, "2026.45"},
		{[]any{"1.200 €", "2.500 €", 800}, comma, "4500"},
		{[]any{formatted{100.5, "#,##0.00 USD"}, formatted{250, "#,##0.00 USD"}}, unasked, "350.5"},
		{[]any{formatted{100.5, "0.00 CHF"}, formatted{250, "0.00 CHF"}}, unasked, "350.5"},
		{[]any{formatted{100.5, "00"}, formatted{20.4, "00"}}, unasked, "120.9"},
		{[]any{formatted{100.5, `"$"#,##0.00`}, formatted{-5, `_($* #,##0.00_)`}}, unasked, "95.5"},
		{[]any{formatted{100, `"$"#,##0.00`}, formatted{500, `[$₩-412]#,##0`}}, readAs("betrag", WithoutUnits), "600"},
		{[]any{formatted{300, `0.00" Cr"`}, formatted{50.5, `0.00" Dr"`}}, readAs("betrag", DebitsNegative), "249.5"},
		{[]any{formatted{100, `#,##0\ [$SEK]`}, formatted{500, `#,##0\ "zł"`}}, readAs("betrag", WithoutUnits), "600"},
		{[]any{formatted{100, `"Fr."\ 0.00`}, formatted{500, `0.00\ [$€-407]`}}, readAs("betrag", WithoutUnits), "600"},
		{[]any{formatted{100, `[$HK$-C04]0.00`}, formatted{500, `"CA$"0.00`}}, readAs("betrag", WithoutUnits), "600"},
		{[]any{formatted{3, `#,##0"만원"`}, formatted{500, `#,##0"원"`}}, readAs("betrag", AsNumbers), "30500"},
		{[]any{formatted{3000, `#,##0,"천원"`}, formatted{500, `[Red]#,##0"원";\-0`}}, unasked, "3500"},
		{[]any{formatted{100, `0.00\ "€"`}, "$5,000"}, readAs("betrag", WithoutUnits), "5100"},
		{[]any{formatted{100, `0.00\ "€"`}, "5,000 EUR", 20}, unasked, "5120"},
	} {
		content := rewritten(workbookOf(append([]any{"Betrag"}, c.values...)...))
		tables, _, err := load(t, content, Options{Preview: true})
		require.NoError(t, err, c.values)
		assert.Equal(t, c.answer.field, lo.FromPtr(tables[0].Question).Field, c.values)
		tables, _, err = load(t, content, Options{SheetOptions: c.answer.opts})
		require.NoError(t, err, c.values)
		assert.Equal(t, c.want, tables[0].Columns[0].Sum, c.values)
	}
}

func TestAMergedAmountCountsOnce(t *testing.T) {
	t.Parallel()
	for want, values := range map[string][]any{"150": {"Amount", 100, nil, 50}, "2050": {"Price", 2000, nil, 50}, "80000": {"회비", "3만원", nil, "5만원"}} {
		book := workbookOf(values...)
		require.NoError(t, book.SetSheetCol("Sheet1", "B1", &[]any{"Item", "a", "b", "c"}))
		require.NoError(t, book.MergeCell("Sheet1", "A2", "A3"))
		tables, _, err := load(t, rewritten(book), Options{SheetOptions: readAs(Identifier(values[0].(string), ""), AsNumbers).opts})
		require.NoError(t, err)
		assert.Equal(t, want, tables[0].Columns[0].Sum)
	}
}
