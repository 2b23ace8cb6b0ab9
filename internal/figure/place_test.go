package figure

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
)

var (
	days = Source{Name: "days", Tabular: true, Query: "SELECT day, sum(amount) AS revenue, count(*) AS payments FROM sales GROUP BY day",
		Text: `{"columns":["day","revenue","payments"],"rows":[["2026-12-27",21110.1,71],["2026-12-28",26870.3,95],["2026-12-29",375.3,84],["2026-12-30",294.25,79]]}`}
	stores = Source{Name: "stores", Tabular: true, Text: `{"columns":["store_id","region","revenue","previous_revenue","returns"],
		"rows":[[1,"North",167.57,150,12],[2,"South",984.2,1022.31,48],[3,"서울",2210.75,1980.4,22]]}`}
)

// verdicts lists each figure of an answer with its status, and with a + if it is cited.
func verdicts(t *testing.T, answer string, sources ...Source) string {
	l := &Ledger{}
	l.Dated(time.Date(2026, 12, 31, 9, 0, 0, 0, time.UTC))
	for _, s := range sources {
		l.Saw(s)
	}
	return strings.Join(lo.Map(l.Trace(t.Context(), answer, l.Sources()...), func(f *Figure, _ int) string {
		return f.Text + " " + strings.ToLower(string(f.Status)) + lo.Ternary(f.Cited, "+", "")
	}), ", ")
}

func TestATrueNumberUnderTheWrongNameIsMisplaced(t *testing.T) {
	for answer, want := range map[string]string{
		"On December 29, revenue was $294.25.":                                "$294.25 misplaced",
		"Yesterday revenue was $375.30.":                                      "$375.30 misplaced",
		"Am 29.12. lag der Umsatz bei 294,25 €.":                              "294,25 € misplaced",
		"12월 29일 매출은 294.25달러입니다.":                                            "294.25달러 misplaced",
		"North made $984.20, and South $167.57.":                              "$984.20 misplaced, $167.57 misplaced",
		"North의 매출은 984.2달러입니다.":                                              "984.2달러 misplaced",
		"| Region | Revenue |\n|--|--|\n| North | $984.20 |":                  "$984.20 misplaced",
		"### North\n- Revenue: $984.20":                                       "$984.20 misplaced",
		"Revenue peaked at $21,110.10 on Sunday.":                             "$21,110.10 misplaced",
		"Der niedrigste Umsatz war 375,30 €.":                                 "375,30 € misplaced",
		"최고 매출은 21,110.1달러입니다.":                                               "21,110.1달러 misplaced",
		"Yesterday revenue rose 21.6% to $294.25.":                            "21.6% misplaced, $294.25 misplaced",
		"Gestern stieg der Umsatz um 21,6 %.":                                 "21,6 % misplaced",
		"어제 매출은 21.6% 증가했습니다.":                                                "21.6% misplaced",
		"South grew 3.7%.":                                                    "3.7% misplaced",
		"Gegenüber Montag (375,30 €) sank der Umsatz.":                        "375,30 € misplaced",
		"Revenue rose from $375.30 to $294.25.":                               "$375.30 found, $294.25 misplaced",
		"Revenue was $294.25, up from $375.30.":                               "$294.25 found, $375.30 misplaced",
		"Der Umsatz ging um 21,6 % auf 294,25 € zurück.":                      "21,6 % derived, 294,25 € found",
		"South did well. It made $167.57.":                                    "$167.57 misplaced",
		"There were 48 payments.":                                             "48 found",
		"On December 30, revenue was $294.25, down 21.6% from $375.30.":       "$294.25 found, 21.6% derived, $375.30 found",
		"Compared with Tuesday, revenue was $294.25.":                         "$294.25 found",
		"Gegenüber Dienstag sank der Umsatz auf 294,25 €.":                    "294,25 € found",
		"12월 30일 매출은 전일(375.3달러) 대비 21.6% 감소한 294.25달러입니다.":                   "375.3달러 found, 21.6% derived, 294.25달러 found",
		"Dec 30: $294.25 ($375.30)":                                           "$294.25 found, $375.30 found",
		"North and South made $167.57 and $984.20.":                           "$167.57 found, $984.20 found",
		"Revenue peaked at $26,870.30 on Monday.":                             "$26,870.30 found",
		"The second highest day had $21,110.10.":                              "$21,110.10 found",
		"Outside North, the best region made $2,210.75.":                      "$2,210.75 found",
		"Yesterday had 79 payments against 84, and the record day had 95.":    "79 found, 84 found, 95 found",
		"Revenue went from $375.30 on December 29 to $294.25 on December 30.": "$375.30 found, $294.25 found",
		"Revenue went from $294.25 on December 29 to $375.30 on December 30.": "$294.25 misplaced, $375.30 misplaced",
	} {
		assert.Equal(t, want, verdicts(t, answer, days, stores), answer)
	}
}

