// Package sqltmpl turns the {{variables}} of a query into bound parameters.
// No value ever becomes part of the query's text.
package sqltmpl

import (
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

// MaxQuery is the longest query, in characters.
const MaxQuery = 20_000

// quotedVariable is '{{name}}', which people write out of habit and which means the same as {{name}}.
var quotedVariable = regexp.MustCompile(`'(\{\{[^{}'"]+\}\})'`)

// Check refuses a query that is empty, too long, or has a variable where no parameter can stand.
func Check(field, query string) error {
	if strings.TrimSpace(query) == "" {
		return apperr.Invalid(field, "must not be empty")
	}
	if err := apperr.Text(field, query, MaxQuery); err != nil {
		return err
	}
	var closer string
	var err error
	tmpl.Expand(unquote(query), &tmpl.Vars{}, func(before string, value tmpl.Value) string {
		closer = stillOpen(closer, before)
		if err == nil && closer != "" && strings.Contains(quotes, closer) {
			err = apperr.Invalid(field, "{{%s}} stands inside quotes, where it cannot be sent as a parameter; "+
				"join it to the text instead, as in '%%' || {{%[1]s}}", value.Name)
		}
		return ""
	})
	return err
}

// Bind returns the query with :name parameters, and their values.
func Bind(query string, vars *tmpl.Vars) (string, map[string]any) {
	name := func(n int) string { return "p" + strconv.Itoa(n) }
	// The blank keeps a parameter's name apart from what follows it.
	statement, args := tmpl.Bind(unquote(query), vars, func(n int) string { return ":" + name(n) + " " })
	params := make(map[string]any, len(args))
	for i, arg := range args {
		params[name(i+1)] = arg
	}
	return statement, params
}

func unquote(query string) string { return quotedVariable.ReplaceAllString(query, "$1") }

const quotes = "'\"`"

// stillOpen reads on through text and returns what would close the quote or comment that is open at its end.
func stillOpen(closer, text string) string {
	for text != "" {
		switch {
		case closer != "":
			var closed bool
			if _, text, closed = strings.Cut(text, closer); closed {
				closer = ""
			}
		case strings.HasPrefix(text, "--"):
			closer, text = "\n", text[2:]
		case strings.HasPrefix(text, "/*"):
			closer, text = "*/", text[2:]
		case strings.Contains(quotes, text[:1]):
			closer, text = text[:1], text[1:]
		default:
			text = text[1:]
		}
	}
	return closer
}
