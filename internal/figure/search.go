package figure

import (
	"math"
	"regexp"
	"slices"

	"github.com/samber/lo"
)

// A search offers every value that the evidence gives or yields, each at its cost. The cheapest that fits the figure
// is its source, unless so many others lie near it that one of them would have fitted by chance.

const (
	maxCost = 8
	// near is how far from a figure, as a share of it, values are counted to judge how densely they lie.
	near = .3
)

// bearable is, by cost, the chance of an accidental fit that a source may have.
var bearable = [maxCost]float64{.8, .25, .1, .05, .03, .015, .008, .004}

type candidate struct {
	op    operation
	value float64
	cost  int
	from  []*cell
}

// aim is a value that would fit the figure.
type aim struct {
	reading
	// cost is that of reading the figure so.
	cost int
}

type search struct {
	figure  number
	opCosts [operations]int
	// amounts are the aims for what has the evidence's unit, and quotients for a ratio or a change.
	amounts, quotients []aim
	best               *candidate
	// chance sums up, by cost, how likely the values near the figure were to fit it.
	chance [maxCost]float64
}

// aimAt sets the aims for the values of a table that names some scales, or none.
func (s *search) aimAt(named []float64) {
	s.amounts, s.quotients = s.amounts[:0], s.quotients[:0]
	n := s.figure
	for i, written := range n.readings {
		for j, r := range []reading{written, rounded(written)} {
			if j > 0 && r == written {
				break
			}
			by := func(factor float64, cost int) aim {
				return aim{reading{r.value * factor, r.slack * factor}, cost + i + j}
			}
			if n.percent {
				s.amounts, s.quotients = append(s.amounts, by(1, 0), by(.01, 0)), append(s.quotients, by(.01, 0))
				continue
			}
			s.amounts, s.quotients = append(s.amounts, by(n.scale, 0)), append(s.quotients, by(n.scale, 0))
			for _, scale := range named {
				s.amounts = append(s.amounts, by(n.scale/scale, 0))
			}
			if len(named) == 0 && n.scale > 1 {
				s.amounts = append(s.amounts, by(1, 0))
			}
		}
	}
}

// rounded reads the zeros at the end of a whole number as rounding, as long as two digits count.
func rounded(r reading) reading {
	for step := 10.0; r.slack >= .5 && r.value >= 10*step && math.Mod(r.value, step) == 0; step *= 10 {
		r.slack = step / 2
	}
	return r
}

func (s *search) offer(op operation, value float64, cost int, from ...*cell) {
	aims, size := s.amounts, math.Abs(value)
	if op >= ratio {
		aims = s.quotients
	}
	for _, a := range aims {
		off := math.Abs(size - a.value)
		if !(off <= near*a.value+a.slack) {
			continue
		}
		switch cost := cost + s.opCosts[op] + a.cost + s.strain(op, from); {
		case cost >= maxCost:
		case off > a.slack*1.000001:
			s.chance[cost] += min(1, a.slack/(near*a.value))
		case s.best == nil || cost < s.best.cost || cost == s.best.cost && op < s.best.op:
			s.best = &candidate{op, value, cost, slices.Clone(from)}
		}
	}
}

// strain is what a candidate costs for the way in which its cells are read.
func (s *search) strain(op operation, from []*cell) (cost int) {
	for _, c := range from {
		if c.other != from[0].other {
			cost = 2
		}
		if c.row.sums == "mean" {
			cost = max(cost, s.opCosts[mean])
		}
	}
	if op == change && !s.figure.percent || op == found && s.figure.percent && from[0].row.sums == "sum" {
		cost++
	}
	return cost
}

// verdict is the source, or nil.
func (s *search) verdict() *candidate {
	if s.best == nil {
		return nil
	}
	chance := 0.0
	for cost := range s.best.cost + 1 {
		chance += s.chance[cost]
	}
	// What stands in the evidence digit for digit is doubted only among many others like it.
	if source := s.best.from[0].row; s.best.op == found && source.sums == "" && (s.best.cost < 2 || len(source.table.rows) <= maxFocus || source.table.prose) && slices.ContainsFunc(s.figure.readings, func(r reading) bool { return r.value == math.Abs(s.best.value) }) {
		chance /= 10
	}
	if chance > bearable[s.best.cost] {
		return nil
	}
	return s.best
}

