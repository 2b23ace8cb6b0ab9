package tabular

import "slices"

// maxDepth is how many levels of totals above their parts are looked for.
const maxDepth = 3

// nesting reads a table as groups whose totals stand above their rows, as in a pivot table in compact form.
// It takes the first row of each group for its head, and ends the group where the rows add up to that.
type nesting struct {
	// leaves has the rows that are no heads.
	leaves tally
	open   []head
	closed []closedHead
	// complete is how many of closed belong to outermost groups that ended, and rest counts the unnamed rows after those.
	complete, rest int
	// grandTotal is the line of a row after them that holds the sums of all, or 0.
	grandTotal int
}

type head struct {
	entry
	// before is the tally of the leaves above it.
	before tally
}

type closedHead struct {
	line int
	// parts is 0 if the row looks like any other, or its sum proves little.
	parts      int
	lacksCells bool
}

// add takes the next row of a table that is supposed to have heads on depth levels.
func (o *nesting) add(e entry, depth int) {
	if !e.label.bare {
		o.rest++
	}
	if len(o.open) == 0 && matchSums(e.numbers, unnamedRounding, o.leaves.at).holds() {
		o.grandTotal = e.line
	}
	if len(o.open) < depth {
		o.open = append(o.open, head{e.clone(), o.leaves.clone()})
		return
	}
	o.leaves.add(e.numbers)
	for len(o.open) > 0 {
		h := &o.open[len(o.open)-1]
		m := matchSums(h.numbers, noRounding, func(column, way int) series {
			return o.leaves.at(column, way).minus(h.before.at(column, way))
		})
		if !m.holds() {
			return
		}
		if m.isTrivial() || m.cancelsOut() || h.isRecordLike(e.row) {
			m.parts = 0
		}
		o.closed = append(o.closed, closedHead{line: h.line, parts: m.parts, lacksCells: h.filled() < e.filled()})
		o.open = o.open[:len(o.open)-1]
	}
	o.complete = len(o.closed)
	o.rest = 0
	o.grandTotal = 0
}

// suspects returns the lines of the heads in order, if the groups make up the whole table.
func (o *nesting) suspects() []int {
	heads := o.closed[:o.complete]
	if o.rest > 1 || o.rest == 1 && o.grandTotal == 0 && len(heads) < 2 {
		return nil
	}
	var found []int
	sums, strong := 0, false
	for _, h := range heads {
		found = append(found, h.line)
		if h.parts > 1 {
			sums++
			strong = strong || h.parts > 2 || h.lacksCells
		}
	}
	confirmed := sums > 0 && len(heads) > 1 && o.grandTotal > 0
	if sums < 2 && !strong && !confirmed {
		return nil
	}
	if o.grandTotal > 0 {
		found = append(found, o.grandTotal)
	}
	slices.Sort(found)
	return found
}
