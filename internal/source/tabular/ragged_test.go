package tabular

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/i18n"
)

func TestDaysAndTimesSetNoDecimalMark(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"Datum;Kunde;Betrag|14.03;Nord;1.200|15.03;Süd;2.350", "Uhrzeit;Kunde;Betrag|8.30;Nord;1.200|9.15;Süd;2.350",
		"Wert;Kunde;Betrag|14.03;Nord;1.200|15.03;Süd;2.350", "Beginn;Betrag|8.30 Uhr;1.200|9.15 Uhr;2.350",
	} {
		_, err := sumsOf(t, content, SheetOptions{})
		require.ErrorContains(t, err, "decimal mark", content)
		got, err := sumsOf(t, content, SheetOptions{DecimalMark: Comma})
		require.NoError(t, err, content)
		assert.Contains(t, got, "3550", content)
	}
}

func TestNewColumnNamesWithNoEmptyRowAboveThem(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{"Date,Debit,Credit|2026-01-05,100.50,|2026-01-06,,200.00|Date,Credit,Debit|2026-02-05,300.00,|2026-02-06,,50.00", split, "100.5 200 / 300 50"},
		{"Region,Revenue|N,1010|S,2040|Region,Costs|N,800|S,1500", split, "3050 / 2300"},
		{"Einnahmen,Betrag|Gehalt,3200|Miete,640|Ausgaben,Betrag|Strom,120|Auto,410", split, "3840 / 530"},
		{"지점,매출|강남,1010|부산,2040|품목,비용|종이,800|잉크,1500", split, "3050 / 2300"},
		{"Region,Revenue|N,1010|S,2040|Region,Revenue|E,800|W,1500", unasked, "5350"},
	})
}

func TestARowThatIsDividedInTheWrongPlacesIsRefused(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"Date,Text,Debit,Credit|2026-01-05,Rent,900.00|2026-01-06,Laptop,1,200.00|2026-01-07,Pay,,2100.00": `"1,200.00" may be one amount`,
		"Item;Amount|A;100.50|B;200.25|C,300.00|D;15.00":                                                   "line 4 separates",
		"Item,Amount|A,100.50|B,200.25|D,15.00|C;300.00":                                                   "line 5 separates",
	} {
		_, err := sumsOf(t, content, SheetOptions{})
		assert.ErrorContains(t, err, want, content)
	}
	checkSheets(t, []sheetCase{{"Item,Qty,Price|A,1,200.00|B,2,9.50|C,4,", unasked, "7 209.5"}})
}

func TestWhatMayStandForAnAmountIsAskedAbout(t *testing.T) {
	t.Parallel()
	cases := []sheetCase{
		{`품목,금액|사과,"12,000"|배,8.000|귤,"5,000"`, readAs("금액", AsNumbers), "25000"},
		{"Posten;Betrag|A;12.000|B;8,000|C;1.500.000", readAs("betrag", AsNumbers), "1520000"},
		{`Item,Amount|A,"1,200.50"|B,8.125`, unasked, "1208.625"},
		{"Rent,TBD|Power,n/a|Gas,80.50|Water,30.00", headerRow(0), "110.5"},
	}
	for _, word := range []string{"오만원", "상동", "〃", "ditto", "dto.", "two hundred", "fünfzig Euro"} {
		cases = append(cases, sheetCase{"Item,Amount|A,120|B," + word + "|C,210|D,17", readAs("amount", AsNumbers), "347"})
	}
	checkSheets(t, cases)
}

func TestATotalBesideTheColumnNamesIsPointedOut(t *testing.T) {
	t.Parallel()
	tables, _, err := load(t, "Date,Item,Amount,,Total,350.5\n2026-01-05,A,100.50\n2026-01-06,B,250.00\n", Options{})
	require.NoError(t, err)
	assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), `empty columns: "Total", "350.5"`)
}

func TestAWorkbookWithNoEmptyRowMayHaveTwoTables(t *testing.T) {
	t.Parallel()
	book := workbookOf("Region", "N", "S", "Region", "N", "S")
	require.NoError(t, book.SetSheetCol("Sheet1", "B1", &[]any{"Revenue", 1010, 2040, "Costs", 800, 1500}))
	_, _, err := load(t, rewritten(book), Options{})
	require.ErrorContains(t, err, "line 4 looks like new column names")
	tables, _, err := load(t, rewritten(book), Options{SheetOptions: split.opts})
	require.NoError(t, err)
	require.Len(t, tables, 2)
	assert.Equal(t, Column{"costs", "INTEGER", "2300"}, tables[1].Columns[1])
}

