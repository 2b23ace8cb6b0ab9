package tabular

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

// This file finds totals by their numbers, whatever they are called.
//
// A row may equal the sum of its neighbours by chance, and among small numbers it often does. So each match is weighed in bits:
// n bits mean that an ordinary row would fit so well once in 2^n times. Real totals follow one another, each beginning where
// the last one ended, so the matches of such a chain add their bits up. A chain pays for the places where it could have begun,
// and for the rows that it does not explain. It is asked about if enough is left.

const (
	// enoughBits is odds of about 25 to 1 against chance.
	enoughBits = 4.6
	// lonePairBits is what a single sum of two rows pays on top, since lists such as 100, 200, 300 are not made by chance.
	lonePairBits = 2.5
	// repeatBits is for the total of a single row. It proves nothing, but keeps a chain going.
	repeatBits = 1e-6
	// nearShare is how far off a total may be, through rounding or a row that was changed later.
	// Few totals are, so such a link pays nearBits, unless it ends the table.
	nearShare = 0.03
	nearBits  = 4
	// lookBack is the longest run that may begin anywhere. A longer one begins at the top, a gap or another total.
	lookBack = 40
	// maxEnds is how many of the latest chains a long run may continue.
	maxEnds = 4
	// shortTable is the most rows among which round numbers are taken as they come, and not as a sign that all are round.
	shortTable = 30
)

// link is a row that may be the total of the rows before it, and the chain that leads up to it.
type link struct {
	match
	// from and at are the indexes of the run's first row and of the total.
	from, at int
	// bits are those of the chain up to here, and score adds those of the chains before it.
	bits, score float64
	// previous is the link before it, in this chain if continues is set, or else the last of an earlier chain.
	previous  *link
	continues bool
	// rooted says that the chain began where a group may well begin.
	rooted bool
}

// search finds the best set of chains in one direction, by keeping the best chain that ends at each row.
type search struct {
	book *book
	*tally
	direction direction
	// expected says that most rows are known to have totals in this direction, so that any further sum is likely one too.
	expected bool
	// ending has the best chain that ends just before each index, and best the last link of the best chains up to there.
	ending, best []*link
	// promising are the latest indexes that follow a chain which may yet convince.
	promising []int
	// sparse counts the rows that lack a cell which the row before them has.
	sparse int
}

// findUnnamedSums marks the totals of the direction that explains more, and reports whether there are any.
func (b *book) findUnnamedSums(counts func(*entry) bool) bool {
	var found []*link
	var rows []*entry
	most := math.Inf(-1)
	for _, d := range []direction{down, up} {
		s := b.newSearch(d, counts)
		links, bits := s.chains()
		if len(links) > 0 && bits > most {
			found, rows, most = links, s.rows, bits
		}
	}
	for _, l := range found {
		b.accept(rows[l.at], l.match, rows[l.from:l.at])
	}
	return len(found) > 0
}

func (b *book) newSearch(d direction, counts func(*entry) bool) *search {
	t := b.tally(d, counts)
	s := &search{book: b, tally: t, direction: d, ending: make([]*link, len(t.rows)+1), best: make([]*link, len(t.rows)+1)}
	hasTotals := slices.ContainsFunc(b.rows, func(e *entry) bool { return e.sum != nil && e.sum.direction == d })
	s.expected = hasTotals && 2*lo.CountBy(b.rows, func(e *entry) bool { return e.counted || e.sum != nil }) > len(b.rows)
	for at := 1; at < len(t.rows); at++ {
		if s.isSparse(at) {
			s.sparse++
		}
	}
	return s
}

func (s *search) isSparse(at int) bool {
	e, before := s.rows[at], s.rows[at-1]
	return e.texts < before.texts || e.key < before.key
}

// chains returns the links of the chains that convince, and their bits.
func (s *search) chains() (links []*link, bits float64) {
	for at := 1; at < len(s.rows); at++ {
		s.best[at+1] = s.best[at]
		e := s.rows[at]
		if e.counted || e.line == 0 || e.figure.isStatistic() {
			continue
		}
		s.tryRuns(at)
		l := s.ending[at+1]
		if l == nil {
			continue
		}
		if l.score > scoreOf(s.best[at])-enoughBits {
			s.promising = append(s.promising[max(0, len(s.promising)+1-maxEnds):], at+1)
		}
		if l.score > scoreOf(s.best[at]) {
			s.best[at+1] = l
		}
	}
	var chain []*link
	for l := s.best[len(s.rows)]; l != nil; l = l.previous {
		chain = append(chain, l)
		if l.continues {
			continue
		}
		if s.convinces(chain) {
			links = append(links, chain...)
			bits += chain[0].bits
		}
		chain = nil
	}
	return links, bits
}

func scoreOf(l *link) float64 {
	if l == nil {
		return 0
	}
	return l.score
}

// tryRuns compares a row with the runs that end just before it. Only those from a likely start may be a little off.
func (s *search) tryRuns(at int) {
	s.try(0, at, true)
	for _, from := range s.promising {
		s.try(from, at, true)
	}
	if next, _ := slices.BinarySearch(s.starts, at); next > 1 {
		s.try(s.starts[next-1], at, true)
	}
	for c, amount := range s.rows[at].amounts {
		if !isAmount(amount) {
			continue
		}
		wanted := s.before[c][at].sum - amount
		for from := max(1, at-lookBack); from < at; from++ {
			if s.book.scales[c].equal(s.before[c][from].sum, wanted) {
				s.try(from, at, false)
			}
		}
	}
}

