package tabular

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// verdict is what the numbers say of a row whose label makes it a summary of other rows.
type verdict int

const (
	// isData is a row whose numbers have nothing to do with the others.
	isData verdict = iota
	// inDoubt is a row that a person is asked about.
	inDoubt
	// agrees is a row whose numbers fit, but might by chance. A second row that fits proves both.
	agrees
	proven
)

// claim is a row with such a label.
type claim struct {
	line    int
	label   label
	verdict verdict
	// closes says that it is, or may be, the total of the rows above it.
	closes bool
	// fitsGroup says that it holds the means of the rows next to it, however few or small they are.
	// exact says that every column holds those means or, in a total, the sums.
	fitsGroup, exact bool
	// plainAbove counts the rows with no label above it.
	plainAbove int
	// cells are the numbers of a statistic that is judged again at the table's end.
	cells numbersOfRow
}

// openTotal is a recent total. It may turn out to stand above its parts, and a later total may start from it.
type openTotal struct {
	claim *claim
	cells numbersOfRow
	// at is the tally of the rows of data up to it, and atWithBalances has the balances too.
	at, atWithBalances tally
}

// maxOpen is how many earlier totals a row is compared with.
const maxOpen = 200

// clues are the lines that a first reading of a table points to.
type clues struct {
	// suspects, in order, hold the sums of other rows, whatever they are called.
	suspects []int
	// balances, in order, open or close a statement. A total may count them or not.
	balances []int
	// namesakes, in order, are rows of data with a value such as Total.
	namesakes []int
	// oddRows look like no data, by their name or their place. They count in the arithmetic, since a total may prove them to be data.
	oddRows []int
}

// ledger goes down a table and adds its rows up, to tell which of them summarise others.
type ledger struct {
	names   []string
	columns []*column
	// lastPlain is the last line with no such label. The rows below it end the table.
	lastPlain int
	clues

	// all has the rows of data so far, and group those since the last summary.
	all, group tally
	groupEnded bool
	// withBalances has the rows of data and the balances, and sectionWithBalances those of them below the last total.
	withBalances, sectionWithBalances tally
	// balancesCounted is the line above which the file's own total counts the balances.
	balancesCounted int
	previous        []string
	open            []openTotal
	claims          []*claim
	// belowTotal are the lines below the last total, if that is one of the whole table, which closed says.
	belowTotal []int
	closed     bool
	// halved is the line of a total that is half the sum of the rows above it, or 0.
	halved int

	statistics statistics
}

func (l *ledger) add(r row) {
	cells := numbersOf(r, l.columns)
	c := &claim{line: r.line, label: labelOf(r)}
	_, suspect := slices.BinarySearch(l.suspects, r.line)
	_, isBalance := slices.BinarySearch(l.balances, r.line)
	_, namesake := slices.BinarySearch(l.namesakes, r.line)
	mayBeTotal := c.label.figure == totalFigure || suspect || r.line == l.lastPlain
	// A closing balance counts the opening one too, but does not make it a booking.
	if mayBeTotal && !isBalance && l.countsBalances(cells, namesake) && !isNamedBalance(r) {
		l.balancesCounted = r.line
		suspect = true
	}
	if namesake && l.sumsUp(withoutID(cells)) {
		suspect = true
	}
	if namesake || c.label.figure == totalFigure && l.isOnlyAName(r, c.label) {
		c.label = label{}
	}
	switch {
	case c.label.figure == noFigure:
	case c.label.mayBeValue:
		c.verdict = l.judgePossibleValue(c.label.figure, r.line, withoutID(cells))
	case c.label.figure == totalFigure:
		l.settleAbove()
		l.judgeTotal(c, r, cells)
	default:
		c.verdict = l.judgeStatistic(c, cells)
	}
	if c.verdict == isData && !suspect {
		l.withBalances.add(cells)
		l.sectionWithBalances.add(cells)
	} else if c.label.figure == totalFigure {
		l.sectionWithBalances = tally{}
	}
	if c.verdict == isData && (suspect || isBalance) || c.verdict > inDoubt && hasWordsAfterNumbers(r) {
		c.verdict = inDoubt
	}
	if c.verdict == isData {
		l.count(r, cells)
	} else {
		l.groupEnded = true
	}
	l.statistics.add(c, r, cells)
	if c.closes {
		l.closed, l.belowTotal = l.endsTable(c, cells), nil
	} else if l.closed {
		l.belowTotal = append(l.belowTotal, r.line)
	}
	if c.label.text == "" && c.verdict == isData && !namesake {
		return
	}
	l.claims = append(l.claims, c)
	if namesake {
		cells = withoutID(cells)
	}
	if c.label.figure == totalFigure || suspect || namesake {
		l.open = append(l.open, openTotal{c, cells, l.all.clone(), l.withBalances.clone()})
		l.open = l.open[max(0, len(l.open)-maxOpen):]
	}
}

