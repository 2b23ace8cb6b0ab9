package tabular

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// This file judges rows with the same words together, such as all that say End of day.

// smallestSum is the least amount that is worth a thought. Smaller sums are as common as 1, 2, 3.
const smallestSum = 10

// recurrence follows the rows with the same words down a table.
type recurrence struct {
	// rows counts them, and next is the index below the latest.
	rows, next int
	sums       []link
}

// findRecurringSums looks for words whose rows mostly hold the sum of the rows since the last one. It reports whether there are any.
func (b *book) findRecurringSums(counts func(*entry) bool) bool {
	t := b.tally(down, counts)
	byWords := map[uint64]recurrence{}
	for at, e := range t.rows {
		r := byWords[e.words]
		m := b.compare(e, t, r.next, at)
		isLarge := slices.ContainsFunc(e.amounts, func(amount float64) bool { return math.Abs(amount) >= smallestSum })
		if m.holds() && m.parts > 1 && isLarge && !e.counted {
			r.sums = append(r.sums, link{match: m, from: r.next, at: at})
		}
		r.rows++
		r.next = at + 1
		byWords[e.words] = r
	}
	found := false
	for _, r := range byWords {
		if len(r.sums) < 2 || len(r.sums)*2 < r.rows {
			continue
		}
		found = true
		for _, l := range r.sums {
			b.accept(t.rows[l.at], l.match, t.rows[l.from:l.at])
		}
	}
	return found
}

// suspectLookalikes asks about the rows that have the same words as totals, such as the one End of day that does not add up.
func (b *book) suspectLookalikes() {
	sums := lo.CountValuesBy(b.where(func(e *entry) bool { return e.sum != nil }), func(e *entry) uint64 { return e.words })
	alike := b.where(func(e *entry) bool { return sums[e.words] > 0 })
	for words, rows := range lo.GroupBy(alike, func(e *entry) uint64 { return e.words }) {
		if sums[words]*2 < len(rows) {
			continue
		}
		for _, e := range rows {
			if !e.confirmed {
				e.suspect(MayBeTotal)
			}
		}
	}
}
