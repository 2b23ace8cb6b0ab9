package tabular

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/tmpl/words"
)

// totalKind says how surely a row's label makes it a total.
type totalKind int

const (
	noTotal totalKind = iota
	// mayBeTotal has a word for total among others, as "North Total" and "Total Energies" have.
	mayBeTotal
	namedTotal
	// average is named so, as a rating may be too. statistic is another figure about the rows, such as Max or Count.
	average
	statistic
)

func (k totalKind) isStatistic() bool { return k == average || k == statistic }

const averageWords = `average|avg\.?|mean|durchschnitt|mittelwert|ø|⌀|평균`

var (
	averageLabel   = regexp.MustCompile(`(?i)^(` + averageWords + `)($|[ :(])|( (` + averageWords + `)|평균):?$`)
	statisticLabel = regexp.MustCompile(`(?i)^(median|(min|max)(\.|imum)?|count|std\.? ?dev\.?|anzahl|중앙값|최[소대솟댓]값?|개수) ?:?$`)
	// statisticHint is in every such label, in lower case, and is quicker to look for.
	statisticHint = []string{"av", "mea", "med", "mi", "max", "count", "std", "durch", "anzahl", "ø", "⌀", "평균", "중앙", "최", "개수"}
)

// statisticOf looks at a row's first cell with text.
func statisticOf(r row) totalKind {
	at := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	if at == len(r.cells)-1 || len(r.cells[at]) > 40 {
		return noTotal
	}
	label := strings.ToLower(r.cells[at])
	switch {
	case !slices.ContainsFunc(statisticHint, func(hint string) bool { return strings.Contains(label, hint) }):
		return noTotal
	case averageLabel.MatchString(label):
		return average
	case statisticLabel.MatchString(label):
		return statistic
	}
	return noTotal
}

const totalWords = `(grand |sub[- ]?)?totals?|sum|(zwischen|gesamt|end)?summe|gesamt(ergebnis|betrag)?|(teil)?ergebnis|insgesamt|zusammen|총? ?합 ?계|[소총] ?계|계|전체`

var (
	totalLabel = regexp.MustCompile(`(?i)^(` + totalWords + `) ?:?$`)
	totalAmong = regexp.MustCompile(`(?i)^(` + totalWords + `)[ :(]| (` + totalWords + `):?$`)
	// totalHint is in every such label, and is quicker to look for.
	totalHint = []string{"otal", "OTAL", "um", "UM", "esamt", "ESAMT", "rgebnis", "usammen", "계", "전체"}
	noteStart = regexp.MustCompile(`(?i)^((sources?|notes?|quellen?|hinweise?|anmerkung(en)?|stand|출처|자료|주\d?) ?[:)]|[*※©]|\d\) )`)
)

// labelOf looks at the cells before a row's first number.
func labelOf(r row) (kind totalKind) {
	for i, cell := range r.cells[:min(len(r.cells)-1, 3)] {
		switch {
		case len(cell) > 60 || !slices.ContainsFunc(totalHint, func(hint string) bool { return strings.Contains(cell, hint) }):
		case totalLabel.MatchString(cell) && strings.Join(r.cells[:i], "") == "":
			return namedTotal
		case totalLabel.MatchString(cell), totalAmong.MatchString(cell):
			kind = mayBeTotal
		}
	}
	return cmp.Or(statisticOf(r), kind)
}

// ending is what a first reading learns of a sheet's last rows.
type ending struct {
	// last is the last row that is no note, and notes is the line at which notes start below it, or 0.
	last, notes      int
	unlabelled, sums bool
	previous         int
	// labelled says that some row, anywhere, is named like a total or a statistic.
	labelled bool
	// plainRows counts the rows with no such name. closing is the line of the last row that is no statistic, and statistics counts those below it.
	plainRows, closing, statistics int
}

