package tabular

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// outline writes a table's columns with their sums, such as "region amount=30".
func outline(t Table, _ int) string {
	return strings.Join(lo.Map(t.Columns, func(c Column, _ int) string { return strings.TrimSuffix(c.Name+"="+c.Sum, "=") }), " ")
}

func TestOddSheetsGiveTheirRightSums(t *testing.T) {
	t.Parallel()
	tables, _, err := load(t, sample("odd-sheets.xlsx"), Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{
		"pivot":       {"region oct_2026=11 nov_2026=22 dec_2026=33"},
		"two":         {"region amount=30", "Another table starts on line 6."},
		"two_table_2": {"product units=1200"},
		"hid":         {"region amount=1029", "Hidden rows were imported, and count in the sums: line 4."},
		"avg":         {"region amount=60", "Totals were left out: line 5.", "Averages and other figures about the rows were left out: line 6."},
		"grp":         {"region product amount=42", "Column region: rows with no value: 2. If a label also holds for the rows below it, fill it in there, or sums by this column will miss them."},
		"hdr2":        {"region q1_units=4 q1_revenue=400 q2_units=6 q2_revenue=600", "The column names were joined from lines 1 to 2."},
	}, lo.Associate(tables, func(t Table) (string, []string) {
		return t.Name, append([]string{outline(t, 0)}, inEnglish(t.Notes)...)
	}))
}

func TestWhereTablesBeginAndEnd(t *testing.T) {
	t.Parallel()
	const regions = "Region,Amount\nNorth,10\nSouth,20\n"
	for content, want := range map[string]string{
		regions + "East,0\nAverage,10\n":                "region amount=30",
		regions + "Min,10\nMax,20\nAverage,15\n":        "region amount=30",
		regions + "Max,5\nTotal,35\n":                   "region amount=35",
		"Rating,Votes\nGreat,10\nGood,20\nAverage,40\n": "rating votes=70",
		"Figure,Value\nTotal,30\nAverage,15\nMax,20\n":  "figure value=65",

		regions + "\nProduct,Units\nTea,500\n":                                             "region amount=30 / product units=500",
		regions + "Total,30\n\n\nStock\nProduct,Kind,Kg,Bags\nTea,a,5,6\n":                 "region amount=30 / product kind kg=5 bags=6",
		regions + "\n\nProduct,2026,2027\nTea,5,6\n\n\nA,Qty\nx,1\n":                       "region amount=30 / product _2026=5 _2027=6 / a qty=1",
		"Region,Amount\n\nNorth,10\n\nEast,closed\n\nWest,5\n":                             "region amount=15",
		"Account,Giro\nNumber,12345\nBalance,99.5\n\nDay,Text,Amount\n2027-03-14,Rent,5\n": "day text amount=5",

		",Actual,,Budget,\nRegion,Units,Revenue,Qty,Cost\nNorth,1,2,3,4\n": "region actual_units=1 actual_revenue=2 budget_qty=3 budget_cost=4",
		"Order,,Sale,\nOrder ID,Day,City,Amount\n1,Mon,Rome,4\n":           "order_id=1 order_day sale_city sale_amount=4",
		"Report,Sales\nRegion,Units,Revenue,Cost\nNorth,1,2,3\n":           "region units=1 revenue=2 cost=3",
		"Region,Sales,\n,Net,Gross\nNorth,1,2\n":                           "region sales_net=1 sales_gross=2",
		"Region,Q1,Q1,Q2,Q2\n,Units,Sum,Units,Sum\nNorth,1,2,3,4\n":        "region q1_units=1 q1_sum=2 q2_units=3 q2_sum=4",
		",2026,,2027,\nRegion,Plan,Actual,Plan,Actual\nNorth,1,2,3,4\n":    "region _2026_plan=1 _2026_actual=2 _2027_plan=3 _2027_actual=4",
		"Region,Units,,Total\n,2026,2027,\nNorth,1,2,3\nSouth,1,2,3\n":     "region units_2026=2 units_2027=4 total=6",
		",A,,,,B,\n,Q1,,Q2,,Q1,\nRegion,x,y,x,y,x,y\nNorth,1,2,3,4,5,6\n":  "region a_q1_x=1 a_q1_y=2 a_q2_x=3 a_q2_y=4 b_q1_x=5 b_q1_y=6",
	} {
		tables, _, err := load(t, content, Options{})
		if assert.NoError(t, err, content) {
			assert.Equal(t, want, strings.Join(lo.Map(tables, outline), " / "), content)
		}
	}
}

