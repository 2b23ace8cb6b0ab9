package secret

import (
	"encoding/json"
	"strings"
)

// isJSON reports whether a text is an object, a list or a string, or a line with one member of an indented object.
func isJSON(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if !startsWithAny(text, `{["`) {
		return false
	}
	return json.Valid([]byte(text)) || json.Valid([]byte("{"+strings.TrimSuffix(text, ",")+"}"))
}

// tokenKind is what a piece of a JSON document is.
type tokenKind int

const (
	// structure is a bracket, a quote, a comma, a colon or a blank.
	structure tokenKind = iota
	// character is a byte or an escape inside a string.
	character
	// literal is a number, true, false or null.
	literal
)

// replaceInJSON masks what the spans cover of a document's strings and numbers, and keeps its structure.
func (m Masker) replaceInJSON(document string, found []span) string {
	var out strings.Builder
	inString, masking := false, false
	for at := 0; at < len(document); {
		token, kind := leadingToken(document[at:], inString)
		here := span{at, at + len(token)}
		for len(found) > 0 && found[0].end <= here.start {
			found = found[1:]
		}
		covered := len(found) > 0 && found[0].start < here.end
		switch {
		case covered && kind == character:
			if !masking {
				out.WriteString(m.mask)
			}
		// A short number that equals a secret is far more likely a count or an id, and must stay a number.
		case covered && kind == literal && found[0].end-found[0].start >= minAnywhere:
			out.WriteString(`"` + m.mask + `"`)
		default:
			out.WriteString(token)
		}
		masking = covered && kind == character
		if token == `"` {
			inString = !inString
		}
		at = here.end
	}
	return out.String()
}

// leadingToken returns the first piece of the rest of a valid document.
func leadingToken(rest string, inString bool) (string, tokenKind) {
	switch {
	case rest[0] == '"':
		return rest[:1], structure
	case inString && strings.HasPrefix(rest, `\u`):
		return rest[:len(`\uXXXX`)], character
	case inString && rest[0] == '\\':
		return rest[:2], character
	case inString:
		return rest[:1], character
	}
	after := strings.TrimLeft(rest, wordCharacters+".+-")
	if len(after) == len(rest) {
		return rest[:1], structure
	}
	return rest[:len(rest)-len(after)], literal
}