// add takes a row with one cell for a note when it reads like one, or follows an empty line or the totals.
func (e *ending) add(r row) {
	alone := len(r.cells) == 1 && !isValue(r.cells[0])
	apart := e.previous > 0 && r.line > e.previous+1 || e.sums || e.notes > 0
	if e.last > 0 && (alone && (apart || noteStart.MatchString(r.cells[0])) || apart && len(r.cells) == 2 && noteStart.MatchString(r.cells[0])) {
		e.notes = cmp.Or(e.notes, r.line)
	} else {
		e.addData(r)
	}
	e.previous = r.lastLine()
}

func (e *ending) addData(r row) {
	kind := labelOf(r)
	e.last, e.notes, e.unlabelled, e.sums = r.line, 0, r.cells[0] == "", kind != noTotal
	e.labelled = e.labelled || kind != noTotal
	if kind == noTotal {
		e.plainRows++
	}
	if kind.isStatistic() {
		e.statistics++
	} else {
		e.closing, e.statistics = r.line, 0
	}
}

// doubtful reports whether the table may have rows that are no data.
func (e *ending) doubtful(width int) bool {
	return e.labelled || width > 1 && (e.notes > 0 || e.unlabelled)
}

// maxOpen is how many earlier totals a row is compared with.
const maxOpen = 200

// ledger adds the rows up, to tell which of them hold the sums of others.
type ledger struct {
	start, now mark
	// lastMean is the place of the latest statistic.
	lastMean mark
	// recent are the places of the latest rows that may be totals.
	recent []*doubt
	// totals and statistics are the lines that are left out, and kept those that are only named like one.
	totals, statistics, kept []int
	// afterTotal says that the latest row is a total or a statistic.
	afterTotal bool
}

// mark is the sums of the rows up to a place, for each column and decimal mark.
type mark struct {
	rows int
	sums [][len(marks)]float64
}

type doubt struct {
	mark
	line    int
	kind    totalKind
	cells   [][len(marks)]number
	settled bool
}

// matches reports whether the row holds the sums of the rows between two places. A doubtful label needs more than one row, or every column.
func (d *doubt) matches(from, to mark) bool {
	hits, misses := 0, 0
	for i, cell := range d.cells[:min(len(d.cells), len(to.sums))] {
		hit := false
		for way, n := range cell {
			sum := to.sums[i][way] - from.sum(i, way)
			// Each part may have been rounded.
			slack := 0.005*float64(to.rows-from.rows) + math.Abs(sum)*1e-9
			hit = hit || n.ok && n.value != 0 && math.Abs(n.value-sum) <= min(slack, math.Abs(sum)*0.01)
		}
		if hit {
			hits++
		} else if cell[0].value != 0 || cell[1].value != 0 {
			misses++
		}
	}
	return hits > 0 && (d.kind == namedTotal || to.rows-from.rows > 1 || misses == 0)
}

// isMean reports whether a row holds, in some column, the mean of two or more rows between two places.
func isMean(r row, from, to mark) bool {
	rows := to.rows - from.rows
	for i, cell := range r.cells[:min(len(r.cells), len(to.sums))] {
		for way, n := range parseNumbers(cell) {
			mean := (to.sums[i][way] - from.sum(i, way)) / float64(rows)
			// It may have been rounded to a whole number.
			slack := lo.Ternary(n.whole, 0.5, 0.05)
			if rows > 1 && n.ok && n.value != 0 && math.Abs(n.value-mean) <= min(slack, math.Abs(mean)*0.02) {
				return true
			}
		}
	}
	return false
}

func (m mark) sum(column, way int) float64 {
	if column >= len(m.sums) {
		return 0
	}
	return m.sums[column][way]
}

// addStatistic leaves out an average that is the mean of the rows above it, and the statistics that end
// a table if they follow its total or are several. Any other such row is data.
func (l *ledger) addStatistic(r row, kind totalKind, end ending) {
	closes := r.line > end.closing && end.plainRows > 1 && (l.afterTotal || end.statistics > 1)
	if closes || kind == average && l.holdsMean(r) {
		l.statistics = append(l.statistics, r.line)
		l.lastMean, l.afterTotal = mark{l.now.rows, slices.Clone(l.now.sums)}, true
		return
	}
	if r.line > end.closing {
		l.kept = append(l.kept, r.line)
	}
	l.add(r, noTotal)
}