func TestARowThatMayStartATableIsAskedAbout(t *testing.T) {
	t.Parallel()
	const content = "Region,Amount\nNorth,10\nSouth,20\n\nTea,Bags\nGreen,500\n"
	_, _, err := load(t, content, Options{})
	require.ErrorContains(t, err, "line 5")
	assert.Equal(t, "split", apperr.As(err).Field)
	read := func(opts Options) string {
		tables, _, err := load(t, content, opts)
		require.NoError(t, err)
		return strings.Join(lo.Map(tables, func(t Table, i int) string { return t.Name + ": " + outline(t, i) }), " / ")
	}
	assert.Equal(t, "sales_2027: region amount=530", read(Options{SheetOptions: SheetOptions{Split: new(false)}}))
	assert.Equal(t, "x: region amount=30 / x_table_2: tea bags=500", read(Options{SheetOptions: SheetOptions{Split: new(true), Table: "x"}}))
	assert.Equal(t, "tea: tea bags=500", read(Options{Parts: map[string]map[int]SheetOptions{"": {1: {Split: new(true), Skip: true}, 2: {Table: "Tea"}}}}))
}

func TestHiddenColumnsAndDaysAsNames(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Region", 46296, 46310}))
	require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]any{"North", 1, 2}))
	require.NoError(t, book.SetCellStyle("Sheet1", "B1", "C1", lo.Must(book.NewStyle(&excelize.Style{NumFmt: 14}))))
	require.NoError(t, book.SetColVisible("Sheet1", "C", false))
	tables, _, err := load(t, rewritten(book), Options{})
	require.NoError(t, err)
	assert.Equal(t, "region oct_1_2026=1 oct_15_2026=2", outline(tables[0], 0))
	assert.Equal(t, []string{"Hidden columns were imported: C."}, inEnglish(tables[0].Notes))
}

func TestNoTableIsReplacedUnasked(t *testing.T) {
	t.Parallel()
	target := filepath.Join(t.TempDir(), "tables.sqlite")
	again := func(name string, opts SheetOptions) error {
		_, err := Import(t.Context(), target, "testdata/us-dollars.csv", name, Options{SheetOptions: opts})
		return err
	}
	require.NoError(t, again("sales.csv", SheetOptions{}))
	assert.Equal(t, "onConflict", apperr.As(again("sales.csv", SheetOptions{})).Field)
	assert.Equal(t, "onConflict", apperr.As(again("other.csv", SheetOptions{Table: "Sales"})).Field)
	assert.NoError(t, again("sales.csv", SheetOptions{OnConflict: Replace}))
}

func inEnglish(notes []i18n.Text) []string {
	return lo.Map(notes, func(note i18n.Text, _ int) string { return note.String() })
}

func TestAFirstRowThatMayBeNoNamesIsAskedAbout(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{"Rent,2000|Food,500|Car,300", headerRow(0), "2800"},
		{"Rent,850|Food,|Car,300", headerRow(0), "1150"},
		{"Rent,850||Food,500|Car,300", headerRow(0), "1650"},
		{"Product,2026|Tea,500|Coffee,700", headerRow(1), "1200"},
		{"Product,2020,2025|Tea,5,6|Coffee,7,8", unasked, "12 14"},
		{"Customer,Acme|Period,January|Number,4711|Item,Amount|a,10|b,25", headerRow(4), "35"},
		{"Konto:;Giro;privat|Inhaber:;Meier;Hans|Tag;Text;Euro|13.01.2026;a;10|14.01.2026;b;25", headerRow(3), "35"},
	})
	for _, gap := range []string{"\n", "\n\n"} {
		content := "Region,Amount\nNorth,10\nSouth,20\n" + gap + "Product,2026\nTea,500\nCoffee,700\n"
		_, _, err := load(t, content, Options{})
		assert.Equal(t, "split", apperr.As(err).Field)
		tables, _, err := load(t, content, Options{SheetOptions: split.opts, Preview: true})
		require.NoError(t, err)
		assert.Equal(t, "headerRow", tables[1].Question.Field)
		tables, _, err = load(t, content, Options{SheetOptions: split.opts, Parts: map[string]map[int]SheetOptions{"": {2: headerRow(4 + len(gap)).opts}}})
		require.NoError(t, err)
		assert.Equal(t, "product _2026=1200", outline(tables[1], 0))
	}
}
