package tabular

import (
	"strings"
	"testing"

	"belfry/internal/i18n"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompoundKoreanAmounts(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{oneColumn("금액", "1억 2천만원|2억 5천만원|5천만원"), readAs("금액", AsNumbers), "420000000"},
		{oneColumn("금액", "3만 5천원|2만원|1만 2천원"), readAs("금액", AsNumbers), "67000"},
		{oneColumn("금액", "1억 2,000만원|2억 5,000만원|5,000만원"), readAs("금액", AsNumbers), "420000000"},
		{oneColumn("보증금", "1억 2천만|5천만|3억"), readAs("보증금", AsNumbers), "470000000"},
	})
	for cell, want := range map[string]int64{"1조 2천억": 12e11, "2천5백만 원": 25e6, "-1만 2,345원": -12345, "1.1억": 11e7, "5백원": 500} {
		assert.Equal(t, want, AsNumbers.parse(cell, Point).integer, cell)
	}
	for _, cell := range []string{"3억 5,000", "3억 5천", "2만 3억"} {
		assert.False(t, AsNumbers.parse(cell, Point).ok, cell)
	}
}

func TestQuantitiesThatStayTextAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, cells string
		named       bool
	}{
		{"재고", "12개|3개|40개", true},
		{"Lager", "12 Stk.|3 Stk.", true},
		{"Change", "▲200|▼300", true},
		{"Rate", "$25/hr|$30/hr", true},
		{"Plan", "1 Mio. 200 Tsd.|2 Mio. 50 Tsd.", true},
		{"Hours", "7:30|8:15", true},
		{"Amount", "2 x 5 + 1|3 x 4 + 2", true},
		{"Start", "7:30|8:15", false},
		{"Order", "A-1001|A-1002", false},
		{"Where", "12 Main St|7 Elm Road", false},
		{"Address", "12 Broadway|7 Strand", false},
		{"Contact", "010-1234-5678|+49 30 1234-56", false},
		{"Seat", "12A|14C", false},
	} {
		tables, _, err := load(t, oneColumn(c.name, c.cells), Options{})
		if err != nil {
			assert.True(t, c.named, "%s: %v", c.cells, err)
			assert.ErrorContains(t, err, "or as text")
			continue
		}
		assert.Equal(t, c.named, strings.Contains(i18n.Join(tables[0].Notes, " ").String(), "cannot be summed"), c.cells)
	}
}

