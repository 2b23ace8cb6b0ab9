package figure

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
)

const sales = `{"columns":["region","revenue","last_week","orders","rate"],"rows":[["West",5850222,5100000,1234,0.12],["서울",2100450.5,2300000,871,0.075],["East",-1987,40000,66,0.3]]}`

func traced(answer string, sources ...Source) map[string]Status {
	l := &Ledger{}
	l.Told("Report regions with over 750 orders.")
	for _, s := range sources {
		l.Saw(s)
	}
	return lo.Associate(l.Trace(context.Background(), answer), func(f *Figure) (string, Status) { return f.Text, f.Status })
}

func TestFiguresAsPeopleWriteThem(t *testing.T) {
	type want = map[string]Status
	for answer, expected := range map[string]want{
		"West made $5.85M.":                                             {"$5.85M": Found},
		"West: 5,85 Mio. € bei 1.234 Bestellungen":                      {"5,85 Mio. €": Found, "1.234": Found},
		"West 매출은 585만 원, 서울은 210만 450원입니다.":                            {"585만 원": Found, "210만 450원": Found},
		"East lost (1,987), and West's rate is 12%.":                    {"1,987": Found, "12%": Found},
		"West made about 5,850,000.":                                    {"5,850,000": Found},
		"West made 9,999,999.":                                          {"9,999,999": Untraced},
		"West made $5.85B.":                                             {"$5.85B": Untraced},
		"West is up 14.7% on last week.":                                {"14.7%": Derived},
		"West is up 17.4% on last week.":                                {"17.4%": Untraced},
		"Total revenue was 7,948,685.50.":                               {"7,948,685.50": Derived},
		"West's share of revenue is 73.6%.":                             {"73.6%": Derived},
		"| Region | Orders |\n|--|--|\n| West | 1,234 |\n| East | 67 |": {"1,234": Found, "67": Untraced},
		`{"region":"West","revenue":5850222,"orders":1243}`:             {"5850222": Found, "1243": Untraced},
		"1. On 2026-12-30 at 09:15, December 31, 2026, am 30.12.2026, 12월 30일, Q4, v1.22, the top 20, 3 regions had over 750 orders": {},
	} {
		assert.Equal(t, expected, traced(answer, Source{Text: sales}), answer)
	}
	assert.Empty(t, traced("It is 9,999,999."), "with no data there is nothing to trace to")
}

func TestTheModelsOwnWordsAreNoEvidence(t *testing.T) {
	echo := Source{Query: "SELECT 9999999 AS total FROM sales", Text: `{"columns":["total"],"rows":[[9999999]]}`}
	assert.Equal(t, Untraced, traced("The total is 9,999,999.", echo)["9,999,999"])

	l := &Ledger{}
	l.Saw(Source{Text: sales})
	l.Calculated(t.Context(), "a", "9999998 + 1", "9999999")
	l.Calculated(t.Context(), "b", "5850222 / 1234 * 7", "33186.02")
	assert.Equal(t, []string{"9,999,999"}, Missing(l.Trace(t.Context(), "It is 9,999,999, or 33,186.")))
}

func TestAFigureLeadsToItsCell(t *testing.T) {
	l := &Ledger{}
	l.Saw(Source{Key: "q1", Name: "Sales", Query: "SELECT * FROM sales", Text: sales})
	figures := l.Trace(t.Context(), "West had 1,234 orders. West rose 14.7%.")
	assert.Equal(t, "Sales › West › orders", *figures[0].Source)
	assert.Equal(t, [][]int{{0, 3}}, figures[0].Evidence.Lit)
	assert.Equal(t, "(5850222 − 5100000) ÷ 5100000 = 0.1471", *figures[1].Source)
}

