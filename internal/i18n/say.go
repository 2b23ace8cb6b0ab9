package i18n

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Say makes a sentence from its English format, which has the verbs of fmt. A value that is a Text or an error stays a
// sentence within it, and any other becomes a number or plain text.
//
// A format that is not in the catalog, such as "%s: %s", is plain text around its values.
func Say(format string, values ...any) Text {
	known := entries().byFormat[format]
	if known == nil {
		return unlisted(format, values)
	}
	s := sentence{Key: known.key, Values: make([]any, known.values)}
	for _, p := range known.pieces {
		if p.verb != "" {
			s.Values[p.index] = p.valueOf(values)
		}
	}
	return s.encode()
}

// Mark returns a format that is in the catalog, and is given to Say elsewhere. The catalog's test looks for its calls.
func Mark(format string) string { return format }

// Word returns the Text of a format that takes no values and is known only at run time, such as the name of a kind of thing.
func Word(format string) Text {
	known := entries().byFormat[format]
	if known == nil {
		return Plain(format)
	}
	return sentence{Key: known.key}.encode()
}

func unlisted(format string, values []any) Text {
	var parts []any
	for _, p := range piecesOf(format) {
		if p.verb == "" {
			parts = append(parts, p.literal)
			continue
		}
		parts = append(parts, p.valueOf(values))
	}
	return joined(parts)
}

// piece is a part of a format: literal text, or a verb with the index of its value.
type piece struct {
	literal string
	verb    string
	index   int
}

// verbPattern has a verb's flags, its explicit index as in %[2]s, and its letter.
var verbPattern = regexp.MustCompile(`%([-+#.0-9]*)(?:\[([1-9])\])?([a-zA-Z%])`)

func piecesOf(format string) []piece {
	var pieces []piece
	done, next := 0, 0
	for _, at := range verbPattern.FindAllStringSubmatchIndex(format, -1) {
		pieces = append(pieces, piece{literal: format[done:at[0]]})
		done = at[1]
		flags, letter := format[at[2]:at[3]], format[at[6]:at[7]]
		if letter == "%" {
			pieces = append(pieces, piece{literal: "%"})
			continue
		}
		if at[4] >= 0 {
			position, _ := strconv.Atoi(format[at[4]:at[5]]) // the pattern allows only a digit
			next = position - 1
		}
		pieces = append(pieces, piece{verb: "%" + flags + strings.Replace(letter, "w", "v", 1), index: next})
		next++
	}
	return append(pieces, piece{literal: format[done:]})
}

// valueOf returns a verb's value in the form in which a sentence keeps it.
func (p piece) valueOf(values []any) any {
	if p.index >= len(values) {
		return "%!(MISSING)"
	}
	value := values[p.index]
	if p.verb == "%s" || p.verb == "%v" {
		switch value := value.(type) {
		case Text:
			return value.decode()
		case error:
			return Of(value).decode()
		}
	}
	if reflected := reflect.ValueOf(value); p.verb == "%d" && reflected.CanInt() {
		return number(reflected.Int())
	}
	return storable(fmt.Sprintf(p.verb, value))
}
