package figure

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// A candidate's cost says how far-fetched it is: zero when the sentence names its rows, its columns and its operation.

const (
	// maxFocus is the most rows of one table that are combined with each other, and maxWide the most columns.
	maxFocus = 30
	maxWide  = 12
	// maxGroups is how many labels of a table have their sums kept for later sentences.
	maxGroups = 16
)

// focus is a table as one sentence sees it.
type focus struct {
	*table
	// rows are those worth combining, the cheapest first. They may stand for several.
	rows []*row
	// rowCost has those that the sentence names; any other costs unnamed.
	rowCost    map[*row]int
	unnamed    int
	columnCost []int
}

func (f *focus) ofRow(r *row) int {
	if cost, named := f.rowCost[r]; named {
		return cost
	}
	return f.unnamed
}

func (f *focus) ofColumn(column int) int {
	if column >= len(f.columnCost) {
		return 1
	}
	return f.columnCost[column]
}

func (t *table) focus(said map[string]bool) *focus {
	f := &focus{table: t, rowCost: map[*row]int{}, columnCost: make([]int, len(t.columnWords))}
	f.nameColumns(said)
	f.nameRows(said)
	f.rowCost[t.total], f.rowCost[t.mean] = min(f.unnamed, 1), min(f.unnamed, 1)
	groups := f.nameGroups(said)
	others := t.rows
	if len(others) > maxFocus {
		// Of a long table: its ends, and the neighbours of what is named.
		others = []*row{t.rows[0], t.rows[len(t.rows)-2], t.rows[len(t.rows)-1]}
		for _, r := range f.rows[:min(len(f.rows), 3)] {
			others = append(others, t.rows[max(0, r.place-1):min(len(t.rows), r.place+2)]...)
		}
		for _, c := range t.total.cells[:min(len(t.total.cells), 3)] {
			ranked := t.rank(c.column)
			others = append(others, ranked[0], ranked[len(ranked)-1])
		}
	}
	f.rows = lo.Filter(lo.Uniq(slices.Concat(groups, f.rows, others, []*row{t.total, t.mean})), func(r *row, _ int) bool { return len(r.cells) > 0 })
	return f
}

func (f *focus) nameColumns(said map[string]bool) {
	spread := lo.CountValues(lo.Flatten(f.columnWords))
	anyNamed := false
	for column, header := range f.columnWords {
		holdsNumbers := slices.ContainsFunc(f.table.rows[:min(len(f.table.rows), maxFocus)], func(r *row) bool { return r.at(column) != nil })
		if holdsNumbers && slices.ContainsFunc(header, func(word string) bool { return said[word] && spread[word] < max(2, len(f.columnWords)-1) }) {
			anyNamed = true
		} else {
			f.columnCost[column] = 1
		}
	}
	if !anyNamed {
		clear(f.columnCost)
	}
}

// nameRows scores a row by the words that it shares with the sentence, rare ones most, and by how little else it says.
func (f *focus) nameRows(said map[string]bool) {
	all := float64(len(f.table.rows))
	scores := map[*row]float64{}
	for word := range said {
		if having := f.byWord[word]; len(having) <= 20*maxFocus {
			for _, r := range having {
				scores[r] += math.Log(all / float64(len(having)))
			}
		}
	}
	named := lo.Filter(slices.Collect(maps.Keys(scores)), func(r *row, _ int) bool { return scores[r] > 0 && len(r.cells) > 0 })
	slices.SortFunc(named, func(a, b *row) int {
		return cmp.Or(cmp.Compare(math.Round(scores[b]*1e6), math.Round(scores[a]*1e6)), a.place-b.place)
	})
	f.rows = named[:min(len(named), maxFocus/2)]
	for _, r := range f.rows {
		label := words(r.label)
		best := scores[named[0]]
		share := float64(lo.CountBy(label, func(word string) bool { return said[word] })) / float64(len(label))
		fewAreBest := len(named) <= 3 || scores[named[3]] < .99*best
		f.rowCost[r] = 1
		if share >= .75 || scores[r] > .99*best && fewAreBest {
			f.rowCost[r] = 0
		}
	}
	switch {
	case all <= 2:
	case len(named) == 0:
		f.unnamed = 1
	default:
		f.unnamed = 2
	}
}

