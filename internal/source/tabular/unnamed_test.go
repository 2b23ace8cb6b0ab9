package tabular

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belfry/internal/i18n"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTotalsAreKnownInCompoundLabelsAndInAnyColumn(t *testing.T) {
	t.Parallel()
	const regions = "Region,Sales|N,10|S,20|E,35|"
	checkSheets(t, []sheetCase{
		{"Monat;Text;Betrag|Jan;a;10,00|Jan;b;20,00|Monatssumme;;30,00|Feb;c;5,00|Feb;d;7,00|Monatssumme;;12,00|Jahressumme;;42,00", unasked, "42"},
		{"Art;Betrag|A;10|B;20|C;5|Gesamteinnahmen;35|D;4|E;3|Gesamtausgaben;7", unasked, "42"},
		{"Filiale;Umsatz|A;10,50|B;20,00|Gesamtumsatz;30,50", leaveOut, "30.5"},
		{"일자,적요,금액|2026-01-03,a,1000|2026-01-09,b,2500|,월계,3500|,누계,3500|2026-02-03,c,700|2026-02-09,d,900|,월계,1600|,누계,5100", unasked, "5100"},
		{"부서,이름,급여|영업,a,10|영업,b,20|영업소계,,30|개발,c,40|개발,d,7|개발소계,,47", unasked, "77"},
		{"지역,담당,매출|서울,a,10|서울,b,20|서울 요약,,30|부산,c,40|부산,d,7|부산 요약,,47|총합계,,77", unasked, "77"},
		{"품목,수량,금액|사과,1,1000|배,2,2500|합계금액,3,3500", leaveOut, "3 3500"},
		{"Name;Gehalt|A;5000|B;3000|C;4000|Durchschnittsgehalt;4000", leaveOut, "12000"},
		{"Region,Sales|N,10|S,20|Grand-Total,30", unasked, "30"},
		{"Region,Sales|N,10|S,20|Total-North,30|E,35|W,1|Total-East,36", unasked, "66"},
		{"Datum;Text;Betrag|13.01.2026;a;10|14.01.2026;b;20|15.01.2026;c;5|;Übertrag;35|16.01.2026;d;7", unasked, "42"},
		{regions + "TOTAL*,65|Target,70", leaveOut, "65"},
		{regions + "Total/Average,65|Share,100", leaveOut, "65"},
		{"No,Date,Cust,Item,Qty,Amount|1,2026-01-01,a,x,1,10|2,2026-01-01,a,x,2,20|,2026-01-01,,Subtotal,3,30|3,2026-01-02,b,x,4,50|4,2026-01-02,b,x,1,7|,2026-01-02,,Subtotal,5,57", unasked, "10 8 87"},
		{"Name,Amount,Kind|A,10,x|B,20,y|,30,Subtotal|C,35,x|D,1,x|,36,Subtotal", unasked, "66"},
		{"Item,Amount|A,100|B,200|C,51|Total Marketing,352|D,1000|E,5|Total Operations,1006|Other,7", leaveOut, "1363"},
	})
}

func TestTotalsOfAnyNameAreFoundByTheirSums(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{"Month,Revenue|Jan,10|Feb,20|Mar,35|Q1,65|Apr,11|May,21|Jun,31|Q2,63|H1,128", leaveOut, "128"},
		{"Month,Revenue|Jan,10|Feb,20|Mar,30|Q1,60|Apr,11|May,11|Jun,31|Q2,53|Jul,4", leaveOut, "117"},
		{"Year,Period,Revenue|2026,Jan,10|2026,Feb,20|2026,Mar,35|2026,Q1,65|2026,Apr,11|2026,May,21|2026,Jun,31|2026,Q2,63", leaveOut, "12156 128"},
		{"시도,인구|전국,6000|서울,3000|부산,2000|대구,1000", leaveOut, "6000"},
		{"Channel,Sessions,Revenue|All channels,35,4200|A,10,1000|B,20,2500|C,5,700", leaveOut, "35 4200"},
		{"Center,Account,Amount|K1,a,100|K1,b,200|* K1,,300|K2,a,50|* K2,,50|**,,350", leaveOut, "350"},
		{"Region,Sales,Customers|N,100,50|S,200,30|E,350,40|All regions,650,95", leaveOut, "650 120"},
		{"Artikel;Betrag|A;20|B;30|C;50|Netto;100|MwSt;19|Brutto;119", skipLines(5, 7), "119"},
		{"Row Labels,Sum of Amount|North,30|Apples,10|Pears,20|South,75|Apples,40|Pears,35|Grand Total,105", leaveOut, "105"},
		{"Étiquettes,Montant|Nord,105|Lille,30|a,10|b,20|Arras,75|a,40|b,35|Sud,12|Nice,12|a,12|Ensemble,117", leaveOut, "117"},
		{"Item,Jan,Feb|Product sales,1000,1200|Services,500,600|Total revenue,1500,1800|COGS,400,500|Gross profit,1100,1300|Rent,200,200|Wages,300,350|Total expenses,500,550|Net income,600,750", leaveOut, "2400 2850"},

		{"Date,Text,Amount|2026-01-03,a,10|2026-01-09,b,25|2026-01-20,c,7|2026-01-31,Total January,42", leaveOut, "42"},
		{"Order,Rep,Terms,Amount|#1001,Al,Net 30,10|#1002,Bo,Net 60,25|#1003,Cy,Net 30,30|#1004,Al,Cash,65", keep, "130"},
		{"Product,Units|A,1|B,2|C,3|D,6", unasked, "12"},
	})
}

