package tabular

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// This file judges the rows that are named like summaries, and whose numbers prove nothing.

// fewestTexts is how many cells with text or a date all rows without such a name have.
func (b *book) fewestTexts() int {
	fewest := math.MaxInt
	for _, e := range b.rows {
		if e.label.figure == noFigure {
			fewest = min(fewest, e.texts)
		}
	}
	return fewest
}

// isRecord reports whether the row has a date or an ID, and is filled like the others.
func (e *entry) isRecord(fewestTexts int) bool { return e.key == recordKey && e.texts >= fewestTexts }

// dropOrdinaryNames finds the names that are values like any other: Colgate Total in a list of orders, or Average among ratings.
// The rows of one name are judged together. It is a value if fewer than half of them behave like a summary.
func (b *book) dropOrdinaryNames() {
	ratings := map[int]int{}
	for _, e := range b.rows {
		if e.figure == ratingFigure {
			ratings[e.label.column]++
			e.figure = noFigure
		}
	}
	b.markEdges()
	named := b.where(func(e *entry) bool { return e.figure != noFigure })
	if len(named) == 0 {
		return
	}
	plain := b.tally(down, func(e *entry) bool { return e.figure == noFigure })
	fewestTexts := b.fewestTexts()
	fits := b.fitsOfNames(plain)
	dated := slices.ContainsFunc(b.rows, func(e *entry) bool { return e.dated })
	for _, rows := range lo.GroupBy(named, func(e *entry) string { return e.label.text }) {
		name := rows[0].label
		isRating := name.figure == meanFigure && ratings[name.column]*3 >= len(plain.rows)
		mayBeValue := !name.bare && name.figure != balanceFigure && name.figure != partFigure || name.namesAThing()
		if name.bare && name.figure == totalFigure {
			mayBeValue = len(rows) > 1 && isTooSmallForTotals(rows, plain)
		}
		if !isRating && !mayBeValue || name.figure == totalFigure && isOutsized(rows, plain) {
			continue
		}
		isValue := 2*lo.CountBy(rows, func(e *entry) bool { return fits[e] || e.atEdge || !e.isRecord(fewestTexts) }) < len(rows)
		if name.namesAThing() && !dated {
			// A list without dates is no statement, so its first and last rows are like any other.
			isValue = !slices.ContainsFunc(rows, func(e *entry) bool { return fits[e] || e.texts < fewestTexts })
		}
		if isRating {
			isValue = 2*lo.CountBy(rows, func(e *entry) bool { return fits[e] && !isScore(e) }) <= len(rows)
		}
		if !isValue {
			continue
		}
		for _, e := range rows {
			e.figure = noFigure
		}
	}
}

// isScore reports whether a row has only small whole numbers, as the answer Average has a 3. Those equal a mean by chance.
func isScore(e *entry) bool {
	return lo.EveryBy(e.amounts, func(amount float64) bool { return !isAmount(amount) || amount <= 10 && amount == math.Trunc(amount) })
}

func (b *book) markEdges() {
	for _, d := range []direction{down, up} {
		if d == up && !b.ends {
			return
		}
		for _, e := range b.inOrder(d) {
			if e.figure == noFigure {
				break
			}
			e.atEdge = true
		}
	}
}

// fitsOfNames has the named rows that hold their figure of all the plain rows, or of those since the last row of the same name.
func (b *book) fitsOfNames(plain *tally) map[*entry]bool {
	fits := map[*entry]bool{}
	all := b.group(plain.rows)
	since := map[string]int{}
	at := 0
	for _, e := range b.rows {
		if e.figure == noFigure {
			at++
			continue
		}
		from := since[e.label.text]
		since[e.label.text] = at
		if e.figure.isStatistic() {
			fits[e] = all.gives(e) || b.group(plain.rows[max(from, at-longestGroup):at]).gives(e)
		} else {
			fits[e] = b.compare(e, plain, from, at).holds()
		}
	}
	return fits
}

// longestGroup is the most rows that a statistic among them is checked against.
const longestGroup = 500

// isOutsized reports whether some rows are clearly larger than the plain ones in most columns, as totals are even when they are wrong.
func isOutsized(rows []*entry, plain *tally) bool {
	larger, columns := largerColumns(rows, plain)
	return larger*2 >= columns
}

