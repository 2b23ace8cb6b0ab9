// Package fulltext cuts text into passages and search terms, and ranks passages. The terms are made
// here and not by the database, so that SQLite and PostgreSQL find the same things, in English,
// German and Korean alike.
package fulltext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/german"
	"golang.org/x/text/unicode/norm"
)

const (
	// A word of compound letters may be several words, each of at least part letters.
	compound = 8
	part     = 4
	maxWord  = 48
	// MaxKeys is how many keys a query keeps.
	MaxKeys = 48
	// particles end a Korean noun without being part of it.
	particles = "은는이가을를에의도로와과만"
)

var (
	umlauts = strings.NewReplacer("ß", "ss", "ae", "a", "oe", "o", "ue", "u")
	// stopWords are in nearly every passage or question.
	stopWords = set(`a an and are as at be by can do does for from has have how i in is it many much my of on or our that the this to was we what when
		where which who with you das dem den der des die ein eine einen es fur gibt hat ich im ist mit sind und viel viele vom von wann welche wer wie wir wo zu zum zur`)
)

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// syllabic reports whether r belongs to a script whose words are not parted from their endings by spaces.
func syllabic(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// words returns text's words in lower case and without accents. A change of script ends a word.
func words(text string) (all []string) {
	text = norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }) {
		for field != "" {
			first, _ := utf8.DecodeRuneInString(field)
			end := strings.IndexFunc(field, func(r rune) bool { return syllabic(r) != syllabic(first) })
			if end < 0 {
				end = len(field)
			}
			all = append(all, field[:end])
			field = field[end:]
		}
	}
	return all
}

// stems returns a word's stem in English and, where that differs, in German.
func stems(word []rune) []string {
	var both []string
	for _, stem := range []func(*snowballstem.Env) bool{english.Stem, german.Stem} {
		env := snowballstem.NewEnv(string(word[:min(len(word), maxWord)]))
		stem(env)
		both = append(both, umlauts.Replace(env.Current()))
	}
	return slices.Compact(both)
}

// pairs returns each two neighbouring syllables, so that 매출 is found in 월매출은.
func pairs(word []rune) []string {
	if len(word) == 1 {
		return []string{string(word)}
	}
	var all []string
	for i := range len(word) - 1 {
		all = append(all, string(word[i:i+2]))
	}
	if len(word) == 2 && strings.ContainsRune(particles, word[1]) {
		all = append(all, string(word[:1]))
	}
	return all
}

// Terms returns text as it is indexed: its terms, parted by spaces. A long word also gives each of
// its endings, so that Umsatz is found in Quartalsumsatz.
func Terms(text string) string {
	var terms []string
	for _, word := range words(text) {
		switch letters := []rune(word); {
		case syllabic(letters[0]):
			terms = append(terms, pairs(letters)...)
		case !stopWords[word]:
			forms := stems(letters)
			terms = append(terms, forms...)
			if stem := []rune(forms[len(forms)-1]); len(stem) >= compound && !strings.ContainsFunc(word, unicode.IsNumber) {
				for i := part - 1; i <= len(stem)-part; i++ {
					terms = append(terms, string(stem[i:]))
				}
			}
		}
	}
	return strings.Join(terms, " ")
}

// Term is something to look for in Terms. It holds letters and digits alone.
type Term struct {
	Text string
	// Prefix also matches the terms that start with Text.
	Prefix bool
}

// Key is one thing that a query asks for. A passage has it if it has any of its terms.
type Key struct {
	Terms []Term
	// Weight is below 1 for a guess at the parts of a compound.
	Weight float64
}

// Keys reads a query. Its punctuation has no meaning.
func Keys(query string) []Key {
	var keys, guesses []Key
	seen := map[string]bool{}
	for _, word := range words(query) {
		if len(keys) >= MaxKeys {
			break
		}
		letters := []rune(word)
		if syllabic(letters[0]) {
			for _, pair := range pairs(letters) {
				if !seen[pair] {
					seen[pair] = true
					keys = append(keys, Key{[]Term{{pair, len(letters) == 1}}, 1})
				}
			}
			continue
		}
		if stopWords[word] || seen[word] {
			continue
		}
		seen[word] = true
		key := Key{Weight: 1}
		plain := !strings.ContainsFunc(word, unicode.IsNumber)
		for _, stem := range stems(letters) {
			key.Terms = append(key.Terms, Term{stem, plain && utf8.RuneCountInString(stem) >= part})
		}
		keys = append(keys, key)
		if stem := []rune(key.Terms[len(key.Terms)-1].Text); plain && len(stem) >= compound+2 {
			guesses = append(guesses, compoundParts(stem)...)
		}
	}
	keys = append(keys, guesses...)
	return keys[:min(len(keys), MaxKeys)]
}

// compoundParts looks for a compound's start and its end as words of their own: Urlaub and Anspruch for Urlaubsanspruch.
func compoundParts(stem []rune) []Key {
	start := Key{Weight: 0.4}
	end := Key{Weight: 0.4}
	for i := part; i <= len(stem)-part; i++ {
		start.Terms = append(start.Terms, Term{Text: string(stem[:i])})
		if len(stem)-i > part {
			end.Terms = append(end.Terms, Term{Text: string(stem[i:])})
		}
	}
	return []Key{start, end}
}

// Count is how often the key occurs in the Terms of a passage.
func (k Key) Count(terms string) (n int) {
	for term := range strings.SplitSeq(terms, " ") {
		if slices.ContainsFunc(k.Terms, func(t Term) bool { return term == t.Text || t.Prefix && strings.HasPrefix(term, t.Text) }) {
			n++
		}
	}
	return n
}
