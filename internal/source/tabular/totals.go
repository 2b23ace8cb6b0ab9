package tabular

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// totalKind says how surely a row's label makes it a total.
type totalKind int

const (
	noTotal totalKind = iota
	// mayBeTotal has a word for total among others, as "North Total" and "Total Energies" have.
	mayBeTotal
	namedTotal
)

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
	return kind
}

// ending is what a first reading learns of a sheet's last rows.
type ending struct {
	// last is the last row that is no note, and notes is the line at which notes start below it, or 0.
	last, notes      int
	unlabelled, sums bool
	previous         int
}

// add takes a row with one cell for a note when it reads like one, or follows an empty line or the totals.
func (e *ending) add(r row) {
	alone := len(r.cells) == 1 && !isValue(r.cells[0])
	apart := e.previous > 0 && r.line > e.previous+1 || e.sums || e.notes > 0
	if e.last > 0 && (alone && (apart || noteStart.MatchString(r.cells[0])) || apart && len(r.cells) == 2 && noteStart.MatchString(r.cells[0])) {
		e.notes = cmp.Or(e.notes, r.line)
	} else {
		*e = ending{last: r.line, unlabelled: r.cells[0] == "", sums: labelOf(r) != noTotal}
	}
	e.previous = r.line
	for _, cell := range r.cells {
		e.previous += strings.Count(cell, "\n")
	}
}

func (e *ending) doubtful(width int) bool { return width > 1 && (e.notes > 0 || e.unlabelled) }

// maxOpen is how many earlier totals a row is compared with.
const maxOpen = 200

// ledger adds the rows up, to tell which of them hold the sums of others.
type ledger struct {
	start, now mark
	// recent are the places of the latest rows that may be totals.
	recent []*doubt
	totals []int
	kept   []int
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
			sum := to.sums[i][way]
			if i < len(from.sums) {
				sum -= from.sums[i][way]
			}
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

func (l *ledger) add(r row, kind totalKind) {
	cells := make([][len(marks)]number, len(r.cells))
	for i, cell := range r.cells {
		cells[i] = parseNumbers(cell)
	}
	if kind != noTotal {
		l.settleAbove()
		d := &doubt{mark: mark{l.now.rows, slices.Clone(l.now.sums)}, line: r.line, kind: kind, cells: cells}
		d.settled = d.matches(l.start, l.now) || slices.ContainsFunc(l.recent, func(earlier *doubt) bool { return d.matches(earlier.mark, l.now) })
		if d.settled || kind == namedTotal || l.now.rows == 0 {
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
	if len(l.names) > 1 && end.notes > 0 {
		l.until = end.notes
		l.notes = append(l.notes, fmt.Sprintf("The notes from line %d on were left out.", end.notes))
	}
	_, err := l.dataRows(s, func(r row) error {
		kind := labelOf(r)
		if kind == noTotal && r.line == end.last && end.unlabelled && books.now.rows > 2 && !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }) {
			kind = mayBeTotal
		}
		books.add(r, kind)
		return ctx.Err()
	})
	books.settleAbove()
	for _, d := range books.recent {
		d.settled = d.settled || d.line == end.last && d.kind == namedTotal
		books.close(d)
	}
	if l.totals = books.totals; len(l.totals) > 0 {
		l.notes = append(l.notes, "Totals were left out: "+lines(l.totals)+".")
	}
	if len(books.kept) > 0 {
		l.notes = append(l.notes, "Kept, since the numbers are not the sums of other rows, though the name says total: "+lines(books.kept)+".")
	}
	return err
}

func lines(numbers []int) string {
	const named = 10
	list := strings.Join(lo.Map(numbers[:min(len(numbers), named)], func(n, _ int) string { return strconv.Itoa(n) }), ", ")
	switch {
	case len(numbers) == 1:
		return "line " + list
	case len(numbers) > named:
		return fmt.Sprintf("lines %s and %d more", list, len(numbers)-named)
	}
	return "lines " + list
}