func TestATotalThatIsHalfTheSumSaysThatSubtotalsRemain(t *testing.T) {
	t.Parallel()
	const sorted = "Name,Amount|Apples,11|North,33|Nuts,40|Pears,22|Plums,35|South,75|Grand Total,108"
	_, err := sumsOf(t, sorted, SheetOptions{})
	require.ErrorContains(t, err, "subtotals seem to remain")
	tables, _, err := load(t, strings.ReplaceAll(sorted, "|", "\n"), Options{SheetOptions: leaveOut.opts})
	require.NoError(t, err)
	assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), "subtotals seem to remain")
	sum, err := sumsOf(t, sorted, SheetOptions{SkipLines: []int{3, 7, 8}})
	require.NoError(t, err)
	assert.Equal(t, "108", sum)
}

func TestListsThatAddUpByChanceRaiseNoQuestion(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	lists := map[string]func(i int) string{
		"Name,Units":  func(int) string { return pick("Al", "Bo") + "," + pick("1", "1", "2", "3") },
		"Name,Amount": func(int) string { return pick("Al", "Bo") + "," + pick("10", "20", "30", "50", "100") },
		"Name,Change,Note": func(int) string {
			return fmt.Sprintf("%s,%d,%s", pick("Al", "Bo"), 10*random.IntN(11)-50, pick("x", "y", ""))
		},
		"Order,Date,Product,Qty,Amount": func(i int) string {
			qty := 1 + random.IntN(3)
			return fmt.Sprintf("%d,2026-01-%02d,%s,%d,%d", i, 1+i%28, pick("Soap", "Tea", "Colgate Total"), qty, qty*10)
		},
		"Date,Text,Amount": func(i int) string {
			return fmt.Sprintf("2026-01-%02d,%s,%s", 1+i%28, pick("Rent", "Shop", "Total Energies"), pick("-100", "100", "-50", "50", "20", "-20"))
		},
	}
	for _, header := range slices.Sorted(maps.Keys(lists)) {
		next := lists[header]
		for _, rows := range []int{40, 40, 40, 60, 60, 100, 300, 3000} {
			content := []string{header}
			for i := range rows {
				content = append(content, next(i))
			}
			tables, _, err := load(t, strings.Join(content, "\n"), Options{})
			if assert.NoError(t, err, header) {
				assert.Equal(t, rows, tables[0].Rows, header)
			}
		}
	}
}

func TestAColumnIsJudgedByTheCellsThatSaySomething(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{oneColumn("Discount", "--|--|$5.00|--|--|--|$2.00"), unasked, "7"},
		{oneColumn("Bonus", "--|--|1200|--|300|--|--|--"), unasked, "1500"},
		{oneColumn("Shipping", "Free|Free|$5.00|Free|Free|Free|Free|$2.00"), readAs("shipping", AsNumbers), "7"},
		{oneColumn("금액", `\1,200|\3,000|-\500`), unasked, "3700"},
		{oneColumn("Debit", "'-100.50|200.00|'-30.00"), unasked, "69.5"},
		{oneColumn("Account", "'4711|'4712"), unasked, ""},
		{oneColumn("Tax", "VAT 20%|VAT 7%"), unasked, ""},
		{oneColumn("Paid", "SEK 20|SEK 7"), unasked, "27"},
		{oneColumn("옵션", "95|M|FREE|100"), unasked, ""},
		{oneColumn("Income", "$25,000-$49,999|$50,000-$74,999|$100,000+|Under $25,000"), unasked, ""},
	})
}

