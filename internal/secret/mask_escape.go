package secret

import (
	"encoding/hex"
	"encoding/json"
	"html"
	"iter"
	"regexp"
	"strings"

	"belfry/internal/markup"
)

// escaping is a way to escape characters, given as the characters with which its escapes begin.
type escaping string

const (
	// backslashes are those of JSON, of other languages' strings and of Markdown.
	backslashes  escaping = `\`
	percentSigns escaping = `%`
	entities     escaping = `&`
	// invisibles stand for nothing, and a later step may drop them: a terminal's colour codes, and the zero bytes of UTF-16.
	invisibles  escaping = "\x1b\x00"
	anyEscaping          = backslashes + percentSigns + entities + invisibles
)

// escape is one character that a text has in an escaped form.
type escape struct {
	span
	meaning string
}

// escapesIn yields a text's escapes in order. The formats' own decoders would not tell where each one stands.
func (kind escaping) escapesIn(text string) iter.Seq[escape] {
	return func(yield func(escape) bool) {
		for at := 0; ; {
			skip := strings.IndexAny(text[at:], string(kind))
			if skip < 0 {
				return
			}
			at += skip
			meaning, size := leadingEscape(text[at:])
			if size > 0 && !yield(escape{span{at, at + size}, meaning}) {
				return
			}
			at += max(size, 1)
		}
	}
}

// leadingEscape reads the escape that a text begins with. Its size is zero when there is none.
func leadingEscape(text string) (meaning string, size int) {
	switch {
	case text[0] == 0:
		return "", 1
	case text[0] == '\x1b':
		return "", len(terminalCode.FindString(text))
	case text[0] == '&':
		return leadingEntity(text)
	case text[0] == '%':
		return byteAfter(text, `%`)
	case strings.HasPrefix(text, `\x`):
		return byteAfter(text, `\x`)
	case strings.HasPrefix(text, `\u`):
		return leadingCodePoint(text)
	case len(text) < 2:
		return "", 0
	case controls[text[1]] != "":
		return controls[text[1]], 2
	case startsWithAny(text[1:], wordCharacters+"\n"):
		return "", 0
	}
	return text[1:2], 2
}

var terminalCode = regexp.MustCompile("^" + markup.TerminalCode)

var controls = map[byte]string{'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t"}

// byteAfter reads two hexadecimal digits after a prefix.
func byteAfter(text, prefix string) (meaning string, size int) {
	size = len(prefix) + 2
	if len(text) < size {
		return "", 0
	}
	decoded, err := hex.DecodeString(text[len(prefix):size])
	if err != nil {
		return "", 0
	}
	return string(decoded), size
}

// leadingCodePoint reads \uXXXX, or the two of them that JSON writes for a character such as an emoji.
func leadingCodePoint(text string) (meaning string, size int) {
	size = len(`\uXXXX`)
	if len(text) < size {
		return "", 0
	}
	firstOfTwo := startsWithAny(text[2:], "dD") && startsWithAny(text[3:], "89abAB")
	if firstOfTwo && len(text) >= 2*size {
		size *= 2
	}
	if json.Unmarshal([]byte(`"`+text[:size]+`"`), &meaning) != nil {
		return "", 0
	}
	return meaning, size
}

// maxEntity is the length of the longest entity of HTML.
const maxEntity = 33

func leadingEntity(text string) (meaning string, size int) {
	name, _, closed := strings.Cut(text[1:min(len(text), maxEntity)], ";")
	if !closed || strings.Trim(name, wordCharacters+"#") != "" {
		return "", 0
	}
	entity := "&" + name + ";"
	meaning = html.UnescapeString(entity)
	if meaning == entity {
		return "", 0
	}
	return meaning, len(entity)
}

// undo takes one layer of escapes off a text.
func (kind escaping) undo(text string) string {
	var out strings.Builder
	done := 0
	for e := range kind.escapesIn(text) {
		out.WriteString(text[done:e.start])
		out.WriteString(e.meaning)
		done = e.end
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// locate takes ordered spans of undo(text), and returns where they stand in text. No span divides an escape.
func (kind escaping) locate(text string, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	moved := make([]span, len(spans))
	// starts and ends count those that are placed. shift is how much longer the text is than its unescaped form, so far.
	var starts, ends, shift int
	for e := range kind.escapesIn(text) {
		from := e.start - shift
		until := from + len(e.meaning)
		for ; starts < len(spans) && spans[starts].start < until; starts++ {
			moved[starts].start = min(spans[starts].start+shift, e.start)
		}
		for ; ends < len(spans) && spans[ends].end <= until; ends++ {
			moved[ends].end = e.end
			if spans[ends].end <= from {
				moved[ends].end = spans[ends].end + shift
			}
		}
		shift = e.end - until
	}
	for ; starts < len(spans); starts++ {
		moved[starts].start = spans[starts].start + shift
	}
	for ; ends < len(spans); ends++ {
		moved[ends].end = spans[ends].end + shift
	}
	return moved
}
