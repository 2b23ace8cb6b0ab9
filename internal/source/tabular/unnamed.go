package tabular

import (
	"slices"
)

const (
	// maxStarts is how many of the latest groups a total may cover, unless it covers all. A month's total covers 31 days.
	maxStarts = 40
	// maxMistakes is how many rows of a group may have looked like its total by chance.
	maxMistakes = 4
	// shortTable is the most rows for which a few sums are not to be expected by chance.
	shortTable = 30
)

// sumFinder finds totals by their arithmetic and their shape, whatever they are called.
// It compares a row only with runs that begin at the top or below another total, so its work is linear in the rows.
type sumFinder struct {
	// rows has every row with an amount, and totals those of them that were taken for totals.
	rows, totals tally
	found        []candidate
	// starts are where the latest groups began, and afterFirst is the start below the first row.
	starts     []start
	afterFirst start
	// first is the first row, which may be the total of all, and data the latest row that is no total.
	first entry
	data  row
	// lastTotal has the numbers of the last total, and totalBefore those of the one before it.
	lastTotal, totalBefore numbersOfRow
	// tail counts the rows since the last total, and longest those of the longest group.
	tail, longest int
	// filled counts, for each column, the rows that have a cell in it.
	filled   []int
	nestings [maxDepth]nesting
}

// start is the finder's state where a group of rows begins.
type start struct {
	rows, totals tally
	found        int
}

// candidate is a row that holds the sums of rows above it.
type candidate struct {
	match
	line int
	// lacks is a column in which the row of data above has a cell and this row none, or -1.
	lacks int
	// named has a word for a total, and record a date or an ID as the rows of data have.
	named, record bool
	// hinted is a record with a word for a total in one of its values.
	hinted bool
}

func (f *sumFinder) add(e entry) {
	if !e.hasAmount() || e.label.bare && e.label.figure == meanFigure {
		return
	}
	for i := range f.nestings {
		f.nestings[i].add(e, i+1)
	}
	c, isTotal := f.judge(e)
	f.rows.add(e.numbers)
	f.countCells(e.row)
	if isTotal {
		f.take(c, e)
		return
	}
	f.tail++
	f.data.cells = append(f.data.cells[:0], e.cells...)
	if f.rows.rows == 1 {
		f.first = e.clone()
		f.afterFirst = f.here()
	}
}

func (e entry) clone() entry {
	e.cells = slices.Clone(e.cells)
	e.numbers = slices.Clone(e.numbers)
	return e
}

func (f *sumFinder) here() start { return start{f.rows.clone(), f.totals.clone(), len(f.found)} }

func (f *sumFinder) countCells(r row) {
	for len(f.filled) < len(r.cells) {
		f.filled = append(f.filled, 0)
	}
	for i, cell := range r.cells {
		if cell != "" {
			f.filled[i]++
		}
	}
}

func (f *sumFinder) take(c candidate, e entry) {
	f.found = append(f.found, c)
	f.totals.add(e.numbers)
	f.totalBefore = f.lastTotal
	f.lastTotal = slices.Clone(e.numbers)
	f.longest = max(f.longest, f.tail)
	f.tail = 0
	f.starts = append(f.starts, f.here())
	f.starts = f.starts[max(0, len(f.starts)-maxStarts):]
}

// judge reports whether a row is taken for a total. A row labelled just "Total" is, even if it does not add up.
func (f *sumFinder) judge(e entry) (candidate, bool) {
	if len(f.data.cells) == 0 || e.label.figure > totalFigure {
		return candidate{}, false
	}
	c := candidate{line: e.line, lacks: f.lacking(e.row), hinted: e.isOnlyAName(f.data)}
	c.named = e.isNamedTotal() && !c.hinted
	if !c.named && f.tail > 0 && c.lacks < 0 && f.fillsWhatTotalsLack(e.row) {
		return c, false
	}
	c.match = f.search(e, c)
	if !c.holds() {
		return c, e.label.bare
	}
	c.record = !c.named && e.isRecordLike(f.data)
	return c, true
}

// fillsWhatTotalsLack reports whether the last total lacks a cell that this row has.
func (f *sumFinder) fillsWhatTotalsLack(r row) bool {
	if len(f.found) == 0 {
		return false
	}
	lacks := f.found[len(f.found)-1].lacks
	return lacks >= 0 && r.cell(lacks) != ""
}

// lacking returns the fullest of the columns in which the last row of data has a cell and r has none, or -1.
func (f *sumFinder) lacking(r row) int {
	found := -1
	for i, cell := range f.data.cells {
		if cell != "" && r.cell(i) == "" && (found < 0 || f.filled[i] > f.filled[found]) {
			found = i
		}
	}
	return found
}