func TestTheQuickReadingOfNumbersAgreesWithThePatterns(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"0", "1", "12", "192", "200", "007", ".", ",", ".", ",", ".200", ",200", "-", "$", " €", "%", "원"}
	for range 50_000 {
		cell := ""
		for range 1 + random.IntN(6) {
			cell += pieces[random.IntN(len(pieces))]
		}
		for _, mark := range marks {
			quick, common := parseCommon(cell, mark)
			if common {
				require.Equal(t, parseDecorated(cell, mark), quick, "%s with %s", cell, mark)
			}
		}
	}
}

func TestAFirstOrLastRowThatHoldsAllOthersIsAskedAbout(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{"Store,Units,Revenue|Berlin,13,1234.56|Munich,29,2871.13|All stores,42,4105.69", leaveOut, "42 4105.69"},
		{"지역,매출|전국,5000|서울,3000|부산,2000", leaveOut, "5000"},
		{"Date,Text,Amount|2026-10-13,a,100.10|2026-10-14,b,77.24|2026-10-15,c,200|2026-10-31,Tagesabschluss,377.34", leaveOut, "377.34"},
		{"Order,Amount|1001,119.90|1002,249.00|1003,35.50|1004,12.99|4,417.39", leaveOut, "4010 417.39"},
		{"Region,Sales|North,1210.4|South,2320.3|East,3130.1|West,545.2|Worldwide,7206.1", leaveOut, "7206"},
		{"Pos;Artikel;Preis;Betrag|1;a;10;20|2;b;40;80|;;Netto;100|;;MwSt 19%;19|;;Brutto;119", leaveOut, "3 50 100"},
		{"Pos;Artikel;Preis;Betrag|1;a;10;20|2;b;40;80|;;Netto;100|;;MwSt 19%;19|;;Brutto;119", answer{"summaryRows", SheetOptions{KeepLines: []int{5}, SkipLines: []int{4, 6}, Columns: map[string]Reading{"preis": AsNumbers}}}, "3 50 119"},
		{"Region,Sales|A,1|B,2|C,4|,7", leaveOut, "7"},
		{"Amount,Region|10,A|25,B|35,Total|40,Target", leaveOut, "35"},
		{"Land;Umsatz|Nord;200|davon Hamburg;130|Süd;100|West;50|Gesamt;350", leaveOut, "350"},
	})
}