func (s *search) pair(a, b *cell, cost int) {
	x, y := a.value, b.value
	s.offer(difference, x-y, cost, a, b)
	s.offer(sum, x+y, cost, a, b)
	s.offer(mean, (x+y)/2, cost, a, b)
	s.offer(ratio, x/y, cost, a, b)
	s.offer(ratio, y/x, cost, b, a)
	s.offer(change, (x-y)/y, cost, a, b)
	s.offer(change, (y-x)/x, cost, b, a)
	if a.row == b.row {
		s.offer(product, x*y, cost, a, b)
	}
	// A cost may stand in brackets in one place and not in another.
	if x*y < 0 {
		s.offer(difference, x+y, cost+1, a, b)
		s.offer(sum, x-y, cost+1, a, b)
	}
}

// series offers the sum and the mean of three or more cells.
func (s *search) series(cells []*cell, cost int) (total float64) {
	total = lo.SumBy(cells, func(c *cell) float64 { return c.value })
	if len(cells) > 2 {
		s.offer(sum, total, cost, cells...)
		s.offer(mean, total/float64(len(cells)), cost, cells...)
	}
	return total
}

func (s *search) inTable(f *focus) {
	s.aimAt(f.scales)
	for _, r := range f.table.rows {
		cost := f.ofRow(r)
		for _, c := range r.cells {
			s.offer(found, c.value, cost+f.ofColumn(c.column), c)
		}
	}
	for i, r := range f.rows {
		s.inRow(f, r)
		if !f.prose {
			s.downColumns(f, r, f.rows[i+1:])
		}
	}
	if len(f.table.rows) > 1 && !f.prose {
		s.offer(count, float64(len(f.table.rows)), 0, &cell{row: f.total})
		s.ofSeveralRows(f)
	}
}

func (s *search) inRow(f *focus, r *row) {
	cost, cells := f.ofRow(r), f.cells(r)
	if r.sums == "sum" {
		s.offer(count, float64(len(r.members)), cost, &cell{row: r})
	}
	for i, a := range cells {
		if r.sums != "" {
			s.offer(found, a.value, cost+f.ofColumn(a.column), a)
		}
		if total := f.total.at(a.column); total != nil && s.figure.percent {
			s.offer(ratio, a.value/total.value, cost+f.ofColumn(a.column), a, total)
		}
		for _, b := range cells[i+1:] {
			if a.column != b.column {
				s.pair(a, b, cost+min(f.ofColumn(a.column), f.ofColumn(b.column))+lo.Ternary(f.ofColumn(a.column) != f.ofColumn(b.column), 1, 0))
			}
		}
	}
	cells = lo.Filter(cells, func(c *cell, _ int) bool { return !c.other })
	for from := range cells {
		if from+2 < len(cells) {
			s.offer(trend, (cells[from].value-cells[from+2].value)/2, cost, cells[from], cells[from+2])
		}
		for to := from + 3; to <= len(cells); to++ {
			s.series(cells[from:to], cost+lo.Ternary(to-from == len(cells) || to-from == 3, 0, 1))
		}
	}
	named := lo.Filter(cells, func(c *cell, _ int) bool { return f.ofColumn(c.column) == 0 })
	s.series(named, cost)
	if whole, found := lo.Find(cells, func(c *cell) bool { return namesTotal(c.name()) }); found && len(named) < len(cells) {
		if parts := lo.Without(named, whole); len(parts) > 1 {
			s.offer(ratio, s.series(parts, cost)/whole.value, cost, append(parts, whole)...)
		}
	}
	s.series(lo.Filter(cells, func(c *cell, _ int) bool { return year.MatchString(c.name()) }), cost+1)
}

var year = regexp.MustCompile(`\b20\d\d\b`)

// downColumns pairs a row's cells with those of other rows in the same columns.
func (s *search) downColumns(f *focus, r *row, others []*row) {
	for _, other := range others {
		costs := []int{f.ofRow(r), f.ofRow(other)}
		if other.isTotal() || r.isTotal() {
			costs = []int{slices.Min(costs), min(slices.Max(costs), 1)}
		}
		if costs[0]+costs[1] <= 1 && len(r.cells) > 1 && len(other.cells) > 1 {
			a, b := r.mean(), other.mean()
			s.offer(difference, a.value-b.value, costs[0]+costs[1]+s.opCosts[mean], a, b)
		}
		for _, a := range f.cells(r) {
			if b := other.at(a.column); b != nil && !a.other {
				s.pair(a, b, costs[0]+costs[1]+f.ofColumn(a.column))
			}
		}
	}
}

