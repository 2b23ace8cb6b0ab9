package tabular

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

var (
	// prose is a heading of notes, or text that no list has for a name: it has a colon, is a sentence, or has five words.
	prose     = regexp.MustCompile(`(?i)^((foot)?notes?|sources?|remarks|comments|hinweise?|anmerkungen|quellen?|비고|주석|참고)$|:( |$)|\S+ \S+ \S+[.!]$|니다\.?$|(\S+ ){4}\S`)
	noteStart = regexp.MustCompile(`(?i)^((sources?|notes?|quellen?|hinweise?|anmerkung(en)?|stand|출처|자료|주\d?) ?[:)]|[*※©]|\d\) )`)
)

// ending is what a first reading learns of a table's last rows.
type ending struct {
	// last is the last row that is no note, and notes is the line at which notes start below it, or 0.
	last, notes int
	// summed says that the last such row is named as a summary.
	summed   bool
	previous int
	// lone is the line, below an empty one, from which the last rows have just one cell and are kept, or 0.
	lone int
}

// add looks at the next row. A row with one cell is a note when it is marked as one, follows the totals or other
// notes, or is prose below an empty line.
func (e *ending) add(r row, name label) {
	alone := len(r.cells) == 1 && !isValue(r.cells[0])
	ended := e.summed || e.notes > 0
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
	e.summed = name.figure == totalFigure || name.figure.isStatistic() && name.bare
}

// leaveOutNotes ends the table above its closing notes.
func (l *layout) leaveOutNotes(end ending) {
	if len(l.labels) < 2 {
		return
	}
	if end.notes > 0 {
		l.until = end.notes
		l.notes = append(l.notes, i18n.Say("The notes from line %d on were left out.", end.notes))
	}
	if end.lone > 0 {
		l.lone = end.lone
		l.notes = append(l.notes, i18n.Say("The rows from line %d on have only their first value, and were kept as data.", end.lone))
	}
}

// leaveOutSummaries leaves out what the numbers prove, and asks about the doubtful rows that the options do not answer for.
func (l *layout) leaveOutSummaries(s sheet, found findings, opts SheetOptions) error {
	maps.DeleteFunc(found.doubts, func(line int, _ Doubt) bool { return l.until > 0 && line >= l.until })
	groups, err := l.groupDoubts(s, found.doubts)
	if err != nil {
		return err
	}
	l.doubtful = listedRows(groups)
	answered := slices.Concat(opts.KeepLines, opts.SkipLines)
	if opts.SummaryRows == "" {
		if err := askAbout(groups, answered, found); err != nil {
			return err
		}
	}
	unanswered := func(all []int) []int { return slices.Sorted(slices.Values(lo.Without(all, answered...))) }
	totals := unanswered(found.totals)
	statistics := unanswered(found.statistics)
	if len(totals) > 0 {
		l.notes = append(l.notes, i18n.Say("Totals were left out: %s.", lines(totals)))
	}
	if len(statistics) > 0 {
		l.notes = append(l.notes, i18n.Say("Averages and other figures about the rows were left out: %s.", lines(statistics)))
	}
	if kept := unanswered(found.namesakes); len(kept) > 0 {
		l.notes = append(l.notes, i18n.Say("Kept, since the numbers do not follow from other rows, though the name says total or the like: %s.", lines(kept)))
	}
	if kept := unanswered(found.balances); len(kept) > 0 {
		l.notes = append(l.notes, i18n.Say("A balance was kept, since a total counts it: %s. It is part of every sum; to add up only the other rows, leave it out by its line.", lines(kept)))
	}
	if found.halved > 0 && len(opts.SkipLines) == 0 {
		l.notes = append(l.notes, i18n.Say("The total on line %d is half the sum of the rows above it, so subtotals seem to remain among them.", found.halved))
	}
	l.summaries = unanswered(slices.Concat(totals, statistics))
	if opts.SummaryRows != KeepDoubtful {
		l.declined = unanswered(lo.Without(lo.Keys(found.doubts), found.trailing...))
	}
	if kept := unanswered(found.trailing); len(kept) > 0 && opts.SummaryRows == LeaveOutDoubtful {
		l.notes = append(l.notes, i18n.Say("Kept, though below a total: %s. If that is no data, leave it out by its line.", lines(kept)))
	}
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