// countsBalances reports whether the numbers are the sums of the rows so far with the balances, and not without them.
func (l *ledger) countsBalances(cells numbersOfRow, hasID bool) bool {
	if len(l.balances) == 0 || l.withBalances.rows < 3 {
		return false
	}
	if hasID {
		cells = withoutID(cells)
	}
	with, without := l.withBalances.check(totalFigure, cells), l.all.check(totalFigure, cells)
	return with.holds() && with.hits > without.hits
}

// sumsUp reports whether the numbers are the sums of the rows so far, but for rounding.
func (l *ledger) sumsUp(cells numbersOfRow) bool {
	return l.all.rows > 1 && (l.all.check(totalFigure, cells).holds() || l.all.anyColumn(cells, isRoundedSum))
}

func (l *ledger) isOnlyAName(r row, name label) bool {
	e := entry{row: r, label: name, dated: slices.ContainsFunc(r.cells, isDate)}
	return e.isOnlyAName(row{cells: l.previous})
}

// endsTable tells the total of all rows from that of a section, below which more data is to be expected.
func (l *ledger) endsTable(c *claim, cells numbersOfRow) bool {
	if partial.MatchString(c.label.text) {
		return false
	}
	return c.label.bare || l.group.rows == l.all.rows || l.all.anyColumn(cells, isRoundedSum)
}

func (l *ledger) count(r row, cells numbersOfRow) {
	if l.groupEnded {
		l.group, l.groupEnded = tally{}, false
	}
	l.all.add(cells)
	l.group.add(cells)
	l.previous = append(l.previous[:0], r.cells...)
}

// hasWordsAfterNumbers finds a row that holds more than its figures, such as a row of a table beside this one.
func hasWordsAfterNumbers(r row) bool {
	last := len(r.cells) - 1
	for last > 0 && !isNumber(r.cells[last]) {
		last--
	}
	first := slices.IndexFunc(r.cells, func(cell string) bool { return isNumber(cell) && !year.MatchString(cell) })
	return first > 0 && slices.ContainsFunc(r.cells[first:max(first, last)], func(cell string) bool {
		isValue := isNumber(cell) || isMissing(cell) || currency.MatchString(cell)
		return strings.ContainsFunc(cell, unicode.IsLetter) && !isValue && readLabel(cell).figure == noFigure
	})
}

func (l *ledger) judgeTotal(c *claim, r row, cells numbersOfRow) {
	found := l.all.check(totalFigure, cells)
	if len(l.balances) > 0 {
		found = found.better(l.withBalances.check(totalFigure, cells)).better(l.sectionWithBalances.check(totalFigure, cells))
	}
	for _, earlier := range slices.Backward(l.open) {
		if found.holds() {
			break
		}
		// Among the sums since each row that is merely called Total Wine, one would fit by chance.
		if earlier.claim.verdict != isData {
			found = found.better(l.all.since(earlier.at).check(totalFigure, cells))
			found = found.better(l.withBalances.since(earlier.atWithBalances).check(totalFigure, cells))
		}
	}
	ends := r.line > l.lastPlain
	named := c.label.bare || c.label.mentions(l.previous) || c.label.mentions(l.names)
	large := l.all.anyColumn(cells, func(value float64, s series) bool { return !s.spans(value) && (value > s.high || s.low < 0) })
	rounded := l.group.anyColumn(cells, isRoundedSum) || l.all.anyColumn(cells, isRoundedSum)
	halved := !found.holds() && ends && (named || large) && l.all.anyColumn(cells, isHalfOfSum)
	if halved {
		l.halved = r.line
	}
	switch {
	case c.label.text == "":
		c.verdict = judgeUnlabelled(found, ends)
	case found.holds() && (named && found.rows > 1 || found.rows > 2 || c.label.bare && found.hits == countNumbers(cells)):
		c.verdict = proven
	case found.holds():
		c.verdict = agrees
	case c.label.bare, rounded, halved, found.hits > 0 && found.rows > 1, large && (named || ends && l.all.rows > 1):
		c.verdict = inDoubt
	}
	c.exact = found.hits == countNumbers(cells)
	c.closes = c.verdict != isData && (found.hits > 0 || rounded || large && l.all.rows > 1)
}