func TestSummariesWithANumberOrADateAreAskedAbout(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{",Region,Sales|0,N,100|1,S,250|2,E,75|3,Total,425", leaveOut, "3 425"},
		{"Pos;Text;Betrag|1;a;1000,00|2;b;600,00|3;c;30,50|4;Summe;1630,50", leaveOut, "6 1630.5"},
		{"Date,Item,Amount|2026-01-03,a,19.95|2026-01-09,b,19.95|2026-01-31,Total,39.90", leaveOut, "39.9"},
		{"번호,성명,국어,수학|1,김,80,70|2,이,95,60|3,박,65,50|4,평균,80,60", leaveOut, "6 240 180"},
		{"Date,Item,Amount|2026-01-03,a,100|2026-01-09,b,250|2026-01-12,c,70|2026-01-31,Average,140", leaveOut, "420"},
		{"Class,Name,Score|A,Al,80|A,Bo,95|B,Cy,65|B,Di,60|All,Average,75", leaveOut, "300"},
		{"No,Name,Score|1,Al,80|2,Bo,95|3,Cy,65|4,Total,240|5,Average,80", leaveOut, "6 240"},
		{"No,Name,Score|1,Al,80|2,Bo,95|3,Cy,65|4,Di,60|5,Average,75|6,Total,300", leaveOut, "10 300"},
		{"No,Name,Score|1,Al,80|2,Bo,95|3,Cy,65|4,Di,60|5,Average,75|6,Max,95|7,Min,60", leaveOut, "10 300"},
		{"Code;Land;Einwohner|0;Insgesamt;1325|1;SH;100|2;HH;250|3;NI;75|4;HB;500|5;NW;400", unasked, "15 1325"},
		{"Dept,Name,Salary|S,Al,5000|S,Bo,6100|S,Fi,4200|S,Average,5100|I,Cy,7000|I,Di,8300|I,Gu,6000|I,Average,7100", leaveOut, "36600"},
		{"Dept,Name,Salary|S,Al,5000|S,Bo,6100|S,Fi,4200|S,Total,15300|S,Average,5100|I,Cy,7000|I,Di,8300|I,Gu,6000|I,Total,21300|I,Average,7100", leaveOut, "36600"},
		{"Dept,Name,Pay|S,Al,5000|S,Bo,6100|S,Average,5550|L,Cy,9000|L,Average,9000|I,Di,7000|I,Ed,8300|I,Average,7650", leaveOut, "35400"},
		{"Dept,Name,Pay|C,Cy,9000|C,Average,9000|S,Al,5000|S,Bo,6100|S,Average,5550|I,Di,7000|I,Ed,8300|I,Average,7650", leaveOut, "35400"},
		{"Dept,Name,Days|S,Al,4|S,Bo,6|S,Average,5|I,Di,7|I,Ed,8|I,Average,7.5", leaveOut, "25"},
		{"Dept,Name,Days|S,Al,4|S,Bo,6|S,Average,5|I,Di,7|I,Ed,9|I,Average,8|L,Fy,2|L,Average,2", leaveOut, "28"},
		{"Rep,Sales,Calls|Al,1210,11|Bo,2540,23|Cy,4030,37|Di,1380,41|Averages,2290,28", unasked, "9160 112"},
		{"Rep,Sales|Al,1210|Bo,2540|Cy,4030|Di,1380|Monthly average spend,2290", leaveOut, "9160"},
		{"Dept,Name,Pay|S,Al,5000|S,Bo,6100|,Average,5550|L,Cy,9000|,Average,9000|I,Di,7000|I,Ed,8300|,Average,7650", leaveOut, "35400"},
		{"Rep,Sales|Average,2290|Al,1210|Bo,2540|Cy,4030|Di,1380", leaveOut, "9160"},
		{"지역,매출|전국 평균,2290|서울,1210|부산,2540|대구,4030|광주,1380", leaveOut, "9160"},
		{"Dept,Name,Pay|S,Average,5550|S,Al,5000|S,Bo,6100|I,Average,7650|I,Di,7000|I,Ed,8300", leaveOut, "26400"},
		{"Region,Store,Rep,Month,Amount|N,A,Al,Jan,121|N,A,Al,Feb,347|N,A,Al,Average,234|N,A,Bo,Jan,10|N,A,Bo,Feb,30|N,A,Bo,Average,20", leaveOut, "508"},
		{"Dept,Name,Pay|S,Al,5000|S,Bo,6100|S,Fi,3300|S,Min,3300|S,Max,6100|S,Average,4800|I,Di,7000|I,Ed,8900|I,Min,7000|I,Max,8900|I,Average,7950", leaveOut, "30300"},
		{"Dept,Name,Pay|S,Al,5000|S,Bo,6100|S,Fi,3300|All,Median,5000", leaveOut, "14400"},
		{"Datum;Text;Betrag|13.01.2026;Miete;-850,00|14.01.2026;Gehalt;2.400,50|15.01.2026;Rewe;-60,20|31.01.2026;Saldo;1.490,30", leaveOut, "1490.3"},
		{"Metric,Value|Revenue,1000|Average order value,45|Orders,22", unasked, "1067"},
		{"ID,Rating,Score,Pay|1,Good,4,500|2,Poor,2,900|3,Average,3,450|4,Good,4,300|5,Poor,2,100|6,Average,3,800", unasked, "21 18 3050"},
		{"Who,Payment,Amount|Al,Deposit,500|Al,Balance,500|Bo,Deposit,300|Bo,Balance,300|Cy,Deposit,750|Cy,Balance,750", keep, "3100"},
		{"Datum;Text;Betrag|13.01.2026;Miete;-850,00|14.01.2026;Gehalt;2.400,50|15.01.2026;Rewe;-60,20|31.01.2026;Neuer Kontostand;1.490,30", leaveOut, "1490.3"},
		{"학년,반,번호,성명,국어,영어|1,1,1,김,80,70|1,1,2,이,90,60|1,1,3,박,70,95|1,1,,반평균,80,75", leaveOut, "3 3 6 240 225"},
		{"State,Income|National average,61000|Ohio,55000|Texas,63000|Utah,72000|Iowa,58000", leaveOut, "248000"},
		{"Name,Gehalt|Durchschnitt,3950|Müller,3000|Klein,4100|Schulz,3500|Weber,5000", leaveOut, "15600"},
		{"Rep,Sales|Al,100|Bo,250|Cy,400|Di,130|Average,220|High,400|Low,100", leaveOut, "880"},
		{"Quelle,Betrag|Darlehen,900|Zuschuss,100|Eigene Mittel,300", unasked, "1300"},
		{"Datum;Text;Betrag|31.01.2026;Endsaldo;2.579,50|20.01.2026;Rewe;-120,50|15.01.2026;Gehalt;2.500,00|13.01.2026;Miete;-800,00|01.01.2026;Anfangssaldo;1.000,00", leaveOut, "1579.5"},
		{"Datum;Text;Betrag|20.01.2026;Rewe;-120,50|25.01.2026;Gehalt;2.500,00|31.01.2026;Saldo per 31.01.2026;9.579,50", leaveOut, "2379.5"},
		{"Rep,Sales|Al,100|Bo,250|Cy,400|Di,130|Average sales,220|Median sales,190|Max sales,400|Min sales,100", leaveOut, "880"},
		{"Rep,Sales|Al,100|Bo,250|Cy,400|Di,130|Highest sale,400|Lowest sale,100|Average sale,220|Number of reps,4", leaveOut, "880"},
		{"Rep,Sales|Average sales,220|Median sales,190|Al,100|Bo,250|Cy,400|Di,130", leaveOut, "880"},
		{"Name,Note|Al,1|Bo,2|Cy,4|Di,3|Notenschnitt,2.5", leaveOut, "10"},
		{"Posten;Netto|Miete;800,00|Strom;90,00|Summen;890,00", unasked, "890"},
		{"품목,금액|책상,120000|의자,80000|총매출,200000", leaveOut, "200000"},
		{"Task,Priority,Hours|a,Medium,3|b,Medium,5|c,High,5", unasked, "13"},
		{"Date,Text,Amount|2026-01-01,Opening Bal.,5000|2026-01-13,Balance transfer fee,-20|2026-01-14,Pay,900|2026-01-15,Rent,-300|2026-01-31,Closing balance,5580", leaveOut, "580"},
		{"일자,적요,금액|2026-01-01,전월이월,1000|2026-01-13,입금,500|2026-01-14,식대,-120|2026-01-31,차월이월,1380", leaveOut, "380"},
		{"Rep,Sales|Al,100|Bo,250|Cy,400|Di,130|Mean,220|Range,300|N,4", leaveOut, "880"},
		{"Rep,Sales|Al,100|Bo,250|Cy,400|Di,130|Best month,400|Worst month,100", leaveOut, "880"},
		{"Text;Beleg;Betrag|a;1;10|b;2;25|c;3;|d;4;70|Summe;;105", unasked, "10 105"},
		{"Date,Text,Amount|2026-01-01,Previous balance,1000|2026-01-13,Rent,-800|2026-01-15,Pay,2500|2026-01-20,Food,-120|2026-01-31,New balance,2580", leaveOut, "1580"},
		{"Datum;Text;Betrag|01.01.2026;Übertrag Vormonat;1000|13.01.2026;Miete;-800|15.01.2026;Lohn;2500|20.01.2026;Rewe;-120|31.01.2026;Endsaldo;2580", leaveOut, "1580"},
		{"Name, Vorname;Betrag, EUR|Meier, Hans;-88,10|Kim, Min;20,50", unasked, "-67.6"},
		{"Date,Text,Amount|2026-01-13,a,600|2026-01-14,b,-2000|2026-01-15,c,20|2026-01-16,d,-250|,Total income,620|,Total expenses,-2250|,Net,-1630", leaveOut, "-1630"},
		{"Date,Text,Amount|2026-01-13,Rent,-800|2026-01-15,Pay,2500|2026-01-31,Closing balance,2700|2026-01-31,Available balance,2600", leaveOut, "1700"},
		{"Datum;Text;Betrag|13.01.2026;Miete;-800|13.01.2026;Tagessaldo;200|15.01.2026;Lohn;2500|15.01.2026;Tagessaldo;2700", leaveOut, "1700"},
		{"Paid by,Amount|cash,100|card,200|cash,70|card,80|Total cash,170|Total card,280", leaveOut, "450"},
		{"Umsätze, Januar|Kunde;Betrag|A;800,00 €|B;20,50 €", unasked, "820.5"},
		{"product,sizes,stock|a,38;40,3|b,38;42,5|c,40;42,7", unasked, "15"},
		{"Filiale;Q1, netto|Nord;1200,50|Süd;880,25|Ost;330,10", unasked, "2410.85"},
		{"name,size;colour,price|Shirt,M;42,20|Hat,S;38,15|Coat,L;44,90", unasked, "125"},
		{"Datum;Text;Betrag|13.01.2026;a;800,00|14.01.2026;b;60,50|15.01.2026;c;20,00|;;|;Budget;2000,00|;Ausgaben;880,50|;Rest;1119,50", leaveOut, "880.5"},
		{"Date,Text,Amount|2026-01-13,a,-800|2026-01-14,b,2500|2026-01-15,c,-65|,Income,2500|,Expenses,-865", leaveOut, "1635"},
		{"Date,Text,Amount|2026-01-13,a,100|2026-01-14,b,905|2026-01-15,c,97|2026-01-31,Total cash,197|2026-01-31,Total card,905", leaveOut, "1102"},
		{"Nr;Kunde;Betrag;Bezahlt|R1;a;100;13.01.2026|R2;b;250;14.01.2026|R3;c;70;15.01.2026|R4;d;30;|R5;e;45;|Summe;;495;", unasked, "495"},
		{"Date,Text,Amount|Pending,p,5|2026-01-13,a,100|2026-01-14,b,905|2026-01-15,c,97|,d,10|Total,,1117", unasked, "1117"},
		{"Month,Text,Amount|Jan 2026,a,100|Feb 2026,b,905|Mar 2026,c,97|,Budget,9000|,Left,7898", leaveOut, "1102"},
		{"일자,적요,금액|2026.01.13,a,100|2026.01.14,b,250|2026.01.15,c,70|2026.01.31,월계,420|2026.01.31,누계,1120", leaveOut, "420"},
		{"Age,Customers|Total,1500|18-24,210|25-34,480|35-44,390|45+,350|Unknown,70", unasked, "1500"},
		{"Date,Item,Amount|2026-01-13,a,500|2026-01-14,b,43|2026-01-20,c,61|,Total January,604|2026-02-13,a,500|2026-02-14,b,37|2026-02-20,c,58|,d,10|,Total February,605", unasked, "1209"},
		{"Payee,Date,Amount|a,2026-01-13,100|b,2026-01-14,905|c,2026-01-15,97|Budget,,9000|Remaining,,7898", leaveOut, "1102"},
		{"일자,지점,매출|2026-01-13,강남,100|2026-01-14,월계,905|2026-01-15,공릉,97|2026-01-16,월계,30|합계,,1132", unasked, "1132"},
		{"Product,Sold|AirPods,5|iPhone 15,70|iPhone 16,20|Pixel 9,8|Xbox,1", unasked, "104"},
		{"Date,Text,In,Out|2026-01-01,Opening balance,5000,|2026-01-13,a,300,|2026-01-14,b,,700|2026-01-15,c,450,|2026-01-16,d,,60|,Total,750,760", leaveOut, "750 760"},
		{"Date,Text,Amount|,Opening balance,5000|,Total,1102|2026-01-13,a,100|2026-01-14,b,905|2026-01-15,c,97", leaveOut, "1102"},
		{"Date,Text,Amount|1/13,a,100|1/14,b,905|1/15,c,97|,Available funds,9000", leaveOut, "1102"},
		{"Account,Debit,Credit|Checking,1200,|Truck,800,|Payable,,300|Opening Balance Equity,,1000|Sales,,700|TOTAL,2000,2000", unasked, "2000 2000"},
		{"Item,Amount|Previous balance,120|Rent,900|Water,31|Power,100|Total due,1151", unasked, "1151"},
		{"항목,금액|합계,4512|전년이월금,1500|회비,2400|찬조금,600|이자,12", unasked, "4512"},
		{"Date,Text,Amount|2026-01-01,Previous balance,420|2026-01-13,a,-200|2026-01-14,b,65|2026-01-15,c,22|2026-01-31,Amount due,307", skipLines(6), "307"},
		{"Date,Text,Amount|2026-01-01,Opening balance,5000|2026-01-13,a,100|2026-01-14,b,65|2026-01-15,c,22|2026-01-31,Total,5187", leaveOut, "5187"},
		{"Account,Amount|Cash,8200|Stock,3100|Total Assets,11300|Loan,900|Card,400|Total Liabilities,1300|Opening Balance Equity,7000|Earnings,3000|Total Equity,10000|Total Liabilities and Equity,11300", unasked, "22600"},
		{"Datum;Text;Betrag|01.01.2026;Anfangsbestand Kasse;500|13.01.2026;a;320|14.01.2026;b;-17|31.01.2026;Endbestand Kasse;803", leaveOut, "303"},
		{"Datum;Text;Ein;Aus|01.01.2026;Anfangsbestand;500;|13.01.2026;a;320;|14.01.2026;b;;17|15.01.2026;c;445;|31.01.2026;Endbestand;;1248|;Summe;1265;1265", leaveOut, "765 17"},
		{"Date,Text,Amount|2026-01-13,a,100|2026-01-14,b,65|2026-01-31,Saldo,1165|2026-02-13,a,20|2026-02-14,b,7|2026-02-28,Saldo,1192", leaveOut, "192"},
		{"Item,Amount|Sales,5000|Services,1200|Total Income,6200|Rent,900|Wages,2100|Total Expenses,3000|Net Profit,3200", leaveOut, "9200"},
		{"Date,Text,Amount|2026-01-13,a,100|2026-01-14,b,65|2026-01-31,Month end balance,1165|2026-02-13,a,20|2026-02-14,b,7|2026-02-28,Month end balance,1192", leaveOut, "192"},
		{"Item,Amount|Salary,5000|Bonus,1200|Total income,6200|Rent,900|Food,2100|Total expenses,3000|Savings,3200", leaveOut, "9200"},
		{"Date,Text,In,Out|2026-02-28,Month end balance,1048,|2026-02-14,a,20,|2026-02-13,b,,7|2026-01-31,Month end balance,1035,|2026-01-14,c,100,|2026-01-13,d,,65", leaveOut, "120 72"},
		{"Item,Amount|Rent,900|Food,2100|Total expenses,3000|Salary,5000|Bonus,1200|Total income,6200|Left over,3200", leaveOut, "9200"},
		{"Date,Item,Paid with,Amount|2026-01-13,a,Visa,100|2026-01-14,b,PayPal balance,200|2026-01-15,c,Cash,50|2026-01-16,d,Visa,71|Total,,,421", unasked, "421"},
		{"Item,Amount|Sales,5000|Services,1200|Total revenue,6200|Rent,900|Wages,2100|Total expenses,3000|Profit before tax,3200|Tax,800|Profit after tax,2400", leaveOut, "10000"},
		{"Date,Text,Amount|2026-01-01,Carried over,1000|2026-01-13,a,100|2026-01-14,b,65", leaveOut, "165"},
		{"Account,Date,Text,Amount|A,2026-01-01,Balance forward,1000|A,2026-01-13,a,100|A,2026-01-14,b,65|B,2026-01-01,CARRIED OVER,8000|B,2026-01-13,c,7", leaveOut, "172"},
		{"Date,Client,Type,Amount|2026-01-13,a,Deposit,100|2026-01-14,b,Balance,200|2026-01-15,c,Full,50|2026-01-16,d,Full,71|Total,,,421", unasked, "421"},
		{"Datum;Text;Betrag|01.01.2026;Kassenanfangsbestand;500|13.01.2026;a;320|14.01.2026;b;-17|31.01.2026;Kassenendbestand;803", leaveOut, "303"},
		{"Item,Amount|Sales,5000|Fees,1200|Total revenue,6200|Rent,900|Wages,2100|Total expenses,3000|Operating profit,3200|Tax on profit,4000|Net loss,-800", leaveOut, "13200"},
		{"Account,Date,Text,Amount|A,2026-01-01,Balance,1000|A,2026-01-13,a,100|A,2026-01-14,b,65", leaveOut, "165"},
		{"Konto;Datum;Text;Betrag|Bar;01.01.2026;Vortrag;500|Bar;13.01.2026;a;320|Bar;14.01.2026;b;-17", leaveOut, "303"},
		{"Datum;Text;Betrag|01.01.2026;Startguthaben;500|13.01.2026;a;320|14.01.2026;Guthabenzinsen;3|31.01.2026;Endstand;823", leaveOut, "323"},
		{"Datum;Text;Betrag|01.01.2026;Saldo Vormonat;500|13.01.2026;a;320|14.01.2026;b;-17", leaveOut, "303"},
		{"No,Name,Hours|1,Anna,30|2,Ben,20|3,Max,30", unasked, "6 80"},
		{"No,Name,Sales,Cost|1,Al,100,50|2,Bo,400,360|3,Cy,250,190|4,Average,250,170", leaveOut, "6 750 600"},
		{"Dept,Name,Salary|S,Al,5000|S,Bo,6100|S,Fi,4200|S,Dept average,5100|I,Cy,7000|I,Di,8300|I,Gu,6000|I,Dept average,7100", leaveOut, "36600"},
		{"반,성명,국어|1,김,80|1,이,95|1,박,65|1,반평균,80|2,최,60|2,정,70|2,한,80|2,반평균,70", leaveOut, "9 450"},
		{"No,Land,Sales|1,a,100.4|2,b,200.4|3,c,350.4|4,Total,651.3", leaveOut, "6 651.2"},
		{"No,Dept,Name,Pay|1,S,Al,5000|2,S,Bo,6100|3,S,Fi,4200|,S,Average,5100|4,I,Cy,7000|5,I,Di,8300|6,I,Gu,6000|,I,Average,7100", leaveOut, "21 36600"},
		{"Region,Rep,Sales,Cost,Rate|N,Al,100,50,50|N,Bo,400,360,10|N,Cy,250,190,24|N,Average,250,200,20|S,Di,200,100,50|S,Ed,800,720,10|S,Fy,500,380,24|S,Average,500,400,20", leaveOut, "2250 1800 168"},
		{"Dept,Rating,Age|S,Good,30|S,Poor,50|S,Average,40|S,Good,22|S,Average,61|S,Poor,35|S,Average,19|S,Good,44", unasked, "301"},
		{"ID,Rating,Score|1,Good,4|2,Poor,2|3,Average,3|4,Good,4|5,Poor,2|6,Average,3", unasked, "21 18"},
		{"Dept,Rating,Score|S,Good,4|S,Poor,2|S,Average,3|S,Good,4|I,Poor,2", unasked, "15"},
	})
}

