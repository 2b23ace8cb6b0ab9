package tabular

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// A table's rows are judged a page at a time, so that memory does not grow with the file.
const (
	pageRows  = 20_000
	pageCells = 500_000
	// pageOverlap is the share of a page, as one in so many, that is judged again with the next.
	pageOverlap = 20
)

// key is what tells a row from the others. Summaries tend to have less of one than the rows of data.
type key uint8

const (
	noKey key = iota
	// nameKey is any first cell.
	nameKey
	// recordKey is a date or an ID.
	recordKey
)

// entry is what is remembered of a row that has numbers.
type entry struct {
	// line is 0 for an entry that stands for the rows of earlier pages.
	line  int
	label label
	key   key
	dated bool
	// series is a hash of the letters of its ID, so that INV-1 and INV-2 have the same. It is 0 for a row with a date.
	series uint64
	// digits counts the digits of its ID.
	digits int
	// block counts the empty rows and titles above it.
	block int
	// texts counts the cells that are no numbers, and words is a hash of their letters.
	texts int
	words uint64
	// crowded says that words stand between its numbers, as in a row that a second table shares.
	crowded bool
	// readings has each cell's number with each decimal mark, or NaN.
	readings [][len(marks)]float64

	judgement
}

// ledger collects a table's rows during the first reading, and has them judged.
type ledger struct {
	page            []*entry
	block, nextLine int
	found           findings
	// wordsOnly are the lines of the last rows that have no number.
	wordsOnly []int
}

// findings are the lines that are no ordinary data.
type findings struct {
	// totals and statistics are proven. namesakes are data, although they are named like a total, and so are balances.
	totals, statistics, namesakes, balances []int
	doubts                                  map[int]Doubt
	// trailing are the doubtful lines that only follow a total. An answer for all rows at once does not leave them out.
	trailing []int
	// halved is the line of a total that is half the sum of the rows above it, or 0.
	halved int
}

// readRow is a row with what its cells were read as.
type readRow struct {
	row
	numbers [][len(marks)]number
	dated   bool
}

func (l *ledger) add(r readRow, name label, columns []*column) {
	if r.line > l.nextLine {
		l.block++
	}
	l.nextLine = r.lastLine() + 1
	e := newEntry(r, name)
	if e == nil {
		l.wordsOnly = append(lo.Subset(l.wordsOnly, -maxOuter, maxOuter), r.line)
		if len(r.cells) == 1 {
			l.block++
		}
		return
	}
	e.key, e.block = keyOf(r, name, columns[0]), l.block
	e.dated = r.dated
	if e.key == recordKey && !e.dated && !looseDate.MatchString(r.cells[0]) {
		e.series = hashLetters(1, r.cells[0])
		e.digits = lo.CountBy([]rune(r.cells[0]), unicode.IsDigit)
	}
	l.page = append(l.page, e)
	if len(l.page) >= min(pageRows, pageCells/len(columns)) {
		l.turnPage(columns)
	}
}

// newEntry is nil for a row with no number.
func newEntry(r readRow, name label) *entry {
	e := &entry{line: r.line, label: name, readings: make([][len(marks)]float64, len(r.cells))}
	hasNumber, wordAfterNumber := false, false
	for i, cell := range r.cells {
		read := &r.numbers[i]
		for way := range read {
			e.readings[i][way] = math.NaN()
			if read[way].ok {
				e.readings[i][way] = read[way].value
			}
		}
		switch {
		case read[0].ok || read[1].ok:
			hasNumber = true
			e.crowded = e.crowded || wordAfterNumber
		case cell != "":
			e.texts++
			e.words = hashLetters(e.words, cell)
			wordAfterNumber = wordAfterNumber || hasNumber && name.figure != noFigure && i > name.column && !isMissing(cell) && !currency.MatchString(cell)
		}
	}
	if !hasNumber {
		return nil
	}
	return e
}

// hashLetters passes over digits, so that Week 1 and Week 2 have the same hash.
func hashLetters(hash uint64, cell string) uint64 {
	for i := range len(cell) {
		if cell[i] > '9' {
			hash = hash*131 + uint64(cell[i])
		}
	}
	return hash
}

// looseDate is a month, a day with its weekday, or a day with no year, such as Jan 2026, Mo 13.01.2026 or 1월 3일.
var looseDate = regexp.MustCompile(`(?i)^(\D{0,12}\d+\.\d\d?\.\d+\D{0,6}|(\d+년 ?)?\d\d?월( ?\d\d?일)?|` +
	`(\d\d?\.? )?(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\pL*\.?( \d+)?)$`)

func keyOf(r readRow, name label, leftmost *column) key {
	first := r.cells[0]
	isName := name.figure != noFigure && name.column == 0
	switch {
	case r.dated:
		return recordKey
	case first == "":
		return noKey
	case !isName && !leftmost.namedAmounts && hasDigit(first) && (!strings.Contains(first, " ") || looseDate.MatchString(first)):
		return recordKey
	}
	return nameKey
}

// close judges the last page.
func (l *ledger) close(columns []*column) findings {
	b := newBook(l.page, columns, true)
	b.judge()
	l.record(l.page)
	for _, line := range b.inFooter(l.wordsOnly) {
		l.found.doubts[line] = MayBeOther
	}
	l.found.halved = b.halvedTotal()
	return l.found
}

// turnPage judges the rows so far. It keeps the first row and the last ones, and sums up those between,
// apart above and below their last summary, so that later totals can still be checked.
func (l *ledger) turnPage(columns []*column) {
	newBook(l.page, columns, false).judge()
	end := len(l.page) - len(l.page)/pageOverlap
	done := l.page[1:end]
	l.record(done)
	lastGroup := len(done)
	for lastGroup > 0 && done[lastGroup-1].isData() {
		lastGroup--
	}
	earlier, latest := sumUp(done[:lastGroup], l.page[0]), sumUp(done[lastGroup:], l.page[end])
	earlier.block = latest.block - 1
	l.page = slices.Concat([]*entry{l.page[0], earlier, latest}, l.page[end:])
}

// sumUp returns one entry with the sums of the rows of data, which otherwise looks like its neighbour.
func sumUp(rows []*entry, neighbour *entry) *entry {
	sum := &entry{key: neighbour.key, block: neighbour.block, texts: neighbour.texts}
	for _, e := range rows {
		if !e.isData() {
			continue
		}
		for i, readings := range e.readings {
			if i == len(sum.readings) {
				sum.readings = append(sum.readings, [len(marks)]float64{})
			}
			for way := range marks {
				if amount := amountOf(readings, way); !math.IsNaN(amount) {
					sum.readings[i][way] += amount
				}
			}
		}
	}
	return sum
}

func (l *ledger) record(rows []*entry) {
	if l.found.doubts == nil {
		l.found.doubts = map[int]Doubt{}
	}
	for _, e := range rows {
		if e.trails {
			l.found.trailing = append(l.found.trailing, e.line)
		}
		switch {
		case e.line == 0:
		case e.proven && e.figure == totalFigure:
			l.found.totals = append(l.found.totals, e.line)
		case e.proven:
			l.found.statistics = append(l.found.statistics, e.line)
		case e.doubt != "":
			l.found.doubts[e.line] = e.doubt
		case e.figure == balanceFigure:
			l.found.balances = append(l.found.balances, e.line)
		case e.label.figure == totalFigure:
			l.found.namesakes = append(l.found.namesakes, e.line)
		}
	}
}
