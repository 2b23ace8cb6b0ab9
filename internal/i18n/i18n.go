// Package i18n gives Belfry's own sentences in German and Korean. They are made and stored in English,
// and found again by their format, so that a reason that was stored long ago is translated too.
package i18n

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Languages are those beside English, in the order of the catalog's columns.
var Languages = []string{"de", "ko"}

// catalog has a line for each format: the format, a tab, and its translations, in which {1} is the first value.
//
//go:embed catalog.tsv
var catalog string

// Say is fmt.Sprintf for a sentence that is in the catalog.
func Say(format string, values ...any) string { return fmt.Sprintf(format, values...) }

// Mark returns a format that is in the catalog, and is filled elsewhere.
func Mark(format string) string { return format }

type sentence struct {
	format string
	// longest is the format's longest fixed part, and fixed the length of them all.
	longest string
	fixed   int
	pattern func() *regexp.Regexp
	in      []string
}

var (
	verb        = regexp.MustCompile(`%[-+#.0-9]*[a-z]`)
	placeholder = regexp.MustCompile(`\{[1-9]\}`)
)

// sentences come with the most fixed text first.
var sentences = sync.OnceValue(func() (all []*sentence) {
	for line := range strings.Lines(catalog) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		s := &sentence{format: columns[0], in: columns[1:]}
		parts := verb.Split(s.format, -1)
		for i, part := range parts {
			if s.fixed += len(part); len(part) > len(s.longest) {
				s.longest = part
			}
			parts[i] = regexp.QuoteMeta(part)
		}
		s.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)^" + strings.Join(parts, "(.*?)") + "$") })
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b *sentence) int { return b.fixed - a.fixed })
	return all
})

// maxSentence is more than any of Belfry's own has.
const maxSentence = 4000

func find(text string) (*sentence, []string) {
	if len(text) > maxSentence {
		return nil, nil
	}
	for _, s := range sentences() {
		if strings.Contains(text, s.longest) {
			if match := s.pattern().FindStringSubmatch(text); match != nil {
				return s, match[1:]
			}
		}
	}
	return nil, nil
}

// Parse returns the format of a sentence and its values. The format is empty for one that is not in the catalog.
func Parse(text string) (format string, values []string) {
	if s, values := find(text); s != nil {
		return s.format, values
	}
	return "", nil
}

// Go's own words for a timeout say nothing to a reader.
var plain = strings.NewReplacer("context deadline exceeded", "no answer came in time")

// In translates a sentence, and those among its values that are sentences too. Anything else stays as it is.
func In(language, text string) string {
	return translate(slices.Index(Languages, language), plain.Replace(text), 4)
}

func translate(column int, text string, depth int) string {
	if column < 0 || depth == 0 {
		return text
	}
	s, values := find(text)
	if s == nil {
		// A refusal that is quoted begins with its field.
		if field, rest, ok := strings.Cut(text, ": "); ok {
			return field + ": " + translate(column, rest, depth-1)
		}
		return text
	}
	return placeholder.ReplaceAllStringFunc(s.in[column], func(mark string) string {
		// What stands in quotes is a name.
		if value := values[mark[1]-'1']; !strings.Contains(text, "“"+value+"”") {
			return translate(column, value, depth-1)
		}
		return values[mark[1]-'1']
	})
}

// InAll is a sentence in every language, a line each, for a search.
func InAll(text string) string {
	all := []string{text}
	for _, language := range Languages {
		all = append(all, In(language, text))
	}
	return strings.Join(all, "\n")
}
