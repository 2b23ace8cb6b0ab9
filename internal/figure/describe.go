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
	f.Status = Derived
	var how string
	switch {
	case source.op != found:
		how = formula(source)
	case from.Name == calculation:
		how = from.Columns[0]
	default:
		how = place(first)
		if first.row.sums == "" {
			f.Status = Found
		}
	}
	if f.Status == Derived {
		how += " = " + plain(source.value)
	}
	f.StepKey = lo.EmptyableToPtr(from.Key)
	f.Source = &how
	if from.Name != calculation {
		f.Evidence = excerpt(source)
	}
	return f
}

// formula writes the arithmetic that leads from a candidate's cells to its value.
func formula(source *candidate) string {
	first := source.from[0]
	terms := lo.Map(source.from, func(c *cell, _ int) string { return plain(c.value) })
	added := func(terms []string) string { return "(" + strings.Join(terms, " + ") + ")" }
	switch source.op {
	case difference:
		if source.value == first.value-source.from[1].value {
			return terms[0] + " − " + terms[1]
		}
		return terms[0] + " + " + terms[1]
	case sum:
		if len(terms) == 2 && source.value != first.value+source.from[1].value {
			return terms[0] + " − " + terms[1]
		}
		return strings.Join(terms, " + ")
	case mean:
		return fmt.Sprint(added(terms), " ÷ ", len(terms))
	case trend:
		return fmt.Sprintf("(%s − %s) ÷ 2", terms[0], terms[1])
	case product:
		return terms[0] + " × " + terms[1]
	case count:
		return "count(" + cmp.Or(first.row.label, "*") + ")"
	case ratio:
		if len(terms) > 2 {
			return added(terms[:len(terms)-1]) + " ÷ " + terms[len(terms)-1]
		}
		return terms[0] + " ÷ " + terms[len(terms)-1]
	default:
		return fmt.Sprintf("(%s − %s) ÷ %[2]s", terms[0], terms[1])
	}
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
