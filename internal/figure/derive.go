package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// derivation looks for one step of arithmetic that leads from the values which a sentence names to a figure.
// A step is tried only if the sentence has a word for it.
type derivation struct {
	*statement
	hints cue
	best  *finding
}

// derive is nil if nothing fits.
func (st *statement) derive(namings []*naming, stated []term) *finding {
	d := &derivation{statement: st, hints: st.hints()}
	terms := st.terms(namings, stated)
	for _, t := range terms {
		d.alone(t)
	}
	if d.best != nil && d.best.isSum {
		in, _ := lo.Find(namings, func(n *naming) bool { return n.table == d.best.cells[0].column.table })
		cells := d.best.cells
		d.best.objection = lo.CoalesceOrEmpty(st.placing(in).otherLength(cells), st.placing(in).otherQuarter(cells), st.placing(in).otherMember(cells))
	}
	for _, a := range terms {
		for _, b := range terms {
			if a.value != b.value || a.column != b.column || a.subject != b.subject {
				d.pair(a, b)
			}
		}
	}
	for _, row := range lo.PartitionBy(terms, func(t term) string { return fmt.Sprintf("%s %p", t.subject, t.column.table) }) {
		d.series(lo.UniqBy(row, func(t term) *column { return t.column }))
	}
	return d.best
}

// offer takes a value that fits the figure. The first one stays, unless the sentence has its direction wrong and this one's right.
func (d *derivation) offer(value float64, formula string, rise int, terms ...term) {
	objection := d.otherWay(rise)
	if d.best == nil || d.best.objection != "" && objection == "" {
		cells := lo.FlatMap(terms, func(t term, _ int) []*cell { return t.cells })
		operands := lo.Map(terms, func(t term, _ int) any { return t.String() })
		d.best = &finding{cells: cells, value: value, formula: fmt.Sprintf(formula, operands...), derived: true, rise: rise, objection: objection}
		d.best.isSum = len(terms) == 1 && terms[0].function == "sum"
	}
}

// String writes a term as a formula shows it.
func (t term) String() string {
	if t.function == "" {
		return plain(t.value)
	}
	return fmt.Sprintf("%s(%s)", t.function, cmp.Or(t.column.name, "…"))
}

// isAmount reports whether the figure is a value in the unit of a term.
func (d *derivation) isAmount(value float64, like term) bool {
	return d.states(value, like.unit(), like.column.table)
}

// isQuotient reports whether the figure is a quotient, as a percentage or as it is.
func (d *derivation) isQuotient(value float64, numerator term) bool {
	if d.percent {
		return d.equals(value * 100)
	}
	return d.equals(value) && numerator.unit().allows(d.number)
}

// alone tries a sum, a mean or a count as it is, and a value's share of its column.
func (d *derivation) alone(t term) {
	isGroup := t.subject != "" || len(d.dates) > 0
	isSum := t.function == "sum" && (isGroup || d.hints.has(sums) || t.isNamed || d.digits() > 2)
	if (isSum || t.function == "mean") && (d.change == 0 || t.column.isChange()) && (d.sign == 0 || t.value < 0) && d.isAmount(t.value, t) {
		d.offer(t.value, "%s", 0, t)
	}
	if t.function == "sum" && d.bare && d.isExactly(float64(len(t.cells))) {
		t.function = "count"
		d.offer(float64(len(t.cells)), "%s", 0, t)
	}
	isFraction := d.percent || d.hints.has(divides) && t.value > 0 && d.size() < 1
	isShare := isFraction && d.change == 0 && !t.isImplied && !t.isGuessed && t.function != "mean"
	if !isShare || t.column.table.source.Cut || t.column.table.prose {
		return
	}
	for _, whole := range append(totalsOf(t.column.table), subject{rows: t.column.table.rows}) {
		for _, total := range d.termsOf(whole, t.column, false) {
			isPart := total.function != "mean" && !total.isImplied && t.value != total.value
			if isPart && d.isQuotient(t.value/total.value, t) {
				d.offer(t.value/total.value, "%s ÷ %s", 0, t, total)
			}
		}
	}
}

// areAlike reports whether two terms measure the same, so that they can be added and compared.
func areAlike(a, b term) bool {
	sameTable := a.column.table == b.column.table
	switch {
	case a.function != "" && b.function != "" && a.function != b.function:
		return false
	case a.isImplied || b.isImplied:
		return a.column == b.column && (a.isImplied && a.isBefore(b) && !b.isImplied || b.isImplied && b.isBefore(a) && !a.isImplied)
	case a.isStated && b.isStated:
		return (a.unit() == count) == (b.unit() == count)
	case !sameTable:
		return a.column.name == b.column.name && (a.subject == b.subject || a.isStated || b.isStated)
	case a.column == b.column:
		return a.isWhole() == b.isWhole()
	case a.subject != b.subject:
		return false
	}
	isSeries := a.column.precedes(b.column) || b.column.precedes(a.column)
	return isSeries || a.isNamed && b.isNamed || a.column.table.byHand && len(a.column.table.measures()) == 2
}