func TestRowsThatOnlyLookLikeSummariesStay(t *testing.T) {
	t.Parallel()
	checkSheets(t, []sheetCase{
		{"Name;Stunden;Lohn|Anna;40;800|Ben;35;700|Cara;20;400|Max;40;800", keep, "135 2700"},
		{"Name,Hours|Anna,40|Ben,35|Cara,20|Max,40|Min,20", keep, "155"},
		{"Datum;Tankstelle;Liter;Betrag|13.01.2026;Aral;40,1;70,20|20.01.2026;Total;35,2;61,00|27.01.2026;Shell;38,0;66,10|03.02.2026;Total;41,0;72,00", keep, "154.3 269.3"},
		{"Datum;Tankstelle;Betrag|13.01.2026;Aral;70,20|20.01.2026;Total;61,00|27.01.2026;Shell;66,10|03.02.2026;Total;72,00|10.02.2026;Aral;50,00", unasked, "319.3"},
		{"Datum;Empfänger;Betrag|13.01.2026;Rewe;20,00|14.01.2026;Aldi;10,00|15.01.2026;dm;20,00|16.01.2026;Total;50,00", keep, "100"},
		{"Name,Rating,Score|Al,Good,80|Bo,Average,60|Cy,Poor,30|Di,Average,65", unasked, "235"},
		{"날짜,캠페인,대상,비용|2026-01-13,봄,전체,50000|2026-01-14,여름,신규,30000|2026-01-15,가을,전체,42000|2026-01-16,겨울,VIP,11000", keep, "133000"},
		{"날짜,대상,비용|2026-01-13,전체,50000|2026-01-14,신규,30000|2026-01-15,전체,42000|2026-01-16,전체,9000|2026-01-17,VIP,61000", unasked, "192000"},
		{"Date,Shop,Amount|2026-01-13,Total,61|2026-01-14,Aral,70|2026-01-15,Total,55|2026-01-16,Shell,66|2026-01-17,Total,48|2026-01-18,Aral,52|2026-01-31,Total,352", skipLines(8), "352"},
		{"Date,Text,Amount|2026-01-13,a,100|2026-01-13,b,-60|2026-01-13,Total,45|2026-01-14,c,-90|2026-01-14,d,20|2026-01-14,Total,-75|2026-01-15,e,30", leaveOut, "0"},
		{"Date,Text,Amount|2026-01-13,a,100|2026-01-13,b,60|2026-01-13,Total,175|2026-01-14,c,90|2026-01-14,d,20|2026-01-14,Total,125|2026-01-15,e,30", leaveOut, "300"},
		{"No,Station,Amount|1,Aral,70|2,Total,61|3,Shell,66|,Total,197", unasked, "6 197"},
		{"Date,Shop,Amount|2026-01-13,a,10|2026-01-13,b,20|2026-01-13,Total,30|2026-01-14,a,5|2026-01-14,b,6|2026-01-14,Total,11", unasked, "41"},
		{"Date,Shop,Amount|2026-01-13,a,10|2026-01-14,b,20|2026-01-31,Total,30|2026-02-13,a,50|2026-02-14,b,60|2026-02-28,Total,110", unasked, "140"},
		{"Name,Status,Amount|Al,won,100|Bo,open,||Cy,open,TBD|Di,won,70|Ed,won,30", unasked, "200"},
		{"Name,Status,Amount|Al,open,|Bo,open,||Cy,open,TBD|Di,won,70|Ed,won,30", unasked, "100"},
	})
}

func TestNamesBelowAnEmptyLineAreNoNotes(t *testing.T) {
	t.Parallel()
	for ending, rows := range map[string]int{"Dee,\nEd,": 5, "Dee\n\nSource: us": 4, "All gifts are given in euros": 3} {
		tables, _, err := load(t, "Guest,Gift\nAl,50\nBo,100\nCy,30\n\n"+ending+"\n", Options{})
		require.NoError(t, err, ending)
		assert.Equal(t, rows, tables[0].Rows, ending)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), "line 6", ending)
	}
}
