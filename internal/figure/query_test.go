package figure_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/figure"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

var runDate = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

// result is the answer to a query, with its rows as CSV.
func result(query string, lines ...string) figure.Source {
	vars := &tmpl.Vars{ScheduledAt: runDate}
	grid := lo.Map(lines, func(line string, _ int) []string { return strings.Split(line, ",") })
	text := lo.Must(json.Marshal(map[string]any{"columns": grid[0], "rows": grid[1:]}))
	return figure.Source{
		Tabular: true, Query: query, Text: string(text), Days: sqltmpl.Days(query, vars), Filters: sqltmpl.Filters(query, vars),
	}
}

// judge wants a figure in doubt in each answer that begins with "wrong: ", and none in the others.
func judge(t *testing.T, sources []figure.Source, answers ...string) {
	t.Helper()
	for _, answer := range answers {
		l := &figure.Ledger{}
		l.Dated(runDate)
		for _, s := range sources {
			l.Saw(s)
		}
		text, isWrong := strings.CutPrefix(answer, "wrong: ")
		figures := l.Trace(t.Context(), text, l.Sources()...)
		assert.NotEmpty(t, figures, answer)
		assert.Equal(t, isWrong, slices.ContainsFunc(figures, (*figure.Figure).InDoubt), "%s\n%s", answer, sources[0].Query)
	}
}

func TestAPeriodHasTheEndsThatItsOperatorsGive(t *testing.T) {
	const sum = "$4,103{= q1[0].revenue}"
	where := func(condition string) []figure.Source {
		return []figure.Source{result("SELECT sum(x) revenue FROM sales WHERE "+condition, "revenue", "4103")}
	}
	for _, december := range []string{
		"day>='2026-12-01' AND day<'2027-01-01'", "day > '2026-11-30' AND day <= '2026-12-31'", "day BETWEEN '2026-12-01' AND DATE '2026-12-31'",
		"day >= {{months_ago.1}} AND day < {{months_ago.0}}", "strftime('%Y-%m',day)='2026-12'", "day LIKE '2026-12%'", "day LIKE '2026-12-%'",
		"month > '2026-11' AND month < '2027-01'", "month BETWEEN '2026-12' AND '2026-12'",
		"'2026-12-01' <= day AND '2027-01-01' > day", "at >= date('2026-12-01') AND at < CAST('2027-01-01 00:00:00' AS TIMESTAMP)",
	} {
		judge(t, where(december), "December revenue was "+sum, "Der Umsatz im Dezember lag bei "+sum, "12월 매출은 "+sum, "As of January 1, revenue was "+sum,
			"Q4 revenue includes "+sum, "wrong: January revenue was "+sum, "wrong: November revenue was "+sum, "wrong: Yesterday's revenue was "+sum)
	}
	judge(t, where("day>='2026-12-31' AND day<'2027-01-01'"), "Revenue on December 31 was "+sum, "wrong: Yesterday's revenue was "+sum)
	judge(t, where("at>'2027-01-01' AND at<'2027-01-02'"), "Yesterday's revenue was "+sum)
	judge(t, where("at>='2026-12-31' AND at<'2027-01-01 12:00'"), "On January 1, revenue was "+sum)
	judge(t, where("day>='2026-12-28' AND day<'2027-01-02'"), "From December 28 to January 1, revenue was "+sum,
		"From December 28 to January 1, 2027, revenue was "+sum, "In late December, revenue was "+sum, "wrong: November revenue was "+sum)
	judge(t, where("day <> '2026-12-25' AND day NOT IN ('2026-12-24', '2026-12-26')"), "January revenue was "+sum)
	judge(t, where("day NOT LIKE '2026-12%'"), "January revenue was "+sum)
	judge(t, where("day>='2026-12-01'"), "January revenue was "+sum)
}

func TestAColumnMayHaveItsOwnPeriod(t *testing.T) {
	for _, query := range []string{
		"SELECT sum(CASE WHEN day>='2026-12-01' AND day<'2027-01-01' THEN x END) AS a, sum(x) FILTER (WHERE day>='2026-11-01' AND day<'2026-12-01') b FROM sales",
		"SELECT sum(CASE WHEN day>='2026-12-01' THEN x ELSE 0 END) a, sum(CASE WHEN day<'2026-12-01' THEN x END) b FROM sales WHERE day>='2026-11-01' AND day<'2027-01-01'",
	} {
		judge(t, []figure.Source{result(query, "a,b", "4103,4388")}, "December revenue was $4,103{= q1[0].a}, against $4,388{= q1[0].b} in November.",
			"In December, revenue fell from $4,388{= q1[0].b} to $4,103{= q1[0].a}.", "In December, revenue fell 6.5%{= (q1[0].a/q1[0].b-1)*100} on November.",
			"wrong: December revenue was $4,388{= q1[0].b}.", "wrong: Revenue fell 6.5%{= (q1[0].a/q1[0].b-1)*100} year over year.")
	}
	judge(t, []figure.Source{result("SELECT * FROM v", "dec_revenue,nov_revenue", "4103,4388")},
		"December revenue was $4,103{= q1[0].dec_revenue}.", "wrong: December revenue was $4,388{= q1[0].nov_revenue}.")
	const now, last = "$4,103{= q1[0].this_month}", "$4,388{= q1[0].last_month}"
	const header = "| Region | This month | Last month |\n|-|-|-|\n| West | "
	judge(t, []figure.Source{result("SELECT * FROM v", "region,this_month,last_month", "West,4103,4388")},
		header+now+" | "+last+" |", "wrong: "+header+last+" | "+now+" |", "West made "+now+" this month, against "+last+" last month.",
		"Compared with last month, West made "+now, "This month, West fell from "+last+" to "+now, "wrong: West made "+last+" this month.")
}

