package sentences

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// formatsFile has a line for each sentence of 0.1 and 0.2: its key, a tab, and its English format. The verbs say what a
// value may be: %d a number, %q text in quotes, %t any text, %w one word, %n a noun, and %s text or another sentence.
// A line whose key begins with nounMark is a noun.
//
//go:embed formats.tsv
var formatsFile string

const (
	nounMark = "noun:"
	// sentencePrefix begins every stored sentence, and joinedKey is that of one whose values simply follow each other.
	sentencePrefix = `{"key":`
	joinedKey      = "joined"
	// maxLength is more than any sentence of Belfry's own has, and maxDepth is how deep they stand within each other.
	maxLength = 4000
	maxDepth  = 6
)

// sentence is the stored form. A value is a string, a number or another sentence.
type sentence struct {
	Key    string `json:"key"`
	Values []any  `json:"values,omitempty"`
}

type format struct {
	key string
	// literals are the fixed parts around the verbs.
	literals, verbs []string
	pattern         *regexp.Regexp
}

func (f *format) fixedLength() int { return len(strings.Join(f.literals, "")) }

// matcher finds the format that an English text was made from.
type matcher struct {
	// formats come with the most fixed text first.
	formats []*format
	// nouns has their keys, by their English.
	nouns map[string]string
}

var (
	verbPattern   = regexp.MustCompile(`%[dqtwns]`)
	valuePatterns = map[string]string{
		"%d": `(0|-?[1-9]\d{0,17})`, "%q": `(".*?")`, "%t": `(.*?)`, "%w": `(\S+)`, "%n": `([A-Za-z -]+?)`, "%s": `(.*?)`,
	}
)

func newMatcher() *matcher {
	m := &matcher{nouns: map[string]string{}}
	for line := range strings.Lines(formatsFile) {
		key, english, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if nounKey, isNoun := strings.CutPrefix(key, nounMark); isNoun {
			m.nouns[english] = nounKey
			continue
		}
		f := &format{key: key, literals: verbPattern.Split(english, -1), verbs: verbPattern.FindAllString(english, -1)}
		m.formats = append(m.formats, f)
	}
	slices.SortStableFunc(m.formats, func(a, b *format) int { return b.fixedLength() - a.fixedLength() })
	return m
}

// convert returns the stored form of a text. One that matches nothing stays plain.
func (m *matcher) convert(text string) string {
	if found, isSentence := m.parse(text, maxDepth).(sentence); isSentence {
		return encode(found)
	}
	if strings.HasPrefix(text, sentencePrefix) {
		return encode(sentence{Key: joinedKey, Values: []any{text}})
	}
	return text
}

// parse returns a sentence, or else the text itself.
func (m *matcher) parse(text string, depth int) any {
	if depth == 0 || len(text) > maxLength {
		return text
	}
	for _, f := range m.formats {
		if found, ok := m.parseAs(f, text, depth); ok {
			return found
		}
	}
	// A quoted refusal begins with its field, and a failed call with the name of whom it went to.
	if label, rest, found := strings.Cut(text, ": "); found {
		if inner, isSentence := m.parse(rest, depth-1).(sentence); isSentence {
			return sentence{Key: joinedKey, Values: []any{label + ": ", inner}}
		}
	}
	// 0.2 showed Go's words for a timeout as a sentence of its own.
	if before, after, found := strings.Cut(text, "context deadline exceeded"); found {
		return sentence{Key: joinedKey, Values: []any{before, sentence{Key: "no_answer_came_in_time"}, after}}
	}
	return text
}

func (m *matcher) parseAs(f *format, text string, depth int) (sentence, bool) {
	values, ok := f.split(text)
	if !ok {
		return sentence{}, false
	}
	found := sentence{Key: f.key}
	for i, value := range values {
		var parsed any = value
		nounKey, isNoun := m.nouns[value]
		switch verb := f.verbs[i]; {
		case verb == "%d":
			parsed = json.Number(value)
		case verb == "%s":
			parsed = m.parse(value, depth-1)
		case verb == "%n" && isNoun:
			parsed = sentence{Key: nounKey}
		case verb == "%n":
			return sentence{}, false
		}
		found.Values = append(found.Values, parsed)
	}
	return found, true
}

// split returns the values of a text that has this format.
func (f *format) split(text string) ([]string, bool) {
	if !strings.HasPrefix(text, f.literals[0]) || !strings.HasSuffix(text, f.literals[len(f.literals)-1]) {
		return nil, false
	}
	for _, literal := range f.literals {
		if !strings.Contains(text, literal) {
			return nil, false
		}
	}
	if f.pattern == nil {
		f.pattern = f.compile()
	}
	match := f.pattern.FindStringSubmatch(text)
	if match == nil {
		return nil, false
	}
	// A value at the very start must not swallow the beginning of a sentence that quotes this one, as in "Step a: ".
	if f.literals[0] == "" && strings.Contains(match[1], ": ") {
		return nil, false
	}
	return match[1:], true
}

func (f *format) compile() *regexp.Regexp {
	pattern := "(?s)^" + regexp.QuoteMeta(f.literals[0])
	for i, verb := range f.verbs {
		pattern += valuePatterns[verb] + regexp.QuoteMeta(f.literals[i+1])
	}
	return regexp.MustCompile(pattern + "$")
}
