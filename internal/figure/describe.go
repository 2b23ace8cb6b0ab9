package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// maxExcerpt is the most rows that a figure keeps of its source.
const maxExcerpt = 8

func describe(text string, source *candidate) *Figure {
	f := &Figure{Text: strings.TrimSpace(text), Status: Untraced}
	if source == nil {
		return f
	}
	first := source.from[0]
	from := first.row.table.source
	how, terms := "", lo.Map(source.from, func(c *cell, _ int) string { return plain(c.value) })
	added := func(terms []string) string { return "(" + strings.Join(terms, " + ") + ")" }
	switch f.Status = Derived; source.op {
	case found:
		if how = place(first); from.Name == calculation {
			how = from.Columns[0]
		} else if first.row.sums == "" {
			f.Status = Found
		}
	case difference:
		how = terms[0] + lo.Ternary(source.value == first.value-source.from[1].value, " − ", " + ") + terms[1]
	case sum:
		how = strings.Join(terms, lo.Ternary(len(terms) == 2 && source.value != first.value+source.from[1].value, " − ", " + "))
	case mean:
		how = fmt.Sprint(added(terms), " ÷ ", len(terms))
	case trend:
		how = fmt.Sprintf("(%s − %s) ÷ 2", terms[0], terms[1])
	case product:
		how = terms[0] + " × " + terms[1]
	case count:
		how = "count(" + cmp.Or(first.row.label, "*") + ")"
	case ratio:
		how = lo.Ternary(len(terms) > 2, added(terms[:len(terms)-1]), terms[0]) + " ÷ " + terms[len(terms)-1]
	default:
		how = fmt.Sprintf("(%s − %s) ÷ %[2]s", terms[0], terms[1])
	}
	if f.Status == Derived {
		how += " = " + plain(source.value)
	}
	if f.StepKey, f.Source = lo.EmptyableToPtr(from.Key), &how; from.Name != calculation {
		f.Evidence = excerpt(source)
	}
	return f
}

func plain(value float64) string { return strconv.FormatFloat(math.Round(value*1e4)/1e4, 'f', -1, 64) }

// place names a cell by its source, row and column, or by what it sums up.
func place(c *cell) string {
	label := fmt.Sprintf("%.80s", c.row.label)
	if c.row.sums != "" {
		return c.row.sums + "(" + strings.Join(lo.Compact([]string{c.name(), label}), ", ") + ")"
	}
	return strings.Join(lo.Compact([]string{c.row.table.source.Name, label, c.name()}), " › ")
}

func excerpt(source *candidate) *Excerpt {
	t := source.from[0].row.table
	if len(t.columns) > maxColumns {
		return nil
	}
	e, places := &Excerpt{Query: t.source.Query, Columns: t.columns}, map[*row]int{}
	for _, c := range source.from {
		for _, r := range lo.Ternary(c.row.sums == "", []*row{c.row}, lo.Slice(c.row.members, 0, maxExcerpt)) {
			if _, shown := places[r]; !shown && len(e.Rows) < maxExcerpt && len(r.shown) <= maxColumns && slices.Equal(r.table.columns, t.columns) {
				places[r], e.Rows = len(e.Rows), append(e.Rows, lo.Map(r.shown, func(text string, _ int) string { return fmt.Sprintf("%.300s", text) }))
			}
			if at, shown := places[r]; shown && source.op != count {
				e.Lit = append(e.Lit, []int{at, lo.Ternary(t.prose, 0, c.column)})
			}
		}
	}
	return e
}