func TestSumsAreFoundWhateverStandsAroundThem(t *testing.T) {
	t.Parallel()
	const days = "Date,Text,In,Out|2026-01-13,a,100,|2026-01-13,b,,40|2026-01-13,NAME,100,40|2026-01-14,c,70,|2026-01-14,d,25,|2026-01-14,e,,5|2026-01-14,NAME,95,5"
	const sales = "Region,Sales|North,1210|South,2320|East,3130|"
	const orders = "Order,Amount|Al,120|Bo,75|Cy,310|Di,45|"
	cases := []sheetCase{
		{strings.ReplaceAll(days, "NAME", "End of day"), leaveOut, "195 45"},
		{strings.ReplaceAll(days, "NAME", "End of day") + "|2026-01-15,f,9,|2026-01-15,g,8,|2026-01-15,h,30,|2026-01-15,i,1,|2026-01-15,j,2,", leaveOut, "245 45"},
		{"Month,Revenue|Jan,100|Feb,200|Mar,300|Q1,600|Apr,150|May,250|Jun,120|Jul,180", leaveOut, "1300"},
		{"Place,Sales|Kiel,120|Ulm,340|North,460|Bonn,75|Jena,210|West,285|Gera,90|Hof,15|Aue,44|Zeitz,61", leaveOut, "955"},
		{"Day,Text,Amount|1,a,120|1,b,35|1,Close,155|2,a,70|2,b,12|2,Close,99|3,a,41|3,b,300|3,c,7|3,Close,348", leaveOut, "15 585"},
		{orders + "|Food,430|Rent,120", leaveOut, "550"},
		{orders + "Total,550||Food,430|Rent,120|Total,550", leaveOut, "550"},
		{orders + "|Food,430|Rent,120||Cash,50|Card,500", leaveOut, "550"},
		{"Date,Text,Amount,Balance|2026-01-13,a,100,1100|2026-01-14,b,65,1165|2026-01-31,January,165,1165|2026-02-13,c,20,1185|2026-02-14,d,7,1192|2026-02-28,February,27,1192", leaveOut, "192 4642"},
		{"Item,Amount|Base,3000|Bonus,500|Gross pay,3500|Tax,700|Pension,200|Net pay,2600", leaveOut, "4400"},
		{"Item,Amount|Gross pay,3500|Tax,700|Pension,200|Net pay,2600", skipLines(5), "4400"},
		{"Item,Qty,Price,Amount|Bolt,10,2.5,25|Nut,30,0.5,15|,,Subtotal,40|,,Tax,8|,,Total,48", leaveOut, "40 3 40"},
	}
	for _, name := range []string{"Daily total", "Tagessumme", "일계"} {
		cases = append(cases, sheetCase{strings.ReplaceAll(days, "NAME", name), unasked, "195 45"})
	}
	for _, name := range []string{"FY25", "2025", "Q1", "x12", "12개월"} {
		footer := "|Total,5646.5|,|" + name + ",5120.4"
		cases = append(cases,
			sheetCase{"Customer,Revenue|Oak,1200.5|Lee,830.25|Baker,2210|Kim,415.75|Noor,990" + footer, leaveOut, "5646.5"},
			sheetCase{"Invoice,Revenue|INV-1,1200.5|INV-2,830.25|INV-3,2210|INV-4,415.75|INV-5,990" + footer, leaveOut, "5646.5"},
			sheetCase{"SKU,Revenue|TS-01,1200.5|MUG-02,830.25|CAP-03,2210|BAG-04,415.75|PEN-05,990" + footer, skipLines(9), "5646.5"},
			sheetCase{"No,Revenue|10451,1200.5|10452,830.25|10453,2210|10454,415.75|10455,990" + footer, skipLines(9), "52265 5646.5"},
		)
	}
	const dated = "Date,Sales|2026-09-13,120.5|2026-09-14,83.25|2026-09-15,221|2026-09-16,41|Total,465.75|"
	cases = append(cases,
		sheetCase{dated + "2026-09-30,400", skipLines(7), "465.75"},
		sheetCase{"Date,Text,Sales|2026-09-01,Previous statement,410|2026-09-13,a,120.5|2026-09-14,b,83.25|2026-09-15,c,221", leaveOut, "424.75"},
		sheetCase{dated + "|2026-01-01,391|2026-02-01,412|2026-03-01,377|2026-04-01,455|2026-05-01,430|2026-06-01,398|2026-07-01,444", skipLines(8, 9, 10, 11, 12, 13, 14), "465.75"},
		sheetCase{"Item,Sales|a,120.5|b,83.25|c,221|d,41|e,17.1|f,64|September,482.85", leaveOut, "546.85"},
		sheetCase{"Date,Sales|2026-09-13,120.5|2026-09-14,83.25|2026-09-15,221|2026-09-16,41|Total,465.75||2026-07-01,390", skipLines(8), "465.75"},
		sheetCase{"No,Sales|1040,120.5|1041,83.25|Subtotal,203.75|1042,221|1043,41|Subtotal,262|Total,465.75||2025,390", skipLines(10), "4166 465.75"},
	)
	for _, name := range []string{"총매출", "총지출", "Overall", "All regions", "Company"} {
		cases = append(cases, sheetCase{sales + name + ",6700", leaveOut, "6660"})
	}
	checkSheets(t, cases)
}

func TestTotalsAreFoundAcrossPages(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	for name, reply := range map[string]answer{"Total": unasked, "Together": leaveOut} {
		content := []string{"Name,Amount"}
		all := 0
		for _, rows := range []int{pageRows - 1, 300, pageRows + 700} {
			sum := 0
			for range rows {
				amount := 1 + random.IntN(5000)
				sum += amount
				content = append(content, fmt.Sprint("a,", amount))
			}
			all += sum
			content = append(content, fmt.Sprint(name, ",", sum))
		}
		content = append(content, fmt.Sprint(name, ",", all))
		tables, _, err := load(t, strings.Join(content, "\n"), Options{SheetOptions: reply.opts})
		require.NoError(t, err, name)
		assert.Equal(t, fmt.Sprint(all), tables[0].Columns[1].Sum, name)
	}
}
