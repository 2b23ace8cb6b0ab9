package figure

import (
	"math"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// maxExcerpt is the most rows that a figure keeps of its source.
const maxExcerpt = 8

func describe(o outcome) *Figure {
	f := &Figure{Text: o.written(), Status: Untraced}
	found := o.finding
	if !o.isSettled() {
		f.Lead = o.lead(o.number)
	}
	if found == nil {
		if o.isOverCut {
			f.Note = new(i18n.Say("Its source, %s, has only the first rows.", o.refuted.source))
		} else if o.refuted != nil {
			f.Note = new(i18n.Say("Its source, %s, gives %s.", o.refuted.source, plain(o.refuted.value)))
		}
		return f
	}
	f.Status = lo.Ternary(found.derived, Derived, Found)
	if found.objection != "" {
		f.Status = Misplaced
		f.Note = &found.objection
	}
	f.Cited = found.cited
	source := found.source
	if source == nil {
		source = found.cells[0].column.table.source
	}
	f.StepKey = lo.EmptyableToPtr(source.Key)
	f.From = source.Name
	if found.formula == "" {
		f.Source = new(strings.Join(lo.Compact([]string{source.Name, nameOf(found.cells[0])}), " › "))
	} else {
		f.Source = new(found.formula + " = " + plain(found.value))
	}
	if source.Calculation == "" {
		f.Evidence = excerpt(found.cells, source)
	}
	return f
}

func plain(value float64) string { return strconv.FormatFloat(math.Round(value*1e4)/1e4, 'f', -1, 64) }

// nameOf names a cell by its row and its column.
func nameOf(c *cell) string {
	if c.column.table.prose {
		return firstLetters(c.row.shown[0], 80)
	}
	asked := c.column.table.askedFor()
	return strings.Join(lo.Compact([]string{asked, c.row.name(), c.column.name}), " › ")
}

// excerpt shows the first rows of some cells, as far as they have the columns of the first.
func excerpt(cells []*cell, source *Source) *Excerpt {
	e := &Excerpt{Query: source.Query}
	places := map[*row]int{}
	for i, c := range cells {
		t := c.column.table
		header := lo.Ternary(t.prose, nil, lo.Map(t.columns, func(c *column, _ int) string { return c.name }))
		if i == 0 {
			e.Columns = header
		}
		if _, shown := places[c.row]; !shown {
			if len(e.Rows) == maxExcerpt {
				break
			}
			if strings.Join(header, "\n") != strings.Join(e.Columns, "\n") {
				continue
			}
			places[c.row] = len(e.Rows)
			e.Rows = append(e.Rows, lo.Map(c.row.shown, func(text string, _ int) string { return firstLetters(text, 300) }))
		}
		e.Lit = append(e.Lit, []int{places[c.row], c.column.place})
	}
	return e
}
