package secret

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Mask stands where a secret stood.
const Mask = "********"

const (
	// minAnywhere is the length from which a secret is masked inside other words too. A shorter one would match ordinary text.
	minAnywhere = 6
	// minPiece is the length from which a piece of a secret, such as the token of "Bearer TOKEN", is masked by itself.
	minPiece = 8
	// minKey is the length from which a value inside a secret may be a key of its own.
	minKey = 12
	// maxLayers is how many escapings on top of each other are undone, as of HTML inside JSON inside JSON.
	maxLayers = 3
)

// A Masker hides secrets that an outside service or a script repeats, since people who may not know them can read the answer.
// It finds them as they are, in base64, and behind the escapes of JSON, addresses and HTML. The zero Masker hides nothing.
type Masker struct {
	// forms are the texts to look for. None has a line break.
	forms []string
	mask  string
}

// NewMasker returns a Masker for secrets. Empty ones are passed over.
func NewMasker(secrets ...string) Masker { return Masker{mask: Mask}.And(secrets...) }

// Hide masks secrets in one text.
func Hide(text string, secrets ...string) string { return NewMasker(secrets...).Hide(text) }

// And returns a Masker that also hides these secrets.
func (m Masker) And(secrets ...string) Masker {
	var more Masker
	for _, secret := range secrets {
		more.forms = append(more.forms, formsOf(strings.TrimSpace(secret))...)
	}
	return m.With(more)
}

// With returns a Masker that also hides what another does.
func (m Masker) With(other Masker) Masker {
	forms := slices.Concat(m.forms, other.forms)
	slices.Sort(forms)
	return Masker{forms: slices.Compact(forms), mask: cmp.Or(m.mask, Mask)}
}

// Writing returns a Masker that writes another text in place of Mask.
func (m Masker) Writing(mask string) Masker { return Masker{forms: m.forms, mask: mask} }

// formsOf lists the texts by which a secret shows. Its lines count one by one, since programs indent and rewrap them.
func formsOf(secret string) []string {
	forms := base64Forms(secret)
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		// The lone braces of a key file are no secret.
		if line == "" || line != secret && !strings.ContainsFunc(line, isLetterOrDigit) {
			continue
		}
		for _, piece := range piecesOf(line) {
			// A form writes a blank as a plus, and reads a plus as a blank.
			forms = append(forms, piece, strings.ReplaceAll(piece, " ", "+"), strings.TrimSpace(strings.ReplaceAll(piece, "+", " ")))
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return form == "" })
}

// piecesOf returns a line and the credentials inside it: the token of "Bearer TOKEN", and a key among the values of "theme=dark; session=KEY".
func piecesOf(line string) []string {
	inside := []string{line[strings.LastIndexByte(line, ' ')+1:]}
	for pair := range strings.SplitSeq(line, ";") {
		_, value, _ := strings.Cut(pair, "=")
		value = strings.Trim(value, `" `)
		if looksLikeKey(value) {
			inside = append(inside, value)
		}
	}
	inside = slices.DeleteFunc(inside, func(piece string) bool { return len(piece) < minPiece })
	return append(inside, line)
}

// looksLikeKey tells a random value from a word, a date or a number.
func looksLikeKey(value string) bool {
	_, notTime := time.Parse(time.RFC3339, value)
	return len(value) >= minKey && notTime != nil && strings.ContainsAny(value, digits) && strings.ContainsFunc(value, unicode.IsLetter)
}

// base64Forms returns what base64 makes of a secret at each of the three places where it can begin within a group of bytes.
// The characters at both ends also depend on its neighbours, and are left out.
func base64Forms(secret string) []string {
	if len(secret) < minPiece {
		return nil
	}
	var forms []string
	for before := range 3 {
		shifted := append(make([]byte, before), secret...)
		first, end := (before*8+5)/6, len(shifted)*8/6
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			forms = append(forms, encoding.EncodeToString(shifted)[first:end])
		}
	}
	return forms
}

// Hide masks the secrets in a text. A JSON document, or a line of one, stays valid JSON.
func (m Masker) Hide(text string) string {
	found := m.find(text, maxLayers)
	if len(found) == 0 {
		return text
	}
	if isJSON(text) {
		return m.replaceInJSON(text, found)
	}
	if !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		return m.replace(text, found)
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(m.Hide(line))
	}
	return out.String()
}

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// find returns where the secrets stand in a text, in order. Those that touch share one span.
func (m Masker) find(text string, layers int) []span {
	if len(m.forms) == 0 {
		return nil
	}
	var found []span
	for _, form := range m.forms {
		found = append(found, occurrences(text, form)...)
	}
	if layers == 0 {
		return merged(found)
	}
	for _, kind := range m.escapings() {
		decoded := kind.undo(text)
		if decoded != text {
			found = append(found, kind.locate(text, m.find(decoded, layers-1))...)
		}
	}
	return merged(found)
}

// escapings returns what to undo in one layer. All kinds at once is quickest, but that would also change a secret which looks escaped itself.
func (m Masker) escapings() []escaping {
	looksEscaped := func(form string) bool { return strings.ContainsAny(form, string(anyEscaping)) }
	if slices.ContainsFunc(m.forms, looksEscaped) {
		return []escaping{backslashes, percentSigns, entities, invisibles}
	}
	return []escaping{anyEscaping}
}

func occurrences(text, form string) []span {
	var found []span
	for from := 0; ; {
		skip := strings.Index(text[from:], form)
		if skip < 0 {
			return found
		}
		at := span{from + skip, from + skip + len(form)}
		if !coincidence(text[:at.start], form, text[at.end:]) {
			found = extended(found, at)
		}
		from = at.start + 1
	}
}

// coincidence reports whether a match is only a part of something else: of a longer number, or for a short secret of a word.
func coincidence(before, match, after string) bool {
	if strings.Trim(match, digits) == "" {
		// A point or a hyphen may stand inside a number, as in 0.1234 and 1234-01-31.
		for _, joint := range []string{"", ".", "-"} {
			if endsWithAny(strings.TrimSuffix(before, joint), digits) || startsWithAny(strings.TrimPrefix(after, joint), digits) {
				return true
			}
		}
	}
	return len(match) < minAnywhere && (endsWithAny(before, wordCharacters) || startsWithAny(after, wordCharacters))
}

const (
	digits         = "0123456789"
	wordCharacters = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func startsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[0]) >= 0
}

func endsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[len(text)-1]) >= 0
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var all []span
	for _, s := range spans {
		all = extended(all, s)
	}
	return all
}

// extended adds a span that starts no earlier than the others.
func extended(spans []span, next span) []span {
	last := len(spans) - 1
	if last < 0 || next.start > spans[last].end {
		return append(spans, next)
	}
	spans[last].end = max(spans[last].end, next.end)
	return spans
}

func (m Masker) replace(text string, found []span) string {
	var out strings.Builder
	done := 0
	for _, s := range found {
		out.WriteString(text[done:s.start])
		out.WriteString(m.mask)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}
