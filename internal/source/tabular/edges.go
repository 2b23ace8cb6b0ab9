package tabular

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// edges finds the rows at the top and the bottom of a table that may speak about the others, under a name that is no known label:
// Closing balance, Highest sale, Number of reps. Such a name proves nothing, so these rows are only ever asked about.
type edges struct {
	// head has the first rows and tail the latest of the others. middle sums up those between them.
	head, tail []entry
	middle     tally
	// common are the hinting names that rows of the middle have too, which makes them values.
	common []string
	// balances are the lines, anywhere in the table, that open or close a statement.
	balances []int
	// oddNames are the lines whose names may stand for a balance, for the sum so far, or for a part of another row.
	oddNames []int
	// dated and undated count the other rows that have no label.
	dated, undated int
}

const (
	// edgeRows is how many rows at each end are looked at, and sampledRows how many of the middle show which hints are common.
	edgeRows    = 8
	sampledRows = 50
)

// edgeHint finds a part of a name for a sum or a statistic.
var edgeHint = regexp.MustCompile(`median|중앙값|\bm(ax|in)(imum|imal\pL*)?\b|\b(high|low)(est)?\b|höchst|niedrigst|tiefst|최[고저대소]|` +
	`number of|\bcount\b|anzahl|[개건]수|schnitt\b|\bmittel\b|ø|^총 ?(매|수|지|비|판|인|금)|\b(largest|smallest|best|worst|mw|sd|stabw)\b|größte|kleinste|` +
	`^net |\b(profit|loss)$|gewinn|verlust|이익$|손실$|^(net|netto|differen[cz]e?|überschuss|surplus|차액|손익)$`)

func (g *edges) add(e entry) {
	if !e.hasAmount() {
		return
	}
	if e.balance == statementLine {
		g.balances = append(g.balances, e.line)
		return
	}
	// In a list with no dates, such as a balance sheet, a vague name counts only at an edge.
	if e.balance == runningSum || e.balance == vagueBalance && hasDate(e) || isPartOfAnother(e.row) {
		g.oddNames = append(g.oddNames, e.line)
		return
	}
	g.countDate(e)
	if len(g.head) < edgeRows {
		g.head = append(g.head, e.clone())
		return
	}
	if len(g.tail) < edgeRows {
		g.tail = append(g.tail, e.clone())
		return
	}
	// The oldest row makes room, and its buffers are used again.
	oldest := g.tail[0]
	g.addToMiddle(oldest)
	e.cells = append(oldest.cells[:0], e.cells...)
	e.numbers = append(oldest.numbers[:0], e.numbers...)
	copy(g.tail, g.tail[1:])
	g.tail[edgeRows-1] = e
}

// partWords begin the name of a row that repeats a part of the row above it.
var partWords = []string{"of which", "thereof", "davon ", "darunter ", "그중 ", "그 중 "}

func isPartOfAnother(r row) bool {
	name := strings.TrimLeft(cmp.Or(r.cells...), "-–( ")
	return slices.ContainsFunc(partWords, func(word string) bool {
		return len(name) > len(word) && strings.EqualFold(name[:len(word)], word)
	})
}

func (g *edges) addToMiddle(e entry) {
	if e.label.figure != noFigure {
		return
	}
	g.middle.add(e.numbers)
	if g.middle.rows <= sampledRows {
		g.common = append(g.common, hintingName(e.row))
	}
}

// hintingName is the first of a row's cells that has a hint, in lower case.
func hintingName(r row) string {
	for _, cell := range r.cells {
		name := strings.ToLower(cell)
		if readBalanceName(cell) != noBalance || edgeHint.MatchString(name) && !profitItem.MatchString(name) {
			return name
		}
	}
	return ""
}

// oddRows returns the lines to ask about, beside the balances.
func (g *edges) oddRows() []int {
	rows := slices.Concat(g.head, g.tail)
	closing := belowAverage(rows)
	rows = rows[:len(rows)-len(closing)]
	isNamed := func(e entry) bool { return e.label.figure != noFigure || hintingName(e.row) != "" }
	top, inner, bottom := splitEdges(rows, isNamed)
	for _, e := range inner {
		g.addToMiddle(e)
	}
	if g.middle.rows < 2 {
		return g.oddNames
	}
	found := slices.Concat(g.suspectsAmong(top, -1), g.suspectsAmong(bottom, +1), g.partialTotals(top), g.partialTotals(bottom), g.undatedEdges())
	if slices.ContainsFunc(bottom, g.holdsMean) {
		found = append(found, linesOf(closing)...)
	}
	return append(found, g.oddNames...)
}

// splitEdges returns the first rows that pass a test, the last rows that pass it, and the rows between those two.
func splitEdges(rows []entry, passes func(entry) bool) (top, inner, bottom []entry) {
	belowTop := lo.DropWhile(rows, passes)
	top = rows[:len(rows)-len(belowTop)]
	inner = lo.DropRightWhile(belowTop, passes)
	bottom = belowTop[len(inner):]
	return top, inner, bottom
}