// isTooSmallForTotals reports whether some rows are of the usual size in every column. Among payments in and out, totals are so too.
func isTooSmallForTotals(rows []*entry, plain *tally) bool {
	for c := range plain.before {
		all := plain.run(c, 0, len(plain.rows))
		if math.Abs(all.sum) < 0.9*all.volume {
			return false
		}
	}
	larger, _ := largerColumns(rows, plain)
	return larger == 0
}

// largerColumns counts the columns in which some rows have numbers, and those in which these are clearly larger than the plain ones.
func largerColumns(rows []*entry, plain *tally) (larger, columns int) {
	for c := range plain.before {
		usual := plain.run(c, 0, len(plain.rows))
		own := lo.FilterMap(rows, func(e *entry, _ int) (float64, bool) { return math.Abs(e.amounts[c]), isAmount(e.amounts[c]) })
		if len(own) == 0 {
			continue
		}
		columns++
		if lo.Mean(own)*float64(usual.parts) >= 1.7*usual.volume {
			larger++
		}
	}
	return larger, columns
}

// suspectNames asks about the rows that are still named like summaries.
func (b *book) suspectNames() {
	b.suspectBalances()
	claims := b.where((*entry).isClaim)
	for _, e := range claims {
		if e.figure == totalFigure || e.figure == partFigure {
			e.suspect(MayBeOther)
		}
	}
	if len(claims) > 0 {
		b.suspectAverages()
		b.suspectResults()
		b.suspectExtremes()
	}
	b.suspectTaxes()
}

// suspectBalances asks about every balance. A sum that is carried over is data if a total counts it, but not beside a closing balance.
func (b *book) suspectBalances() {
	balances := b.where(func(e *entry) bool { return e.figure == balanceFigure })
	several := len(lo.UniqBy(balances, func(e *entry) string { return e.label.text })) > 1
	for _, e := range balances {
		if several || !e.confirmed {
			e.suspect(MayBeBalance)
		}
	}
}

// suspectAverages asks about all of them if any is likely. An average may be weighted, so its numbers cannot rule it out.
func (b *book) suspectAverages() {
	isAverage := func(e *entry) bool { return e.isClaim() && (e.figure == meanFigure || e.figure == spreadFigure) }
	fewestTexts := b.fewestTexts()
	var above []*entry
	likely := false
	for i, e := range b.rows {
		if e.isPlain() {
			above = append(above, e)
			continue
		}
		if isAverage(e) {
			likely = likely || e.label.bare || e.atEdge || e.texts < fewestTexts || b.isBesideSummary(i) || b.group(above).gives(e)
		}
		above = nil
	}
	if !likely {
		return
	}
	for _, e := range b.where(isAverage) {
		e.suspect(MayBeStatistic)
	}
}

// suspectResults asks about names such as Net pay and Overall at the table's edge, or in a table that has totals.
func (b *book) suspectResults() {
	results := b.where(func(e *entry) bool { return e.isClaim() && e.figure == resultFigure })
	uses := lo.CountValuesBy(results, func(e *entry) string { return e.label.text })
	hasTotals := slices.ContainsFunc(b.rows, func(e *entry) bool { return e.doubt == MayBeTotal })
	endsInResult := slices.ContainsFunc(results, func(e *entry) bool { return e.atEdge && uses[e.label.text] == 1 })
	if !hasTotals && !endsInResult {
		return
	}
	for _, e := range results {
		e.suspect(MayBeTotal)
	}
}

// suspectExtremes asks about Min, Max and Count where they hold that figure at the table's edge, or stand beside another summary.
// Elsewhere they are names or units.
func (b *book) suspectExtremes() {
	data := b.group(b.where((*entry).isPlain))
	for _, i := range slices.Concat(lo.Range(len(b.rows)), lo.RangeWithSteps(len(b.rows)-1, -1, -1)) {
		e := b.rows[i]
		if !e.isClaim() || !e.figure.isExtreme() && e.figure != countFigure {
			continue
		}
		if b.isBesideSummary(i) || e.atEdge && e.key < recordKey && data.gives(e) {
			e.suspect(MayBeStatistic)
		}
	}
}

// suspectTaxes asks about the tax at the foot of an invoice, since the sum may be wanted with it or without.
func (b *book) suspectTaxes() {
	for i, e := range b.rows {
		if e.figure != taxFigure || !e.atEdge || i == 0 {
			continue
		}
		above := b.rows[i-1]
		followsSum := above.sum != nil && above.sum.direction == down || above.figure == taxFigure && !above.isData()
		if followsSum || e.key < b.rows[0].key {
			e.suspect(MayBeOther)
		}
	}
}
