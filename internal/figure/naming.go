package figure

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/samber/lo"
)

const (
	// maxNamed is the most labels, and the most columns, that one sentence is taken to name in a table.
	maxNamed = 12
	// maxSharing is how many labels may share a word that still names them.
	maxSharing = 600
)

// naming is what a sentence names in one table.
type naming struct {
	*table
	// mentions are the places where the sentence has a whole label.
	mentions []mention
	// labels are those that it has whole or in part. If it has none, they are those of its heading and the sentence before.
	labels []*label
	// named are the columns of numbers that it names, or else the sentence before.
	named []*column
}

func (t *table) naming(s *sentence) *naming {
	n := &naming{table: t}
	if t.prose {
		return n
	}
	n.mentions = t.mentionsIn(s)
	n.labels = lo.Map(n.mentions, func(m mention, _ int) *label { return m.label })
	n.addCountries(s)
	n.labels = lo.Uniq(append(n.labels, t.closestLabels(s.said)...))
	if len(n.labels) == 0 || s.cues&operation == 0 {
		n.labels = lo.Uniq(append(n.labels, t.closestLabels(s.recalled)...))
	}
	n.labels = lo.Slice(n.labels, 0, maxNamed)
	n.named = t.columnsIn(s.said)
	if len(n.named) == 0 {
		n.named = t.columnsIn(s.recalled)
	}
	return n
}

// addCountries adds the countries that a sentence names in another way than the table does. One that the table lacks is a mention too.
func (n *naming) addCountries(s *sentence) {
	if len(n.countries) == 0 {
		return
	}
	some := n.countries[slices.Min(lo.Keys(n.countries))]
	for _, m := range s.countriesIn() {
		if slices.ContainsFunc(n.mentions, func(other mention) bool { return other.overlaps(m.span) }) {
			continue
		}
		if own := n.countries[m.label.country]; own != nil {
			m.label = own
			n.labels = append(n.labels, own)
		}
		m.label.column = cmp.Or(m.label.column, some.column)
		n.mentions = append(n.mentions, m)
	}
	slices.SortFunc(n.mentions, func(a, b mention) int { return a.start - b.start })
}

// mentionsIn finds the labels that a sentence has word for word, or by two or more of their words in a row that no other label has.
// Of two at one place, the longer counts.
func (t *table) mentionsIn(s *sentence) (found []mention) {
	words := lo.Filter(s.words, func(w word, _ int) bool { return w.stem != "" })
	for i, first := range words {
		var inPart []mention
		for _, l := range t.sharing(first.stem) {
			from := slices.Index(l.stems, first.stem)
			length := 1
			for i+length < len(words) && from+length < len(l.stems) && words[i+length].stem == l.stems[from+length] {
				length++
			}
			m := mention{span: span{first.start, words[i+length-1].end}, label: l}
			isNumber := length == 1 && first.isFigure && (l.column == nil || l.column.unit != identifier)
			if length == len(l.stems) && !isNumber {
				found = append(found, m)
			} else if length > 1 && !t.byHand {
				inPart = append(inPart, m)
			}
		}
		if len(inPart) == 1 {
			found = append(found, inPart...)
		}
	}
	return lo.Reject(found, func(m mention, _ int) bool {
		return slices.ContainsFunc(found, func(other mention) bool { return other.overlaps(m.span) && other.end-other.start > m.end-m.start })
	})
}

// sharing returns the labels with a word, unless there are too many for it to name any.
func (t *table) sharing(stem string) []*label {
	return lo.Ternary(len(t.byStem[stem]) > maxSharing, nil, t.byStem[stem])
}

// closestLabels picks the labels that best account for some words, and then those that account for the words that are left.
// A rare word counts for more, and a label for less the more else it says.
func (t *table) closestLabels(said map[string]bool) (closest []*label) {
	left := maps.Clone(said)
	for range 3 {
		scores := map[*label]float64{}
		for stem := range left {
			for _, l := range t.sharing(stem) {
				scores[l] += math.Log(1 + float64(len(t.rows))/float64(len(t.byStem[stem])))
			}
		}
		for l := range scores {
			shared := lo.CountBy(l.stems, func(stem string) bool { return said[stem] || stem == "total" })
			share := float64(shared) / float64(len(l.stems))
			scores[l] *= lo.Ternary(share < .25 && shared < 2, 0, math.Sqrt(share))
		}
		top := lo.Max(lo.Values(scores))
		best := lo.Keys(lo.PickBy(scores, func(_ *label, score float64) bool { return score > .75*top }))
		if len(best) == 0 || len(best) > 6 {
			break
		}
		slices.SortFunc(best, func(a, b *label) int { return cmp.Compare(a.text, b.text) })
		closest = append(closest, best...)
		left = lo.OmitByKeys(left, lo.FlatMap(best, func(l *label, _ int) []string { return l.stems }))
	}
	return closest
}

func (t *table) measures() []*column {
	return lo.Filter(t.columns, func(c *column, _ int) bool { return c.measures })
}

// columnsIn finds the columns of numbers that have one of some words, unless all columns have it.
func (t *table) columnsIn(said map[string]bool) []*column {
	measures := t.measures()
	having := lo.CountValues(lo.FlatMap(measures, func(c *column, _ int) []string { return lo.Uniq(c.stems) }))
	named := lo.Filter(measures, func(c *column, _ int) bool {
		return slices.ContainsFunc(c.stems, func(stem string) bool { return said[stem] && having[stem] < max(2, len(measures)) })
	})
	return lo.Slice(named, 0, maxNamed)
}

// names reports whether the sentence names a row in any way.
func (n *naming) names(r *row) bool { return lo.Some(n.labels, r.labels) }

// band is a label such as "50-100", "1000+" or "under 50".
var band = regexp.MustCompile(`^[^\d]{0,3}\d+ ?(?:[–~-] ?\W?\d+|\+)|^(?i:under|over|unter|über|[<>]=?) ?\W?\d+`)

// hasInName reports whether a number of the sentence is a part of a label, as in "the pack of 72 cake cases".
func (n *naming) hasInName(s *sentence, figure number) bool {
	at, _ := s.wordsAt(figure.span)
	stem := s.words[at].stem
	isLimit := func(l *label) bool { return band.MatchString(l.text) }
	endsBand := func(r reading) bool { return slices.ContainsFunc(n.sharing(plain(r.value)), isLimit) }
	if figure.isRound() && !figure.isCited && slices.ContainsFunc(figure.readings, endsBand) {
		return true
	}
	if stem == "" || n.prose {
		return false
	}
	neighbours := lo.Map(s.between(at-3, at+3), func(w word, _ int) string { return lo.Ternary(w.isFigure, "", w.stem) })
	return slices.ContainsFunc(n.sharing(stem), func(l *label) bool {
		isMentioned := slices.ContainsFunc(n.mentions, func(m mention) bool { return m.label == l && m.overlaps(figure.span) })
		return isMentioned || len(lo.Intersect(l.stems, neighbours)) > 1
	})
}