// nameGroups returns the sums and means of the rows that share a label which the sentence names.
func (f *focus) nameGroups(said map[string]bool) (groups []*row) {
	var labels []string
	for word := range said {
		for _, r := range f.byWord[word][:min(len(f.byWord[word]), 3)] {
			labels = append(labels, lo.Filter(r.shown, func(label string, _ int) bool {
				return len(f.byLabel[label]) > 1 && !slices.ContainsFunc(words(label), func(word string) bool { return !said[word] })
			})...)
		}
	}
	slices.Sort(labels)
	for _, label := range lo.Slice(slices.Compact(labels), 0, 4) {
		if f.groups[label].total == nil {
			if len(f.groups) == maxGroups {
				clear(f.groups)
			}
			total, mean := sumUp(f.table, label, f.byLabel[label])
			f.groups[label] = summary{total, mean}
		}
		group := f.groups[label]
		f.rowCost[group.total] = 0
		f.rowCost[group.mean] = 0
		groups = append(groups, group.total, group.mean)
	}
	return groups
}

// cells are a row's, or of a wide row those that the sentence names and the last ones.
func (f *focus) cells(r *row) []*cell {
	if len(r.cells) <= maxWide {
		return r.cells
	}
	named := lo.Filter(r.cells, func(c *cell, _ int) bool { return f.ofColumn(c.column) == 0 })
	return lo.Uniq(slices.Concat(lo.Slice(named, 0, maxWide-2), r.cells[len(r.cells)-2:]))
}

// operation is how a figure follows from cells.
type operation int

const (
	found operation = iota
	difference
	sum
	mean
	product
	count
	// trend is the mean of two changes in a row.
	trend
	ratio
	change
	operations
)

// hints are the words, or parts of words, by which a sentence names an operation. A blank stands for a word's edge.
var hints = [operations][]string{
	difference: strings.Split("change|differ|increas|decreas|more|less|fewer| up |down|rose|fell|grew|drop|gain|ahead|behind|short|gap| by | um |higher|lower|above|below| net |mehr|weniger|stieg|sank|änder|unterschied|+|−|▲|▼|증가|감소|차이|늘|줄|대비|많|적", "|"),
	sum:        strings.Split("total|sum|together|combined|overall| all |gesamt|zusammen|합|총|전체", "|"),
	mean:       strings.Split("average|mean|avg| per |schnitt|mittel| pro | je |평균", "|"),
	ratio:      strings.Split("share|ratio|proportion|percentage|% of| per |rate |margin|average|times|×|account|make up|makes up|made up|machen|anteil|quote|verhältnis|fach|schnitt| pro | je |비중|비율|차지|배|당|평균|률|율", "|"),
	change:     strings.Split("change|differ|increas|decreas|more|less|fewer| up |down|rose|fell|grew|grow|drop|gain|declin|higher|lower|above|below| vs |mehr|weniger|stieg|sank|änder|wachs|+|−|▲|▼|증가|감소|증감|늘|줄|대비|성장|상승|하락", "|"),
}

var signed = regexp.MustCompile(`[( ]-\d`)

func operationCosts(sentence string) (costs [operations]int) {
	sentence = strings.ToLower(sentence)
	text := sentence + "\n " + strings.Map(func(r rune) rune { return lo.Ternary(r <= unicode.MaxASCII && isWordy(r), r, ' ') }, sentence) + " "
	for op, hint := range hints {
		if hint != nil && !slices.ContainsFunc(hint, func(word string) bool { return strings.Contains(text, word) }) {
			costs[op] = 2
		}
	}
	if signed.MatchString(sentence) {
		costs[change] = 0
	}
	costs[product] = 2
	costs[count] = 1
	costs[trend] = 1 + costs[mean] + costs[difference]
	return costs
}
