package tabular

import (
	"os"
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

// sheetCase is a small file, with | for a line break. If it has an answer, the import must ask for just that.
type sheetCase struct {
	content string
	answer  answer
	// want has the sums of each table's columns of numbers.
	want string
}

type answer struct {
	field string
	opts  SheetOptions
}

var (
	unasked  answer
	keep     = answer{"summaryRows", SheetOptions{SummaryRows: KeepDoubtful}}
	leaveOut = answer{"summaryRows", SheetOptions{SummaryRows: LeaveOutDoubtful}}
	split    = answer{"split", SheetOptions{Split: new(true)}}
	join     = answer{"split", SheetOptions{Split: new(false)}}
	beside   = answer{"sideBySide", SheetOptions{SideBySide: new(true)}}
)

// skipLines leaves out some of the doubtful rows, and keeps the others.
func skipLines(lines ...int) answer {
	return answer{"summaryRows", SheetOptions{SummaryRows: KeepDoubtful, SkipLines: lines}}
}

func headerRow(line int) answer { return answer{"headerRow", SheetOptions{HeaderRow: &line}} }

func readAs(column string, reading Reading) answer {
	return answer{"columns", SheetOptions{Columns: map[string]Reading{column: reading}}}
}

func sumsOf(t *testing.T, content string, opts SheetOptions) (string, error) {
	t.Helper()
	tables, _, err := load(t, strings.ReplaceAll(content, "|", "\n")+"\n", Options{SheetOptions: opts})
	return strings.Join(lo.Map(tables, func(table Table, _ int) string {
		return strings.Join(lo.Compact(lo.Map(table.Columns, func(c Column, _ int) string { return c.Sum })), " ")
	}), " / "), err
}

func checkSheets(t *testing.T, cases []sheetCase) {
	t.Helper()
	for _, c := range cases {
		got, err := sumsOf(t, c.content, SheetOptions{})
		if c.answer.field != "" {
			if !assert.Error(t, err, "%s gave %s", c.content, got) {
				continue
			}
			assert.Equal(t, c.answer.field, apperr.As(err).Field, "%s: %v", c.content, err)
			got, err = sumsOf(t, c.content, c.answer.opts)
		}
		if assert.NoError(t, err, c.content) {
			assert.Equal(t, c.want, got, c.content)
		}
	}
}

func TestOnlyProvenSummariesAreLeftOutUnasked(t *testing.T) {
	t.Parallel()
	const abc = "Region,Amount|a,10|b,20|c,30|"
	checkSheets(t, []sheetCase{
		{"Band,Students|Excellent,5|Good,12|Above average,17|Average,30|Below average,9", unasked, "73"},
		{"Mitarbeiter,Umsatz|Anna,100|Bernd,250|Min,70|Max,900", unasked, "1320"},
		{"Index,Amount|S&P 500,100|DAX,200|Dow Jones Industrial Average,500|Nikkei Stock Average,700", keep, "1500"},
		{"Customer,Year,Amount|Acme,2026,100|Beta,2026,200|Average Joe Gym,2026,5000|Zed,2026,50", unasked, "8104 5350"},
		{"Rating,Responses|Excellent,60|Good,40|Average,50|Poor,10", keep, "160"},
		{"Rating,Responses|Good,62|Average,31|Poor,7", unasked, "100"},
		{"Rating,Responses|Excellent,12|Good,40|Average,21|Poor,7|Total,80", unasked, "80"},
		{"Rating,Responses|Good,30|Poor,10|Average,20", keep, "60"},
		{"Name,Tage|Anna,30|Ben,28|Cem,25|Max,30", keep, "113"},
		{"Customer,Amount|Acme,100|Beta,200|Total Wine,300", keep, "600"},
		{"Company,Sales|Shell,10|Total Energies,90|BP,5|Total,105", unasked, "105"},
		{"Company,Sales|Shell,10|Total,7|BP,5|Total Energies,9|Eni,1", keep, "32"},
		{"평가,응답|좋음,40|보통,25|평균 이하,5|나쁨,3", unasked, "73"},

		{"Region,Amount|a,10|b,20|c,|d,30|Average,20", unasked, "60"},
		{"Region,Amount|a,10|b,20|c,TBD|d,30|Average,20|Total,60", unasked, "60"},
		{abc + "Total,60|Highest,30|Lowest,10|Count,3", unasked, "60"},
		{abc + "Total,60|Monthly average,5|Highest,30|Lowest,10", leaveOut, "60"},
		{abc + "Total,60|Prior year,55|Change,5", leaveOut, "60"},
		{abc + "Total,61|Prior year,55", leaveOut, "60"},
		{abc + "Quarterly average,60", leaveOut, "60"},
		{abc + "Weighted average,23.3", leaveOut, "60"},
		{abc + "Net,60", leaveOut, "60"},
		{abc + "Median,20", leaveOut, "60"},
		{abc + "Total revenue,60", unasked, "60"},
		{abc + "Total revenue,75", leaveOut, "60"},
		{abc + "||Total,60", unasked, "60"},
		{abc + ",60|d,1|e,2|,3", leaveOut, "63"},
		{abc + "Ø,20|d,1|e,4|Ø,2.5", leaveOut, "65"},
		{"Item,Amount|a,100|b,200|Subtotal,300|VAT 20%,60|Total,360", keep, "360"},
		{"Item,Qty,Price,Amount|Bolt,10,2.5,25|Nut,30,0.5,15|Total,40,1,40", unasked, "40 3 40"},
		{"Kanal;Umsatz;Anteil|Web;100;33,3%|Laden;100;33,3%|Markt;100;33,3%|Gesamt;300;100%", unasked, "300 99.9"},
		{"Account,Amount|Cash,100|Loan,-60|Equity,-40|Total,0", unasked, "0"},
		{"Line,Amount|Revenue|Goods,70|Services,30|Total revenue,100||Costs|Rent,-20|Wages,-50|Total costs,-70|Net profit,30", leaveOut, "30"},
		{"Region,Item,Amount|North,a,1|North,b,2|North Total,,3|South,a,5|South Total,,5|Grand Total,,8", unasked, "8"},
		{"Year,Sex,People|2025,Total,100|2025,Men,40|2025,Women,60|2026,Total,120|2026,Men,50|2026,Women,70", unasked, "8102 220"},
		{"Region,Amount|Total North,30|a,10|b,20|Total South,7|c,3|d,4", leaveOut, "37"},
		{"부서,인원,급여|영업,3,900|개발,5,2000|인사,1,400|합계,9,3300|평균,3,1100", unasked, "9 3300"},
		{"Date,Region,Amount|2026-01-01,a,10|2026-01-02,b,20|2026-01-03,c,30|,Total,60|,Average,20", unasked, "60"},
		{"Region,Amount,Product,Stock|a,10,x,500|b,20,y,700|Total,30,z,600", keep, "60 1800"},
	})
}

func TestWhatFollowsEmptyRowsOrColumnsIsProvenOrAsked(t *testing.T) {
	t.Parallel()
	const regions = "Region,Amount|North,10|South,20|"
	checkSheets(t, []sheetCase{
		{regions + "||Targets|Region,Amount|North,500|South,700", split, "30 / 1200"},
		{regions + "||Budget 2027|North,500|South,700", split, "30 / 1200"},
		{regions + "Total,30|||Budget 2027|North,500|South,700", split, "30 / 1200"},
		{regions + "|Budget 2027|North,500|South,700", split, "30 / 1200"},
		{regions + "||Tax rate,19|Headcount,700", split, "30 / 719"},
		{regions + "||Name,Role|Al,Boss", split, "30 / "},
		{regions + "East,30|||West,cancelled|Mid,17|Far,5", join, "82"},
		{regions + "East,30|||West,no sales|Mid,17|Far,5", join, "82"},
		{regions + "||East,TBD|West,5", join, "35"},
		{regions + "||Region,Amount|West,5", join, "35"},
		{regions + "|East,5|West,6||Mid,7", unasked, "48"},
		{regions + "||Notes|a|b|c|d|e|f|g", unasked, "30"},
		{"Artikel;Bestand|Schrauben;10|Muttern;20|||Lager;Menge|Nord;5", unasked, "30 / 5"},

		{"Region,Amount,,Product,Amount|a,10,,x,500|b,20,,y,700|Total,30,,z,100|,,,Total,1300", beside, "30 / 1300"},
		{"Year,Amount,,Year,Cost|2025,10,,2024,1|2026,20,,2025,2", beside, "4051 30 / 4049 3"},
		{"Region,Amount,,Product,Stock|a,10,,x,5|b,20,,y,7|c,30,,Total,12|Total,60,,,", beside, "60 / 12"},
		{"Name,Salary,,Team,Bonus|Al,10,,x,1|Bo,20,,y,2", answer{"sideBySide", SheetOptions{SideBySide: new(false)}}, "30 3"},
		{"Region,Q1,Q2,,Q3,Q4|a,1,2,,3,4|b,1,2,,3,4", unasked, "2 4 6 8"},
	})
}

func TestAmountsNeverBecomeTextUnasked(t *testing.T) {
	t.Parallel()
	cases := []sheetCase{
		{oneColumn("ARR", "1.2M|300K|20K"), readAs("arr", AsNumbers), "1520000"},
		{oneColumn("MRR", "1.1k|3k|20k"), readAs("mrr", AsNumbers), "24100"},
		{oneColumn("Deal", "$120K|$300K|($20K)"), readAs("deal", AsNumbers), "400000"},
		{oneColumn("Q1", "1.2 M|300 k|50"), readAs("q1", AsNumbers), "1500050"},
		{oneColumn("Plan", "1,5 Mio. €|300 Tsd. €"), readAs("plan", AsNumbers), "1800000"},
		{oneColumn("금액", "1,200원|3만원|500원"), readAs("금액", AsNumbers), "31700"},
		{oneColumn("Paid", "R1200|R300|R20"), readAs("paid", AsNumbers), "1520"},
		{oneColumn("March", "R1200|R300|R20"), readAs("march", AsNumbers), "1520"},
		{oneColumn("March", "100 CR|30 DR|5 CR"), readAs("march", DebitsNegative), "75"},
		{oneColumn("Saldo", "100,00 S|30,00 H"), readAs("saldo", CreditsNegative), "70"},
		{oneColumn("Amount", "(-5.00)|10.00|20.00"), unasked, "25"},
		{oneColumn("Ticket", "4711|open|pending|4712|4713"), unasked, ""},
		{oneColumn("Phone", "5551234567|unknown|missing|5559876543"), unasked, ""},
		{oneColumn("Zip", "10115|80331|unknown|unknown|50667"), unasked, ""},
		{oneColumn("Case", "4711|open|pending|4712|4713"), readAs("case", AsText), ""},
		{oneColumn("Size", "S|M|42|43"), unasked, ""},
		{oneColumn("Pack", "1 l|5 kg|3 m|12"), unasked, ""},
		{oneColumn("Seat", "12A|12B|14C"), unasked, ""},
		{oneColumn("Receipt", "R1001|R1002|R1003"), unasked, ""},
		{oneColumn("Age", "18-24|25-34|65+"), unasked, ""},
	}
	for _, name := range []string{"Sales Jan", "Revenue per store", "Umsatz Januar", "매출 (천원)", "Q1"} {
		cases = append(cases, sheetCase{oneColumn(name, "1200|closed|closed|50|300"), readAs(Identifier(name, ""), AsNumbers), "1550"})
	}
	checkSheets(t, cases)

	sum, err := sumsOf(t, "Deal,ARR|a,$1.2M|b,$300K|Total,$1.5M", readAs("arr", AsNumbers).opts)
	require.NoError(t, err)
	assert.Equal(t, "1500000", sum)

	for _, cells := range []string{"100 CR|30 DR|5 CR", "$5|€7"} {
		_, err := sumsOf(t, oneColumn("a", cells), readAs("a", AsNumbers).opts)
		require.Error(t, err, "different units are dropped only by the answer that says so")
	}
}

func TestWhatIsLeftOutCanBeKept(t *testing.T) {
	t.Parallel()
	const content = "Region,Amount\n,EUR\na,10\nb,20\nc,30\nTotal,60\nLate,5\nChange,7\n\nSource: us\n"
	_, _, err := load(t, content, Options{})
	require.ErrorContains(t, err, `unlike the other rows on lines 7, 8 ("Late | 5", "Change | 7")`)
	for _, c := range []struct {
		opts SheetOptions
		rows int
		sum  string
	}{
		{SheetOptions{SummaryRows: KeepAll}, 8, "132"},
		{SheetOptions{SummaryRows: KeepDoubtful, KeepLines: []int{6, 10}}, 7, "132"},
		{SheetOptions{KeepLines: []int{7}, SkipLines: []int{8}}, 4, "65"},
		{SheetOptions{SummaryRows: LeaveOutDoubtful, SkipLines: []int{3}}, 2, "50"},
	} {
		tables, _, err := load(t, content, Options{SheetOptions: c.opts})
		require.NoError(t, err, c.opts)
		assert.Equal(t, []any{c.rows, c.sum}, []any{tables[0].Rows, tables[0].Columns[1].Sum}, c.opts)
	}
	_, err = sumsOf(t, content, SheetOptions{KeepLines: []int{7}, SkipLines: []int{7}})
	assert.Equal(t, "skipLines", apperr.As(err).Field)

	book := excelize.NewFile()
	lo.Must(book.NewSheet("Old"))
	for _, title := range book.GetSheetList() {
		require.NoError(t, book.SetSheetCol(title, "A1", &[]any{"Amount", 5}))
	}
	require.NoError(t, book.SetSheetVisible("Old", false))
	for hidden, count := range map[bool]int{false: 1, true: 2} {
		tables, _, err := load(t, rewritten(book), Options{HiddenSheets: hidden})
		require.NoError(t, err)
		assert.Len(t, tables, count)
	}
}

func TestATableThatTheNewFileLacksIsNamed(t *testing.T) {
	t.Parallel()
	source, target := filepath.Join(t.TempDir(), "upload"), filepath.Join(t.TempDir(), "tables.sqlite")
	notes := func(content string) string {
		require.NoError(t, os.WriteFile(source, []byte(content), 0o600))
		tables, err := Import(t.Context(), target, source, "sales.csv", Options{SheetOptions: SheetOptions{OnConflict: Replace}})
		require.NoError(t, err)
		return i18n.Join(tables[0].Notes, " ").String()
	}
	const one = "Region,Amount\nNorth,10\nSouth,20\n"
	for range 2 {
		assert.NotContains(t, notes(one+"\n\nProduct,Units\nTea,5\n"), "sales_table_2")
	}
	assert.Contains(t, notes(one), "sales_table_2")
}

func TestEachDoubtfulRowCanHaveItsOwnAnswer(t *testing.T) {
	t.Parallel()
	const content = "Date,Type,Amount\n2026-01-13,Deposit,100\n2026-01-14,Remaining balance,200\n2026-01-15,Full,50\n2026-01-16,Full,71\nTotal,,420\n"
	tables, _, err := load(t, content, Options{Preview: true})
	require.NoError(t, err)
	want := []DoubtfulRow{{3, "2026-01-14 | Remaining balance | 200", MayBeBalance, "Remaining balance"}, {6, "Total | 420", MayBeTotal, "Total"}}
	assert.Equal(t, want, tables[0].DoubtfulRows)
	assert.Contains(t, tables[0].Question.Message.String(), `perhaps a balance on line 3 ("2026-01-14 | Remaining balance | 200"); perhaps a total on line 6`)

	_, _, err = load(t, content, Options{SheetOptions: SheetOptions{KeepLines: []int{3}}})
	require.ErrorContains(t, err, "no data: perhaps a total on line 6")

	tables, _, err = load(t, content, Options{SheetOptions: SheetOptions{KeepLines: []int{3}, SkipLines: []int{6}}})
	require.NoError(t, err)
	assert.Equal(t, "421", tables[0].Columns[2].Sum)
	assert.Equal(t, want, tables[0].DoubtfulRows, "the answers can still be changed")
}
