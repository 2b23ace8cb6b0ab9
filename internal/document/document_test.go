package document_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/document"
	"belfry/internal/table"
)

func chartNamed(title string) document.Block {
	return document.Block{Kind: document.KindChart, Title: title, Chart: &document.Chart{Name: title + ".png"}}
}

func outline(blocks []document.Block) []string {
	return lo.Map(blocks, func(b document.Block, _ int) string { return string(b.Kind) + " " + b.Title + b.Text })
}

func TestAChartStandsWhereItsTextPutsIt(t *testing.T) {
	charts := []document.Block{chartNamed("By day"), chartNamed("Top [5] | *stores*"), chartNamed("Never named")}
	text := "Up.\n" + document.ChartLine("Top [5] | *stores*") + "\nThen.\n\n![by DAY](by_day.png)\n\n![Had no rows](chart)\n" +
		"```\n![Never named](chart)\n```\n![Logo](https://example.com/logo.png)"
	assert.Equal(t, []string{
		"TEXT Up.", "CHART Top [5] | *stores*", "TEXT Then.", "CHART By day",
		"TEXT ```\n![Never named](chart)\n```\n![Logo](https://example.com/logo.png)", "CHART Never named",
	}, outline(document.PlaceCharts([]document.Block{document.Text(text)}, charts)))
}

func TestAChartIsShownOnce(t *testing.T) {
	chart := chartNamed("By day")
	blocks := []document.Block{chart, document.Text("![By day](chart)\nMore.")}
	assert.Equal(t, []string{"CHART By day", "TEXT More."}, outline(document.PlaceCharts(blocks, []document.Block{chart})))
}

func TestATemplateKeepsTypedBlocksAndItsSentences(t *testing.T) {
	var w document.Weaver
	filled := "Hello, " + w.Insert(document.Text("it rose."), chartNamed("A")) + "Bye " + w.Insert(chartNamed("B"))
	assert.Equal(t, []string{"TEXT Hello, it rose.", "CHART A", "TEXT Bye ", "CHART B"}, outline(w.Blocks(filled)))
}

func TestTheOpeningHeadingBecomesTheTitle(t *testing.T) {
	blocks := document.LiftHeading([]document.Block{document.Text("# Sales **rose**\n\nBy 4%.")})
	d := document.Titled(blocks, "en", "Daily", "", "2027-03-01")
	assert.Equal(t, "Sales rose", d.Title)
	assert.Equal(t, "Daily · 2027-03-01", d.Subtitle)
	assert.Equal(t, []string{"TEXT By 4%."}, outline(d.Blocks))

	d = document.Titled(document.LiftHeading([]document.Block{document.Text("#1 store is North.")}), "en", "Daily", "North", "2027-03-01")
	assert.Equal(t, "Daily", d.Title)
	assert.Equal(t, "North · 2027-03-01", d.Subtitle)
}

func TestOneRowOfAmountsIsKeyNumbers(t *testing.T) {
	german := table.Locale{Language: "de"}
	block := document.OfRows([]string{"net_revenue", "orders"}, [][]any{{1234.5, int64(7)}}, german)
	assert.Equal(t, []document.Number{{Label: "Net revenue", Value: "1.234,50"}, {Label: "Orders", Value: "7"}}, block.Numbers)
	block = document.OfRows([]string{"order_id", "day"}, [][]any{{int64(10234), "2027-03-01"}}, german)
	assert.Equal(t, [][]string{{"10234", "01.03.2027"}}, block.Table.Rows)
}

func TestStoredBlocksComeBack(t *testing.T) {
	blocks := []document.Block{document.Text("**Up**"), chartNamed("A"), document.OfRows([]string{"a", "b"}, [][]any{{"x", 1.5}}, table.Locale{})}
	read, err := document.Unpack(document.Pack(blocks))
	require.NoError(t, err)
	assert.Equal(t, blocks, read)
}

// Migration 14 takes the text that release 0.2 kept for a PDF as it is.
func TestATextPackedAsTheHeaderOfRowsIsADocument(t *testing.T) {
	read, err := document.Unpack(table.NewPacker([]string{"# Sales"}).Bytes())
	require.NoError(t, err)
	assert.Equal(t, []document.Block{document.Text("# Sales")}, read)
}