func FuzzTrace(f *testing.F) {
	f.Add(sales, "West: -$5,85 Mio. € (12%), 1억 2,000만 500원.\n| a | 1.5 |")
	f.Add("| a | b |\n| x | (1,2) |\nIt was 3.5k. Then 4.", `{"a":[1e3,"2 Mrd."]}`)
	f.Add(days.Text, "On Dec 29–30, it peaked at 84{= max(map(q1, .payments))}, up 5%{= q1[3].revenue / q1[2].revenue - 1} to 79 (95).")
	f.Add("day;n\n30.12.2026;1,5\nTotal;3", "### Total\nThe top 2 rose by 50% from 1,5 to 3, over 2 on average. 12월 30일 최고 3건.")
	f.Fuzz(func(t *testing.T, evidence, answer string) {
		l := &Ledger{}
		l.Saw(Source{Text: evidence})
		figures := l.Trace(t.Context(), answer, l.Sources()...)
		for _, figure := range figures {
			assert.Equal(t, figure.Status == Untraced, figure.Source == nil)
		}
		assert.Equal(t, strings.ReplaceAll(answer, Sign, ""), strings.ReplaceAll(Mark(answer, figures), Sign, ""))
	})
}

func TestWholeReports(t *testing.T) {
	regions := Source{Text: `{"columns":["region","revenue","prev","orders","refunds"],"rows":[["North",1523410.55,1410220.10,2012,31],["South",984220.20,1022310.00,1377,48],
		["East",2210870.75,1980400.40,3121,22],["West",1131720.50,1131005.25,1540,57]]}`}
	days := Source{Text: `{"columns":["day","revenue","orders"],"rows":[["2026-12-24",18250.40,212],["2026-12-25",9120.00,98],["2026-12-26",14230.75,166],
		["2026-12-27",21110.10,251],["2026-12-28",19870.30,229],["2026-12-29",22450.95,263],["2026-12-30",24010.20,281]]}`}
	counted := Source{Query: "SELECT count(*) AS n FROM orders WHERE day >= date('now', '-30 day')", Text: `{"n":30}`}
	summed := Source{Query: "SELECT 7654321 + 1000 AS total", Text: `{"total":7655321}`, Tabular: true}
	for _, c := range []struct {
		source           Source
		answer, untraced string
	}{
		{regions, "- South: $984,220 (-3.7%)", ""},
		{regions, "- South: $984,220 (-4.9%)", "-4.9%"},
		{regions, "**South**\n- Change: -3.7%\n- Refund rate: 3.5%\n\n### North\n- Change: +8.0%\n- Share: 26%", ""},
		{regions, "East and North together make up 63.8%.", ""},
		{regions, "Revenue of $5,850,222 is 83.6% of target, $1,149,778 short.", ""},
		{regions, "Der Umsatz lag bei 5,85 Mio. € (+5,5 % zum Vormonat). Der Osten führt mit 2.210.871 € (37,8 %). Stand: 30.12. Bestellwert im Schnitt: 726,74 €.", "726,74 €"},
		{regions, "총 매출은 585만 원으로 전월 대비 5.5% 증가했습니다. 주문은 8,050건, 평균 주문 금액은 727원입니다.", ""},
		{regions, "KW 52/53, 24.–30.12.2026, Q4/26, in den kommenden 14 Tagen. 12월 24~30일, 오전 10~11시.", ""},
		{regions, "## 1.1 Overview\n30-Dec-2026; Dec 24 through 30; Dec. '26; FY 26/27; 2026/27; review in 30 days; the 2026 sales; 24/7.", ""},
		{regions, "North had 2050 orders. In December 95 refunds were made, and 45/61 were approved. 주문은 2020건.", "2050 95 45 61 2020"},
		{days, "Yesterday revenue was $24,010, up 6.9%. Orders rose by 18 to 281.", ""},
		{days, "Yesterday revenue was $24,010, up 9.4%.", "9.4%"},
		{counted, "There were 30 orders.", ""},
		{summed, "The total is 7,655,321.", "7,655,321"},
	} {
		l := &Ledger{}
		l.Told("Our target is $7,000,000.")
		l.Saw(c.source)
		assert.Equal(t, c.untraced, strings.Join(Missing(l.Trace(t.Context(), c.answer)), " "), c.answer)
	}
}
