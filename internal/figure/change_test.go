package figure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/figure"
)

const (
	inDecember = " FROM sales WHERE day>='2026-12-01' AND day<'2027-01-01'"
	inNovember = " FROM sales WHERE day>='2026-11-01' AND day<'2026-12-01'"
	aYearAgo   = " FROM sales WHERE day>='2025-12-01' AND day<'2026-01-01'"
)

var totals = []figure.Source{
	result("SELECT *"+inDecember, "revenue,orders", "192392.71,588"),
	result("SELECT *"+inNovember, "revenue,orders", "141569,470"),
	result("SELECT *"+aYearAgo, "revenue,orders", "169509,512"),
}

func TestTheValueOfADetachedCitationSaysWhetherItLeavesAGap(t *testing.T) {
	written := strings.NewReplacer("SUM", "{= q1[0].revenue}", "RISE", "{= (q1[0].revenue/q2[0].revenue-1)*100}", "COUNT", "{= q1[0].orders}")
	for answer, want := range map[string]string{
		"We took 588 orders worth SUM.":                 "We took 588 orders worth ….",
		"We took 588 orders worth $SUM.":                "We took 588 orders worth $….",
		"Revenue was $192,392.71, up RISE%.":            "Revenue was $192,392.71, up …%.",
		"588 Bestellungen brachten SUM € ein.":          "588 Bestellungen brachten … € ein.",
		"주문 588건, 매출 SUM원입니다.":                          "주문 588건, 매출 …원입니다.",
		"| Orders | Revenue |\n|-|-|\n| 588 | SUM |":    "| Orders | Revenue |\n|-|-|\n| 588 | … |",
		"Revenue for December 31: SUM.":                 "Revenue for December 31: ….",
		`{"text":"We took 588 orders worth SUM."}`:      `{"text":"We took 588 orders worth …."}`,
		"Revenue rose 35.9% vs. November RISE.":         "Revenue rose 35.9% vs. November.",
		"Der Umsatz betrug 192,4 Tsd. Euro netto SUM.":  "Der Umsatz betrug 192,4 Tsd. Euro netto.",
		"Revenue was about $190,000 in December SUM.":   "Revenue was about $190,000 in December.",
		"Revenue was $192,392.71. SUM":                  "Revenue was $192,392.71.",
		"It was $192,392.71 from 588 orders SUM COUNT.": "It was $192,392.71 from 588 orders.",
		"Revenue was $199,392.71 SUM.":                  "Revenue was $199,392.71.",
		"We took 590 orders COUNT.":                     "We took 590 orders.",
	} {
		l := &figure.Ledger{}
		for _, s := range totals {
			l.Saw(s)
		}
		answer = written.Replace(answer)
		assert.Equal(t, want, l.Strip(t.Context(), answer, l.Sources()...))
		marked := figure.Mark(want, l.Trace(t.Context(), answer, l.Sources()...))
		assert.Equal(t, strings.Count(want, "…"), strings.Count(marked, "…†"), answer)
		isWrong := strings.Contains(want, "…") || strings.Contains(want, "199,") || strings.Contains(want, "590")
		assert.Equal(t, isWrong, strings.Contains(marked, "†"), answer)
	}
}

func TestARankOfOneRowDoesNotMakeTheTopRowsTheWhole(t *testing.T) {
	top := result("SELECT *"+inDecember+" LIMIT 3", "city,revenue", "Berlin,925", "Hamburg,560", "Seoul,330")
	const sum, share = "$1,815{= sum(q1, .revenue)}", "51.0%{= q1[0].revenue/sum(q1, .revenue)*100}"
	const ofAll = "82.5%{= sum(q1, .revenue)/q2[0].revenue*100}"
	judge(t, []figure.Source{top, result("SELECT *"+inDecember, "revenue", "2200")},
		"wrong: Berlin was the top city with "+share+" of December revenue.", "wrong: Berlin was the largest city. December revenue was "+sum,
		"wrong: December was our best month, with revenue of "+sum, "wrong: Berlin war mit "+share+" des Umsatzes die stärkste Stadt.",
		"wrong: Berlin이 매출의 "+share+"로 1위입니다.", "wrong: Top cities:\n| City | Share of revenue |\n|-|-|\n| Berlin | "+share+" |",
		"The top cities made "+sum, "Die stärksten Städte brachten "+sum, "Die Top-Städte brachten "+sum, "## Top cities\nSum: "+sum,
		"Among the largest cities, Berlin has "+share, "Berlin, Hamburg and Seoul together account for "+ofAll+" of total revenue.",
		"세 도시가 전체 매출의 "+ofAll+"를 차지합니다.", "The remaining cities made $385{= q2[0].revenue-sum(q1, .revenue)}.",
		"All other cities made $385{= q2[0].revenue-sum(q1, .revenue)}.")
}