func TestARowIsKnownByItsCountryItsIDAndTheDayOfItsQuery(t *testing.T) {
	customers := Source{Tabular: true, Query: "SELECT * FROM sales WHERE day = {{yesterday}}", Days: []Day{{Date: time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC), Operator: "="}},
		Text: `{"columns":["customerid","country","spend"],"rows":[[17450,"EIRE",2783.45],[14646,"Netherlands",2537.41]]}`}
	for answer, want := range map[string]string{
		"Irland kam auf 2.783 £, 네덜란드는 £2,537.":                                "2.783 £ found, £2,537 found",
		"Die Niederlande kamen auf 2.783 £.":                                   "2.783 £ misplaced",
		"영국은 £2,783입니다.":                                                       "£2,783 misplaced",
		"Customer 14646 spent £2,783.":                                         "£2,783 misplaced",
		"On 30 December, Ireland brought £2,783.":                              "£2,783 found",
		"On 29 December, Ireland brought £2,783.":                              "£2,783 misplaced",
		"Ireland is £246{= q1[0].spend - q1[1].spend} behind the Netherlands.": "£246 misplaced+",
	} {
		assert.Equal(t, want, verdicts(t, answer, customers), answer)
	}
}

func TestARowIsKnownByTheNameThatItsQueryAskedFor(t *testing.T) {
	asked := func(revenue string, filters ...Filter) Source {
		return Source{Tabular: true, Filters: filters, Text: `[{"revenue":` + revenue + `}]`}
	}
	paid := Filter{"status", []string{"paid"}}
	sources := []Source{
		asked("4821", paid, Filter{"store", []string{"North"}}),
		asked("3187", paid, Filter{"store", []string{"South"}}),
		asked("9377", Filter{"store", []string{"East", "West"}}),
		asked("611", Filter{"till_id", []string{"101"}}),
		asked("733", Filter{"till_id", []string{"102"}}),
		{Tabular: true, Filters: []Filter{{"store", []string{"North", "Bonn"}}}, Text: `[{"name":"North","cost":555},{"name":"Bonn","cost":666}]`},
	}
	for answer, want := range map[string]string{
		"North sold $4,821, and South $3,187.":    "$4,821 found, $3,187 found",
		"South sold $4,821, and North $3,187.":    "$4,821 misplaced, $3,187 misplaced",
		"South sold $4,821{= q1[0].revenue}.":     "$4,821 misplaced+",
		"Bonn sold $4,821.":                       "$4,821 misplaced",
		"Bonn cost $666.":                         "$666 found",
		"East sold $9,377.":                       "$9,377 misplaced",
		"East sold $9,377{= sum(q3, .revenue)}.":  "$9,377 misplaced+",
		"East and West sold $9,377.":              "$9,377 found",
		"Revenue was $9,377 in East and West.":    "$9,377 found",
		"East와 West의 매출은 9,377달러입니다.":             "9,377달러 found",
		"The two stores sold $9,377.":             "$9,377 found",
		"Till 101 took $611. Till 101 took $733.": "$611 found, $733 misplaced",
	} {
		assert.Equal(t, want, verdicts(t, answer, sources...), answer)
	}
}

func TestAMarkThatWasCopiedIsNotDoubled(t *testing.T) {
	figures := []*Figure{{Text: "$94", Status: Untraced}}
	assert.Equal(t, "It was $94†, or **$94**†, or $94†.", Mark("It was $94†, or **$94**†, or $94.", figures))
}

