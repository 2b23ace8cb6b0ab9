package figure

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var shops = Source{Tabular: true, Text: `{"columns":["store","revenue","orders"],"rows":[["North",4821,412],["South",3987,377],["East",2744,251],["West",6130,498],["부산",3100,300]]}`}

// checkMarks wants a figure in doubt in each wrong answer, and none in the right ones.
func checkMarks(t *testing.T, source Source, wrong, right []string) {
	t.Helper()
	for _, answer := range wrong {
		assert.Regexp(t, "misplaced|untraced", verdicts(t, answer, source), answer)
	}
	for _, answer := range right {
		got := verdicts(t, answer, source)
		assert.NotEmpty(t, got, answer)
		assert.NotRegexp(t, "misplaced|untraced", got, answer)
	}
}

func TestYesterdayIsNotTheLastDayOfLateData(t *testing.T) {
	late := Source{Tabular: true, Text: `[{"day":"2026-12-29","revenue":375.3},{"day":"2026-12-28","revenue":268.7}]`}
	checkMarks(t, late, []string{
		"Yesterday revenue was $375.30{= q1[0].revenue}.", "Gestern lag der Umsatz bei 375,30 €.", "Der gestrige Umsatz war 375,30 €.",
		"어제 매출은 375.3달러입니다.", "Today revenue was $375.30.", "Yesterday revenue rose 39.7%{= (q1[0].revenue / q1[1].revenue - 1) * 100}.",
	}, []string{"Vorgestern lag der Umsatz bei 375,30 €.", "Yesterday has no data yet; on December 29 revenue was $375.30.", "The day before yesterday, revenue was $375.30."})
	asked := Source{Tabular: true, Query: "SELECT sum(amount) revenue FROM sales WHERE day = {{days_ago.2}}", Days: []Day{{Date: time.Date(2026, 12, 29, 0, 0, 0, 0, time.UTC), Operator: "="}}, Text: `[{"revenue":375.3}]`}
	checkMarks(t, asked, []string{"Yesterday revenue was $375.30{= q1[0].revenue}."}, nil)
	checkMarks(t, days, nil, []string{"Today revenue is $294.25."})
}

func TestTheFirstRowsProveNoCount(t *testing.T) {
	panel := Source{Tabular: true, Cut: true, Columns: []string{"id", "amount"}, Rows: [][]string{{"1", "2"}, {"200", "70.25"}}}
	checkMarks(t, panel, []string{"There were 200 orders.", "There were 2{= len(q1)} sales by amount."}, nil)
	limited := shops
	limited.Query = "SELECT * FROM stores ORDER BY revenue DESC LIMIT 5;"
	checkMarks(t, limited, []string{"There are 5{= len(q1)} stores."}, []string{"The top 5{= len(q1)} made $20,782{= sum(q1, .revenue)}."})
	limited.Query = strings.Replace(limited.Query, "5", "50", 1)
	checkMarks(t, limited, nil, []string{"There are 5{= len(q1)} stores."})
}

func TestCommonWordingsOfARank(t *testing.T) {
	for _, wording := range []string{
		"Den höchsten Umsatz hatte NAME mit SUM €.", "Den höchsten Umsatz erzielte die Filiale NAME mit SUM €.", "The highest revenue came from NAME with $SUM.",
		"The highest revenue went to NAME with $SUM.", "NAME had the most orders with COUNT.", "Die meisten Bestellungen hatte NAME mit COUNT.", "NAME led with $SUM.",
		"NAME führt mit SUM €.", "NAME ranked first with $SUM.", "Spitzenreiter ist NAME mit SUM €.", "NAME이 SUM원으로 1위입니다.", "NAME이 SUM원으로 매출 1위입니다.",
	} {
		wrong := strings.NewReplacer("NAME", "North", "SUM", "4821", "COUNT", "412").Replace(wording)
		right := strings.NewReplacer("NAME", "West", "SUM", "6130", "COUNT", "498").Replace(wording)
		checkMarks(t, shops, []string{wrong}, []string{right})
	}
	checkMarks(t, shops, []string{"North had the most orders with 498.", "North led with $6,130."}, []string{"A sale led to $4,821 in North.", "In the most recent count, North had 412 orders.", "North led South with $4,821."})
	checkMarks(t, shops, nil, []string{"West led, North made $4,821.", "1위 West에 이어 North가 4,821원입니다."})
}