func TestAChangeBetweenTwoTotalsIsFromTheTimeThatIsSaid(t *testing.T) {
	const monthly, yearly = "35.9%{= (q1[0].revenue/q2[0].revenue-1)*100}", "13.5%{= (q1[0].revenue/q3[0].revenue-1)*100}"
	const now, november, lastYear = "$192,393{= q1[0].revenue}", "$141,569{= q2[0].revenue}", "$169,509{= q3[0].revenue}"
	judge(t, totals, "Daily revenue rose 31.5%{= ((q1[0].revenue/31)/(q2[0].revenue/30)-1)*100} from November.",
		"MoM: +"+monthly+" | YoY: +"+yearly, "Revenue rose "+monthly+" (YoY: +"+yearly+").", "Revenue: MoM +"+monthly+" / YoY +"+yearly,
		"Revenue: "+now+" (+"+monthly+" MoM / +"+yearly+" YoY)", "Revenue rose "+monthly+" month over month ("+yearly+" year over year).",
		"Revenue: "+now+" (MoM +"+monthly+", YoY +"+yearly+")", "Der Umsatz stieg um "+monthly+" (Vorjahr: "+lastYear+").",
		"Umsatz: Vormonat +"+monthly+" / Vorjahr +"+yearly, "매출은 전월 대비 "+monthly+", 전년 동월 대비 "+yearly+" 증가했습니다.",
		"| Metric | MoM | YoY |\n|-|-|-|\n| Revenue | +"+monthly+" | +"+yearly+" |", "Year over year, revenue rose "+yearly+"; against November it rose "+monthly,
		"Gegenüber dem Vormonat stieg der Umsatz um "+monthly+", gegenüber dem Vorjahresmonat um "+yearly,
		"Der Umsatz stieg um "+monthly+" gegenüber dem Vormonat und um "+yearly+" gegenüber dem Vorjahr.",
		"Revenue was up "+yearly+" on last year.", "Revenue was "+now+", against "+november+" in November and "+lastYear+" a year earlier.",
		"Der Umsatz lag bei "+now+" (Vormonat: "+november+", Vorjahr: "+lastYear+").",
		"wrong: Revenue rose "+yearly+" month over month.", "wrong: 매출은 전월 대비 "+yearly+" 증가했습니다.", "wrong: Revenue was up "+monthly+" on last year.",
		"wrong: Revenue was "+now+", against "+november+" a year earlier.")
}

func TestAChangeBetweenTwoSumsIsOfWhatIsSaid(t *testing.T) {
	cities := []figure.Source{
		result("SELECT *"+inDecember, "city,revenue", "Berlin,900", "Hamburg,460"), result("SELECT *"+inNovember, "city,revenue", "Berlin,700", "Hamburg,300"),
	}
	const rise = "36%{= (sum(q1, .revenue)/sum(q2, .revenue)-1)*100}"
	judge(t, cities, "Total revenue rose "+rise+" from November, led by Berlin.", "Revenue rose "+rise+" month over month.", "Led by Berlin, revenue rose "+rise,
		"Berlin and Hamburg rose "+rise, "Berlin accounts for 55.6%{= (q1[0].revenue-q2[0].revenue)/(sum(q1, .revenue)-sum(q2, .revenue))*100} of the increase.",
		"wrong: Berlin rose "+rise, "wrong: Der Umsatz in Berlin stieg um "+rise, "wrong: Revenue rose "+rise+" year over year.",
		"wrong: Revenue rose "+rise+" from October.", "wrong: 총매출은 전년 대비 "+rise+" 증가했습니다.",
		"wrong: Revenue rose 26.5%{= (1-sum(q2, .revenue)/sum(q1, .revenue))*100} from November.")
}

func TestASumMayBeOfMoreOrLessThanATimeThatItsSentenceNames(t *testing.T) {
	months := result("SELECT * FROM months", "month,revenue", "2026-06,300", "2026-09,410", "2026-10,440", "2026-12,388")
	const year, untilQ3 = "$1,538{= sum(q1, .revenue)}", "$710{= sum(q1[:2], .revenue)}"
	judge(t, []figure.Source{months}, "With Q4 closed, full-year revenue stands at "+year, "A strong Q4 brought 2026 revenue to "+year,
		"Revenue through Q3 was "+untilQ3, "Bis Ende Q3 lag der Umsatz bei "+untilQ3, "3분기 누적 매출은 "+untilQ3, "wrong: Q4 2026 revenue was "+year)

	lines := []string{"day,revenue"}
	for day := 18; day <= 31; day++ {
		lines = append(lines, fmt.Sprintf("2026-12-%d,%d", day, 10*day))
	}
	const older, newer = "$1,470{= sum(q1[:7], .revenue)}", "$1,960{= sum(q1[7:], .revenue)}"
	const weekend = "$530{= q1[8].revenue+q1[9].revenue}"
	judge(t, []figure.Source{result("SELECT * FROM days", lines...)}, "Over the last 7 days, the weekend brought "+weekend, "최근 7일 중 주말 매출은 "+weekend,
		"Revenue in the last 7 days was "+newer+", against "+older+" in the prior 7 days.", "Over the last 14 days, the second week brought "+newer,
		"Revenue in the prior 7 days was "+older, "Revenue rose 33.3%{= (sum(q1[7:], .revenue)/sum(q1[:7], .revenue)-1)*100} week over week.",
		"wrong: Revenue rose 25%{= (sum(q1[7:], .revenue)-sum(q1[:7], .revenue))/sum(q1[7:], .revenue)*100} week over week.",
		"wrong: Revenue in the last 7 days was "+older, "wrong: 최근 7일 매출은 "+older,
		"wrong: Revenue in the last 7 days was "+older+", against "+newer+" in the prior 7 days.")
}

func TestAGroupMayBeNamedByItsCauseOrInAnotherLanguage(t *testing.T) {
	both := result("SELECT * FROM v", "city,category,revenue", "Berlin,Coffee,925", "Berlin,Tea,210", "Seoul,Coffee,560", "Seoul,Tea,130")
	const coffee, berlin = "$925{= q1[0].revenue}", `$1,135{= sum(filter(q1, .city == "Berlin"), .revenue)}`
	judge(t, []figure.Source{both}, "Led by Coffee, Berlin made "+berlin, "In Berlin brachte Kaffee insgesamt "+coffee+" ein.", "Berlin의 커피 총매출은 "+coffee,
		"wrong: Coffee in Berlin made "+berlin, "wrong: Der Umsatz in Berlin betrug insgesamt "+coffee, "wrong: Berlin의 총매출은 "+coffee)
}