// pair tries a against b: b is what a is compared with, or divided by.
func (d *derivation) pair(a, b term) {
	if areAlike(a, b) && !a.isSumOver(b) && !b.isSumOver(a) {
		d.compare(a, b)
		d.combine(a, b)
	}
	// Two different measures of the same rows give a rate, such as revenue per order.
	isRate := a.subject == b.subject && a.column.table == b.column.table && (a.isNamed || b.isNamed) || a.isStated && b.isStated
	isPlain := !a.isImplied && !b.isImplied && a.function != "mean" && b.function != "mean"
	mayDivide := d.hints.has(divides) || d.percent && a.isStated && b.isStated
	if mayDivide && d.change == 0 && isPlain && (isRate || areAlike(a, b)) && d.isQuotient(a.value/b.value, a) {
		d.offer(a.value/b.value, "%s ÷ %s", 0, a, b)
	}
}

// compare tries the difference and the relative change.
func (d *derivation) compare(a, b term) {
	if !d.hints.has(direction | changes) {
		return
	}
	// Two things, such as two countries, differ. They do not rise from one to the other.
	t := a.column.table
	isList := len(t.rows) > 2 && !t.byHand && !t.prose
	areThings := isList && a.column == b.column && !a.isBefore(b) && !b.isBefore(a)
	if areThings && d.change.has(rises|falls) && d.sign == 0 {
		return
	}
	difference := a.value - b.value
	// What two losses or two costs do is called a rise by some and a fall by others.
	rise := lo.Ternary(a.value < 0 && b.value < 0, 0, cmp.Compare(difference, 0))
	isBackwards := a.isBefore(b) && !d.change.has(exceeds|trails)
	if d.isAmount(difference, a) && !isBackwards {
		d.offer(difference, "%s − %s", lo.Ternary(b.isBefore(a) && d.change.has(rises|falls), rise, 0), a, b)
	}
	// A change over time is a share of the earlier value. One that is taken of the later is found only to be objected to.
	if isBackwards {
		rise = -rise
	}
	if d.percent && d.equals(difference/b.value*100) && (!isBackwards || d.otherWay(rise) != "") {
		d.offer(difference/b.value, "(%s − %s) ÷ %[2]s", rise, a, b)
	}
}

// combine tries the sum and the mean of two terms.
func (d *derivation) combine(a, b term) {
	if a.isImplied || b.isImplied || d.change != 0 && d.sign == 0 {
		return
	}
	// An average "from 2017 to 2019" is not that of its two ends.
	if a.column != b.column && slices.ContainsFunc(a.column.table.columns, func(c *column) bool { return d.liesBetween(c, a.column, b.column) }) {
		return
	}
	if d.hints.has(sums) && d.isAmount(a.value+b.value, a) {
		d.offer(a.value+b.value, "%s + %s", 0, a, b)
	}
	if d.hints.has(averages) && d.isAmount((a.value+b.value)/2, a) {
		d.offer((a.value+b.value)/2, "(%s + %s) ÷ 2", 0, a, b)
	}
}

// liesBetween reports whether a column is in a period that the sentence names, and is neither of two others.
func (d *derivation) liesBetween(c, a, b *column) bool {
	isOther := !c.when.isZero() && c.when != a.when && c.when != b.when && a.when != b.when
	return isOther && slices.ContainsFunc(slices.Concat(d.dates, d.datesBefore), func(m mention) bool {
		return m.period.from != m.period.to && m.period.meets(c.when)
	})
}

// series tries the sum and the mean of one subject's columns: those that the sentence names, and those that have a date.
func (d *derivation) series(row []term) {
	named := lo.Filter(row, func(t term, _ int) bool { return t.isNamed })
	dated := lo.Filter(row, func(t term, _ int) bool { return !t.column.when.isZero() })
	for _, terms := range [][]term{named, dated} {
		if len(terms) < 3 {
			continue
		}
		total := lo.SumBy(terms, func(t term) float64 { return t.value })
		formula := strings.Join(slices.Repeat([]string{"%s"}, len(terms)), " + ")
		if d.hints.has(sums) && d.isAmount(total, terms[0]) {
			d.offer(total, formula, 0, terms...)
		}
		if mean := total / float64(len(terms)); d.hints.has(averages) && d.isAmount(mean, terms[0]) {
			d.offer(mean, fmt.Sprint("(", formula, ") ÷ ", len(terms)), 0, terms...)
		}
	}
}
