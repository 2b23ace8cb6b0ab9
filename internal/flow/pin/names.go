package pin

import (
	"regexp"
	"slices"
	"strings"

	"belfry/internal/source/sqltmpl"
)

var (
	wordOfName = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}+|\d+`)
	// datedName has a year, or a month with its day.
	datedName = regexp.MustCompile(`\b20\d\d|\b\d\d \d\d\b|\d (월|일|분기)`)
)

// nameSpots finds the tables and columns that may be named after this run, such as stock_101 or dec_9.
// A name cannot be a variable, so they have no reading.
func (d *drafter) nameSpots(q *query, taken []spot) []spot {
	var spots []spot
	for _, name := range sqltmpl.Names(q.database.Engine, q.written) {
		written := q.written[name.Start:name.End]
		if slices.ContainsFunc(taken, func(s spot) bool { return s.Overlaps(name.Span) }) {
			continue
		}
		words := wordOfName.FindAllString(written, -1)
		spaced := strings.Join(words, " ")
		isIn := func(value string) bool {
			return distinctive(value) && mentions(spaced, strings.Join(wordOfName.FindAllString(value, -1), " "))
		}

		ofFact := slices.ContainsFunc(d.facts, func(f fact) bool {
			return isIn(f.text) || len(words) > 1 && mentions(written, f.text) || d.HasAudience && d.startsWithAny(f, words)
		})
		ofTime := datedName.MatchString(spaced) || len(written) > 2 && spokenTime.MatchString(spaced+" "+written)
		ofResult := (name.IsTable || name.IsAlias) && d.anyCell(isIn)
		if name.IsTable && len(words) > 1 {
			// One of a family of tables may be picked by a number, or by a part of a fact.
			ofFact = ofFact || slices.ContainsFunc(words[1:], d.resemblesFact)
			ofTime = ofTime || len(numberWord.FindString(written)) > 1
		}
		if mentions(d.task, written) {
			// The task fixes a dated name, unless it may list one table for each row.
			ofFact = ofFact || ofTime && name.IsTable && !q.bound && len(d.given()) > 0
			ofTime = false
		}
		if ofFact || ofTime || ofResult {
			spots = append(spots, spot{Span: name.Span, role: "name", personal: d.HasAudience && (ofFact || ofResult)})
		}
	}
	return spots
}

// startsWithAny reports whether a fact that the model was told starts with one of a name's words, as Northland does with sales_north.
func (d *drafter) startsWithAny(f fact, words []string) bool {
	return f.named && slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= 4 && strings.HasPrefix(bare(f.text), bare(word)) && !mentions(d.task, word)
	})
}
