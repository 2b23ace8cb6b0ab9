package tabular

import (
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
		{"amount", "10|20|30|ca. 1,200", "ca. 1,200", "60"},
		{"a", "$5|€7", "€7", "12"},
		{"a", "100.00 CR|50.00", "50.00", "150"},
		{"a", "1,200.50|2,000.25|1.200,50", "1.200,50", "3200.75"},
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
