package linked

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"belfry/internal/api"
	"belfry/internal/source/tabular"
)

func readTable(t *testing.T, content string, answers api.LinkOptions) (tabular.Table, error) {
	file := &File{path: filepath.Join(t.TempDir(), "source"), field: "url"}
	require.NoError(t, os.WriteFile(file.path, []byte(content), 0o600))
	reading, err := file.Look(t.Context(), "orders", &answers)
	if err != nil {
		return tabular.Table{}, err
	}
	table, _, err := reading.Store(t.Context())
	return table, err
}

func TestJSONBecomesATable(t *testing.T) {
	table, err := readTable(t, `{"count": 3, "data": [
		{"id": 9007199254740993, "price": 1.200, "customer": {"name": "A; \"B\"", "zip": "01067"}},
		{"id": 2, "price": 5e-3, "customer": null, "tags": ["x"]},
		{"id": 3, "price": 1.305, "customer": {"name": "Cy"}}
	]}`, api.LinkOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"id", "price", "customer_name", "customer_zip", "tags"}, lo.Map(table.Columns, func(c tabular.Column, _ int) string { return c.Name }))
	assert.Equal(t, [][]string{
		{"9007199254740993", "1.2", `A; "B"`, "01067", ""},
		{"2", "0.005", "", "", `["x"]`},
		{"3", "1.305", "Cy", "", ""},
	}, table.FirstRows)
}

func TestJSONThatIsNoTableIsRefused(t *testing.T) {
	for content, says := range map[string]string{
		`[]`:                                     "is empty",
		"[\n{\"n\": 1},\n]":                      "not valid JSON",
		`{"data": [{"n": 1}], "has_more": true}`: "page",
		`{"value": [{"n": 1}], "@odata.nextLink": "https://example.com/2"}`: "page",
		`[1, 2]`:                      "must be an object",
		`{"error": "sign in"}`:        "options.path",
		`{"a": [{"n": 1}], "b": []}`:  "options.path",
		`{"rows": [{"n": 1}, {"n": 2`: "cut short",
	} {
		_, err := readTable(t, content, api.LinkOptions{})
		assert.ErrorContains(t, err, says, content)
	}
	table, err := readTable(t, `{"a": {"b": [{"n": 1}]}, "c": []}`, api.LinkOptions{Path: new("a.b")})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"1"}}, table.FirstRows)
}

func TestOneOfSeveralTablesMustBeChosen(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Costs")
	require.NoError(t, err)
	for sheet, amount := range map[string]int{"Sheet1": 1, "Costs": 2} {
		require.NoError(t, book.SetSheetRow(sheet, "A1", &[]any{"Region", "Amount"}))
		require.NoError(t, book.SetSheetRow(sheet, "A2", &[]any{"North", amount}))
	}
	workbook, err := book.WriteToBuffer()
	require.NoError(t, err)
	_, err = readTable(t, workbook.String(), api.LinkOptions{})
	require.ErrorContains(t, err, "options.sheet")
	table, err := readTable(t, workbook.String(), api.LinkOptions{Sheet: new("Costs")})
	require.NoError(t, err)
	assert.Equal(t, "orders", table.Name)
	assert.Equal(t, [][]string{{"North", "2"}}, table.FirstRows)

	const stacked = "Region,Amount\nNorth,1\nSouth,5\n\n\nItem,Count\nBolt,7\nNut,9\n"
	_, err = readTable(t, stacked, api.LinkOptions{Split: new(true)})
	require.ErrorContains(t, err, "options.part")
	table, err = readTable(t, stacked, api.LinkOptions{Split: new(true), Part: new(2)})
	require.NoError(t, err)
	assert.Equal(t, "orders", table.Name)
	assert.Equal(t, [][]string{{"Bolt", "7"}, {"Nut", "9"}}, table.FirstRows)
}

func TestAColumnMayBeEmptyForAWhile(t *testing.T) {
	layoutAfter := func(earlier Layout, content string) Layout {
		table, err := readTable(t, content, api.LinkOptions{HeaderRow: new(1)})
		require.NoError(t, err)
		return earlier.Next(table)
	}
	first := layoutAfter(Layout{}, "Region,Amount,Score\nNorth,1,5\n")
	emptied := layoutAfter(first, "Region,Amount,Score,Note\nNorth,1.5,,new\n")
	require.NoError(t, first.Fits(emptied))
	assert.ErrorContains(t, emptied.Fits(layoutAfter(emptied, "Region,Amount,Score,Note\nNorth,1,high,new\n")), "score")
}

func TestASheetsLinkNamesItsExport(t *testing.T) {
	const sheets = "https://docs.google.com/spreadsheets/"
	for link, want := range map[string]string{
		"d/1aB/edit?usp=sharing":      "d/1aB/export?format=csv",
		"u/1/d/1aB/edit?gid=7":        "d/1aB/export?format=csv&gid=7",
		"d/1aB/edit#gid=7&range=A1":   "d/1aB/export?format=csv&gid=7",
		"d/1aB":                       "d/1aB/export?format=csv",
		"d/e/2PACX-1v/pubhtml?gid=3":  "d/e/2PACX-1v/pub?gid=3&output=csv",
		"d/1aB/export?format=xlsx":    "",
		"d/e/2PACX-1v/pub?output=csv": "",
	} {
		export := sheetExport(lo.Must(url.Parse(sheets + link)))
		if want == "" {
			assert.Nil(t, export, link)
			continue
		}
		assert.Equal(t, sheets+want, export.String())
	}
}

func TestAFurtherPageIsNoticed(t *testing.T) {
	assert.True(t, hasNextPage(http.Header{"Link": {`<https://example.com/?page=2>; rel="next"`}}))
	assert.False(t, hasNextPage(http.Header{"Link": {`<https://example.com/?page=1>; rel="prev"`}}))
	assert.False(t, hasNextPage(http.Header{"Link": {`<https://example.com/?page=2>; rel="next"; results="false"`}}))
}

func TestJSONAddsUpAsItsRowsDo(t *testing.T) {
	for content, want := range map[string]string{
		`[{"region":"North","amount":1210.5},{"region":"South","amount":2133.25},{"region":"West","amount":800},{"region":"Total","amount":4143.75}]`: "4143.75",
		`[{"name":"A","amount":10},{"name":"B","Amount":12},{"name":"C","amount ":14}]`:                                                               "36",
		`[{"name":"A","n":10,"N":1},{"name":"B","n":12,"N":5}]`:                                                                                       "22",
	} {
		table, err := readTable(t, content, api.LinkOptions{})
		require.NoError(t, err, content)
		assert.Equal(t, want, table.Columns[1].Sum, content)
	}

	const mixed = `[{"name":"A","price":1.125},{"name":"B","price":"2,50"},{"name":"C","price":3}]`
	_, err := readTable(t, mixed, api.LinkOptions{})
	require.ErrorContains(t, err, "2,50")
	table, err := readTable(t, mixed, api.LinkOptions{Columns: []*api.LinkColumn{{Name: "price", ReadAs: "NUMBERS"}}})
	require.NoError(t, err)
	assert.Equal(t, "6.625", table.Columns[1].Sum)
}