func TestACitedSumOrChangeIsOfWhatItsSentenceNames(t *testing.T) {
	const fall, longFall = "21.6%{= (1 - q1[3].revenue / q1[2].revenue) * 100}", "98.9%{= (1 - q1[3].revenue / q1[1].revenue) * 100}"
	for _, wording := range []string{
		"On December 30 revenue was down X from December 29.", "On December 30 revenue was down X on the day before.", "Compared with Tuesday, revenue fell X.",
		"Am 30. Dezember lag der Umsatz X unter dem 29. Dezember.", "Gegenüber dem Vortag sank der Umsatz um X.", "매출은 전일 대비 X 감소했습니다.", "매출은 12월 29일 대비 X 감소했습니다.",
	} {
		checkMarks(t, days, []string{strings.Replace(wording, "X", longFall, 1)}, []string{strings.Replace(wording, "X", fall, 1)})
	}
	for _, wording := range []string{"From December 28 to December 30, revenue totalled X.", "Vom 28. bis 30. Dezember waren es X.", "12월 28일부터 12월 30일까지 매출은 X입니다."} {
		with := func(figure string) string { return strings.Replace(wording, "X", figure, 1) }
		checkMarks(t, days, []string{with("$48,650{= sum(q1, .revenue)}"), with("$27,246{= sum(q1[1:3], .revenue)}")}, []string{with("$27,540{= sum(q1[1:], .revenue)}")})
	}
	checkMarks(t, days, []string{
		"Revenue improved " + fall + ".", "Der Umsatz verbesserte sich um " + fall + ".", "Revenue fell " + fall + " on the week before.",
		"Revenue rose from $294.25 on December 30 to $375.30 on December 29.",
	}, []string{"The cost of sales improved " + fall + ".", "Revenue fell " + fall + ", the second drop since December 27."})
	const two, three = "$8,808{= q1[0].revenue + q1[1].revenue}", "$11,552{= sum(q1[:3], .revenue)}"
	checkMarks(t, shops, []string{
		"North and South together made " + three + ".", "North, South and East made " + two + ".", "North und South kamen zusammen auf " + three + ".",
		"All five stores together made " + three + ".", "All four stores made " + three + ".", "All stores made " + three + ".", "South's average order was $9.68{= q1[1].revenue / q1[0].orders}.",
	}, []string{
		"North and South together made " + two + ".", "Behind West, North and South together made " + two + ".", "All five stores made $20,782{= sum(q1, .revenue)}.",
		"North and South did well, and the total was $20,782{= sum(q1, .revenue)}.", "South's average order was $10.58{= q1[1].revenue / q1[1].orders}.",
	})
}

func TestADateWithSlashesMayHaveEitherOrder(t *testing.T) {
	checkMarks(t, days,
		[]string{"On 12/29/2026 revenue was $294.25.", "12/29: $294.25", "| Date | Revenue |\n|--|--|\n| 29/12 | $294.25 |", "On 12/29/26 revenue was $294.25."},
		[]string{"On 12/30/2026 revenue was $294.25.", "On 30/12 revenue was $294.25.", "Our 24/7 shop made $294.25.", "With a score of 4/5, it made $294.25."})
	january := Source{Tabular: true, Text: `[{"day":"2027-01-02","revenue":375.3},{"day":"2027-01-03","revenue":268.7}]`}
	checkMarks(t, january, []string{"On 1/3 revenue was $375.30."}, []string{"On 1/2 revenue was $375.30.", "On 02/01/2027 revenue was $375.30."})
}
