package catalog

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/source/fulltext"
	"belfry/internal/source/sqlread"
)

// index has, for each term as package fulltext stems it, where the tables have it.
type index struct {
	postings map[string][]posting
	// nameWords counts the words of each table's name.
	nameWords []int
}

type posting struct {
	table int
	in    place
}

// place is a set of the parts of a table.
type place uint8

const (
	inName place = 1 << iota
	inNotes
	inComment
	inColumns
)

// How much a word counts in each part.
const (
	nameWeight    = 6.0
	notesWeight   = 4.0
	commentWeight = 2.0
	columnsWeight = 1.0
)

var (
	humps     = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nameWords = regexp.MustCompile(`[\pL\pN]+`)
)

func (c *Catalog) buildIndex() index {
	built := index{postings: map[string][]posting{}}
	// Column names repeat across tables, and stemming them is most of the work.
	stemmed := map[string][]string{}
	for at, t := range c.Tables {
		add := func(in place, texts ...string) {
			for _, text := range texts {
				if !lo.HasKey(stemmed, text) {
					stemmed[text] = strings.Fields(fulltext.Terms(humps.ReplaceAllString(text, "$1 $2")))
				}
				for _, term := range stemmed[text] {
					built.postings[term] = append(built.postings[term], posting{table: at, in: in})
				}
			}
		}
		add(inName, t.Name)
		add(inNotes, lo.Values(t.notes)...)
		add(inComment, t.Comment)
		for _, column := range t.Columns {
			add(inColumns, column.Name, column.Comment, column.Values)
		}
		own := t.Name[strings.LastIndex(t.Name, ".")+1:]
		built.nameWords = append(built.nameWords, len(nameWords.FindAllString(humps.ReplaceAllString(own, "$1 $2"), -1)))
	}
	return built
}

// placesOf says where each table has a key.
func (x index) placesOf(key fulltext.Key) []place {
	places := make([]place, len(x.nameWords))
	for term, postings := range x.postings {
		if key.Count(term) == 0 {
			continue
		}
		for _, p := range postings {
			places[p.table] |= p.in
		}
	}
	return places
}

// Find returns at most so many tables that match some texts, the best first. Each text counts less than the one before it.
//
// The list is picked in turns. A word that a picked table has as its name counts little for the others, so that the forty
// copies of orders do not push out customers. A table that a picked one refers to is moved up.
func (c *Catalog) Find(limit int, texts ...string) []*Table {
	var keys []fulltext.Key
	for i, text := range texts {
		for _, key := range fulltext.Keys(humps.ReplaceAllString(text, "$1 $2")) {
			key.Weight /= float64(i + 1)
			keys = append(keys, key)
		}
	}
	matches := c.matches(keys)
	var picked []*Table
	for len(picked) < limit && len(matches) > 0 {
		best := slices.MaxFunc(matches, func(a, b *match) int { return cmp.Compare(a.score(keys), b.score(keys)) })
		if best.score(keys) == 0 {
			break
		}
		picked = append(picked, best.table)
		matches = slices.DeleteFunc(matches, func(m *match) bool { return m == best })
		for _, strength := range best.strengths {
			keys[strength.key].Weight /= 1 + strength.place/2
		}
		c.favourNeighbours(best, matches, len(picked))
	}
	return picked
}

// match is how well a table has each key.
type match struct {
	table     *Table
	strengths []strength
	// bonus comes from the picked tables that it is joined with.
	bonus float64
}

type strength struct {
	key           int
	place, rarity float64
}

func (m *match) score(keys []fulltext.Key) float64 {
	score := 0.0
	for _, s := range m.strengths {
		score += keys[s.key].Weight * s.place * s.rarity
	}
	// Of two equal matches, the one with more rows is more likely the real table and not a copy.
	return score*(1+math.Log10(1+float64(m.table.Rows))/50) + m.bonus
}

func (c *Catalog) matches(keys []fulltext.Key) []*match {
	x := c.index()
	places := lo.Map(keys, func(key fulltext.Key, _ int) []place { return x.placesOf(key) })
	rarities := lo.Map(keys, func(key fulltext.Key, i int) float64 { return key.Rarity(len(lo.Compact(places[i])), len(c.Tables)) })
	return lo.Map(c.Tables, func(t *Table, at int) *match {
		named := 0
		for i, key := range keys {
			if key.Weight >= 0.5 && places[i][at]&inName != 0 {
				named++
			}
		}
		// A name counts less when it has other words too, as orders_backup_2019 has.
		coverage := min(float64(max(named, 1))/float64(max(x.nameWords[at], 1)), 1)
		m := &match{table: t}
		for i := range keys {
			// A word that every table has as a column, such as customer in customer_id, still tells which table is named so.
			if weight := places[i][at].weight(coverage); weight > 0 {
				m.strengths = append(m.strengths, strength{key: i, place: weight, rarity: rarities[i] + weight/nameWeight})
			}
		}
		return m
	})
}

func (p place) weight(nameCoverage float64) float64 {
	of := func(part place, weight float64) float64 { return lo.Ternary(p&part != 0, weight, 0) }
	return of(inName, nameWeight*nameCoverage) + of(inNotes, notesWeight) + of(inComment, commentWeight) + of(inColumns, columnsWeight)
}

// favourNeighbours moves up the tables that the nth pick refers to, and a little those that refer to it, since a query may need them to join.
func (c *Catalog) favourNeighbours(picked *match, others []*match, nth int) {
	bonus := nameWeight / float64(nth)
	for _, other := range others {
		if picked.table.refersTo(other.table) {
			other.bonus += bonus
		} else if other.table.refersTo(picked.table) {
			other.bonus += bonus / 3
		}
	}
}

func (t *Table) refersTo(other *Table) bool {
	return slices.ContainsFunc(t.Columns, func(c sqlread.Column) bool {
		return c.References != "" && strings.HasPrefix(bare(c.References)+".", bare(other.Name)+".")
	})
}