func TestARowThatLacksACellInItsMiddleIsRefused(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"Name,Units,Amount|A,3,120.50|B,30.25|C,5,45.00|D,1,12.00",
		"Name,Units,Amount|A,1,100.50|B,30.25|C,5,45.00|D,1,12.00",
		"Datum;Text;Betrag|05.01.2026;Miete;900,00|06.01.2026;120,50|07.01.2026;Strom;45,00",
		"Name,Qty,Price,Amount|Ann,2,10.50,21.00|Bob,3,37.50|Cy,1,9.00,9.00|Di,4,2.25,9.00",
		"Name,Units,Amount,Currency|Ann,2,210.50,EUR|Bob,730.25,EUR|Cy,1,90.00,EUR|Di,4,2.25,EUR",
		"Date,Name,Amount,Note|2026-01-12,Ann,10.50,|2026-01-13,874.56,|2026-01-14,Cy,9.00,|2026-01-15,Di,2.25,",
		"Name,City,Net,Tax|Ann,Rome,100.00,19.00|Bob,210.00,39.90|Cy,Oslo,340.00,64.60|Di,Bonn,50.00,9.50",
		"Name,Qty,Amount,Note|Ann,1,54.85,gift|Bob,30.25|Cy,2,29.60,|Di,3,85.25,|Ed,4,39.44,",
		"Name,Qty,Discount,Amount|Ann,2,5.00,120.50|Cy,3,30.25|Bob,1,,45.00|Di,4,2.50,99.00|Ed,1,,12.00",
		"Name,Qty,Amount|Ann,1,54.85|Max,30.25|Cy,2,29.60|Di,3,85.25|Ed,4,39.44",
		"Date,Name,City,Amount|2026-01-05,Ann,Rome,54.85|2026-01-06,30.25|2026-01-07,Cy,Oslo,29.60|2026-01-08,Di,Bonn,85.25",
		"Name,City,Amount,Note|Ann,Rome,120,gift|Bob,30|Cy,Oslo,99|Di,Bonn,9|Ed,Bonn,17|Fay,Rome,44",
		"품목,수량,금액|사과,3,12000|배,8000|귤,5,4500",
	} {
		_, err := sumsOf(t, content, SheetOptions{})
		assert.ErrorContains(t, err, "line 3 has fewer values", content)
	}
	checkSheets(t, []sheetCase{{"Name,Amount,Note|A,120.50,late|B,4|C,45.00,paid|D,12.00,paid", unasked, "181.5"}})
}

func TestJSONIsNotReadAsCSV(t *testing.T) {
	t.Parallel()
	_, _, err := load(t, "[\n  {\n    \"n\": 1,\n    \"m\": 2\n  }\n]", Options{})
	assert.ErrorContains(t, err, "the file is JSON")
}

func TestDatesWithWordsAroundThem(t *testing.T) {
	t.Parallel()
	for cell, want := range map[string]string{
		"2026. 1. 5 오후 3:20:11":         "2026-01-05 15:20:11",
		"2026-01-05 오전 12:20":           "2026-01-05 00:20:00",
		"2026/01/05 3:20:11 PM GMT+1":   "2026-01-05 14:20:11",
		"Monday, January 5, 2026":       "2026-01-05 00:00:00",
		"Montag, 5. Januar 2026":        "2026-01-05 00:00:00",
		"Mon, 05 Jan 2026 15:20:11 GMT": "2026-01-05 15:20:11",
		"January 5th 2026":              "2026-01-05 00:00:00",
		"Jan 5, 2026 at 3:04 PM":        "2026-01-05 15:04:00",
		"05.03.2026 14:30 Uhr":          "2026-03-05 14:30:00",
		"2026년 3월 5일 목요일":               "2026-03-05 00:00:00",
		"2026.03.05 (목) 오후 2:30":        "2026-03-05 14:30:00",
		"05JAN2026":                     "2026-01-05 00:00:00",
	} {
		assert.Equal(t, want, parseDate(cell, DayFirst).at.Format(time.DateTime), cell)
	}
}

func TestShortDates(t *testing.T) {
	t.Parallel()
	const mistyped = "Date,Amount\n28/04/26,101\n29/04/26,138\n30/04/26,122\n31/04/26,106\n"
	_, _, err := load(t, mistyped, Options{})
	require.ErrorContains(t, err, "more than one date")
	for _, c := range []struct {
		content string
		order   DateOrder
		first   string
	}{
		{"Datum;Betrag\n5.3.26;11\n6.3.26;25\n17.3.26;47\n", "", "2026-03-05"},
		{"Buchungstag;Betrag\n5.3.26;11\n6.3.26;25\n17.3.26;47\n", "", "2026-03-05"},
		{"날짜,Amount\n26/3/15,101\n26/3/16,138\n26/4/17,122\n", "", "2026-03-15"},
		{mistyped, DayFirst, "2026-04-28"},
	} {
		tables, _, err := load(t, c.content, Options{SheetOptions: SheetOptions{DateOrder: c.order}})
		require.NoError(t, err, c.content)
		assert.Equal(t, c.first, tables[0].FirstRows[0][0], c.content)
	}
}