// ofSeveralRows offers the sums of the named rows, of the largest few and of neighbours, and their shares of a total.
func (s *search) ofSeveralRows(f *focus) {
	named := lo.Filter(f.rows, func(r *row, _ int) bool { return f.ofRow(r) == 0 && r.sums != "mean" && !r.isTotal() })
	named = named[:min(len(named), 6)]
	wholes := lo.Filter(f.rows, func(r *row, _ int) bool { return r.isTotal() || f.ofRow(r) <= 1 })
	for _, total := range f.cells(f.total) {
		group := func(rows []*row, cost int) {
			cells := lo.Compact(lo.Map(rows, func(r *row, _ int) *cell { return r.at(total.column) }))
			part := s.series(cells, cost+f.ofColumn(total.column))
			for _, whole := range wholes {
				if c := whole.at(total.column); c != nil && len(cells) > 1 && !slices.Contains(rows, whole) {
					s.offer(ratio, part/c.value, cost+f.ofColumn(total.column), append(cells, c)...)
				}
			}
		}
		group(named, 0)
		if places := lo.FilterMap(named, func(r *row, _ int) (int, bool) { return r.place, r.sums == "" }); len(places) > 1 {
			group(f.table.rows[slices.Min(places):slices.Max(places)+1], 1)
		}
		for i, a := range named {
			for _, b := range named[i+1:] {
				group([]*row{a, b}, 1)
			}
		}
		ranked, rows := f.rank(total.column), f.table.rows
		for _, n := range []int{2, 3, 5, 7, 10} {
			if n < len(ranked) {
				group(ranked[:n], 1)
				group(rows[len(rows)-n:], 2)
			}
		}
		for from := 0; from+3 <= len(rows) && len(rows) <= maxFocus; from++ {
			group(rows[from:from+3], 2)
		}
	}
}

// acrossTables pairs the cells that a sentence points at in different tables, such as this week's and last week's.
func (s *search) acrossTables(all []*focus) {
	type pick struct {
		*cell
		cost int
	}
	var picks []pick
	for _, f := range all {
		for _, r := range f.rows {
			for _, c := range f.cells(r) {
				if cost := f.ofRow(r) + f.ofColumn(c.column); cost <= 2 && !c.other && r.sums != "mean" {
					picks = append(picks, pick{c, cost})
				}
			}
		}
	}
	slices.SortStableFunc(picks, func(a, b pick) int { return a.cost - b.cost })
	picks = picks[:min(len(picks), 2*maxFocus)]
	for i, a := range picks {
		s.aimAt(a.row.table.scales)
		for _, b := range picks[i+1:] {
			if a.row.table != b.row.table {
				s.pair(a.cell, b.cell, max(a.cost, b.cost)+lo.Ternary(a.row.label == b.row.label, 0, 2)+lo.Ternary(a.name() == b.name(), 0, 1))
			}
		}
	}
}

// amongNeighbours pairs the sources of a sentence's other figures, and the numbers that the task gives: "from 5,100 to 5,850, up 14.7%".
func (s *search) amongNeighbours(cells, given []*cell, costs [operations]int) {
	for i, a := range cells {
		s.aimAt(a.row.table.scales)
		for _, b := range slices.Concat(cells[i+1:], given) {
			s.pair(a, b, 0)
		}
		if total := a.row.table.total.at(a.column); total != nil {
			s.offer(ratio, a.value/total.value, 0, a, total)
		}
		for _, b := range a.beside() {
			s.offer(difference, a.value-b.value, 1+costs[difference], a, b)
			s.offer(change, (a.value-b.value)/b.value, 1+costs[change], a, b)
		}
	}
	s.series(cells, 0)
}

// beside returns the cells next to one in its row and in its column, where an earlier value mostly stands.
func (c *cell) beside() []*cell {
	near, rows := []*cell{c.row.at(c.column - 1), c.row.at(c.column + 1)}, c.row.table.rows
	if c.row.sums == "" {
		for _, r := range rows[max(0, c.row.place-1):min(len(rows), c.row.place+2)] {
			near = append(near, r.at(c.column))
		}
	}
	return lo.Without(near, nil, c)
}

func (c *cell) name() string {
	if columns := c.row.table.columns; c.column < len(columns) {
		return columns[c.column]
	}
	return ""
}