// partialTotals finds a block such as Total income, Total expenses and Net, each of which sums up only some of the rows.
// Rows with a date may be bookings, such as those of Total Energies, so together they must hold the sum of the others.
func (g *edges) partialTotals(edge []entry) []int {
	block := lo.DropWhile(edge, func(e entry) bool { return !e.isNamedTotal() || e.label.bare })
	if len(block) < 2 {
		return nil
	}
	var together tally
	for _, e := range block {
		together.add(e.numbers)
	}
	addsUp := g.middle.rows > 2 && matchSums(together.sums(), noRounding, g.middle.at).holds()
	if block[0].dated && !addsUp {
		return nil
	}
	return linesOf(block)
}

// looseDate is a month, a day with its weekday, or a day with no year, such as Jan 2026, 2026-01, 1월 3일, 13.01. or 1-Jan.
var looseDate = regexp.MustCompile(`(?i)^(20\d\d[-./]?\d\d(\d\d)?|\d\d?\.\d\d?\.|(0?[1-9]|1[0-2])[/-][0-3]?\d|` +
	`\D{0,12}(20\d\d\.\d\d?\.\d\d?|\d\d?\.\d\d?\.20\d\d)\D{0,6}|(20\d\d년 ?)?\d\d?월( ?\d\d?일)?|` +
	`(\d\d?[ -])?(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\pL*\.?([ -]\d+)?)$`)

func hasDate(e entry) bool {
	first := cmp.Or(e.cells...)
	return e.dated || hasDigit(first) && looseDate.MatchString(first)
}

func (g *edges) countDate(e entry) {
	switch {
	case e.label.figure != noFigure:
	case hasDate(e):
		g.dated++
	default:
		g.undated++
	}
}

// undatedEdges finds the first and the last rows that have no date, in a table where nearly all others have one.
func (g *edges) undatedEdges() []int {
	rows := slices.Concat(g.head, g.tail)
	lacksDate := func(e entry) bool { return !hasDate(e) }
	top, inner, bottom := splitEdges(rows, lacksDate)
	outer := slices.Concat(top, bottom)
	outer = slices.DeleteFunc(outer, func(e entry) bool { return e.label.figure != noFigure })
	if len(inner) == 0 || g.dated < 3 || g.undated-len(outer) > g.dated/5 {
		return nil
	}
	// A row with an ID like the others is a record whose date is still open, as an unpaid invoice is.
	return linesOf(slices.DeleteFunc(outer, func(e entry) bool { return areIDs(e.cell(0), inner[0].cell(0)) }))
}

func linesOf(rows []entry) []int {
	return lo.Map(rows, func(e entry, _ int) int { return e.line })
}

// maxClosing is how many rows may follow a table's average and still be statistics, such as SD and N.
const maxClosing = 4

// belowAverage returns the last few rows, if they stand below the only row that is called just Average.
func belowAverage(rows []entry) []entry {
	isAverage := func(e entry) bool { return e.label.figure == meanFigure && e.label.bare }
	at := slices.IndexFunc(rows, isAverage)
	below := rows[at+1:]
	if at < 3 || len(below) > maxClosing || slices.ContainsFunc(below, isAverage) {
		return nil
	}
	isLabelled := func(e entry) bool { return e.label.figure != noFigure }
	return lo.DropWhile(below, isLabelled)
}

func (g *edges) holdsMean(e entry) bool {
	return e.label.figure == meanFigure && g.middle.check(meanFigure, e.numbers).holds()
}

// suspectsAmong judges the rows at one edge together. If one of them is about the other rows, all may be.
// outward is -1 at the top and +1 at the bottom.
func (g *edges) suspectsAmong(edge []entry, outward int) []int {
	hinted := lo.Filter(edge, func(e entry, _ int) bool {
		isUnknown := e.label.figure == noFigure || e.balance != noBalance
		// Just inside the line that opens or closes a statement, a balance is a booking's name.
		isBooking := slices.Contains(g.balances, e.line+outward) && e.balance != noBalance
		return isUnknown && !isBooking && !slices.Contains(g.common, hintingName(e.row))
	})
	if len(hinted) == 0 {
		return nil
	}
	hasStatistic := slices.ContainsFunc(edge, g.holdsMean)
	if !hasStatistic && !slices.ContainsFunc(hinted, g.speaksOfOthers) {
		return nil
	}
	averages := lo.Filter(edge, func(e entry, _ int) bool { return e.label.figure == meanFigure && !e.label.bare })
	return linesOf(slices.Concat(hinted, averages))
}

func (g *edges) speaksOfOthers(e entry) bool {
	hint := edgeHint.FindString(hintingName(e.row))
	if hint == "high" || hint == "low" {
		// These are priorities, unless they stand beside an average.
		return false
	}
	return e.balance != noBalance || hint == "median" || hint == "중앙값" || g.holdsFigure(e)
}

func (g *edges) holdsFigure(e entry) bool {
	return slices.ContainsFunc([]figure{totalFigure, meanFigure, minFigure, maxFigure, countFigure}, func(f figure) bool {
		return g.middle.check(f, e.numbers).holds()
	})
}