func TestAChangeBetweenTwoResultsIsOfOneMember(t *testing.T) {
	weeks := []figure.Source{result("SELECT * FROM a", "region,revenue", "West,900", "East,310"), result("SELECT * FROM b", "region,revenue", "East,200", "West,750")}
	judge(t, weeks, "West is up 20%{= (q1[0].revenue/q2[1].revenue-1)*100}.", "West made $700{= q1[0].revenue-q2[0].revenue} more than East did before.",
		"wrong: West is up 350%{= (q1[0].revenue/q2[0].revenue-1)*100}.", "wrong: West changed by $700{= q1[0].revenue-q2[0].revenue}.",
		"wrong: | Region | Change |\n|-|-|\n| West | +350%{= (q1[0].revenue/q2[0].revenue-1)*100} |", "wrong: West is up 55%{= (q1[1].revenue/q2[0].revenue-1)*100}.")
}

func TestTheTopRowsAreNotTheWhole(t *testing.T) {
	const sum = "$1,815{= sum(q1, .revenue)}"
	top := result("SELECT product, sum(x) revenue FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 3", "product,revenue", "Desk,925", "Chair,560", "Shelf,330")
	judge(t, []figure.Source{top}, "The top three together made "+sum, "The top three made $1,815.", "Desk, Chair and Shelf made "+sum, "상위 3개 제품의 합계는 "+sum,
		"Desk was the highest with $925{= max(map(q1, .revenue))}.", "Of the top three, Shelf was the lowest with $330.",
		"wrong: Total revenue across all products was "+sum, "wrong: Total revenue was $1,815.", "wrong: Der Gesamtumsatz betrug "+sum,
		"wrong: Desk accounts for 51.0%{= q1[0].revenue / sum(q1, .revenue) * 100} of total revenue.",
		"wrong: The lowest revenue of all products was Shelf with $330{= q1[2].revenue}.")
	top.Query += "0"
	judge(t, []figure.Source{top}, "Total revenue across all products was "+sum, "The lowest revenue was Shelf with $330.")
}

func TestATimeWithoutADateIsComparedWithTheRows(t *testing.T) {
	days := result("SELECT * FROM days ORDER BY day LIMIT 8", "day,revenue",
		"2026-12-25,110", "2026-12-26,120", "2026-12-27,130", "2026-12-28,140", "2026-12-29,150", "2026-12-30,160", "2026-12-31,170", "2027-01-01,185")
	const seven, eight = "$1,055{= sum(q1[1:], .revenue)}", "$1,165{= sum(q1, .revenue)}"
	for _, wording := range []string{"Over the last 7 days revenue was ", "In den letzten sieben Tagen waren es ", "최근 7일 매출은 ", "Yesterday brought the 7-day total to "} {
		judge(t, []figure.Source{days}, wording+seven, "wrong: "+wording+eight, "wrong: "+wording+"$935{= sum(q1[2:], .revenue)}")
	}
	judge(t, []figure.Source{days}, "Yesterday's revenue was $185{= q1[7].revenue}, against $110{= q1[0].revenue} a week earlier.",
		"wrong: Yesterday's revenue was $185{= q1[7].revenue}, against $120{= q1[1].revenue} a week earlier.",
		"Yesterday's revenue was $185{= q1[7].revenue}; the week before, Saturday had $120{= q1[1].revenue}.",
		"The 7-day retention averaged 145.63{= mean(map(q1, .revenue))}.", "wrong: Total revenue of the last 7 days was $1,165.",
		"wrong: The 7-day average is $145.63{= mean(map(q1, .revenue))}.")
	months := result("SELECT * FROM months", "month,revenue", "2026-10,410", "2026-11,440", "2026-12,388")
	const all, fall = "$1,238{= sum(q1, .revenue)}", "11.8%{= (q1[2].revenue/q1[1].revenue-1)*100}"
	judge(t, []figure.Source{months}, "Q4 revenue was "+all, "Fiscal Q3 revenue was "+all, "wrong: Q3 revenue was "+all, "wrong: 3분기 매출은 "+all,
		"Heading into Q1, revenue was "+all, "December closed the quarter, which totalled "+all,
		"Including December, quarter-to-date revenue stands at "+all, "December revenue changed "+fall+" month over month.",
		"wrong: December revenue changed "+fall+" year over year.", "Revenue: ↓ "+fall, "wrong: Revenue: ↑ "+fall,
		"December revenue was over $300{= q1[2].revenue}.", "wrong: December revenue was over $500{= q1[2].revenue}.")
}

func TestOneCellOfABreakdownIsNoTotal(t *testing.T) {
	both := result("SELECT * FROM v", "region,product,revenue", "West,Desk,925", "West,Lamp,210", "East,Desk,560", "East,Lamp,130")
	const first = `$925{= find(q1, .region == "West").revenue}`
	judge(t, []figure.Source{both}, "Total Desk revenue in West was $925{= q1[0].revenue}.", "Desks in West made "+first, "West's best product made "+first,
		`Total revenue in West was $1,135{= sum(filter(q1, .region == "West"), .revenue)}.`, "wrong: West made "+first,
		"wrong: Total revenue in West was $925{= q1[0].revenue}.", "wrong: Desk revenue across all regions was $925.")
}

func TestACommaBeforeAnEnglishScaleGroupsDigits(t *testing.T) {
	judge(t, []figure.Source{result("SELECT * FROM v", "revenue", "400103")},
		"Revenue was $400.1K{= q1[0].revenue}.", "Der Umsatz war 400,103 Tsd. €.", "wrong: Revenue was $400,103K{= q1[0].revenue}.")
}
