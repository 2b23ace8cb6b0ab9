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