// try keeps the run as the way to a total if it is the best so far, as the start of a chain or as its next link.
func (s *search) try(from, at int, mayBeOff bool) {
	m := s.book.compare(s.rows[at], s.tally, from, at)
	fits := m.holds() || mayBeOff && s.isNear(from, at)
	if !fits {
		return
	}
	m.direction = s.direction
	_, rooted := slices.BinarySearch(s.starts, from)
	first := link{match: m, from: from, at: at, previous: s.best[from], rooted: rooted}
	first.bits = s.weigh(first) - s.startBits(first)
	first.score = scoreOf(first.previous) + first.bits
	s.keep(first)
	if previous := s.ending[from]; previous != nil {
		next := link{match: m, from: from, at: at, previous: previous, continues: true, rooted: previous.rooted}
		gain := s.weigh(next)
		if !m.holds() && !s.isSparse(at) && s.rows[at].words != s.rows[previous.at].words && at < len(s.rows)-1 {
			// With nothing else to speak for it, a row that is a little off may bridge a chain, but not end it.
			gain = min(gain, -repeatBits)
		}
		next.bits, next.score = previous.bits+gain, previous.score+gain
		s.keep(next)
	}
}

func (s *search) keep(l link) {
	if other := s.ending[l.at+1]; other == nil || l.score > other.score {
		s.ending[l.at+1] = new(l)
	}
}

func (s *search) isNear(from, at int) bool {
	for c, amount := range s.rows[at].amounts {
		if isNearSum(amount, s.run(c, from, at)) {
			return true
		}
	}
	return false
}

func isNearSum(amount float64, run series) bool {
	return run.parts > 1 && math.Abs(amount-run.sum) <= math.Abs(amount)*nearShare+0.5/finest
}

func (s *search) coversAll(l link) bool { return l.from == 0 && l.at == len(s.rows)-1 && s.book.ends }

// startBits is what a chain pays to begin: for the question that it would cause, and for the other places where it could have begun.
func (s *search) startBits(l link) float64 {
	length := float64(l.at - l.from)
	switch {
	case s.expected && l.holds():
		return 0
	case l.from == 0:
		return enoughBits
	case l.rooted:
		return enoughBits + math.Log2(float64(len(s.starts)))
	}
	return enoughBits + math.Log2(float64(len(s.rows))*length*length)
}

// weigh gives the bits of one link. Columns often follow from each other, so only the best one counts in full.
func (s *search) weigh(l link) float64 {
	bits := math.Inf(-1)
	for c, amount := range s.rows[l.at].amounts {
		run := s.run(c, l.from, l.at)
		if isNearSum(amount, run) && (!l.holds() || s.book.scales[c].equal(amount, run.sum)) {
			bits = max(bits, -math.Log2(s.chance(l, s.book.scales[c], amount, run)))
		}
	}
	switch {
	case math.IsInf(bits, -1):
		bits = repeatBits
	case l.hits > 1 && l.hits == l.numbers:
		bits++
	default:
		bits -= math.Log2(float64(l.numbers) / float64(max(1, l.hits)))
	}
	if s.isSparse(l.at) {
		bits += math.Log2(float64(len(s.rows)) / float64(s.sparse))
	}
	if !l.holds() && !s.coversAll(l) {
		bits -= nearBits
	}
	if s.expected && l.holds() {
		return max(bits, repeatBits)
	}
	return bits
}

// chance estimates how likely an ordinary row is to come so close to a run's sum.
func (s *search) chance(l link, column *scale, amount float64, run series) float64 {
	step := column.grid
	if l.rooted && len(s.book.rows) <= shortTable {
		step = column.unit
		if run.parts == 2 {
			step = math.Sqrt(column.grid * column.unit)
		}
	}
	width := max(step, 2*math.Abs(amount-run.sum))
	// The further an amount lies above the usual size of its parts, the less likely an ordinary row is to have it.
	usual := run.volume / float64(run.parts)
	size := max(math.Abs(amount), usual)
	chance := max(2*width*usual/(size*size), min(1, column.commonness(amount, s.book.rows)))
	if s.coversAll(l) {
		return chance
	}
	// A sum of payments in and out stays small, so that row after row has a chance to equal it.
	cancelling := run.volume / size
	return chance * cancelling * cancelling
}

// convinces judges a chain, whose last link comes first.
func (s *search) convinces(chain []*link) bool {
	last, first := chain[0], chain[len(chain)-1]
	if s.expected && lo.EveryBy(chain, (*link).holds) {
		return true
	}
	sums := lo.Filter(chain, func(l *link, _ int) bool { return l.at-l.from > 1 || s.isSparse(l.at) })
	needed := math.Log2(float64(len(s.rows)) / float64(last.at+1-first.from))
	if len(sums) == 1 && sums[0].at-sums[0].from == 2 && !s.isSparse(sums[0].at) {
		needed += lonePairBits
	}
	return len(sums) > 0 && last.bits > needed
}
