package i18n

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Languages are those of the catalog, in the order of its columns.
var Languages = []string{english, "de", "ko"}

const english = "en"

var tags = map[string]language.Tag{english: language.English, "de": language.German, "ko": language.Korean}

// In words a Text in a language: en, de or ko. Any other gives English.
func (t Text) In(lang string) string {
	if !slices.Contains(Languages, lang) {
		lang = english
	}
	return word(t.decode(), lang)
}

// String words a Text in English.
func (t Text) String() string { return t.In(english) }

// InAll words a Text in every language, a line each, for a search.
func (t Text) InAll() string {
	lines := make([]string, len(Languages))
	for i, lang := range Languages {
		lines[i] = t.In(lang)
	}
	return strings.Join(lines, "\n")
}

// Template returns the English format of a sentence, and its values in English. The format is empty for any other Text.
func (t Text) Template() (format string, values []string) {
	s, _ := t.decode().(sentence)
	known := entries().byKey[s.Key]
	if known == nil {
		return "", nil
	}
	return known.format, wordAll(s.Values, english)
}

func word(value any, lang string) string {
	s, isSentence := value.(sentence)
	if !isSentence {
		return fmt.Sprint(value)
	}
	if s.Key == joinedKey {
		return strings.Join(wordAll(s.Values, lang), "")
	}
	known := entries().byKey[s.Key]
	if known == nil || known.values != len(s.Values) {
		// A newer Belfry has stored it. The key and the values still tell something.
		return strings.Join(append([]string{s.Key}, wordAll(s.Values, lang)...), " ")
	}
	arguments := slices.Clone(s.Values)
	for i, argument := range arguments {
		if inner, isSentence := argument.(sentence); isSentence {
			arguments[i] = word(inner, lang)
		}
	}
	return message.NewPrinter(tags[lang], message.Catalog(messages())).Sprintf(s.Key, arguments...)
}

func wordAll(values []any, lang string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = word(value, lang)
	}
	return words
}

// number is a whole number among a sentence's values. It chooses between singular and plural, but is always written as
// bare digits: the printer would give an int a thousands separator, which is wrong in a year, a port or a line number.
type number int64

func (n number) String() string { return strconv.FormatInt(int64(n), 10) }

// PluralForm implements plural.Interface.
func (n number) PluralForm(tag language.Tag, _ int) (plural.Form, int) {
	size := int(max(n, -n))
	return plural.Cardinal.MatchPlural(tag, size, 0, 0, 0, 0), size
}
