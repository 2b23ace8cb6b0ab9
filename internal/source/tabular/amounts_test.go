package tabular

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// oneColumn is a file with a column of that name, whose cells are parted by |.
func oneColumn(name, cells string) string {
	return "key," + name + "\nk,\"" + strings.ReplaceAll(cells, "|", "\"\nk,\"") + "\"\n"
}

func TestAmountsAreReadAsNumbers(t *testing.T) {
	t.Parallel()
	for content, sum := range map[string]string{
		sample("accounting.csv"):          "2900.5",
		sample("amounts-among-words.csv"): "6900.5",
		sample("us-dollars.csv"):          "3520.5",

		oneColumn("a", "$    1,200.50|$ (300.00)|$ –"):      "900.5",
		oneColumn("a", "1.200,50 €|(300,00) €|-   €"):       "900.5",
		oneColumn("a", "1.200,-|EUR 0,50|3,-- €"):           "1203.5",
		oneColumn("a", "R$ 1.200,50|-R$ 0,50"):              "1200",
		oneColumn("a", "USD1,200.50|2USD|US$ 3"):            "1205.5",
		oneColumn("a", "Fr. 1'200.–|Fr. 0.50"):              "1200.5",
		oneColumn("a", "+12,345,678|-345,678"):              "12000000",
		oneColumn("Umsatz", "+12345678|2|storniert|Kulanz"): "12345680",
	} {
		tables, rows, err := load(t, content, Options{})
		require.NoError(t, err, content)
		assert.Equal(t, sum, tables[0].Columns[1].Sum, content)
		for _, row := range rows {
			_, isText := row[1].(string)
			assert.False(t, isText, content)
		}
	}
	tables, _, err := load(t, sample("amounts-among-words.csv"), Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{`Column amount: values that are no numbers are stored as empty: 2, the first on line 3 ("TBD", "pending").`}, inEnglish(tables[0].Notes))
}

func TestAmountsThatCannotBeReadAreAskedAbout(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, cells, odd, sum string }{
		{"amount", "10|20|30|ca. 1,200", "ca. 1,200", "1260"},
		{"a", "$5|€7", "€7", "12"},
		{"a", "100.00 CR|50.00", "50.00", "150"},
		{"a", "1,200.50|2,000.25|1.200,50", "1.200,50", "4401.25"},
		{"a", "8.5|9.5|S|M", "S", "18"},
		{"sales", "Al|Bo|Cy|0", "Al", "0"},
	} {
		content := oneColumn(c.name, c.cells)
		_, _, err := load(t, content, Options{})
		require.ErrorContains(t, err, `"`+c.odd+`"`, c.cells)
		assert.Equal(t, "columns", apperr.As(err).Field)

		tables, _, err := load(t, content, Options{SheetOptions: SheetOptions{Columns: map[string]Reading{c.name: WithoutUnits}}})
		require.NoError(t, err, c.cells)
		assert.Equal(t, c.sum, tables[0].Columns[1].Sum, c.cells)
		assert.NotEmpty(t, tables[0].Notes, c.cells)

		_, rows, err := load(t, content, Options{SheetOptions: SheetOptions{Columns: map[string]Reading{c.name: AsText}}})
		require.NoError(t, err, c.cells)
		assert.Equal(t, c.cells, strings.Join(lo.Map(rows, func(row []any, _ int) string { return row[1].(string) }), "|"))
	}
	_, _, err := load(t, clean, Options{SheetOptions: SheetOptions{Columns: map[string]Reading{"amuont": AsText}}})
	assert.ErrorContains(t, err, `no column called "amuont"`)
}

func TestCodesAndLabelsAreNoAmounts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, cells, note string }{
		{"InvoiceNo", "536365|536366|536367|C536379", "kept as text: 1"},
		{"StockCode", "85123A|71053|84406B|POST|22752", "only 2 of 5 values are numbers"},
		{"cost_center", "1000|A12|B7|C9", ""},
		{"status", "open|open|pending|3", ""},
		{"sales_rep", "Team 1|Team 2", ""},
		{"product", "Python 3.11|iPhone 15|Tea", ""},
		{"phone", "+4915112345678|+4915112345679", "looks like a code"},
		{"host", "192.168.100.200|10.0.0.1", ""},
	} {
		tables, rows, err := load(t, oneColumn(c.name, c.cells), Options{})
		require.NoError(t, err, c.cells)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), c.note)
		assert.Equal(t, c.cells, strings.Join(lo.Map(rows, func(row []any, _ int) string { return shown(row[1]) }), "|"))
	}
}

