package pin

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
		// A name without letters is a value, such as the number of a month or of a store.
		isNumber := !strings.ContainsFunc(written, unicode.IsLetter)
		ofResult := (name.IsTable || name.IsAlias) && d.anyCell(isIn)
		if name.IsTable && len(words) > 1 {
			// One of a family of tables may be picked by a number, or by a part of a fact.
			ofFact = ofFact || slices.ContainsFunc(words[1:], d.resemblesFact)
			ofTime = ofTime || len(numberWord.FindString(written)) > 1
		}
		if mentions(d.task, written) {
			// The task fixes a dated name, unless it may list one table for each row.
			ofFact = ofFact || name.IsTable && len(words) > 1 && d.varies()
			ofTime = false
		}
		if d.varies() && (name.IsTable || name.IsAlias) {
			isPlainTable := name.IsTable && len(words) == 1
			ofFact = ofFact || slices.ContainsFunc(words, func(word string) bool { return d.isProperName(word, isPlainTable) })
		}
		if ofFact || ofTime || ofResult || isNumber {
			spots = append(spots, spot{Span: name.Span, sharedAs: "name", personal: d.isPersonal() && (ofFact || ofResult || isNumber)})
		}
	}
	return spots
}

// isProperName reports whether the task writes a word with a capital, as in "101 is Albany". Its first word has one anyway.
// withinSentence passes over the first word of every sentence, which is often the name of a table, as in "Sales of today".
func (d *drafter) isProperName(word string, withinSentence bool) bool {
	return len(word) >= 3 && slices.ContainsFunc(occurrences(d.task, word), func(span sqltmpl.Span) bool {
		if span.Start == 0 || withinSentence && sentenceEnd.MatchString(d.task[:span.Start]) {
			return false
		}
		first, _ := utf8.DecodeRuneInString(d.task[span.Start:])
		return unicode.IsUpper(first)
	})
}

var sentenceEnd = regexp.MustCompile(`[.!?\n]\s*$`)

// startsWithAny reports whether a fact that the model was told starts with one of a name's words, as Northland does with sales_north.
func (d *drafter) startsWithAny(f fact, words []string) bool {
	return f.named && slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= 4 && strings.HasPrefix(bare(f.text), bare(word)) && !mentions(d.task, word)
	})
}