// search looks for the rows that e is the sum of.
func (f *sumFinder) search(e entry, c candidate) match {
	rounding := unnamedRounding
	if c.named {
		rounding = namedRounding
	}
	// A row that repeats one other is a total only if something else says so.
	mayRepeat := c.named || c.lacks >= 0 || len(f.found) > 0
	fits := func(m match) bool { return m.holds() && (m.parts > 1 || mayRepeat && m.hits == m.numbers) }

	for i := len(f.starts) - 1; i >= belowFirstRow; i-- {
		m := matchSums(e.numbers, rounding, f.start(i).dataOf(f))
		if fits(m) {
			return m
		}
	}
	if len(f.found) == 0 {
		return match{}
	}
	// The last few totals may have been data that added up by chance.
	for i := len(f.starts) - 2; i >= belowFirstRow; i-- {
		from := f.start(i)
		if len(f.found)-from.found > maxMistakes {
			break
		}
		m := matchSums(e.numbers, rounding, from.rowsOf(f))
		if fits(m) && !slices.ContainsFunc(f.found[from.found:], func(c candidate) bool { return c.named && c.holds() }) {
			f.found = f.found[:from.found]
			f.totals = from.totals.clone()
			f.starts = f.starts[:max(0, i+1)]
			f.tail = f.rows.rows - from.rows.rows
			return m
		}
	}
	return matchSums(e.numbers, noRounding, f.difference)
}

// top is the start of the table.
var top start

// Two starts that are not in sumFinder.starts.
const (
	topOfTable    = -1
	belowFirstRow = -2
)

// start returns one of the latest starts, or one of those two.
func (f *sumFinder) start(i int) *start {
	switch i {
	case topOfTable:
		return &top
	case belowFirstRow:
		return &f.afterFirst
	}
	return &f.starts[i]
}

// rowsOf gives the sums of all rows from s on.
func (s *start) rowsOf(f *sumFinder) func(column, way int) series {
	return func(column, way int) series { return f.rows.at(column, way).minus(s.rows.at(column, way)) }
}

// dataOf gives the sums of the rows from s on that are no totals.
func (s *start) dataOf(f *sumFinder) func(column, way int) series {
	return func(column, way int) series {
		rows := f.rows.at(column, way).minus(s.rows.at(column, way))
		return rows.minus(f.totals.at(column, way).minus(s.totals.at(column, way)))
	}
}

// difference is a profit: the last total less the rows below it, or, with no such rows, the total before it less the last.
func (f *sumFinder) difference(column, way int) series {
	last := f.lastTotal.value(column, way)
	from := f.totalBefore.value(column, way)
	less := last
	if f.tail > 0 {
		from = last
		less = f.start(len(f.starts)-1).rowsOf(f)(column, way).sum
	}
	if from == 0 || less == 0 {
		return series{}
	}
	return series{sum: from - less, nonzero: 2}
}

// suspects returns, in order, the lines whose sums are too good to be chance.
func (f *sumFinder) suspects() []int {
	for i := maxDepth - 1; i >= 0; i-- {
		heads := f.nestings[i].suspects()
		if len(heads) > 0 {
			return heads
		}
	}
	var found []int
	if f.firstIsTotal() {
		found = append(found, f.first.line)
	}
	if !f.convinces() && !f.lastIsTotal() {
		return found
	}
	for _, c := range f.found {
		if c.holds() {
			found = append(found, c.line)
		}
	}
	return found
}

func (f *sumFinder) firstIsTotal() bool {
	if f.first.line == 0 {
		return false
	}
	return matchSums(f.first.numbers, unnamedRounding, f.afterFirst.dataOf(f)).isTelling()
}

// lastIsTotal reports whether the last row, and no other, holds the sums of the rows above it. Then its name and its date do not matter.
func (f *sumFinder) lastIsTotal() bool {
	return len(f.found) == 1 && f.tail == 0 && f.found[0].isTelling()
}

// convinces weighs the candidates together.
func (f *sumFinder) convinces() bool {
	var plain, records, recordParts, mostParts int
	hinted := false
	for i, c := range f.found {
		repeats := i > 0 && f.found[i-1].size == c.size && f.found[i-1].line == c.line-1
		switch {
		case c.parts < 2 || repeats:
		case f.standsOut(c) && (!c.isTrivial() || c.hits == c.numbers):
			return true
		case c.isTrivial():
		case c.record:
			records++
			recordParts += c.parts
			hinted = hinted || c.hinted && !c.cancelsOut() && (c.parts > 2 || f.tail == 0)
		default:
			plain++
			mostParts = max(mostParts, c.parts)
		}
	}
	// Chance strikes near the top, where the sums are still small. Real totals go on to the end.
	if f.tail > max(3, f.longest) {
		return false
	}
	if plain > 1 || mostParts > 2 {
		return f.rows.rows <= shortTable || f.totalsAreLarge()
	}
	regular := records > 1 && recordParts > 5 && f.tail == 0
	return (regular || hinted) && f.totalsAreLarge()
}

// standsOut reports whether a row lacks a cell that nearly all rows of data have.
func (f *sumFinder) standsOut(c candidate) bool {
	if c.lacks < 0 {
		return false
	}
	filled := f.filled[c.lacks]
	data := f.rows.rows - len(f.found)
	return filled > 1 && filled >= data-2 && (f.rows.rows <= shortTable || len(f.found) == 1 || f.totalsAreLarge())
}

// totalsAreLarge reports whether the candidates are clearly larger than the other rows, as real totals are.
// Payments in and out may equal a running sum by chance, but are of the usual size.
func (f *sumFinder) totalsAreLarge() bool {
	ratios, count := 0.0, 0
	for _, c := range f.found {
		data := top.dataOf(f)(c.column, c.way)
		if c.holds() && data.volume > 0 {
			ratios += c.size / (data.volume / float64(data.nonzero))
			count++
		}
	}
	return count > 0 && ratios/float64(count) >= 1.8
}
