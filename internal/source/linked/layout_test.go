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
	table, err = readTable(t, second, answers)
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

	table, err = readTable(t, `[{"betrag":12.5},{"betrag":"1.200"},{"betrag":300}]`, answers)
	require.NoError(t, err)
	assert.Equal(t, "1512.5", table.Columns[0].Sum)

	_, err = readTable(t, `[{"betrag":"1.200 €"},{"betrag":"2.500 €"},{"betrag":"800 €"}]`, api.LinkOptions{})
	assert.ErrorContains(t, err, "options.decimalMark")
	_, err = readTable(t, `[{"amount":"1.200 \u20ac"},{"amount":12.5},{"amount":"2.500 \u20ac"}]`, api.LinkOptions{})
	assert.ErrorContains(t, err, "options.decimalMark")

	table, err = readTable(t, `[{"price":-0.05,"amount":"1.200"},{"price":2.25,"amount":"2,50"}]`, api.LinkOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"-0.05", "1200"}, table.FirstRows[0])

	table, err = readTable(t, `[{"size":10.5,"weight":"1.250"},{"size":"XL","weight":"0.500"},{"size":"M","weight":"2.000"}]`, api.LinkOptions{})
	require.NoError(t, err)
	assert.Equal(t, "10.5", table.FirstRows[0][0])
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

func TestCodesDoNotBecomeNumbersButPlaceholdersDo(t *testing.T) {
	_, err := refreshed(t, "sku,amount\nA1,1\n1.10,2\n1.1,4\nB2,9\n", "sku,amount\n1.10,2\n1.1,3\n", api.LinkOptions{})
	require.ErrorContains(t, err, "column sku held text")

	table, err := refreshed(t, "Project,Budget,Actual\nA,1000,TBD\nB,2500,TBD\n", "Project,Budget,Actual\nA,1000,\"1,150.00\"\nB,2500,480.00\n", api.LinkOptions{})
	require.NoError(t, err)
	assert.Equal(t, "1630", table.Columns[2].Sum)
}

func TestWhatOneCopyProvesHoldsForTheNext(t *testing.T) {
	numbers := api.LinkOptions{Columns: []*api.LinkColumn{{Name: "amount", ReadAs: "NUMBERS"}}}
	for _, c := range []struct {
		first, second, says string
		answers             api.LinkOptions
	}{
		{first: "C;Amount\nA;10,50\nB;980,00\n", second: "C;Amount\nA;1.200\nB;2.400\nC;12.50\n", says: "decimal mark"},
		{first: "Day,Sum\n28/12/2026,1\n29/12/2026,5\n", second: "Day,Sum\n02/01/2027,1\n03/01/2027,5\n01/13/2027,9\n", says: "order of dates"},
		{first: "C,Rate\nA,0.15\nB,0.2\n", second: "C,Rate\nA,15%\nB,20%\n", says: "percent signs"},
		{first: "C,Amount (€)\nA,10\nB,25\n", second: "C,Amount ($)\nA,12\nB,30\n", says: "amounts in $"},
		{first: "C,Margin\nA,0.12\nB,0.45\n", second: "C,Margin %\nA,12\nB,45\n", says: "percent signs"},
		{first: "C,Rate\nA,15%\nB,20%\n", second: "C,Rate\nA,0.15\nB,0.2\n", says: "percent signs"},
		{first: "C,Amount\nA,120\nB,345\n", second: "C,Amount,Amount\nA,100,120\nB,290,345\n", says: "second column"},
		{first: "C,Amount\nA,120\nB,345\nC,#N/A\n", second: "C,Amount\nA,120\nB,#N/A\nC,70\n", says: "on line 3"},
		{"C,Amount\nA,1.2k\nB,345\nC,95\n", "C,Amount\nA,1.2k\nB,tbc\nC,95\n", `"tbc"`, numbers},
		{"C,Amount\nA,120\nB,345\nC,tbc\n", "C,Amount\nA,120\nB,#REF!\nC,70\n", `"#REF!"`, numbers},
	} {
		_, err := refreshed(t, c.first, c.second, c.answers)
		assert.ErrorContains(t, err, c.says, c.second)
	}
}