func TestTheNoteSaysWhereAFigureStands(t *testing.T) {
	l := &Ledger{}
	l.Saw(days)
	figures := l.Trace(t.Context(), "On December 29, revenue was $294.25. It peaked at $21,110.10.")
	assert.Equal(t, "In the data, it belongs to 2026-12-30 › revenue.", figures[0].Note.String())
	assert.Equal(t, "Das ist nicht der höchste Wert: Der ist 26870.3, bei 2026-12-28 › revenue.", figures[1].Note.In("de"))
}

func TestWithoutACitationOnlyWhatIsPlainIsTraced(t *testing.T) {
	cut := days
	cut.Cut = true
	report := Source{Report: true, Text: "Revenue was $311.40, from 9,999 visits.", Doubted: []string{"9,999"}}
	for _, c := range []struct {
		answer, want string
		sources      []Source
	}{
		{"The return rate was 12%.", "12% untraced", []Source{stores}},
		{"Revenue was $84.", "$84 untraced", []Source{days}},
		{"Revenue fell 21.6% on the week before.", "21.6% untraced", []Source{days}},
		{"The mean is 84.29.", "84.29 untraced", []Source{stores}},
		{"Total revenue was $48,649.95.", "$48,649.95 derived", []Source{days}},
		{"Total revenue was $48,649.95.", "$48,649.95 untraced", []Source{cut}},
		{"Take North and South. Together they made $1,151.77.", "$1,151.77 derived", []Source{stores}},
		{"Consider offering a 10% discount. No order was above $10,000. Our goal is $50,000.", "", []Source{days}},
		{"Wir sollten 15 % Rabatt geben. 10% 할인을 제안합니다.", "", []Source{days}},
		{"Consider South, which made $1,234.56.", "$1,234.56 untraced", []Source{stores}},
		{"Revenue was over $26,000 on Monday, and over $90,000 on Sunday.", "$90,000 untraced", []Source{days}},
		{"My last report gave $311.40 and 9,999 visits.", "$311.40 found, 9,999 untraced", []Source{days, report}},
		{"Yesterday revenue was $311.40.", "$311.40 untraced", []Source{days, report}},
		{"Revenue was $294.25, down 5.5% from $311.40.", "$294.25 found, 5.5% derived, $311.40 found", []Source{days, report}},
		{"It was 9,999.", "", []Source{report}},
		{"Total revenue was $984.20.", "$984.20 misplaced", []Source{stores}},
		{"South made -$984.20.", "-$984.20 misplaced", []Source{stores}},
		{"North should be proud of its $90,000.", "$90,000 untraced", []Source{stores}},
		{"Berlin sold $77,123, and Bonn $4,321.", "$77,123 untraced, $4,321 found", []Source{{Tabular: true,
			Query: "SELECT store, round(revenue, 2) AS revenue FROM sales UNION ALL SELECT 'Berlin', 77123", Text: `[{"store":"Bonn","revenue":4321},{"store":"Berlin","revenue":77123}]`}}},
		{"It is $9,999.", "$9,999 untraced", []Source{{Tabular: true, Query: "SELECT 9000+999 AS revenue FROM sales", Text: `[{"revenue":9999}]`}}},
		{"Zwischen 50 und 100 £ liegen 82 Aufträge.", "82 found", []Source{{Text: `[{"band":"50-100","orders":82}]`}}},
		{"| Mon 28 | $26,870 |", "$26,870 found", []Source{days}},
		{"The PACK OF 72 CAKE CASES sold 310 times, as 72 cake cases do.", "310 found", []Source{{Text: `[{"product":"PACK OF 72 CAKE CASES","sold":310}]`}}},
	} {
		assert.Equal(t, c.want, verdicts(t, c.answer, c.sources...), c.answer)
	}

	l := &Ledger{}
	l.Saw(days)
	l.Calculated(t.Context(), "a", "79 / 85.9005 * 100", "91.9669")
	l.Calculated(t.Context(), "b", "79 / 84 * 100", "94.0476")
	l.Calculated(t.Context(), "c", "4 * 23", "92")
	l.Calculated(t.Context(), "d", "84 - 84 + 17", "17")
	l.Calculated(t.Context(), "e", "71 / 95", "0.7474")
	assert.Equal(t, []string{"92%", "17%", "0.75%"}, Missing(l.Trace(t.Context(), "That is about 94%, and not 92%, 17% or 0.75%, but 75%.")))
}

