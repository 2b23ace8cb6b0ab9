package tabular

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// Doubt is what a row may be, if it is no data.
type Doubt string

// The doubts, named as the API names them.
const (
	MayBeTotal     Doubt = "TOTAL"
	MayBeStatistic Doubt = "STATISTIC"
	MayBeBalance   Doubt = "BALANCE"
	MayBeOther     Doubt = "OTHER"
)

// DoubtfulRow is a row of which only a person can say whether it is data.
type DoubtfulRow struct {
	Line int
	// Text has its cells, shortened.
	Text  string
	Doubt Doubt
	// Name has those of its cells that are no numbers or dates.
	Name string
}

// doubtGroup is the doubtful rows of one kind. One answer seldom suits two kinds: a total that is a little off
// should go, while the payments that are called Remaining balance should stay.
type doubtGroup struct {
	doubt Doubt
	lines []int
	// listed are the first of the rows.
	listed []DoubtfulRow
}

const (
	// maxListed is how many rows of each kind a table lists, and maxQuoted how many of them a question quotes.
	maxListed = 25
	maxQuoted = 3
)

// groupDoubts reads the doubtful rows, and sorts them by what they may be.
func (l *layout) groupDoubts(s sheet, doubts map[int]Doubt) ([]*doubtGroup, error) {
	if len(doubts) == 0 {
		return nil, nil
	}
	last := slices.Max(lo.Keys(doubts))
	var groups []*doubtGroup
	_, err := l.unanswered().dataRows(s, func(r row) error {
		if r.line > last {
			return errEnough
		}
		doubt, isDoubtful := doubts[r.line]
		if !isDoubtful {
			return nil
		}
		group, known := lo.Find(groups, func(g *doubtGroup) bool { return g.doubt == doubt })
		if !known {
			group = &doubtGroup{doubt: doubt}
			groups = append(groups, group)
		}
		group.lines = append(group.lines, r.line)
		if len(group.listed) < maxListed {
			group.listed = append(group.listed, DoubtfulRow{Line: r.line, Text: showRow(r), Doubt: doubt, Name: nameOfRow(r)})
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return groups, nil
	}
	return groups, err
}

// listedRows returns the listed rows of all groups, in the order of their lines.
func listedRows(groups []*doubtGroup) []DoubtfulRow {
	rows := lo.FlatMap(groups, func(g *doubtGroup, _ int) []DoubtfulRow { return g.listed })
	slices.SortFunc(rows, func(a, b DoubtfulRow) int { return a.Line - b.Line })
	return rows
}

// askAbout is the question about the doubtful rows that are not answered yet. It is nil if there are none.
func askAbout(groups []*doubtGroup, answered []int, found findings) error {
	var parts []i18n.Text
	var allOpen []int
	for _, group := range groups {
		open := lo.Without(group.lines, answered...)
		if len(open) > 0 {
			parts = append(parts, group.describe(open))
		}
		allOpen = append(allOpen, open...)
	}
	if len(allOpen) == 0 {
		return nil
	}
	if slices.Equal(allOpen, []int{found.halved}) {
		return apperr.Invalid("summaryRows", "line %d, %s, is half the sum of the rows above it, so subtotals seem to remain among them; give their lines to leave out, or say whether to keep this row or leave it out",
			found.halved, quoteRows(listedRows(groups), allOpen))
	}
	if trailing := lo.Intersect(allOpen, found.trailing); len(trailing) > 0 {
		parts = append(parts, i18n.Say("leaving all out at once keeps what merely follows a total, on %s", lines(slices.Sorted(slices.Values(trailing)))))
	}
	return apperr.Invalid("summaryRows", "some rows may be no data: %s; say whether to keep them or leave them out, all at once or line by line", i18n.Join(parts, "; "))
}

func (g *doubtGroup) describe(open []int) i18n.Text {
	which := lines(open)
	if quoted := quoteRows(g.listed, open); quoted != "" {
		which = i18n.Say("%s (%s)", which, quoted)
	}
	switch g.doubt {
	case MayBeTotal:
		return i18n.Say("perhaps a total on %s", which)
	case MayBeStatistic:
		return i18n.Say("perhaps an average or the like on %s", which)
	case MayBeBalance:
		return i18n.Say("perhaps a balance on %s", which)
	}
	return i18n.Say("something unlike the other rows on %s", which)
}

// quoteRows quotes the first few of the rows that are on the given lines.
func quoteRows(rows []DoubtfulRow, onLines []int) string {
	var quoted []string
	for _, r := range rows {
		if len(quoted) < maxQuoted && slices.Contains(onLines, r.Line) {
			quoted = append(quoted, strconv.Quote(r.Text))
		}
	}
	return strings.Join(quoted, ", ")
}

func nameOfRow(r row) string {
	return showRow(row{cells: lo.Reject(r.cells, func(cell string, _ int) bool { return isValue(cell) })})
}

// showRow shortens long cells and wide rows with an ellipsis, and so cuts no amount unseen.
func showRow(r row) string {
	const maxCells, maxCell = 8, 40
	cells := lo.Map(lo.Compact(r.cells), func(cell string, _ int) string {
		return tmpl.Shorten(strings.TrimSuffix(cell, " 00:00:00"), maxCell)
	})
	if len(cells) > maxCells {
		cells = append(cells[:maxCells], "…")
	}
	return strings.Join(cells, " | ")
}
