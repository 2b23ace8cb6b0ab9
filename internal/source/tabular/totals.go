package tabular

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// maxStarts is how many of the latest groups a named total may cover, unless it covers all.
const maxStarts = 200

func isTotalClaim(e *entry) bool {
	return (e.figure == totalFigure || e.figure == resultFigure) && e.isClaim()
}

// findNamedSums looks for the rows that each total adds up, and reports whether it found any.
func (b *book) findNamedSums(counts func(*entry) bool) bool {
	if !slices.ContainsFunc(b.rows, isTotalClaim) {
		return false
	}
	for _, d := range []direction{down, up} {
		found := false
		t := b.newTally()
		for _, e := range b.inOrder(d) {
			if isTotalClaim(e) && b.findRun(e, t, d) {
				found = true
			}
			t.pass(e, counts(e))
		}
		if found {
			return true
		}
	}
	return false
}

// findRun tries the runs that end the tally, and takes the one that most of a total's numbers agree with.
func (b *book) findRun(e *entry, t *tally, d direction) bool {
	var best match
	bestStart := 0
	for _, from := range slices.Concat([]int{0}, t.starts[max(1, len(t.starts)-maxStarts):]) {
		m := b.compare(e, t, from, len(t.rows))
		if m.holds() && m.hits > best.hits {
			best, bestStart = m, from
		}
	}
	if !best.holds() {
		return false
	}
	best.direction = d
	best.contradicted = b.contradicts(e, t, bestStart)
	b.accept(e, best, t.rows[bestStart:])
	return true
}

// contradicts reports whether one of a total's numbers is neither about the sum, as rounded shares are, nor among the others, as a rate is.
func (b *book) contradicts(e *entry, t *tally, from int) bool {
	for c, amount := range e.amounts {
		sum := t.run(c, from, len(t.rows)).sum
		if isAmount(amount) && math.Abs(amount-sum) > math.Abs(sum)*0.01 && !describe(t.rows[from:], c).spans(amount) {
			return true
		}
	}
	return false
}

// proveTotals settles the rows that are named as totals and are sums, wherever chance is ruled out.
func (b *book) proveTotals() {
	named := b.where(func(e *entry) bool { return e.figure == totalFigure && !e.confirmed })
	addsUp := func(e *entry) bool { return e.sum != nil && e.sum.holds() && !e.sum.contradicted && !e.crowded }
	allAddUp := lo.EveryBy(named, addsUp)
	uses := lo.CountValuesBy(named, func(e *entry) string { return e.label.text })
	fewestTexts := b.fewestTexts()
	for _, e := range named {
		switch {
		case !addsUp(e):
		case e.sum.direction == up:
			e.proven = e.label.bare && b.isUsual(up)
		case e.isRecord(fewestTexts):
			// One payment to a filling station called Total may equal a sum. Several do not.
			e.proven = allAddUp && uses[e.label.text] > 1
		default:
			e.proven = e.label.bare || allAddUp && (len(named) > 1 || e.sum.parts > 2)
		}
	}
}

// maxOperands is how many of the latest totals a remainder may follow from.
const maxOperands = 4

// suspectRemainders finds what is left of a total: after the rows below it, as net pay is, or after other totals, as savings are.
func (b *book) suspectRemainders() {
	var totals, since []*entry
	for _, e := range b.rows {
		if len(totals) > 0 && e.isData() && !e.counted && b.isRemainder(e, totals, since) {
			e.suspect(MayBeTotal)
		}
		switch {
		case e.proven && e.figure == totalFigure, e.doubt == MayBeTotal:
			totals = append(totals[max(0, len(totals)+1-maxOperands):], e)
			since = nil
		case len(since) == lookBack:
			totals = nil
		case e.isData():
			since = append(since, e)
		}
	}
}

func (b *book) isRemainder(e *entry, totals, since []*entry) bool {
	if len(since) > 0 {
		return b.leaves(totals[len(totals)-1], since, e)
	}
	for i, whole := range totals {
		others := slices.Concat(totals[:i], totals[i+1:])
		leavesIt := func(spent *entry) bool { return b.leaves(whole, []*entry{spent}, e) }
		if len(others) > 0 && b.leaves(whole, others, e) || slices.ContainsFunc(others, leavesIt) {
			return true
		}
	}
	return false
}

// leaves reports whether a total less some rows gives the rest, in most of its columns.
func (b *book) leaves(whole *entry, spent []*entry, rest *entry) bool {
	numbers, hits := 0, 0
	for c, amount := range rest.amounts {
		if !isAmount(amount) {
			continue
		}
		numbers++
		less := describe(spent, c).sum
		if less != 0 && b.scales[c].equal(whole.amounts[c]-less, amount) {
			hits++
		}
	}
	return hits > 0 && hits*2 >= numbers
}
