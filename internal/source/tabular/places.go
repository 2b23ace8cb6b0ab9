package tabular

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// This file judges rows by where they stand.

const (
	// maxOuter is the most rows at a table's edge that may speak about the others.
	maxOuter = 60
	// maxBelowAverage is how many rows may follow a table's average and still be statistics, such as SD and N.
	maxBelowAverage = 4
	// maxFooter is how many rows may follow any total and still be its footer, such as Budget and Left.
	maxFooter = 6
)

// suspectEdges asks about the first and last rows that lack the date, the ID or the name that nearly all others have.
func (b *book) suspectEdges() {
	for _, usual := range []key{recordKey, nameKey} {
		rows := b.where((*entry).isData)
		lacks := func(e *entry) bool { return e.key < usual }
		belowTop := lo.DropWhile(rows, lacks)
		inner := lo.DropRightWhile(belowTop, lacks)
		keyed := len(inner) - lo.CountBy(inner, lacks)
		outer := rows[:len(rows)-len(belowTop)]
		if b.ends {
			outer = slices.Concat(outer, belowTop[len(inner):])
		}
		if keyed >= 3 && keyed*5 >= len(inner)*4 && len(outer) <= maxOuter {
			suspectUnconfirmed(outer)
		}
	}
}

func suspectUnconfirmed(rows []*entry) {
	for _, e := range rows {
		if !e.confirmed {
			e.suspect(MayBeOther)
		}
	}
}

// usualRecords returns a test for the rows whose date or ID is like those of most others.
// FY25 is no ID below a list of names, of dates or of invoice numbers.
func (b *book) usualRecords() func(*entry) bool {
	rows := b.where((*entry).isData)
	records := lo.Filter(rows, func(e *entry, _ int) bool { return e.key == recordKey })
	inSeries := lo.CountValuesBy(records, func(e *entry) uint64 { return e.series })
	areUsual := len(records)*2 > len(rows)
	haveSeries := lo.Max(lo.Values(inSeries))*2 > len(records)
	return func(e *entry) bool {
		isStray := haveSeries && inSeries[e.series]*2 <= len(records)
		return e.key == recordKey && areUsual && !isStray
	}
}

// suspectBelowClosing asks about what follows the total or the average of the whole table, unless it has a date or an ID.
func (b *book) suspectBelowClosing() {
	_, at, found := lo.FindLastIndexOf(b.rows, func(e *entry) bool { return e.figure == totalFigure && !e.isData() })
	if !found || !closesTable(b.rows[at]) || at == 0 {
		_, at, found = lo.FindLastIndexOf(b.rows, func(e *entry) bool { return e.figure == meanFigure && e.label.bare && !e.isData() })
		found = found && at > 2 && len(b.rows)-at-1 <= maxBelowAverage && b.group(b.rows[:at]).gives(b.rows[at])
	}
	if found {
		isRecord := b.usualRecords()
		suspectUnconfirmed(lo.Reject(b.rows[at+1:], func(e *entry, _ int) bool { return isRecord(e) }))
	}
}

func closesTable(total *entry) bool {
	switch {
	case total.label.isPartial():
		return false
	case total.sum == nil:
		return total.label.bare
	}
	return total.sum.direction == down && (total.label.bare || total.sum.fromTop)
}

// suspectFooter asks about the last few rows below a total of any name, such as Budget and Left below Spent.
// The total stands apart, or is the only one and has the name of one. Below any other, such as Q1, the data may go on.
func (b *book) suspectFooter() {
	isNamedTotal := func(e *entry) bool { return e.figure == totalFigure }
	for at := max(1, len(b.rows)-1-maxFooter); at < len(b.rows)-1; at++ {
		total, below := b.rows[at], b.rows[at+1:]
		if !total.isTotal() || total.label.isPartial() || total.sum != nil && total.sum.direction == up {
			continue
		}
		apart := total.block != b.rows[at-1].block && total.block == below[0].block
		only := total.figure != noFigure && !slices.ContainsFunc(b.rows[:at], (*entry).isTotal) && !slices.ContainsFunc(below, isNamedTotal)
		deducts := b.leaves(total, below[:len(below)-1], below[len(below)-1])
		if apart || only && !deducts {
			isRecord := b.usualRecords()
			suspectUnconfirmed(lo.Reject(below, func(e *entry, _ int) bool { return isRecord(e) || e.counted }))
		}
	}
}

// suspectOutsized asks about those of the last few rows that have no date or ID, and as much as all the data above them, such as a yearly sum.
func (b *book) suspectOutsized() {
	const fewestRows, fewestParts, maxMissed = 5, 3, 3
	if len(b.rows) < fewestRows {
		return
	}
	// A row above a named summary belongs to its group.
	summary, _, hasSummary := lo.FindLastIndexOf(b.rows, func(e *entry) bool { return e.figure != noFigure && !e.isData() })
	t := b.tally(down, (*entry).isData)
	for at := max(0, len(t.rows)-maxFooter); at < len(t.rows); at++ {
		e := t.rows[at]
		if e.key == recordKey || e.counted || hasSummary && e.line < summary.line {
			continue
		}
		for c, amount := range e.amounts {
			above := t.run(c, 0, at)
			if above.parts >= fewestParts && math.Abs(amount) > above.volume-b.scales[c].unit/2 {
				e.suspect(MayBeTotal)
			}
			// A sum whose range was not widened for the last rows is that of the rows before them.
			for end := max(0, at-maxMissed); end < at; end++ {
				stale := t.run(c, 0, end)
				if stale.parts >= fewestRows && math.Abs(math.Abs(amount)-stale.volume) < b.scales[c].unit/2 {
					e.suspect(MayBeTotal)
				}
			}
		}
	}
}

