package figure

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// Calculated takes the result of a calculation as evidence, if each of its numbers stands in the evidence or the task, or is as plain as 7 or 100.
func (l *Ledger) Calculated(ctx context.Context, key, expression, result string) {
	grounded := false
	l.tracing(ctx, nil, func(t *tracer) { grounded = t.grounds(expression) })
	if grounded {
		l.Saw(Source{Key: key, Calculation: expression, Text: `{"result":` + result + `}`})
	}
}

// operand is a number of a calculation, with the operators beside it.
var operand = regexp.MustCompile(`([*/^]?)[ (]*(\d+(?:\.\d+)?)[ )]*`)

// grounds reports whether a calculation rests on the evidence. As in a citation, a plain number may be a factor, but is not added.
func (t *tracer) grounds(expression string) bool {
	if t.evidence == nil {
		return false
	}
	rests := false
	for _, at := range operand.FindAllStringSubmatchIndex(expression, -1) {
		value, _ := strconv.ParseFloat(expression[at[4]:at[5]], 64)
		isFactor := at[3] > at[2] || strings.IndexAny(expression[at[1]:], "*/") == 0
		stands := !math.IsInf(value, 0) && t.evidence.has(value)
		isFree := t.given[value] || value == 1 || value == 100 || isFactor && isPlain(value)
		if !stands && !isFree {
			return false
		}
		rests = rests || stands && value != 1 && value != 100
	}
	return rests
}

// has reports whether a number stands in the evidence, as it is or rounded, or is the sum or the length of a whole column.
// A short length is no proof, since it is a plain number too.
func (e *evidence) has(value float64) bool {
	n := numbers(strconv.FormatFloat(value, 'f', -1, 64))[0]
	n.readings = n.readings[:1]
	for _, t := range e.tables {
		for _, r := range t.rows {
			if slices.ContainsFunc(r.cells, func(c *cell) bool { return c != nil && n.equals(c.value) }) {
				return true
			}
		}
		for _, c := range lo.Ternary(t.source.Cut, nil, t.measures()) {
			if n.equals(lo.SumBy(cellsIn(t.rows, c), func(c *cell) float64 { return c.value })) || value > 31 && n.isExactly(float64(len(t.rows))) {
				return true
			}
		}
	}
	return false
}