func TestSomeAnswerGivesTheRightSum(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{oneColumn("금액", "1,000|△200|300"), readAs("금액", AsNumbers), "1100"},
		{oneColumn("Amount", "1,200*|300|500 (est.)"), readAs("amount", AsNumbers), "2000"},
		{oneColumn("Amount", "ca. 1,200|300|~500"), readAs("amount", WithoutUnits), "2000"},
		{oneColumn("금액", "3만원|만원|5,000원"), readAs("금액", AsNumbers), "45000"},
		{oneColumn("Amount", "$1.2M|800K USD|$500"), readAs("amount", AsNumbers), "2000500"},
		{oneColumn("Betrag", "1,2 Mio. €|800 T€|500 €"), readAs("betrag", AsNumbers), "2000500"},
		{oneColumn("Amount", "1.2 M|3.4 M|2 M"), readAs("amount", AsNumbers), "6600000"},
		{oneColumn("Amount", "100.00 CR|-20.00 DR|-30.00 DR"), readAs("amount", DebitsNegative), "50"},
		{oneColumn("Shipping", "Free|Free|Free|4.99|Pickup|Pickup|Free|5.99"), readAs("shipping", AsNumbers), "10.98"},
		{oneColumn("Rechnung", "1200|2000 (offen)|800|300"), readAs("rechnung", AsNumbers), "4300"},
		{"Betrag|10,50|20,25|35,00", unasked, "65.75"},
		{oneColumn("a", "50,00+|20,00-|5,50+"), unasked, "35.5"},
		{oneColumn("a", "\u200e50.00|\u200e-\u200e20.00|\u202a5.50\u202c"), unasked, "35.5"},
		{oneColumn("a", "US $10.00|-US $4.00"), unasked, "6"},
		{oneColumn("a", "12,50|30.50"), readAs("a", AsNumbers), "43"},
		{oneColumn("a", "50.00 ✓|20.25 ✓"), readAs("a", WithoutUnits), "70.25"},
		{oneColumn("납부액", "30000|미납|50000|20000"), unasked, "100000"},
		{oneColumn("1월", "30000|미납|50000|20000"), readAs("_1월", AsNumbers), "100000"},
		{oneColumn("1월", "미납|미납|면제|미납|30000"), readAs("_1월", AsNumbers), "30000"},
		{"Text;Pos;Betrag|a;1.1;1.200|b;1.2;950", answer{"decimalMark", SheetOptions{DecimalMark: Comma}}, "2.3 2150"},
		{"Monat;Betrag|10.2026;1.200|11.2026;950", answer{"decimalMark", SheetOptions{DecimalMark: Comma}}, "2150"},
		{"월,매출|2026.01,100|2026.02,250", unasked, "350"},
	})
}

func TestAColumnThatBearsOnSumsIsNamed(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"Amount,Currency\n10,EUR\n25,JPY\n":                     "several currencies (EUR, JPY)",
		"Umsatz;Soll/Haben\n800,00;S\n25,00;H\n":                "money in from money out (S, H)",
		"Text,Betrag\na,2026-05-01\nb,2026-03-14\nc,2026-07-20": "may have turned numbers",
	} {
		tables, _, err := load(t, content, Options{})
		require.NoError(t, err)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), want)
	}
}

func TestAnotherCurrencyIsNotAppendedUnasked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	add := func(amount string, reading Reading) error {
		source := filepath.Join(dir, "upload")
		require.NoError(t, os.WriteFile(source, []byte("Item,Amount\na,"+amount), 0o600))
		opts := SheetOptions{OnConflict: Append, Columns: map[string]Reading{"amount": reading}}
		_, err := Import(t.Context(), filepath.Join(dir, "tables"), source, "sales.csv", Options{SheetOptions: opts})
		return err
	}
	require.NoError(t, add("$100", ""))
	require.NoError(t, add("$200", ""))
	require.ErrorContains(t, add("₩500", ""), "is in $ in the table sales and in ₩ in the file")
	require.NoError(t, add("₩500", WithoutUnits))
}

func TestAWorkbookInAnotherCurrencyIsNotAppendedUnasked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	add := func(format string) error {
		source := filepath.Join(dir, "upload")
		require.NoError(t, os.WriteFile(source, []byte(rewritten(workbookOf("Amount", formatted{500, format}))), 0o600))
		_, err := Import(t.Context(), filepath.Join(dir, "tables"), source, "sales.xlsx", Options{SheetOptions: SheetOptions{OnConflict: Append}})
		return err
	}
	require.NoError(t, add(`0.00\ "€"`))
	require.NoError(t, add(`[$EUR]\ 0.00`))
	require.ErrorContains(t, add(`#,##0"원"`), "is in € in the table sales and in ₩ in the file")
}