// suspectTrailing asks about the last few rows below any total that nothing else sets apart, unless another total counts them.
// The data goes on only in a row with a usual date or ID below a subtotal or a sum that is carried forward.
// Below the total of the whole table, a year looks like an ID too, and an earlier month like a date.
func (b *book) suspectTrailing() {
	isRecord := b.usualRecords()
	hasSubtotals := lo.CountBy(b.rows, (*entry).isTotal) > 1
	from := len(b.rows) - 1 - maxFooter
	if last, at, found := lo.FindLastIndexOf(b.rows, (*entry).isTotal); found && closesTable(last) && len(b.rows)-at <= maxOuter {
		from = min(from, at)
	}
	var total *entry
	last := b.rows[max(1, from):]
	for i, e := range last {
		if total != nil && e.isData() && !e.confirmed {
			isBelowPart := total.label.isPartial() || hasSubtotals && total.sum != nil && !total.sum.fromTop
			goesOn := e.counted || isRecord(e) && isBelowPart && b.hasSeriesOf(e)
			if !goesOn || leadsToResult(last[i:]) {
				e.doubt, e.trails = MayBeOther, true
			}
		}
		if e.isTotal() && (e.sum == nil || e.sum.direction == down) {
			total = e
		}
	}
}

// leadsToResult reports whether the next total among some rows is a doubtful one that follows from all above it, as a net amount does.
// Such a total does not show that the rows before it are data.
func leadsToResult(rows []*entry) bool {
	next, found := lo.Find(rows, (*entry).isTotal)
	return found && next.figure != totalFigure && (next.sum == nil || next.sum.fromTop)
}

// inFooter picks the lines that lie below a total which no more data follows.
func (b *book) inFooter(lines []int) []int {
	_, lastData, _ := lo.FindLastIndexOf(b.rows, (*entry).isData)
	total, found := lo.Find(b.rows[lastData+1:], (*entry).isTotal)
	if !found {
		return nil
	}
	return lo.Filter(lines, func(line, _ int) bool { return line > total.line })
}

// hasSeriesOf reports whether a row above the last few has an ID like this one's.
func (b *book) hasSeriesOf(e *entry) bool {
	above := lo.DropRight(b.rows, min(maxFooter, len(b.rows)/2))
	return slices.ContainsFunc(above, func(other *entry) bool { return other.series == e.series && other.digits == e.digits })
}

// maxRecaps is how many recaps may follow one another, such as one by region and one by product.
const maxRecaps = 3

// suspectRecap asks about a block at the bottom or the top that has the same sum as all the other rows.
func (b *book) suspectRecap() {
	lastBlock := b.rows[len(b.rows)-1].block
	// One of a recap's own rows may have been taken for a total.
	orInLastBlock := func(e *entry) bool {
		return e.isData() || e.block == lastBlock && e.block != b.rows[0].block && e.figure == noFigure
	}
	for _, t := range []*tally{b.tally(down, (*entry).isData), b.tally(up, (*entry).isData), b.tally(down, orInLastBlock)} {
		gaps := len(lo.UniqBy(t.rows, func(e *entry) int { return e.block })) - 1
		for at := max(1, len(t.rows)-maxOuter); at < len(t.rows); at++ {
			if !b.startsRecap(t, at, gaps) {
				continue
			}
			for _, e := range t.rows[at:] {
				e.suspect(MayBeTotal)
			}
			return
		}
	}
}

// The odds against chance that a recap needs: one that has the very sum and stands apart, and any other.
const (
	plainOdds = 25
	otherOdds = 500
)

// startsRecap reports whether the rows from an index on repeat the sum of those before it, once or several times.
func (b *book) startsRecap(t *tally, at, gaps int) bool {
	rest := len(t.rows) - at
	atGap := t.rows[at].block != t.rows[at-1].block
	for c, s := range b.scales {
		main, recap := t.run(c, 0, at), t.run(c, at, len(t.rows))
		times := math.Round(recap.sum / main.sum)
		if main.parts < 2 || recap.parts < 2 || main.sum == 0 || times < 1 || times > maxRecaps || rest > at*int(times) {
			continue
		}
		exact := s.equal(recap.sum, main.sum*times)
		// The recap is chance once in size/risk times. More places where it could start raise the risk.
		risk := math.Inf(1)
		switch {
		case atGap && exact && gaps <= maxRecaps:
			risk = s.unit * float64(gaps) * plainOdds
		case atGap && (exact || times == 1):
			risk = max(s.grid, 2*math.Abs(recap.sum-main.sum*times)) * float64(gaps) * otherOdds
		case exact && times == 1 && !t.rows[at].confirmed:
			risk = s.grid * float64(len(t.rows)) * otherOdds
		}
		if risk <= math.Abs(main.sum) {
			return true
		}
	}
	return false
}
