package tabular

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
)

// book tells the rows of data on one page from the rows that speak about them.
//
// A row is left out unasked only if its name and its numbers agree: it is called a total and is the sum, or likewise for a statistic.
// It is asked about if just one of three things sets it apart: its numbers (unnamed.go), its name (names.go) or its place (places.go).
// A row is data if a named total counts it and is correct.
type book struct {
	rows   []*entry
	scales []*scale
	// ends says that the page is the table's last.
	ends bool
}

// judgement is what a book has found out about a row.
type judgement struct {
	// amounts has a number or NaN for each of the book's scales.
	amounts []float64
	// figure is that of the label, unless the name has turned out to be an ordinary value.
	figure figure
	// atEdge says that only named rows stand between it and the top or the bottom.
	atEdge bool
	// sum says which rows it adds up, if any.
	sum *match
	// counted says that it is a part of some row's sum, and confirmed that this row is named as a total.
	counted, confirmed bool
	proven             bool
	doubt              Doubt
	// trails says that it is doubtful only because it follows a total.
	trails bool
}

func (e *entry) isData() bool { return !e.proven && e.doubt == "" }

// isTotal reports whether the row is left out as a total, or asked about as one.
func (e *entry) isTotal() bool { return e.doubt == MayBeTotal || e.proven && e.figure == totalFigure }

// isClaim reports whether the row is named like a summary, and nothing has confirmed or refuted that yet.
func (e *entry) isClaim() bool {
	return e.figure != noFigure && e.figure != taxFigure && !e.confirmed && e.isData()
}

func (e *entry) isPlain() bool { return e.isData() && !e.isClaim() }

// suspect makes the row a doubtful one, unless it is settled. Its name says best what it may be.
func (e *entry) suspect(doubt Doubt) {
	switch {
	case !e.isData():
	case e.figure == totalFigure:
		e.doubt = MayBeTotal
	case e.figure == balanceFigure:
		e.doubt = MayBeBalance
	case e.figure.isStatistic():
		e.doubt = MayBeStatistic
	default:
		e.doubt = doubt
	}
}

// maxScales is how many columns are compared. Those with the most digits say most.
const maxScales = 12

func newBook(rows []*entry, columns []*column, ends bool) *book {
	b := &book{rows: rows, ends: ends}
	for _, i := range amountColumns(columns) {
		b.scales = append(b.scales, newScale(rows, i, columns[i].likeliestMark()))
	}
	slices.SortStableFunc(b.scales, func(a, b *scale) int { return cmp.Compare(b.volume/b.grid, a.volume/a.grid) })
	b.scales = lo.Slice(b.scales, 0, maxScales)
	amounts := make([]float64, 0, len(rows)*len(b.scales))
	for _, e := range rows {
		first := len(amounts)
		for _, s := range b.scales {
			amounts = append(amounts, s.read(e))
		}
		e.judgement = judgement{amounts: amounts[first:len(amounts):len(amounts)], figure: e.label.figure}
	}
	return b
}

// amountColumns are the columns of numbers, without those that identify the rows unless there are no others.
func amountColumns(columns []*column) []int {
	numeric := lo.Filter(lo.Range(len(columns)), func(i, _ int) bool {
		numbers := columns[i].numbers.most()
		return numbers > 0 && numbers*2 >= columns[i].signs.numeric
	})
	amounts := lo.Reject(numeric, func(i, _ int) bool { return columns[i].identifiesRows() })
	if len(amounts) == 0 {
		return numeric
	}
	return amounts
}

// maxRounds bounds the search for totals of totals.
const maxRounds = 12

func (b *book) judge() {
	// A list of key figures has no other rows that they could summarise.
	if !slices.ContainsFunc(b.rows, func(e *entry) bool { return e.figure == noFigure || e.figure > spreadFigure }) {
		return
	}
	b.dropOrdinaryNames()
	for range maxRounds {
		if !b.findSums() {
			break
		}
	}
	b.proveTotals()
	b.proveStatistics()
	b.suspectNames()
	b.suspectLookalikes()
	b.suspectEdges()
	if b.ends {
		b.suspectBelowClosing()
		b.suspectRecap()
		b.suspectFooter()
	}
	b.suspectRemainders()
	if b.ends {
		b.suspectOutsized()
		b.suspectTrailing()
	}
}

// findSums takes one level of totals out of the data, and reports whether it found any.
// A total may stand below its rows or above them, and may count the rows that are named like summaries, or not.
func (b *book) findSums() bool {
	countings := []func(*entry) bool{(*entry).isData}
	if slices.ContainsFunc(b.rows, (*entry).isClaim) {
		countings = append(countings, (*entry).isPlain)
	}
	for _, find := range []func(func(*entry) bool) bool{b.findNamedSums, b.findUnnamedSums, b.findRecurringSums} {
		if slices.ContainsFunc(countings, find) {
			return true
		}
	}
	return false
}

// direction is the way from some rows to their total.
type direction uint8

const (
	down direction = iota
	up
)

// isUsual reports whether totals are to be expected in a direction. Where they stand above their rows, the first row is one.
func (b *book) isUsual(d direction) bool {
	return d == down || b.rows[0].atEdge
}

func (b *book) inOrder(d direction) []*entry {
	if d == down {
		return b.rows
	}
	rows := slices.Clone(b.rows)
	slices.Reverse(rows)
	return rows
}

func (b *book) where(test func(*entry) bool) []*entry {
	return lo.Filter(b.rows, func(e *entry, _ int) bool { return test(e) })
}

// isBesideSummary reports whether the row above or below the one at i is no data.
func (b *book) isBesideSummary(i int) bool {
	return i > 0 && !b.rows[i-1].isData() || i+1 < len(b.rows) && !b.rows[i+1].isData()
}

// halvedTotal is the line of a last total over rows that still have their subtotals among them, or 0.
func (b *book) halvedTotal() int {
	last, found := lo.Last(b.rows)
	if !found || last.figure != totalFigure || last.sum != nil {
		return 0
	}
	data := b.tally(down, (*entry).isData)
	for c, amount := range last.amounts {
		all := data.run(c, 0, len(data.rows))
		if all.parts > 2 && amount != 0 && math.Abs(2*amount-all.sum) <= math.Abs(all.sum)*0.001 {
			return last.line
		}
	}
	return 0
}
