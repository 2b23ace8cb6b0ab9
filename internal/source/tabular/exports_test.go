package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExportsGiveTheirTrueSums(t *testing.T) {
	t.Parallel()
	const spent = "날짜,내용,금액|3월 1일,a,1310|,b,2720|3월 3일,c,950|,d,4100||"
	checkSheets(t, []sheetCase{
		{spent + ",총 지출,9080|,예산,20000|,남은 돈,10920", leaveOut, "9080"},
		{spent + ",Spent,9080|,Budget,20000|,Left,10920", leaveOut, "9080"},
		{spent + ",Total spent,7000|,Budget,20000", leaveOut, "9080"},
		{"Item,Amount|a,1310|b,2720|c,950|총 지출,4980|예산,20000|차액,15020", leaveOut, "4980"},
		{"성명,지급,,실지급액|성명,기본급,식대,실지급액|가,310,20,330|나,470,25,495", unasked, "780 45 825"},
		{"날짜,적요,차변|,[전 기 이 월],5000|2026-01-13,a,131|2026-01-14,b,272|,[월  계],403|,[누  계],5403|" +
			"2026-02-13,c,95|2026-02-14,d,410|,[월  계],505|,[누  계],5908", unasked, "5908"},
		{"id,amount|ch_18697,15|ch_10c87d,28|ch_30d2e,19", unasked, "62"},
	})
}

func TestExportsGetTheirNotes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content, note string
		rows          int
	}{
		{"name,city|----,----|Ann,Ulm|Bob,Bonn", "[]", 2},
		{"id,n,day|--,-,---|1,20,2026-03-02|2,2,2026-03-03", "[]", 2},
		{"Buchungstag;Wert;Betrag|13.03.2026;13.03.2026;5|14.03.2026;14.03.2026;7", "[]", 2},
		{"No,Buyer,Price,Item|100,Ann,5,a|101,Bob,7,b||2,record(s) downloaded,|Seller ID : oak", "count of rows was left out: line 5.", 2},
		{"No,Buyer,Price|100,Ann,5|101,Bob,7|2 rows selected.", "count of rows was left out: line 4.", 2},
		{"Who,What,Amount|Acme,a,13|North|Beta,b,28|Cato,c,7", "were kept as data: line 3.", 4},
		{"Date,Text,Amount|2026-01-01,Opening balance,5000|2026-01-13,a,100|2026-01-14,b,65|,Total,5165", "a total counts it: line 2.", 3},
	} {
		tables, rows, err := load(t, strings.ReplaceAll(c.content, "|", "\n"), Options{})
		require.NoError(t, err, c.content)
		assert.Len(t, rows, c.rows, c.content)
		assert.Contains(t, fmt.Sprint(tables[0].Notes), c.note, c.content)
	}
}

func TestRowsAtTheEndAreAskedAbout(t *testing.T) {
	t.Parallel()
	const costs = "Item,Monthly|Rent,1850|Phone,79.9|Insurance,212.4|Software,346|Car,419|"
	checkSheets(t, []sheetCase{
		{costs + "Per month,2907.3|Per year,34887.6", leaveOut, "2907.3"},
		{costs + "insg.,2907.3|p.a.,34887.6|pro Tag,95.58", skipLines(7, 8, 9), "2907.3"},
		{costs + "Per year,34887.6", leaveOut, "2907.3"},
		{costs + "Per week,670.9|Per year,34887.6", skipLines(7, 8), "2907.3"},
		{costs + "pro Monat,2907.3|Parking,50", leaveOut, "2957.3"},
		{costs + "insg.,2907.3|p.a.,34887.6", leaveOut, "2907.3"},
		{costs + "Subtotal,2907.3|Parking,50", keep, "2957.3"},
		{costs + "Subtotal,2907.3|Parking,50|Total,2957.3", unasked, "2957.3"},
	})
	_, err := sumsOf(t, costs+"pro Monat,2907.3|Parking,50", SheetOptions{SkipLines: []int{7}})
	assert.ErrorContains(t, err, "line 8", "an answer for the total is none for the row below it")
	tables, _, err := load(t, strings.ReplaceAll(costs+"pro Monat,2907.3|Parking,50", "|", "\n"), Options{SheetOptions: leaveOut.opts})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(tables[0].Notes), "Kept, though below a total: line 8.")
}

func TestNamesAreFoundBelowDetailsAndTitles(t *testing.T) {
	t.Parallel()
	const details, table = "등록번호,123-45-67890,상호,누리||총 합계금액,440,총 세액,40||", "작성일자,상호,합계금액,세액|2026-05-13,가,110,10|2026-05-14,나,330,30"
	checkSheets(t, []sheetCase{
		{details + "목록조회|" + table, unasked, "440 40"},
		{details + "목록조회|,,,(단위: 원)|" + table, unasked, "440 40"},
		{details + "목록조회||" + table, unasked, "440 40"},
	})
}