func TestEvidenceIsReadAsItComes(t *testing.T) {
	for _, text := range []string{
		"# Sales by region\nregion,revenue\nNorth,1500.5\nSouth,980\n",
		"Region;Revenue\r\nNorth;1.500,50\r\nSouth;980\r\n",
		"region\trevenue\nNorth\t1500.5\nSouth\t980",
		"region,revenue\n\"North\",\"1,500.50\"\nSouth,980\n",
		"Sales:\n\n| Region | Revenue |\n|---|--:|\n| **North** | $1,500.50 |\n| South | $980 |\n",
		`{"data":{"regions":[{"name":"North","totals":{"revenue":1500.5}},{"name":"South","totals":{"revenue":980}}]}}`,
		`{"North":{"revenue":1500.5},"South":{"revenue":980}}`,
		`{"region":["North","South"],"revenue":[1500.5,980]}`,
		`{"content":"region,revenue\nNorth,1500.5\nSouth,980"}`,
		"{\"region\":\"North\",\"revenue\":1500.5}\n{\"region\":\"South\",\"revenue\":980}",
	} {
		got := verdicts(t, "North made $1,500.50. Total revenue was $2,480.50. South made $1,500.50.", Source{Text: text})
		assert.Equal(t, "$1,500.50 found, $2,480.50 derived, $1,500.50 misplaced", got, text)
	}
	assert.Equal(t, "1,234 found, 234 untraced", verdicts(t, "It is 1,234. Or 234.", Source{Text: "Sales, by region\nNorth: 1,234\nSouth: 2,345"}))
}

