package linked

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
	"belfry/internal/source/tabular"
)

// refreshed links one file, and then reads another in its place.
func refreshed(t *testing.T, first, second string, answers api.LinkOptions) (tabular.Table, error) {
	table, err := readTable(t, first, answers)
	require.NoError(t, err, first)
	layout := Layout{}.Next(table)
	require.NoError(t, Layout{}.Fits(layout))
	table, err = readTable(t, second, answers, layout.Texts()...)
	require.NoError(t, err, second)
	return table, layout.Fits(layout.Next(table))
}

func TestARefreshThatWouldQuietlyChangeFiguresIsRefused(t *testing.T) {
	const header = "Day,Product,Amount\n"
	sales := header + strings.Repeat("01/12/2026,Tea,€100\n02/12/2026,Coffee,€130\n03/12/2026,Cake,€75\n", 7)
	answers := api.LinkOptions{DateOrder: new(api.ImportDateOrder(tabular.DayFirst))}
	for second, says := range map[string]string{
		sales + "29/12,Tea,€500\n":                               `"29/12" on line 23`,
		sales + "04/12/2026,Tea,#N/A\n":                          `"#N/A" on line 23`,
		sales + "04/12/2026,Tea,tbc\n":                           `"tbc" on line 23`,
		sales + "04/12/2026,#REF!,€5\n":                          `"#REF!" on line 23`,
		sales + "12/29/2026,Tea,€500\n":                          "order of dates",
		header + "01/12/2026,Tea,#REF!\n02/12/2026,Cake,#REF!\n": "column amount has new values",
		"Day,Amount\n01/12/2026,€5\n":                            "no longer has these columns: product",
		header + "#REF!,,\n":                                     "column day has new values",
		strings.ReplaceAll(sales, "€", "$"):                      "amounts in $",
	} {
		_, err := refreshed(t, sales, second, answers)
		assert.ErrorContains(t, err, says, second)
	}
	for _, second := range []string{sales + "29/12/2026,Tea,€500\n", sales + "04/12/2026,Tea,n/a\n", sales + "04/12/2026,Tea,\n"} {
		_, err := refreshed(t, sales, second, answers)
		assert.NoError(t, err, second)
	}
}

func TestARememberedDecimalMarkHolds(t *testing.T) {
	answers := api.LinkOptions{DecimalMark: new(api.ImportDecimalMark(tabular.Comma))}
	const weights = "a;kg\nx;1.200\ny;3.400\n"
	_, err := refreshed(t, weights, weights+"z;12.50\n", answers)
	require.ErrorContains(t, err, "another decimal mark")

	table, err := readTable(t, `[{"amount":"1.200","rate":1.125},{"amount":"3.400","rate":2.125}]`, answers)
	require.NoError(t, err)
	assert.Equal(t, []string{"1200", "1.125"}, table.FirstRows[0])
}

func TestAnAnswerOnDoubtfulRowsCoversOnlyThoseRows(t *testing.T) {
	answers := api.LinkOptions{SummaryRows: new(api.ImportSummaryRows(tabular.LeaveOutDoubtful))}
	const customers = "Customer,Amount\nAcme,120\nBolt,345\nCyan,80\nDelta,95\n"
	table, err := refreshed(t, customers+"Total,600\n", customers+"Echo,70\nTotal,700\n", answers)
	require.NoError(t, err)
	assert.Equal(t, "710", table.Columns[1].Sum)
	for name, rest := range map[string]string{"Megacorp": "Megacorp,5000\n", "Echo": "Total,640\nEcho,70\n"} {
		_, err = refreshed(t, customers+"Total,600\n", customers+rest, answers)
		assert.ErrorContains(t, err, name)
	}
}

func TestAColumnOfTextStaysText(t *testing.T) {
	table, err := refreshed(t, "sku,amount\nA1,1\n1.10,2\n1.1,4\nB2,9\n", "sku,amount\n1.10,2\n1.1,3\n", api.LinkOptions{})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"1.10", "2"}, {"1.1", "3"}}, table.FirstRows)
}
