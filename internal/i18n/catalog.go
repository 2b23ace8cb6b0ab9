package i18n

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/message/catalog"

	"belfry/internal/i18n/wordings"
)

const (
	// formSeparator stands between the singular and the plural of a wording.
	formSeparator = " | "
	// storedOnlyMark is the last column of a sentence that old rows hold, and no code says any more.
	storedOnlyMark = "stored only"
)

// entry is one sentence of the catalog.
type entry struct {
	key string
	// format is the English format as the code has it, and pieces are its parts.
	format string
	pieces []piece
	// values is how many the sentence takes.
	values int
	// wordings has a column for each of Languages.
	wordings   []string
	storedOnly bool
}

type index struct {
	all      []*entry
	byKey    map[string]*entry
	byFormat map[string]*entry
}

var entries = sync.OnceValue(func() index {
	found := index{byKey: map[string]*entry{}, byFormat: map[string]*entry{}}
	for line := range strings.Lines(wordings.Catalog) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		e := parseEntry(strings.TrimRight(line, "\r\n"))
		found.all = append(found.all, e)
		found.byKey[e.key] = e
		found.byFormat[e.format] = e
	}
	return found
})

func parseEntry(line string) *entry {
	line, storedOnly := strings.CutSuffix(line, "\t"+storedOnlyMark)
	columns := strings.Split(line, "\t")
	englishForms := strings.Split(columns[1], formSeparator)
	e := &entry{key: columns[0], format: englishForms[len(englishForms)-1], wordings: columns[1:], storedOnly: storedOnly}
	e.pieces = piecesOf(e.format)
	for _, p := range e.pieces {
		if p.verb != "" {
			e.values = max(e.values, p.index+1)
		}
	}
	return e
}

// messages is the catalog in the form that the printer reads.
var messages = sync.OnceValue(func() catalog.Catalog {
	builder := catalog.NewBuilder()
	for _, e := range entries().all {
		for column, lang := range Languages {
			if err := builder.Set(tags[lang], e.key, e.message(column)); err != nil {
				panic(fmt.Sprintf("catalog.tsv: %s in %s: %v", e.key, lang, err))
			}
		}
	}
	return builder
})

// message returns one column's wording. Where it has two forms, the sentence's first number chooses.
func (e *entry) message(column int) catalog.Message {
	forms := e.forms(column)
	if len(forms) == 1 {
		return catalog.String(forms[0])
	}
	return plural.Selectf(e.firstNumber()+1, "", plural.One, forms[0], plural.Other, forms[1])
}

var placeholder = regexp.MustCompile(`\{([1-9])\}`)

// forms returns one column's singular, if it has one, and its plural. Every value in them is written as %[1]s.
func (e *entry) forms(column int) []string {
	forms := strings.Split(e.wordings[column], formSeparator)
	for i, form := range forms {
		if Languages[column] == english {
			form = withPlaceholders(form)
		}
		forms[i] = placeholder.ReplaceAllString(strings.ReplaceAll(form, "%", "%%"), "%[$1]s")
	}
	return forms
}

// withPlaceholders writes an English format as the translations are written, with {1} for the first value.
func withPlaceholders(format string) string {
	var out strings.Builder
	for _, p := range piecesOf(format) {
		out.WriteString(p.literal)
		if p.verb != "" {
			fmt.Fprintf(&out, "{%d}", p.index+1)
		}
	}
	return out.String()
}

// firstNumber returns the index of the first value that is a number, or -1.
func (e *entry) firstNumber() int {
	for _, p := range e.pieces {
		if p.verb == "%d" {
			return p.index
		}
	}
	return -1
}

// KeysWith returns the keys of the sentences that have a word, or a part of one, in any language and any case.
func KeysWith(word string) []string {
	word = strings.ToLower(word)
	var keys []string
	for key, words := range searchable() {
		if strings.Contains(words, word) {
			keys = append(keys, key)
		}
	}
	return keys
}

// searchable has, by key, a sentence's own words in all languages, in lower case.
var searchable = sync.OnceValue(func() map[string]string {
	words := map[string]string{}
	for _, e := range entries().all {
		all := withPlaceholders(e.wordings[0]) + "\n" + strings.Join(e.wordings[1:], "\n")
		words[e.key] = strings.ToLower(placeholder.ReplaceAllString(all, "\n"))
	}
	return words
})