// judgeUnlabelled is the verdict on a row of nothing but numbers.
func judgeUnlabelled(found evidence, ends bool) verdict {
	switch {
	case found.holds() && found.rows > 2 && ends:
		return proven
	case found.holds() && found.rows > 1, found.hits > 0 && found.rows > 1 && ends:
		return inDoubt
	}
	return isData
}

func countNumbers(cells numbersOfRow) (count int) {
	for _, cell := range cells {
		if cell[0].ok || cell[1].ok {
			count++
		}
	}
	return count
}

// settleAbove finds the totals that stand above their parts, which end here.
func (l *ledger) settleAbove() {
	for _, total := range l.open {
		c := total.claim
		if c.verdict > inDoubt {
			continue
		}
		found := l.all.since(total.at).check(totalFigure, total.cells)
		with := l.withBalances.since(total.atWithBalances).check(totalFigure, total.cells)
		if with.holds() && with.hits > found.hits {
			found = with
			l.balancesCounted = l.lastPlain + 1
		}
		switch {
		case !found.holds():
		case c.label.bare:
			c.verdict = proven
			if c.closes && len(l.belowTotal) > 0 && l.belowTotal[0] > c.line {
				l.closed, l.belowTotal = false, nil
			}
			c.closes = false
		case found.rows > 1:
			c.verdict = inDoubt
		}
	}
}

// findings are lines, in order.
type findings struct {
	// totals and statistics are proven. kept are data, although they are named like one.
	totals, statistics, doubtful, kept []int
	// ratings say Average and are data, although they hold the mean of the rows above them.
	ratings []int
}

func (l *ledger) close() (found findings) {
	if l.lastPlain == 0 {
		// A list of key figures has no other rows that they could summarise.
		return found
	}
	l.settleAbove()
	l.statistics.settle(l.claims)
	// Any row may hold the largest or the smallest numbers, and Max and Min are people too, so those two do not prove each other.
	agreeing, onlyExtremes := 0, true
	for _, c := range l.claims {
		if c.verdict >= agrees {
			agreeing++
			onlyExtremes = onlyExtremes && c.label.figure.isExtreme()
		}
	}
	sure := map[int]bool{}
	for _, c := range l.claims {
		sure[c.line] = c.verdict == proven || c.verdict == agrees && agreeing > 1 && !onlyExtremes
		_, belowTotal := slices.BinarySearch(l.belowTotal, c.line)
		_, isBalance := slices.BinarySearch(l.balances, c.line)
		switch {
		case isBalance && c.line < l.balancesCounted && len(l.balances) == 1 && c.plainAbove == 0:
			// A sum that is carried over is data if the total counts it. Among other balances, it is asked about with them.
		case sure[c.line] && c.label.figure == totalFigure:
			found.totals = append(found.totals, c.line)
		case sure[c.line]:
			found.statistics = append(found.statistics, c.line)
		case belowTotal:
		case c.verdict != isData:
			found.doubtful = append(found.doubtful, c.line)
		case c.line > l.lastPlain && c.label.text != "" && !c.label.mayBeValue:
			found.kept = append(found.kept, c.line)
		case c.label.figure == meanFigure && c.exact:
			found.ratings = append(found.ratings, c.line)
		}
	}
	// The last total does not count the rows below it, so they may be no data either.
	for _, line := range l.belowTotal {
		if !sure[line] {
			found.doubtful = append(found.doubtful, line)
		}
	}
	totals := lo.Filter(l.claims, func(c *claim, _ int) bool { return c.label.figure == totalFigure && c.verdict != isData })
	for _, line := range l.oddRows {
		if !sure[line] && !isCounted(line, totals, sure) {
			found.doubtful = append(found.doubtful, line)
		}
	}
	slices.Sort(found.doubtful)
	found.doubtful = slices.Compact(found.doubtful)
	found.kept = lo.Without(found.kept, found.doubtful...)
	return found
}

// isCounted reports whether a line belongs to a total that is sure: the next one below it, or a last one that stands above its rows.
func isCounted(line int, totals []*claim, sure map[int]bool) bool {
	if len(totals) == 0 {
		return false
	}
	next := sort.Search(len(totals), func(i int) bool { return totals[i].line >= line })
	if next < len(totals) {
		total := totals[next]
		return sure[total.line] && total.closes && total.exact
	}
	last := totals[len(totals)-1]
	return sure[last.line] && !last.closes
}
