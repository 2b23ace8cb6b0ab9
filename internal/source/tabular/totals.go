package tabular

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// ending is what a first reading learns of a table's last rows.
type ending struct {
	// last is the last row that is no note, and notes is the line at which notes start below it, or 0.
	last, notes int
	// lastPlain is the last row that is not named like a summary, and labelled says that some row is.
	lastPlain int
	labelled  bool
	previous  int
	// lone is the line, below an empty one, from which the last rows have just one cell and are kept, or 0.
	lone int
}

// add looks at the next row. A row with one cell is a note when it is marked as one, follows the totals or other
// notes, or is prose below an empty line.
func (e *ending) add(r row, name label) {
	alone := len(r.cells) == 1 && !isValue(r.cells[0])
	ended := e.last > e.lastPlain || e.notes > 0
	apart := ended || e.previous > 0 && r.line > e.previous+1
	e.previous = r.lastLine()
	marked := (alone || apart && len(r.cells) == 2 && !isNumber(r.cells[1])) && noteStart.MatchString(r.cells[0])
	isNote := marked || alone && (ended || apart && prose.MatchString(r.cells[0]))
	if e.last > 0 && isNote {
		e.notes = cmp.Or(e.notes, r.line)
		return
	}
	e.last, e.notes = r.line, 0
	if !alone {
		e.lone = 0
	} else if apart {
		e.lone = cmp.Or(e.lone, r.line)
	}
	if name.figure == noFigure {
		e.lastPlain = r.line
	} else {
		e.labelled = true
	}
}

// doubtful reports whether the table may have rows that are no data.
func (e *ending) doubtful(width int) bool {
	return e.labelled || width > 1 && (e.notes > 0 || e.lone > 0)
}

// leaveOut finds the closing notes and the summaries. It leaves out what the numbers prove, and asks about the rest.
func (l *layout) leaveOut(ctx context.Context, s sheet, end ending, seen clues, columns []*column, opts SheetOptions) error {
	if len(l.labels) > 1 && end.notes > 0 {
		l.until = end.notes
		l.notes = append(l.notes, i18n.Say("The notes from line %d on were left out.", end.notes))
	}
	if len(l.labels) > 1 && end.lone > 0 {
		l.notes = append(l.notes, i18n.Say("The rows from line %d on have only their first value, and were kept as data.", end.lone))
	}
	books := ledger{names: l.names, columns: columns, lastPlain: end.lastPlain, clues: seen}
	// A row that the person skips still counts in the totals that the file has.
	whole := *l
	whole.skip = nil
	_, err := whole.dataRows(s, func(r row) error {
		books.add(r)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	found := books.close()
	groups, err := whole.groupDoubts(s, found.doubtful, seen)
	if err != nil {
		return err
	}
	l.doubtful = listedRows(groups)
	answered := slices.Concat(opts.KeepLines, opts.SkipLines)
	if opts.SummaryRows == "" {
		if err := askAbout(groups, answered, books.halved); err != nil {
			return err
		}
	}
	unanswered := func(all []int) []int { return lo.Without(all, answered...) }
	totals := unanswered(found.totals)
	statistics := unanswered(found.statistics)
	doubtful := unanswered(found.doubtful)
	if opts.SummaryRows == KeepDoubtful {
		doubtful = nil
	}
	if len(totals) > 0 {
		l.notes = append(l.notes, i18n.Say("Totals were left out: %s.", lines(totals)))
	}
	if len(statistics) > 0 {
		l.notes = append(l.notes, i18n.Say("Averages and other figures about the rows were left out: %s.", lines(statistics)))
	}
	if kept := unanswered(found.kept); len(kept) > 0 {
		l.notes = append(l.notes, i18n.Say("Kept, since the numbers do not follow from other rows, though the name says total or the like: %s.", lines(kept)))
	}
	if kept := unanswered(found.ratings); len(kept) > 0 {
		l.notes = append(l.notes, i18n.Say("Kept as a rating, though the numbers are also the average of other rows: %s.", lines(kept)))
	}
	if kept := unanswered(lo.Without(seen.namesakes, found.doubtful...)); len(kept) > 0 {
		l.notes = append(l.notes, i18n.Say("Kept, since the row has its own date or ID, though a value says total or the like: %s.", lines(kept)))
	}
	if books.halved > 0 && len(opts.SkipLines) == 0 {
		l.notes = append(l.notes, i18n.Say("The total on line %d is half the sum of the rows above it, so subtotals seem to remain among them.", books.halved))
	}
	l.summaries = slices.Sorted(slices.Values(slices.Concat(totals, statistics)))
	l.declined = doubtful
	return nil
}

func lines(numbers []int) i18n.Text {
	const named = 10
	list := strings.Join(lo.Map(numbers[:min(len(numbers), named)], func(n, _ int) string { return strconv.Itoa(n) }), ", ")
	switch {
	case len(numbers) == 1:
		return i18n.Say("line %s", list)
	case len(numbers) > named:
		return i18n.Say("lines %s and %d more", list, len(numbers)-named)
	}
	return i18n.Say("lines %s", list)
}