func (l *ledger) holdsMean(r row) bool {
	starts := []mark{l.start, l.lastMean}
	for _, d := range lo.Subset(l.recent, -2, 2) {
		starts = append(starts, d.mark)
	}
	return slices.ContainsFunc(starts, func(from mark) bool { return isMean(r, from, l.now) })
}

func (l *ledger) add(r row, kind totalKind) {
	cells := make([][len(marks)]number, len(r.cells))
	for i, cell := range r.cells {
		cells[i] = parseNumbers(cell)
	}
	l.afterTotal = false
	if kind != noTotal {
		l.settleAbove()
		d := &doubt{mark: mark{l.now.rows, slices.Clone(l.now.sums)}, line: r.line, kind: kind, cells: cells}
		d.settled = d.matches(l.start, l.now) || slices.ContainsFunc(l.recent, func(earlier *doubt) bool { return d.matches(earlier.mark, l.now) })
		if d.settled || kind == namedTotal || l.now.rows == 0 {
			l.afterTotal = true
			if l.recent = append(l.recent, d); len(l.recent) > maxOpen {
				l.close(l.recent[0])
				l.recent = l.recent[1:]
			}
			return
		}
	}
	l.now.rows++
	l.now.sums = append(l.now.sums, make([][len(marks)]float64, max(len(cells)-len(l.now.sums), 0))...)
	for i, cell := range cells {
		for way, n := range cell {
			l.now.sums[i][way] += n.value
		}
	}
}

// settleAbove finds the totals that stand above their parts.
func (l *ledger) settleAbove() {
	for _, d := range l.recent {
		d.settled = d.settled || d.matches(d.mark, l.now)
	}
}

func (l *ledger) close(d *doubt) {
	if d.settled {
		l.totals = append(l.totals, d.line)
	} else if d.kind == namedTotal {
		l.kept = append(l.kept, d.line)
	}
}

// leaveOut finds the totals and the closing notes. A row is a total when its numbers say so, and the last one also by its name alone.
func (l *layout) leaveOut(ctx context.Context, s sheet, end ending) error {
	var books ledger
	if len(l.labels) > 1 && end.notes > 0 {
		l.until = end.notes
		l.notes = append(l.notes, words.Say("The notes from line %d on were left out.", end.notes))
	}
	_, err := l.dataRows(s, func(r row) error {
		kind := labelOf(r)
		if kind.isStatistic() {
			books.addStatistic(r, kind, end)
			return ctx.Err()
		}
		if kind == noTotal && r.line == end.last && end.unlabelled && books.now.rows > 2 && !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }) {
			kind = mayBeTotal
		}
		books.add(r, kind)
		return ctx.Err()
	})
	books.settleAbove()
	for _, d := range books.recent {
		closes := d.line == end.closing && d.kind == namedTotal && (end.plainRows > 0 || end.statistics == 0)
		if closes && !d.settled {
			d.settled = true
			l.notes = append(l.notes, words.Say("The total on line %d is not the sum of the rows above it.", d.line))
		}
		books.close(d)
	}
	l.totals = slices.Sorted(slices.Values(slices.Concat(books.totals, books.statistics)))
	if len(books.totals) > 0 {
		l.notes = append(l.notes, words.Say("Totals were left out: %s.", lines(books.totals)))
	}
	if len(books.statistics) > 0 {
		l.notes = append(l.notes, words.Say("Averages and other figures about the rows were left out: %s.", lines(books.statistics)))
	}
	slices.Sort(books.kept)
	if len(books.kept) > 0 {
		l.notes = append(l.notes, words.Say("Kept, since the numbers do not follow from other rows, though the name says total or the like: %s.", lines(books.kept)))
	}
	return err
}

func lines(numbers []int) string {
	const named = 10
	list := strings.Join(lo.Map(numbers[:min(len(numbers), named)], func(n, _ int) string { return strconv.Itoa(n) }), ", ")
	switch {
	case len(numbers) == 1:
		return words.Say("line %s", list)
	case len(numbers) > named:
		return words.Say("lines %s and %d more", list, len(numbers)-named)
	}
	return words.Say("lines %s", list)
}