func TestACitationIsWorkedOut(t *testing.T) {
	cut := days
	cut.Cut = true
	for answer, want := range map[string]string{
		"It is $294.25{= q1[3].revenue}.":                                                                     "$294.25 found+",
		"It is down 21.6%{= (1 - q1[3].revenue / q1[2].revenue) * 100}.":                                      "21.6% derived+",
		"It is **−22%**{= q1[3].revenue / q1[2].revenue - 1}.":                                                "−22% derived+",
		"That is $48.6k{= sum(q1, .revenue)} from 329 payments{= sum(q1, .payments)}.":                        "$48.6k derived+, 329 derived+",
		`South made $984{= find(q2, .region == "south").revenue} in 3{= len(q2)} regions.`:                    "$984 found+, 3 derived+",
		"The most was 95{= max(map(q1, .payments))}.":                                                         "95 found+",
		`{"text":"Store 2 made 984.2{= find(q2, .store_id == \"2\").revenue}."}`:                              "984.2 found+",
		"| Sum | 1,152{= sum(filter(q2, .region == \"North\" || .store_id == 2), .revenue)} |":                "1,152 derived+",
		"It is down 25.6%{= (1 - q1[3].revenue / q1[2].revenue) * 100}.":                                      "25.6% untraced",
		"It is $294.25{= q1[0].revenue}.":                                                                     "$294.25 found",
		"It is $294.25{= q9[0].nothing}.":                                                                     "$294.25 found",
		"영업일은 5일{= len(q1)}입니다.":                                                                              "5 untraced",
		"On 30 December{= q1[3].day} all was well.":                                                           "",
		"Monday gave 43%{= q1[0].revenue / sum(q1, .revenue) * 100} of the week.":                             "43% misplaced+",
		"On December 30 it was $294{= q1[3].revenue}, up 27.3%{= (q1[1].revenue / q1[0].revenue - 1) * 100}.": "$294 found+, 27.3% misplaced+",
		"It grew 27.3%{= (q1[1].revenue / q1[0].revenue - 1) * 100} on December 30.":                          "27.3% misplaced+",
		"On December 29 it fell 21.6%{= (q1[3].revenue / q1[2].revenue - 1) * 100}.":                          "21.6% misplaced+",
		"It is down 21.6%{= (q1[3].revenue / q1[2].revenue - 1) * 100} on December 29.":                       "21.6% derived+",
		"It fell 0.2%{= 1 - q1[3].revenue / q1[2].revenue}.":                                                  "0.2% untraced",
		"It rose 78.4%{= q1[3].revenue / q1[2].revenue * 100}.":                                               "78.4% misplaced+",
		"It fell 27.5%{= (q1[2].revenue - q1[3].revenue) / q1[3].revenue * 100}.":                             "27.5% misplaced+",
		"North and 서울 made $1,152{= q2[0].revenue + q2[1].revenue} together.":                                 "$1,152 misplaced+",
		"North sold {= q2[0].revenue} today.":                                                                 "… untraced",
		"North sold $3,363{= sum(q2, .revenue)}.":                                                             "$3,363 misplaced+",
		"North led, and all three sold $3,363{= sum(q2, .revenue)}.":                                          "$3,363 derived+",
		"Revenue on December 30 was $48,650{= sum(q1, .revenue)}.":                                            "$48,650 misplaced+",
		"By December 30, revenue was $48,650{= sum(q1, .revenue)}.":                                           "$48,650 derived+",
		"South sold 587%{= q2[1].revenue / q2[0].revenue * 100} more than North.":                             "587% misplaced+",
		"South had the highest revenue, at $984{= q2[1].revenue}.":                                            "$984 misplaced+",
		"South hatte mit 984 ${= q2[1].revenue} den höchsten Umsatz.":                                         "984 $ misplaced+",
		"It is ▲ 21.6%{= abs(q1[3].revenue / q1[2].revenue - 1) * 100}.":                                      "▲ 21.6% misplaced+",
		"Wednesday's revenue was $48,650{= sum(q1, .revenue)}.":                                               "$48,650 misplaced+",
		"December 30 revenue was $48,650.":                                                                    "$48,650 misplaced",
		"12월 30일 매출은 48,650달러{= sum(q1, .revenue)}입니다.":                                                       "48,650달러 misplaced+",
		"December revenue was $48,650{= sum(q1, .revenue)}.":                                                  "$48,650 derived+",
		"The week of December 28 brought $48,650{= sum(q1, .revenue)}.":                                       "$48,650 derived+",
		"North led with $3,363{= sum(q2, .revenue)}.":                                                         "$3,363 misplaced+",
		"South sold $984{= q2[1].revenue}, the highest of all stores.":                                        "$984 misplaced+",
		"With $984{= q2[1].revenue}, South had the highest revenue.":                                          "$984 misplaced+",
		"South sold $984{= q2[1].revenue}, with the best day on Monday.":                                      "$984 found+",
		"Yesterday's revenue was $48,650{= sum(q1, .revenue)}.":                                               "$48,650 misplaced+",
		"North sold $1,152{= q2[0].revenue + q2[1].revenue}.":                                                 "$1,152 misplaced+",
		"North and South sold $1,152{= q2[0].revenue + q2[1].revenue}.":                                       "$1,152 derived+",
		"In the North region, revenue was $3,363{= sum(q2, .revenue)}.":                                       "$3,363 misplaced+",
		"South sold $984{= q2[1].revenue}, which was the lowest.":                                             "$984 misplaced+",
		"It has 5{= len(q1)} rows.":                                                                           "5 untraced",
		"The rate is 12%{= q2[0].returns}.":                                                                   "12% untraced",
		"North made $984{= q2[1].revenue}.":                                                                   "$984 misplaced+",
		"North grew 11.6%{= (q2[2].revenue / q2[2].previous_revenue - 1) * 100}.":                             "11.6% misplaced+",
		"It is up 21.6%{= (1 - q1[3].revenue / q1[2].revenue) * 100}.":                                        "21.6% misplaced+",
		"It is up 27.5%{= (q1[2].revenue - q1[3].revenue) / q1[3].revenue * 100}.":                            "27.5% misplaced+",
		"It rose by $81.05{= q1[2].revenue - q1[3].revenue}.":                                                 "$81.05 misplaced+",
		"Sunday had $21,110{= q3[0].revenue}.":                                                                "$21,110 found+",
	} {
		assert.Equal(t, want, verdicts(t, answer, days, stores, cut), answer)
	}
	for _, constant := range []string{
		"31", "31 + 0 * q1[0].revenue", "q1[0].revenue / q1[0].revenue * 31", "q1[0].payments - 40", "min(q1[0].payments, 31)",
		"q1[0].payments > 0 ? 31 : 0", `float("31")`, "q1[0].payments - q1[0].payments + 31", "len(1..31)",
	} {
		assert.Equal(t, "31 untraced", verdicts(t, "It is 31{= "+constant+"}.", days), constant)
	}
	for _, all := range []string{"q1", "q1[0:200]", "take(q1, 200)", "filter(q1, .revenue > 0)"} {
		assert.Equal(t, "$48,650 untraced", verdicts(t, "It is $48,650{= sum("+all+", .revenue)}.", cut), all)
	}
	assert.Equal(t, "$47,980 derived+", verdicts(t, "The first two made $47,980{= sum(q1[:2], .revenue)}.", cut))
}

