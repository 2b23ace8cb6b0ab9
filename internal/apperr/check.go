package apperr

import (
	"strings"
	"unicode/utf8"
)

// MaxName is the longest name of anything, in characters.
const MaxName = 200

// Name returns a required one-line name without the blanks around it.
func Name(field, value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return "", Invalid(field, "must not be empty")
	}
	if strings.ContainsAny(value, "\r\n") {
		return "", Invalid(field, "must be a single line")
	}
	return value, Text(field, value, MaxName)
}

// Text checks free text against a limit in characters. NUL is refused because PostgreSQL cannot store it.
func Text(field, value string, limit int) error {
	if n := utf8.RuneCountInString(value); n > limit {
		return Limit(field, "has %d characters; the limit is %d", n, limit)
	}
	if strings.ContainsRune(value, 0) {
		return Invalid(field, "must not contain a NUL character")
	}
	return nil
}

// MaxNesting is the most levels of lists and objects in JSON that Belfry takes in.
const MaxNesting = 100

// Nesting refuses JSON that is nested too deeply. Parsers recurse on each level, and many clients could not read it back.
func Nesting[T ~string | ~[]byte](field string, json T) error {
	depth, quoted := 0, false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			depth++
			if depth > MaxNesting {
				return Limit(field, "the JSON is nested deeper than the limit of %d levels", MaxNesting)
			}
		}
	}
	return nil
}