func TestTheProofOfACitationIsItsExpressionAndItsCells(t *testing.T) {
	l := &Ledger{}
	l.Saw(stores)
	var results Results
	assert.Equal(t, "q1[0] to q1[2] have store_id, region, revenue, previous_revenue, returns.", results.Add(t.Context(), l.Sources()[0]))
	figures := l.Trace(t.Context(), "They had 70{= sum(filter(q1, .revenue > 500), .returns)} returns, or 71{= q1[1].returns + q1[2].returns}.", results...)
	assert.Equal(t, "sum(filter(q1, .revenue > 500), .returns) = 70", *figures[0].Source)
	assert.Equal(t, [][]int{{0, 4}, {1, 4}}, figures[0].Evidence.Lit)
	assert.Equal(t, "South", figures[0].Evidence.Rows[0][1])
	assert.Equal(t, "Its source, q1[1].returns + q1[2].returns, gives 70.", figures[1].Note.String())
}

func TestAFigureInDoubtIsMarkedWhereItStands(t *testing.T) {
	l := &Ledger{}
	l.Saw(stores)
	const answer = "North made $984.20, and South made $984.20. Refunds were 77, of 1,770."
	figures := l.Trace(t.Context(), answer)
	assert.Equal(t, "North made $984.20†, and South made $984.20. Refunds were 77†, of 1,770†.", Mark(answer, figures))
	assert.Equal(t, "77† of 177, see https://example.com/77", Mark("77 of 177, see https://example.com/77", figures))
	assert.Equal(t, []string{"1,770"}, Missing(Surviving(figures, "It was 1770.00, of $4,877.")))
	assert.Equal(t, []string{"77"}, Missing(Surviving(figures, `{"v":[412,77,143]}`)))
	assert.Equal(t, "Not found in the data: 77; 1,770 · The data does not match what is said of: $984.20", Warning(figures).String())
}

func TestAnIDProvesNoCount(t *testing.T) {
	invoices := Source{Tabular: true, Text: `[{"id":137,"amount":50.5},{"id":200,"amount":70.25}]`}
	for _, answer := range []string{"There were 137 invoices.", "Insgesamt 137 Rechnungen.", "청구서는 137건입니다.", "We shipped 137 parcels."} {
		assert.Contains(t, verdicts(t, answer, invoices), "untraced", answer)
	}
	for _, answer := range []string{"Invoice 137 came to $50.50.", "The smallest was #137, at $50.50.", "137번 청구서는 50.5달러입니다."} {
		assert.NotContains(t, verdicts(t, answer, invoices), "untraced", answer)
	}
}

func TestAQueryForOneNameProvesNothingOfAnother(t *testing.T) {
	all := Source{Tabular: true, Text: `[{"store":"North","orders":12},{"store":"South","orders":31}]`}
	north := Source{Tabular: true, Filters: []Filter{{"store", []string{"North"}}}, Text: `[{"revenue":4821}]`}
	assert.Equal(t, "$4,821 misplaced", verdicts(t, "South sold $4,821.", all, north))
	assert.Equal(t, "$4,821 found", verdicts(t, "North sold $4,821, and led South.", all, north))
	north.Text = `[{"product":"Desk","revenue":4821},{"product":"Lamp","revenue":320}]`
	assert.Equal(t, "$4,821 misplaced", verdicts(t, "South sold $4,821 of Desk.", all, north))
	assert.Equal(t, "$4,821 found", verdicts(t, "North sold $4,821 of Desk.", all, north))
	north.Filters = nil
	assert.Equal(t, "$4,821 found", verdicts(t, "With South, Desk sold $4,821.", all, north))
}
